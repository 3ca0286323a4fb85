package region

import (
	"errors"
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// MaxTerms bounds a region that is built by And and Or, and MaxLinks the gaps and lists of each term.
const MaxTerms, MaxLinks = 256, 32

// ErrTerms refuses a region that would pass either.
var ErrTerms = errors.New("too many terms")

// In returns the rows that have one of some codes in a column.
func In(column int, domain codec.Domain, codes Set) Region {
	switch {
	case len(codes) == 0:
		return nil
	case Between(0, domain.Last()).IsWithin(codes):
		return Region{{}}
	}
	return Region{{Parts: []Part{{Column: column, Codes: codes}}}}
}

// Or returns the rows in either region.
func (r Region) Or(other Region) (Region, error) {
	union := slices.Clone(r)
	for _, term := range other {
		union = union.with(term)
	}
	if len(union) > MaxTerms {
		return nil, ErrTerms
	}
	return union, nil
}

// And returns the rows in both regions.
func (r Region) And(other Region) (both Region, err error) {
	if len(r)*len(other) > 8*MaxTerms {
		return nil, ErrTerms
	}
	for _, a := range r {
		for _, b := range other {
			if len(a.Gaps)+len(a.Lists)+len(b.Gaps)+len(b.Lists) > MaxLinks {
				return nil, ErrTerms
			}
			if term, ok := a.and(b); ok {
				both = both.with(term)
			}
		}
	}
	if len(both) > MaxTerms {
		return nil, ErrTerms
	}
	return both, nil
}

// with adds a term. It joins terms of one and the same column, and drops any that lies within another.
func (r Region) with(term Term) Region {
	for _, other := range r {
		if term.isWithin(&other) {
			return r
		}
		if term.isPlain() && other.isPlain() && len(term.Parts) == 1 && len(other.Parts) == 1 && term.Parts[0].Column == other.Parts[0].Column {
			term.Parts = []Part{{Column: term.Parts[0].Column, Codes: term.Parts[0].Codes.Or(other.Parts[0].Codes)}}
		}
	}
	return append(slices.DeleteFunc(r, func(other Term) bool { return other.isWithin(&term) }), term)
}

func (t *Term) isPlain() bool { return len(t.Gaps)+len(t.Lists) == 0 }

// CodesOf returns a column's codes in the term's parts, and false if none is about it.
func (t *Term) CodesOf(column int) (Set, bool) {
	for _, part := range t.Parts {
		if part.Column == column {
			return part.Codes, true
		}
	}
	return nil, false
}

// isWithin may miss that it is, if the other term has a gap or a list.
func (t *Term) isWithin(other *Term) bool {
	return other.isPlain() && !slices.ContainsFunc(other.Parts, func(part Part) bool {
		own, ok := t.CodesOf(part.Column)
		return !ok || !own.IsWithin(part.Codes)
	})
}

// and reports false if the two terms' parts have no row in common.
func (t *Term) and(other Term) (both Term, ok bool) {
	both = Term{Parts: slices.Clone(t.Parts), Gaps: slices.Concat(t.Gaps, other.Gaps), Lists: slices.Concat(t.Lists, other.Lists)}
	for _, part := range other.Parts {
		i := slices.IndexFunc(both.Parts, func(own Part) bool { return own.Column == part.Column })
		if i < 0 {
			both.Parts = append(both.Parts, part)
			continue
		}
		both.Parts[i].Codes = both.Parts[i].Codes.And(part.Codes)
		if len(both.Parts[i].Codes) == 0 {
			return Term{}, false
		}
	}
	return both, true
}

// Slice returns those of some codes that would put a row in the term, if it had them in one column.
func (t *Term) Slice(row []uint64, column int, codes Set) Set {
	for _, part := range t.Parts {
		if part.Column == column {
			codes = codes.And(part.Codes)
		} else if !part.Codes.Has(row[part.Column]) {
			return nil
		}
	}
	for _, gap := range t.Gaps {
		codes = gap.slice(row, column, codes)
	}
	for _, list := range t.Lists {
		codes = list.slice(row, column, codes)
	}
	return codes
}

func (g Gap) slice(row []uint64, column int, codes Set) Set {
	switch {
	case column == g.A && g.Excess(0, row[g.B]) <= 0:
		return codes.And(Between(0, uint64(-g.Excess(0, row[g.B])/g.PerA)))
	case column == g.B:
		return codes.And(Between(uint64((max(g.Excess(row[g.A], 0), 0)+g.PerB-1)/g.PerB), MaxProduct))
	case column != g.A && g.Excess(row[g.A], row[g.B]) <= 0:
		return codes
	}
	return nil
}

func (l List) slice(row []uint64, column int, codes Set) Set {
	k := slices.Index(l.Columns, column)
	if k < 0 && l.isMetBy(row) {
		return codes
	} else if k < 0 {
		return nil
	}
	var listed Set
	for _, code := range l.partners[k][l.keyOf(row)-int64(row[column])*l.Strides[k]] {
		listed = append(listed, Only(code)...)
	}
	if l.Excludes {
		return codes.Without(listed.Or(nil))
	}
	return codes.And(listed.Or(nil))
}

// Complement returns the rows that are not in the term.
func (t *Term) Complement(domains []codec.Domain) (others Region) {
	for _, part := range t.Parts {
		domain := domains[part.Column]
		others = append(others, In(part.Column, domain, Between(0, domain.Last()).Without(part.Codes))...)
	}
	for _, g := range t.Gaps {
		others = append(others, Term{Gaps: []Gap{{A: g.B, B: g.A, PerA: g.PerB, PerB: g.PerA, Most: -g.Most - 1}}})
	}
	for _, l := range t.Lists {
		others = append(others, Term{Lists: []List{{Combinations: l.Combinations, Excludes: !l.Excludes}}})
	}
	return others
}
