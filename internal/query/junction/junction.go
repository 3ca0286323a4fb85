// Package junction arranges overlapping tables into a junction tree, on which a
// distribution that matches them all can be computed exactly. It deals in scopes
// only, which are public.
package junction

import (
	"math"
	"slices"

	"github.com/moraine/moraine/internal/query/grid"
)

// A Clique is one table of the tree. It eliminates its last axis, down to a lower
// rung or altogether.
type Clique struct {
	Scope grid.Scope
	// Separator is the scope after that, which the parent covers.
	Separator grid.Scope
	Parent    int // a later clique, or NoParent
}

// NoParent marks a root. Columns that no chain of scopes links have their own.
const NoParent = -1

// Build returns the cliques in order of elimination. Each scope is covered by one.
func Build(ladders grid.Ladders, scopes []grid.Scope) (cliques []Clique) {
	e := newEliminator(ladders)
	e.start(scopes, nil)
	for column, cells := e.smallest(); !math.IsInf(cells, 1); column, cells = e.smallest() {
		separator := e.eliminate(column)
		for _, factor := range e.last.factors {
			if child := factor - len(scopes); child >= 0 {
				cliques[child].Parent = len(cliques)
			}
		}
		cliques = append(cliques, Clique{Scope: slices.Clone(e.last.scope), Separator: slices.Clone(separator), Parent: NoParent})
	}
	return cliques
}

// An eliminator removes one rung of one column at a time, always taking the step
// whose clique is smallest. It reuses its memory, because selection tries many
// scopes for their size.
type eliminator struct {
	ladders grid.Ladders
	factors []grid.Scope // the given scopes, then each step's separator
	holders [][]holder   // by column, the factors not yet consumed
	cells   []float64    // by column, the size of its next clique; infinite when done

	last, trial union
	rungs       []int      // by column; zero between calls
	separators  grid.Scope // end to end
}

// A union is a clique with the factors that it takes in.
type union struct {
	scope   grid.Scope
	factors []int
}

type holder struct {
	factor, rung int
}

func newEliminator(ladders grid.Ladders) *eliminator {
	columns := len(ladders)
	return &eliminator{ladders: ladders, holders: make([][]holder, columns), cells: make([]float64, columns), rungs: make([]int, columns)}
}

func (e *eliminator) start(scopes []grid.Scope, extra grid.Scope) {
	e.factors, e.separators = e.factors[:0], e.separators[:0]
	for column := range e.holders {
		e.holders[column] = e.holders[column][:0]
	}
	for _, scope := range scopes {
		e.add(scope)
	}
	if extra != nil {
		e.add(extra)
	}
	for column := range e.cells {
		e.cells[column] = e.gather(column, &e.trial)
	}
}

func (e *eliminator) add(scope grid.Scope) {
	for _, axis := range scope {
		e.holders[axis.Column] = append(e.holders[axis.Column], holder{factor: len(e.factors), rung: axis.Rung})
	}
	e.factors = append(e.factors, scope)
}

func (e *eliminator) highestRung(column int) (rung int) {
	for _, h := range e.holders[column] {
		rung = max(rung, h.rung)
	}
	return rung
}

// gather unites the factors that hold a column at its highest rung, with that
// column last, and returns the number of cells.
func (e *eliminator) gather(column int, u *union) float64 {
	highest := e.highestRung(column)
	if highest == 0 {
		return math.Inf(1)
	}
	u.scope, u.factors = u.scope[:0], u.factors[:0]
	for _, h := range e.holders[column] {
		if h.rung < highest {
			continue
		}
		u.factors = append(u.factors, h.factor)
		for _, axis := range e.factors[h.factor] {
			if e.rungs[axis.Column] == 0 && axis.Column != column {
				u.scope = append(u.scope, axis)
			}
			e.rungs[axis.Column] = max(e.rungs[axis.Column], axis.Rung)
		}
	}
	u.scope = append(u.scope, grid.Axis{Column: column})
	cells := 1.0
	for i := range u.scope {
		axis := &u.scope[i]
		axis.Rung, e.rungs[axis.Column] = e.rungs[axis.Column], 0
		cells *= float64(e.ladders.Size(*axis))
	}
	return min(cells, math.MaxFloat64)
}

// smallest returns the column whose next clique is smallest, and its size.
func (e *eliminator) smallest() (column int, cells float64) {
	cells = math.Inf(1)
	for c, size := range e.cells {
		if size < cells {
			column, cells = c, size
		}
	}
	return column, cells
}

// eliminate replaces a column's next clique, left in e.last, by its separator.
func (e *eliminator) eliminate(column int) (separator grid.Scope) {
	e.gather(column, &e.last)
	clique := e.last.scope
	for _, axis := range clique {
		kept := e.holders[axis.Column][:0]
		for _, h := range e.holders[axis.Column] {
			if !slices.Contains(e.last.factors, h.factor) {
				kept = append(kept, h)
			}
		}
		e.holders[axis.Column] = kept
	}
	start := len(e.separators)
	e.separators = append(e.separators, clique[:len(clique)-1]...)
	if lower := e.highestRung(column); lower > 0 {
		e.separators = append(e.separators, grid.Axis{Column: column, Rung: lower})
	}
	e.add(e.separators[start:])
	for _, axis := range clique { // no other column's prospects have changed
		e.cells[axis.Column] = e.gather(axis.Column, &e.trial)
	}
	return e.separators[start:]
}

// fits reports whether the tree of the scopes, with one more, has at most limit cells.
func (e *eliminator) fits(scopes []grid.Scope, extra grid.Scope, limit int) bool {
	e.start(scopes, extra)
	for total := 0.0; ; {
		column, cells := e.smallest()
		if math.IsInf(cells, 1) {
			return true
		}
		total += cells
		if total > float64(limit) {
			return false
		}
		e.eliminate(column)
	}
}
