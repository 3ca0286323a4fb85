package discovery

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
)

const (
	// A class counts as present if noise would give as much with less than this probability.
	presence = 1e-4
	// A column is a category if over this share of its values are text.
	textShare = 0.1
	// This share of the rows may be left out. A column is nullable unless it surely keeps to its part of that.
	leftOutShare = 0.01
)

// A reading is one way to read a column, with the noisy number of cells that fit it.
type reading struct {
	rows  float64
	apply func()
}

// findKind settles the type, its precision or format, and whether values may be missing.
func (s *columnSearch) findKind(budget privacy.Budget) (release.Reason, error) {
	marks := s.spec.NumberMarks(s.schema.Spec.Marks)
	e, err := s.classes(kind.Rule{Marks: marks}, budget)
	if err != nil {
		return "", err
	}
	present := func(first, end int) float64 {
		if !e.holds(first, end, presence) {
			return 0
		}
		return e.sum(first, end)
	}
	missing, text, padded := present(kind.Missing, kind.Text), present(kind.Text, kind.Padded), present(kind.Padded, kind.Whole)
	number, date := s.asNumber(e, marks), s.asDate(e)
	filled := text + padded + number.rows + date.rows
	s.mostlyMissing = missing > filled

	// Stated bounds leave only the precision or the format in doubt.
	chosen, bounded := number, s.spec.Min+s.spec.Max != ""
	switch {
	case bounded && s.spec.HasDateBound(), !bounded && date.rows > number.rows:
		chosen = date
	case !bounded && filled == 0:
		return "", errTooFewRows
	}
	// Cells that do not fit the type will be read as missing.
	lost, classes := e.Counts[kind.Missing], 1.0
	if !bounded && (text > textShare*filled || padded > 0 && date.rows == 0) {
		s.spec.Type, s.spec.Marks = codec.Category, codec.Marks{}
	} else if chosen.apply == nil {
		return release.AmbiguousDates, nil
	} else {
		chosen.apply()
		lost, classes = lost+e.Counts[kind.Text]+filled-text-chosen.rows, 2
	}
	s.rows, s.filled = filled+missing, filled
	s.decideNullable(lost, e.deviation()*math.Sqrt(classes))
	return "", nil
}

// decideNullable goes by the noisy number of cells that have no value. When in doubt, they may be missing.
func (s *columnSearch) decideNullable(lost, deviation float64) {
	if doubt := 2 * deviation; !s.spec.NullableStated && s.schema.Columns[s.column].Type == "" {
		s.spec.Nullable = lost > max(doubt, 0.5) || lost+doubt > leftOutShare*s.rows/float64(len(s.schema.Columns))
	}
}

// asNumber takes the most decimals that are present.
func (s *columnSearch) asNumber(e evidence, marks spelling.Marks) reading {
	const fractions = kind.MostDecimals + 1
	own, other := e.sum(kind.Whole+1, kind.Float+1), e.sum(kind.OtherMark+1, kind.ISO)
	base, stated := kind.Whole, s.schema.Spec.DecimalMark != "" || s.spec.DecimalMark == "."
	if other > own && e.holds(kind.OtherMark+1, kind.ISO, presence) && !stated {
		base, marks = kind.OtherMark, kind.OtherMarks(marks)
	}
	r, decimals := reading{}, 0
	for k := 1; k <= fractions; k++ {
		if e.holds(base+k, base+k+1, presence) {
			r.rows, decimals = r.rows+e.Counts[base+k], k
		}
	}
	if decimals == 0 && e.holds(base+1, base+fractions+1, presence) {
		r.rows, decimals = e.sum(base+1, base+fractions+1), fractions
	}
	if e.holds(kind.Whole, kind.Whole+1, presence) {
		r.rows += e.Counts[kind.Whole]
	}
	r.apply = func() {
		s.spec.Type = codec.Number
		if decimals == 0 && r.rows > 0 {
			s.spec.Type = codec.Integer
		} else if 0 < decimals && decimals < fractions {
			s.spec.Decimals = &decimals
		}
		if base == kind.OtherMark {
			s.spec.DecimalMark = string(marks.Decimal)
		}
	}
	return r
}

// asDate takes the commonest format. It has no way to apply if day and month cannot be told apart.
func (s *columnSearch) asDate(e evidence) (r reading) {
	chance := presence / float64(len(e.Counts)-kind.ISO)
	var ambiguous float64
	if e.holds(kind.Ambiguous, kind.Form, chance) {
		ambiguous = e.Counts[kind.Ambiguous]
	}
	format := kind.ISOFormats[0]
	if s.spec.HasDateBound() && strings.Contains(s.spec.Min+s.spec.Max, ":") {
		format = kind.ISOFormats[1]
	}
	for k, iso := range kind.ISOFormats { // all are read under any of them, and the last has the most
		if e.holds(kind.ISO+k, kind.ISO+k+1, chance) {
			r.rows, format = r.rows+e.Counts[kind.ISO+k], iso
		}
	}
	best := floats.MaxIdx(e.Counts[kind.Form:])
	if e.holds(kind.Form+best, kind.Form+best+1, chance) && e.Counts[kind.Form+best]+ambiguous > r.rows {
		format, r.rows = spelling.CommonForms()[best].Format, r.rows+e.Counts[kind.Form+best]+ambiguous
	} else if ambiguous > r.rows {
		return reading{rows: ambiguous}
	}
	r.apply = func() {
		s.spec.Marks, s.spec.Format = codec.Marks{}, format
		s.spec.Type = s.spec.ImpliedType()
	}
	return r
}
