package grid

import "slices"

// An Axis is a column at one rung of its ladder.
type Axis struct {
	Column int `json:"column"`
	Rung   int `json:"rung"`
}

// A Scope is the axes of a table, each of another column.
type Scope []Axis

// Rung returns a column's rung in the scope, or 0 if it is absent.
func (s Scope) Rung(column int) int {
	for _, axis := range s {
		if axis.Column == column {
			return axis.Rung
		}
	}
	return 0
}

// Covers reports whether a table of the other scope is a sum of this one's cells.
func (s Scope) Covers(other Scope) bool {
	return !slices.ContainsFunc(other, func(axis Axis) bool { return s.Rung(axis.Column) < axis.Rung })
}

// Shared returns the finest scope that both cover.
func (s Scope) Shared(other Scope) (shared Scope) {
	for _, axis := range s {
		if rung := min(axis.Rung, other.Rung(axis.Column)); rung > 0 {
			shared = append(shared, Axis{Column: axis.Column, Rung: rung})
		}
	}
	return shared
}

// Ladders holds the ladder of every column of a table.
type Ladders []*Ladder

// Size returns the number of an axis's bins.
func (l Ladders) Size(axis Axis) int { return l[axis.Column].Size(axis.Rung) }

// Cells returns the size of a scope's table.
func (l Ladders) Cells(scope Scope) int {
	cells := 1
	for _, axis := range scope {
		cells *= l.Size(axis)
	}
	return cells
}

// Grid returns the cells of a scope.
func (l Ladders) Grid(scope Scope) (g Grid) {
	for _, axis := range scope {
		g = append(g, l[axis.Column].Binning(axis.Rung))
	}
	return g
}

// A Projection maps the cells of a table to those of one that it covers. Cell
// o·len(Inner)+i goes to Outer[o]+Inner[i], which takes far less memory than a
// number for each cell. All projections from one scope divide it alike.
type Projection struct {
	Outer, Inner []int32
	Size         int // of the smaller table
	layout
}

// innerCells is enough for the loop over Inner to outweigh its setting up.
const innerCells = 64

// Project returns the map from one scope's cells to those of a scope that it covers.
func (l Ladders) Project(from, onto Scope) *Projection {
	offsets := func(axes Scope) []int32 {
		result := []int32{0}
		for _, axis := range axes {
			stride := 0
			if at := slices.IndexFunc(onto, func(a Axis) bool { return a.Column == axis.Column }); at >= 0 {
				stride = l.Cells(onto[at+1:])
			}
			bins := l[axis.Column].Coarsen(axis.Rung, onto.Rung(axis.Column))
			longer := make([]int32, 0, len(result)*len(bins))
			for _, offset := range result {
				for _, bin := range bins {
					longer = append(longer, offset+bin*int32(stride))
				}
			}
			result = longer
		}
		return result
	}
	split := len(from)
	for split > 0 && l.Cells(from[split:]) < innerCells {
		split--
	}
	inner := offsets(from[split:])
	return &Projection{Outer: offsets(from[:split]), Inner: inner, Size: l.Cells(onto), layout: layoutOf(inner)}
}

// Sum adds each cell of a table to its cell of the smaller one.
func Sum[Count int64 | float64](p *Projection, table, sums []Count) {
	for o, offset := range p.Outer {
		run, into := table[o*len(p.Inner):][:len(p.Inner)], sums[offset:]
		for i, inner := range p.Inner {
			into[inner] += run[i]
		}
	}
}
