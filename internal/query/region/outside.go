package region

import (
	"errors"
	"slices"

	"github.com/moraine/moraine/internal/codec"
)

// The ways in which Outside can fail.
var (
	ErrCovers    = errors.New("every row is in the region")
	ErrIntricate = errors.New("the search was given up")
)

// maxSearchWork bounds the terms that a search tries, and so its time to about a second.
const maxSearchWork = 20_000_000

// Outside finds a row that is not in the region.
func (r Region) Outside(domains []codec.Domain) (row []uint64, err error) {
	s := &search{row: make([]uint64, len(domains)), work: maxSearchWork}
	for _, domain := range domains {
		s.open = append(s.open, Between(0, domain.Last()))
	}
	for _, s.terms = range r.linked(len(domains)) {
		if found := s.run(); !found && s.work < 0 {
			return nil, ErrIntricate
		} else if !found {
			return nil, ErrCovers
		}
	}
	return s.row, nil
}

// linked divides the terms in groups that share no column, so that each can be searched alone.
func (r Region) linked(columns int) []Region {
	groupOf := make([]int, columns)
	for j := range groupOf {
		groupOf[j] = j
	}
	for _, term := range r {
		own := term.Columns()
		for _, j := range own {
			from, to := groupOf[j], groupOf[own[0]]
			for k := range groupOf {
				if groupOf[k] == from {
					groupOf[k] = to
				}
			}
		}
	}
	groups := make([]Region, columns)
	for _, term := range r {
		group := groupOf[append(term.Columns(), 0)[0]]
		groups[group] = append(groups[group], term)
	}
	return groups
}

// A search narrows the codes that are open to each column. Its row has the lowest of each.
type search struct {
	terms Region
	open  []Set
	row   []uint64
	work  int
}

// run finds a term that has the row, and tries each way out of it in turn.
func (s *search) run() bool {
	const workPerStep = 200
	s.work -= workPerStep + len(s.terms)
	first := s.terms.First(s.row)
	if first < 0 || s.work < 0 {
		return first < 0
	}
	term := &s.terms[first]
	return s.leaveParts(term, term.Parts)
}

// leaveParts tries rows that miss the first part, and then those that meet it and miss something else.
func (s *search) leaveParts(term *Term, parts []Part) bool {
	if len(parts) == 0 {
		return s.leaveGaps(term) || slices.ContainsFunc(term.Lists, s.leaveList)
	}
	j, codes := parts[0].Column, parts[0].Codes
	return s.with(j, s.open[j].Without(codes), s.run) || s.with(j, s.open[j].And(codes), func() bool { return s.leaveParts(term, parts[1:]) })
}

// leaveGaps raises a gap's first column. No open code of the second is lower than the row's, so nothing else could help.
func (s *search) leaveGaps(term *Term) bool {
	return slices.ContainsFunc(term.Gaps, func(g Gap) bool {
		return s.with(g.A, s.open[g.A].Without(g.slice(s.row, g.A, s.open[g.A])), s.run)
	})
}

func (s *search) leaveList(l List) bool {
	if !l.Excludes {
		return slices.ContainsFunc(l.Columns, func(j int) bool { return s.with(j, s.open[j].Without(Only(s.row[j])), s.run) })
	}
	var pin func(columns []int, tuple []uint64) bool
	pin = func(columns []int, tuple []uint64) bool {
		if len(columns) == 0 {
			return s.run()
		}
		s.work -= 5
		return s.with(columns[0], s.open[columns[0]].And(Only(tuple[0])), func() bool { return pin(columns[1:], tuple[1:]) })
	}
	return slices.ContainsFunc(l.Tuples, func(tuple []uint64) bool { return s.work >= 0 && pin(l.Columns, tuple) })
}

// with narrows a column, and undoes that unless the rest of the search succeeds.
func (s *search) with(column int, codes Set, rest func() bool) bool {
	if len(codes) == 0 || s.work < 0 {
		return false
	}
	was := s.open[column]
	s.open[column], s.row[column] = codes, codes[0].Low
	if rest() {
		return true
	}
	s.open[column], s.row[column] = was, was[0].Low
	return false
}
