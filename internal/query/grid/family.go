package grid

import "slices"

// A Family is a scope and all its coarsenings that keep every column. Members are
// numbered from the finest, 0, to the coarsest, the last column falling fastest.
type Family struct {
	ladders Ladders
	finest  Scope
}

// Family returns the family of a scope.
func (l Ladders) Family(finest Scope) *Family { return &Family{l, slices.Clone(finest)} }

// Len returns the number of members.
func (f *Family) Len() int {
	members := 1
	for _, axis := range f.finest {
		members *= axis.Rung
	}
	return members
}

// Member returns a member's scope.
func (f *Family) Member(member int) Scope {
	scope := slices.Clone(f.finest)
	for i := len(scope) - 1; i >= 0; i-- {
		scope[i].Rung, member = scope[i].Rung-member%scope[i].Rung, member/scope[i].Rung
	}
	return scope
}

// Grid returns the cells of the finest member.
func (f *Family) Grid() Grid { return f.ladders.Grid(f.finest) }

// Coarsen returns a member's table, given the finest one's.
func (f *Family) Coarsen(finest []int64, member int) []int64 {
	p := f.ladders.Project(f.finest, f.Member(member))
	table := make([]int64, p.Size)
	Sum(p, finest, table)
	return table
}

// Walk calls visit with every member's table in turn, given the finest one's, which
// it overwrites. Each cell of the finest counts in exactly one cell of each member.
func (f *Family) Walk(finest []int64, scratch *[]int64, visit func(member int, table []int64)) {
	*scratch = slices.Grow((*scratch)[:0], len(finest)*max(1, len(f.finest)-1))
	// Running totals along the last axis make any of its rungs one subtraction a cell. Merging the other axes keeps them.
	last := f.finest[len(f.finest)-1]
	for row := range slices.Chunk(finest, f.ladders.Size(last)) {
		var total int64
		for i, value := range row {
			total += value
			row[i] = total
		}
	}
	var lastFirsts [][]int32
	for rung := last.Rung; rung > 0; rung-- {
		lastFirsts = append(lastFirsts, f.ladders[last.Column].Firsts(last.Rung, rung))
	}
	member := 0
	var walk func(depth int, totals, spare []int64)
	walk = func(depth int, totals, spare []int64) {
		if depth == len(f.finest)-1 {
			for _, firsts := range lastFirsts {
				visit(member, differences(spare, totals, firsts))
				member++
			}
			return
		}
		axis, inner := f.finest[depth], f.ladders.Cells(f.finest[depth+1:])
		for rung := axis.Rung; ; rung-- {
			if depth == len(f.finest)-2 { // the last axis overwrites nothing
				walk(depth+1, totals, spare)
			} else {
				walk(depth+1, spare[:copy(spare, totals)], spare[len(totals):])
			}
			if rung == 1 {
				return
			}
			totals = merge(totals, f.ladders[axis.Column].Firsts(rung, rung-1), inner)
		}
	}
	walk(0, finest, (*scratch)[:cap(*scratch)])
}

// differences turns rows of running totals into the sums from each of the firsts to the next.
func differences(table, totals []int64, firsts []int32) []int64 {
	ends, written := firsts[1:], 0
	for width := int(ends[len(ends)-1]); len(totals) > 0; totals = totals[width:] {
		sums, before := table[written:][:len(ends)], int64(0)
		for bin, end := range ends {
			through := totals[end-1]
			sums[bin], before = through-before, through
		}
		written += len(ends)
	}
	return table[:written]
}

// merge sums, in place, runs of bins along an axis that has inner cells after it.
func merge(table []int64, firsts []int32, inner int) []int64 {
	read, written := 0, 0
	for read < len(table) {
		for bin := range len(firsts) - 1 {
			parts, sums := int(firsts[bin+1]-firsts[bin]), table[written:written+inner]
			copy(sums, table[read:])
			for part := 1; part < parts; part++ {
				for i, value := range table[read+part*inner:][:len(sums)] {
					sums[i] += value
				}
			}
			read, written = read+parts*inner, written+inner
		}
	}
	return table[:written]
}
