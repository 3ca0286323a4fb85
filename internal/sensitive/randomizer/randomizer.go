// Package randomizer is the only door from people's items to anything that leaves a
// device or is published. Each mechanism works out its own noise from a Target, and
// states the Loss that this noise gives.
package randomizer

import (
	"context"
	"math/big"
	"runtime"
	"sync/atomic"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/metric"
)

// A Form is a kind of guarantee.
type Form int

const (
	// Unbounded is a loss in proportion to the move, between people of any sizes.
	Unbounded Form = iota
	// Bounded is the same between people of one public size.
	Bounded
	// Discrete is a loss of ε for any move up to the radius.
	Discrete
	// UserLevel is a loss of ε for any move at all.
	UserLevel
)

// A Target is the guarantee that is asked for.
type Target struct {
	Form    Form
	Epsilon privacy.Epsilon
	Delta   privacy.Delta
	// Radius is in the space's units.
	Radius *big.Rat
	Scale  metric.Scale
}

// alpha returns the loss of a move across the whole space, at ε for each radius.
func (t Target) alpha() *big.Rat {
	return quo(mul(t.Epsilon.Rat(), whole(t.Scale.Diameter)), t.Radius)
}

// paddedRadius is the most that a move of one radius can measure after rounding.
func (t Target) paddedRadius() *big.Rat { return new(big.Rat).Add(t.Radius, whole(t.Scale.Slack)) }

// snapping returns what the rounding of items adds to a loss that is in proportion to
// the move. The other forms allow for it in their noise.
func (t Target) snapping() *big.Rat {
	if t.Form == Discrete || t.Form == UserLevel {
		return new(big.Rat)
	}
	return quo(mul(t.Epsilon.Rat(), whole(t.Scale.Slack)), t.Radius)
}

// A Loss completes the guarantee of a Target.
type Loss struct {
	// Worst bounds the loss between any two people, Tau included.
	Worst *big.Rat
	// Tau and Snapping are added to the loss of any move.
	Tau, Snapping *big.Rat
	// Pure is set if the target's δ was not needed.
	Pure bool
	// Unmixed, if the guarantee counts on other people's items, bounds the loss without
	// them. It is pure.
	Unmixed *big.Rat
}

// A Person is a list of items that is not empty.
type Person = []metric.Item

// A Report is the numbers that leave a device.
type Report = []int64

// A Mechanism works in the local model.
type Mechanism interface {
	Loss() Loss
	// Randomize spends the budget once, on one person.
	Randomize(source *Source, person Person) []Report
	// Valid reports whether Randomize could have returned a report.
	Valid(Report) bool
	// Longest bounds the length of a valid report.
	Longest() int
	NewTally() *Tally
	// Add counts a valid report.
	Add(*Tally, Report)
}

// A Source is the secret randomness of one goroutine.
type Source struct {
	noise *noise.Source
}

// NewSource returns a freshly keyed Source.
func NewSource() *Source { return &Source{noise.NewSource()} }

// A Tally is a sum of reports. It holds noisy values only.
type Tally struct {
	Sums    []float64
	Reports int64
}

// Merge adds another tally of the same mechanism.
func (t *Tally) Merge(other *Tally) {
	for i, sum := range other.Sums {
		t.Sums[i] += sum
	}
	t.Reports += other.Reports
}

// Collect plays every person's device, and tallies the reports.
func Collect(ctx context.Context, m Mechanism, people []Person) (*Tally, error) {
	tallies, err := inLanes(ctx, people, m.NewTally, func(tally *Tally, source *Source, person Person) {
		for _, report := range m.Randomize(source, person) {
			m.Add(tally, report)
		}
	})
	for _, tally := range tallies[1:] {
		tallies[0].Merge(tally)
	}
	return tallies[0], err
}

// inLanes visits every person once, on all cores, and returns each core's state. People
// are dealt by their place alone, so no state depends on how long a draw took.
func inLanes[State any](ctx context.Context, people []Person, start func() State, visit func(State, *Source, Person)) ([]State, error) {
	states := make([]State, runtime.GOMAXPROCS(0))
	var stopped atomic.Bool
	defer context.AfterFunc(ctx, func() { stopped.Store(true) })()
	parallel.Each(len(states), func(lane int) {
		source := NewSource()
		states[lane] = start()
		for i := lane; i < len(people) && !stopped.Load(); i += len(states) {
			visit(states[lane], source, people[i])
		}
	})
	return states, ctx.Err()
}

func whole(n uint64) *big.Rat    { return new(big.Rat).SetUint64(n) }
func exactly(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func quo(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }

func least(a, b *big.Rat) *big.Rat {
	if a.Cmp(b) < 0 {
		return a
	}
	return b
}

func nearest(x *big.Rat) float64 {
	value, _ := x.Float64()
	return value
}
