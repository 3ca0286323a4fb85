package metric

import (
	"errors"
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/message"
)

// planeBits sets the lattice: the longer side has about 2^31 steps, so that a squared
// distance fits in 64 bits.
const planeBits = 31

// coordinateError is the relative error allowed in a coordinate before it is snapped:
// that of keeping 14 digits of it, or of projecting it.
const coordinateError = 1e-13

// A Box is a range on each of two axes. On the globe they are longitude and latitude.
type Box struct {
	Min, Max [2]float64
}

func (b Box) clamp(p [2]float64) [2]float64 {
	return [2]float64{max(b.Min[0], min(p[0], b.Max[0])), max(b.Min[1], min(p[1], b.Max[1]))}
}

// Contains reports whether a point is in the box.
func (b Box) Contains(p [2]float64) bool { return b.clamp(p) == p }

func (b Box) check() error {
	for axis := range 2 {
		low, high := b.Min[axis], b.Max[axis]
		if !(-MaxLength <= low && high <= MaxLength && high-low >= MinLength) {
			return message.WithRemedy(fmt.Errorf("the bounds %v to %v enclose no range", low, high), "Give each axis a finite minimum below its maximum.")
		}
	}
	return nil
}

// A Plane is a fine lattice over a rectangle, with Euclidean distance rounded up.
type Plane struct {
	// Bounds are in the user's coordinates.
	Bounds Box
	// Sides are the lattice's last coordinates. Its first are zero.
	Sides [2]int64

	origin [2]float64
	scale  Scale
	view   *view // nil unless the coordinates are on the globe
}

// NewPlane returns the lattice over a box of planar coordinates.
func NewPlane(bounds Box) (*Plane, error) {
	if err := bounds.check(); err != nil {
		return nil, err
	}
	return newLattice(bounds, bounds, max(-bounds.Min[0], -bounds.Min[1], bounds.Max[0], bounds.Max[1]), nil)
}

func newLattice(bounds, flat Box, magnitude float64, v *view) (*Plane, error) {
	width, height := flat.Max[0]-flat.Min[0], flat.Max[1]-flat.Min[1]
	const thinnest, smallest = 1e-4, 1e-9
	if min(width, height) < thinnest*max(width, height) || max(width, height) < smallest*magnitude {
		return nil, message.WithRemedy(errors.New("the bounds are too narrow to lay a grid over"), "Widen them, and give both axes the same unit.")
	}
	unit := unitFor(max(width, height), planeBits)
	p := &Plane{Bounds: bounds, Sides: [2]int64{int64(math.Ceil(width / unit)), int64(math.Ceil(height / unit))}, origin: flat.Min, view: v}
	// Snapping moves each of two points by at most √2·(½ + error), and the distance is
	// then rounded up.
	slack := 3 + uint64(math.Ceil(3*coordinateError*magnitude/unit))
	p.scale = Scale{Unit: unit, Diameter: p.Distance(0, Pack(p.Sides)), Slack: slack}
	return p, nil
}

// Pack returns the item at a lattice point.
func Pack(at [2]int64) Item { return Item(at[0])<<32 | Item(at[1]) }

// Point returns the lattice point of a Plane's item.
func (i Item) Point() [2]int64 { return [2]int64{int64(i >> 32), int64(i & math.MaxUint32)} }

// Snap returns the lattice point nearest to a finite point. On the globe it projects first,
// because clamping degrees could lengthen a move: across the date line, or towards the equator.
func (p *Plane) Snap(point [2]float64) Item {
	if p.view == nil {
		point = p.Bounds.clamp(point)
	} else {
		point = p.view.project(Box{Min: [2]float64{-360, -90}, Max: [2]float64{360, 90}}.clamp(point))
	}
	return p.Nearest([2]float64{(point[0] - p.origin[0]) / p.scale.Unit, (point[1] - p.origin[1]) / p.scale.Unit})
}

// Nearest returns the lattice point nearest to a place that is given in units.
func (p *Plane) Nearest(place [2]float64) Item {
	var at [2]int64
	for axis, side := range p.Sides {
		at[axis] = int64(max(0, min(math.Round(place[axis]), float64(side))))
	}
	return Pack(at)
}

// Locate returns the user's coordinates for a place given in units, clamped into the bounds.
func (p *Plane) Locate(at [2]float64) [2]float64 { return p.Bounds.clamp(p.unclamped(at)) }

// Covers reports whether a place, in units, is within the bounds. On the globe the
// lattice reaches beyond them.
func (p *Plane) Covers(at [2]float64) bool { return p.Bounds.Contains(p.unclamped(at)) }

func (p *Plane) unclamped(at [2]float64) [2]float64 {
	point := [2]float64{p.origin[0] + at[0]*p.scale.Unit, p.origin[1] + at[1]*p.scale.Unit}
	if p.view != nil {
		return p.view.unproject(point)
	}
	return point
}

// Distance returns the Euclidean distance, rounded up, which keeps it a metric.
func (p *Plane) Distance(a, b Item) uint64 {
	from, to := a.Point(), b.Point()
	dx, dy := from[0]-to[0], from[1]-to[1]
	return rootAbove(uint64(dx*dx) + uint64(dy*dy))
}

// Scale returns the lattice's scale.
func (p *Plane) Scale() Scale { return p.scale }

// A Grid is a number of equal cells along each side of a Plane. Cells are numbered
// with the second axis running fastest.
type Grid [2]int

// Grid returns nearly square cells, so many along the longer side.
func (p *Plane) Grid(cells int) (g Grid) {
	longer := max(p.Sides[0], p.Sides[1])
	for axis, side := range p.Sides {
		g[axis] = int((side*int64(cells) + longer - 1) / longer)
	}
	return g
}

// Size returns the number of cells.
func (g Grid) Size() int { return g[0] * g[1] }

// Cell returns the cell that holds an item.
func (p *Plane) Cell(g Grid, item Item) int {
	at := item.Point()
	along := func(axis int) int { return int(at[axis] * int64(g[axis]) / (p.Sides[axis] + 1)) }
	return along(0)*g[1] + along(1)
}

// Within returns the place, in units, at the given shares of a cell's two sides.
func (p *Plane) Within(g Grid, cell int, u, v float64) [2]float64 {
	return [2]float64{(float64(cell/g[1]) + u) / float64(g[0]) * float64(p.Sides[0]), (float64(cell%g[1]) + v) / float64(g[1]) * float64(p.Sides[1])}
}
