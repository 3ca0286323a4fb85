// Package partition divides the space of rows into cells, by a rule that depends
// on the schema alone.
//
// Each column's codes are spread over [0, 1). Cells are halved along one column
// after another, so a cell is a bit prefix of each column's position, which a
// database can compute too. A cut that would leave one side without codes is
// skipped. Stored releases rely on this rule: it must never change.
package partition

import (
	"math"
	"math/bits"
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// A Partition is the order in which cells are cut.
type Partition struct {
	axes    []Axis
	steps   []Step
	offsets []uint64
}

// An Axis is one of the columns that a partition cuts.
type Axis struct {
	Column int // in the table
	codec.Domain
	// A shifted axis has its codes spread over [offset, offset+½) instead of [0, 1).
	shifted bool
	offset  uint64
}

// A Step cuts one axis at one bit of its position, bit 0 being the highest.
type Step struct {
	Axis, Bit int32
}

// Presence is the Bit of the step that parts missing values from present ones in
// an ordered column. In a category, missing is just the last value.
const Presence = -1

// New returns the partition of all the columns.
func New(domains []codec.Domain) *Partition {
	axes := make([]Axis, len(domains))
	for column, domain := range domains {
		axes[column] = Axis{Column: column, Domain: domain}
	}
	return over(axes)
}

// Shifted returns the partition of all the columns, with each ordered one moved by
// its offset, in units of 2^-64 of its range. At random offsets, a small cluster is
// unlikely to lie on many cuts at once.
func Shifted(domains []codec.Domain, offsets []uint64) *Partition {
	axes := New(domains).axes
	for i := range axes {
		if axes[i].Ordered && axes[i].Top > 0 {
			axes[i].shifted, axes[i].offset = true, offsets[i]/2
		}
	}
	p := over(axes)
	p.offsets = slices.Clone(offsets)
	return p
}

// Offsets returns those that the partition is shifted by, if it is.
func (p *Partition) Offsets() []uint64 { return slices.Clone(p.offsets) }

// OfColumn returns the partition of one column alone.
func OfColumn(column int, domain codec.Domain) *Partition {
	return over([]Axis{{Column: column, Domain: domain}})
}

func over(axes []Axis) *Partition {
	p := &Partition{axes: axes}
	for bit := range 64 {
		for i, axis := range axes {
			if bit == 0 && axis.Ordered && axis.Nullable {
				p.steps = append(p.steps, Step{Axis: int32(i), Bit: Presence})
			}
			if bit < axis.Bits() {
				p.steps = append(p.steps, Step{Axis: int32(i), Bit: int32(bit)})
			}
		}
	}
	return p
}

// Equals reports whether two partitions make the same cuts.
func (p *Partition) Equals(other *Partition) bool { return slices.Equal(p.axes, other.axes) }

// NumAxes returns the number of columns that are cut.
func (p *Partition) NumAxes() int { return len(p.axes) }

// Axis returns one of the columns that are cut.
func (p *Partition) Axis(i int) Axis { return p.axes[i] }

// NumSteps returns the length of the order of cuts.
func (p *Partition) NumSteps() int { return len(p.steps) }

// Step returns one place in the order of cuts.
func (p *Partition) Step(i int) Step { return p.steps[i] }

// LastPositioned returns the last code that has a position.
func (a *Axis) LastPositioned() uint64 {
	if a.Ordered {
		return a.Top
	}
	return a.Last()
}

// Bits returns the number of bits of a position that tell all codes apart, or 64.
func (a *Axis) Bits() int {
	if a.shifted {
		return min(64, bits.Len64(a.Top)+1)
	}
	return bits.Len64(a.LastPositioned())
}

// Offset returns what is added to the halved positions of a shifted axis.
func (a *Axis) Offset() (offset uint64, shifted bool) { return a.offset, a.shifted }

// Position returns code/K in units of 2^-64, for an axis of K codes, or false for
// the missing value of an ordered column. A shift halves that and adds the offset.
func (a *Axis) Position(code uint64) (position uint64, present bool) {
	last := a.LastPositioned()
	if code > last {
		return 0, false
	}
	position = code
	if last < math.MaxUint64 {
		position, _ = bits.Div64(code, 0, last+1)
	}
	if a.shifted {
		position = position/2 + a.offset
	}
	return position, true
}

// firstAt returns the first code at or past a position that is not before code 0's.
func (a *Axis) firstAt(position uint64) uint64 {
	if a.shifted {
		position = 2 * (position - a.offset)
	}
	code, fraction := bits.Mul64(position, a.LastPositioned()) // ⌈position·K⌉
	fraction, carry := bits.Add64(fraction, position, 0)
	code += carry
	if fraction != 0 {
		code++
	}
	return code
}

// Cells cuts an axis that is not shifted by the first bits of its positions. It returns
// the number and the first code of each cell that has any.
func (a *Axis) Cells(bits int) (numbers []int, starts []uint64) {
	for number := range 1 << bits {
		start := a.firstAt(uint64(number) << (64 - bits))
		if position, present := a.Position(start); present && position>>(64-bits) == uint64(number) {
			numbers, starts = append(numbers, number), append(starts, start)
		}
	}
	return numbers, starts
}

// cutsAny reports whether a step can cut every cell that reaches it.
func (p *Partition) cutsAny(step int32) bool {
	if int(step) >= len(p.steps) {
		return false
	}
	axis, bit := &p.axes[p.steps[step].Axis], int(p.steps[step].Bit)
	return !axis.shifted && !(axis.Ordered && axis.Nullable) && bit < axis.Bits()-1
}
