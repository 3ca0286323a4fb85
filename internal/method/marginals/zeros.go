package marginals

import (
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema"
)

// The schema's rules say that some cells are empty. The model holds those at zero from the start, and ignores the noise in them.

// A ban is one way to break a rule.
type ban struct {
	*region.Term
	columns []int
}

// bans know which cells of any table are empty.
type bans struct {
	list    []ban
	ladders grid.Ladders
	// codes holds what each bin may hold, by axis. That of a form is any value of its column.
	codes   map[grid.Axis][]region.Set
	columns []*histogram
	domains []codec.Domain
}

func newBans(s *schema.Schema, ladders grid.Ladders, columns []*histogram) *bans {
	b := &bans{ladders: ladders, codes: map[grid.Axis][]region.Set{}, columns: columns, domains: s.Domains()}
	for i := range s.Broken {
		// A column without rungs is in no table. It counts as on rung 0.
		varying := slices.DeleteFunc(s.Broken[i].Columns(), func(j int) bool { return ladders[j].Top() == 0 })
		if len(varying) > 0 {
			b.list = append(b.list, ban{Term: &s.Broken[i], columns: varying})
		}
	}
	return b
}

func (b *bans) codesOf(axis grid.Axis) []region.Set {
	if b.codes[axis] != nil {
		return b.codes[axis]
	}
	binning, h, domain := b.ladders[axis.Column].Binning(axis.Rung), b.columns[axis.Column], b.domains[axis.Column]
	bins := make([]region.Set, binning.Size)
	for piece, bin := range binning.Bins {
		codes := partition.RangeFrom(binning.Starts, piece, h.domain.Last())
		if h.form != nil {
			inColumn := partition.Range{High: domain.Top}
			if codes.Low > h.domain.Top {
				inColumn.Low = domain.Missing()
			}
			if codes.High > h.domain.Top {
				inColumn.High = domain.Missing()
			}
			codes = inColumn
		}
		bins[bin] = append(bins[bin], codes)
	}
	for bin := range bins {
		bins[bin] = bins[bin].Or(nil)
	}
	b.codes[axis] = bins
	return bins
}

// mask returns 0 for each cell of a scope that a rule forbids, and 1 for the others. It is nil if there are none.
func (b *bans) mask(scope grid.Scope) (mask []float64) {
	for _, ban := range b.list {
		own := slices.DeleteFunc(slices.Clone(scope), func(axis grid.Axis) bool { return !slices.Contains(ban.columns, axis.Column) })
		if len(own) < len(ban.columns) {
			continue
		}
		banned := b.banned(ban, own)
		if !slices.Contains(banned, true) {
			continue
		}
		if mask == nil {
			mask = slices.Repeat([]float64{1}, b.ladders.Cells(scope))
		}
		onto := b.ladders.Project(scope, own)
		for o, outer := range onto.Outer {
			for i, inner := range onto.Inner {
				if banned[outer+inner] {
					mask[o*len(onto.Inner)+i] = 0
				}
			}
		}
	}
	return mask
}

// banned marks the cells, of a scope of just the ban's columns, all of whose rows would break it.
func (b *bans) banned(ban ban, scope grid.Scope) []bool {
	banned, bins := make([]bool, b.ladders.Cells(scope)), map[int]int{}
	allowed := make([]map[int]bool, len(ban.Lists)) // each list's cells that have a combination
	for k, list := range ban.Lists {
		if !list.Excludes || slices.ContainsFunc(list.Columns, func(j int) bool { return b.columns[j].form != nil }) {
			return nil
		}
		allowed[k] = map[int]bool{}
		for _, tuple := range list.Tuples {
			for i, j := range list.Columns {
				bins[j] = int(b.ladders[j].Binning(scope.Rung(j)).Of(tuple[i]))
			}
			allowed[k][keyOf(list.Columns, bins)] = true
		}
	}
	codesOf := func(j int) region.Set { return b.codesOf(grid.Axis{Column: j, Rung: scope.Rung(j)})[bins[j]] }
	highest := func(j int) uint64 { return codesOf(j)[len(codesOf(j))-1].High }
	inside := map[int][]bool{}
	for _, part := range ban.Parts {
		for _, codes := range b.codesOf(grid.Axis{Column: part.Column, Rung: scope.Rung(part.Column)}) {
			inside[part.Column] = append(inside[part.Column], codes.IsWithin(part.Codes))
		}
	}
	for cell := range banned {
		rest := cell
		for _, axis := range slices.Backward(scope) {
			bins[axis.Column], rest = rest%b.ladders.Size(axis), rest/b.ladders.Size(axis)
		}
		banned[cell] = !slices.ContainsFunc(ban.Parts, func(p region.Part) bool { return !inside[p.Column][bins[p.Column]] }) &&
			!slices.ContainsFunc(ban.Gaps, func(g region.Gap) bool { return g.Excess(highest(g.A), codesOf(g.B)[0].Low) > 0 })
		for k, list := range ban.Lists {
			banned[cell] = banned[cell] && !allowed[k][keyOf(list.Columns, bins)]
		}
	}
	return banned
}

// keyOf numbers some columns' bins. With over five columns two cells may share a key, which only leaves one unbanned.
func keyOf(columns []int, bins map[int]int) (key int) {
	for _, j := range columns {
		key = key<<12 + bins[j]
	}
	return key
}

// scopeOf returns the coarsest table that tells a ban's rows from the others, as far as the ladders can.
func (b *bans) scopeOf(ban ban) (scope grid.Scope) {
	const fewCodes, gapRung = 32, 3
	for _, j := range ban.columns {
		axis, top := grid.Axis{Column: j, Rung: 1}, b.ladders[j].Top()
		if slices.ContainsFunc(ban.Gaps, func(g region.Gap) bool { return g.A == j || g.B == j }) {
			axis.Rung = gapRung
			if b.domains[j].Top < fewCodes {
				axis.Rung = top
			}
		}
		for axis.Rung < top && b.mixes(ban, axis) {
			axis.Rung++
		}
		scope = append(scope, grid.Axis{Column: j, Rung: min(axis.Rung, top)})
	}
	return scope
}

// mixes reports whether a bin holds codes that the ban treats differently.
func (b *bans) mixes(ban ban, axis grid.Axis) bool {
	if b.columns[axis.Column].form != nil {
		return false
	}
	binning, classes, classOfBin := b.ladders[axis.Column].Binning(axis.Rung), classesOf(region.Region{*ban.Term}, axis.Column), map[int32]uint64{}
	for _, code := range slices.Concat(binning.Starts, edgesOf(region.Region{*ban.Term}, axis.Column, b.domains[axis.Column])) {
		if class, seen := classOfBin[binning.Of(code)]; seen && class != classes(code) {
			return true
		}
		classOfBin[binning.Of(code)] = classes(code)
	}
	return false
}

// admitBans gives each ban a table in the tree, before the rounds can fill it. A ban that finds no room is left to the repair of rows.
func (f *fitter) admitBans() {
	m := f.model
	for _, ban := range m.bans.list {
		scope := m.bans.scopeOf(ban)
		isTooLarge := func() bool { return cellsOf(m.ladders, scope) > float64(f.maxCells/8) || !f.limit.Fits(scope) }
		for isTooLarge() && lowerWidest(m.ladders, scope, nil) {
		}
		if isTooLarge() || slices.ContainsFunc(m.zeros, func(z zeros) bool { return z.scope.Covers(scope) }) {
			continue
		}
		if mask := m.bans.mask(scope); mask != nil {
			m.zeros = append(m.zeros, zeros{scope: scope, mask: mask})
			f.limit.Add(scope)
		}
	}
}

// cellsOf is Ladders.Cells for a scope of any size.
func cellsOf(ladders grid.Ladders, scope grid.Scope) float64 {
	cells := 1.0
	for _, axis := range scope {
		cells *= float64(ladders.Size(axis))
	}
	return cells
}

// zeros are a factor of the model that nothing moves.
type zeros struct {
	scope grid.Scope
	mask  []float64
}
