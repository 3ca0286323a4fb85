package discovery

import (
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/release"
)

const (
	// fractions is the number of classes for them: one for each number of decimals, and one for more.
	fractions = kind.MostDecimals + 1
	// Fractions are rounded if they are under this share of the numbers that are not zero.
	fewFractions = 0.1
)

// asNumber takes the marks that the cells show, and the most decimals.
func (s *columnSearch) asNumber(e evidence, marks spelling.Marks) reading {
	own, other := e.shown(kind.Whole+1, kind.Float+1), e.telling(kind.OtherMark+1, kind.ISO)
	whole, doubtful := e.shown(kind.Grouped, kind.Whole+1), e.telling(kind.Doubtful, kind.Doubtful+1)
	if s.isPacked(e) {
		return reading{apply: func() { s.spec.Type = codec.Integer }}
	}
	base, fractional, found, isStated := kind.Whole, own, s.spec.Marks, s.schema.Spec.DecimalMark != "" || s.spec.DecimalMark == "."
	switch {
	case other > own && !isStated:
		base, fractional, found.DecimalMark = kind.OtherMark, other+doubtful, string(marks.Other().Decimal)
		if grouped := e.in(kind.Whole + 3); grouped > 0 { // as 1.234 among 12,5
			found.ThousandsMark, whole = string(marks.Decimal), whole+grouped
		}
	case doubtful > 0 && own+e.in(kind.Grouped) == 0 && !isStated:
		return reading{rows: whole + doubtful, doubt: release.AmbiguousMarks}
	case doubtful > 0 || e.Counts[kind.Doubtful] > 2*e.deviation() && own > 0:
		found.ThousandsMark, whole = string(marks.Other().Decimal), whole+doubtful
	}
	decimals := 0
	for k := 1; k <= fractions; k++ {
		if e.in(base+k) > 0 || base == kind.OtherMark && k == 3 && doubtful > 0 {
			decimals = k
		}
	}
	if decimals == 0 && fractional > 0 { // they are spread too thinly to tell
		decimals = fractions
	}
	if fractional < fewFractions*(whole+fractional-e.in(kind.Nought)) {
		decimals = 0
	}
	r := reading{rows: whole + fractional}
	// Zeros do not count against larger numbers, as amounts may be mostly zero.
	r.isCodes = e.shown(kind.Nought, kind.Whole) > (1-textShare)*r.rows && e.in(kind.Whole)+fractional <= 2*textShare*e.in(kind.Digit)
	r.apply = func() {
		s.spec.Type, s.spec.Marks = codec.Number, found
		if decimals == 0 && (r.rows > 0 && s.spec.Stored != codec.StoredFraction || s.spec.Stored == codec.StoredInteger) {
			s.spec.Type = codec.Integer
		} else if r.rows > 0 && decimals < fractions {
			s.spec.Decimals = &decimals
		}
	}
	return r
}

// isPacked reports whether the numbers are dates such as 20260304. Zero often stands for none among those.
func (s *columnSearch) isPacked(e evidence) bool {
	others := e.in(kind.Digit) + e.shown(kind.Whole, kind.ISO)
	return s.spec.Min+s.spec.Max == "" && s.spec.Stored <= codec.StoredText && others < textShare*e.in(kind.Packed)
}

// asDate takes the commonest format.
func (s *columnSearch) asDate(e evidence) (r reading) {
	chance := presence / float64(len(e.Counts)-kind.ISO)
	in := func(class int) float64 { return e.past(class, class+1, chance) }
	format := kind.ISOFormats[0]
	if s.spec.HasDateBound() && strings.Contains(s.spec.Min+s.spec.Max, ":") || s.spec.Stored >= codec.StoredTimestamp {
		format = kind.ISOFormats[1]
	}
	// All of these are read under any format, so the last that shows is the one that keeps most.
	for _, free := range []struct {
		class  int
		format string
	}{{kind.Midnight, "YYYY-MM-DD 00:00:00"}, {kind.Clear + 1, spelling.PlainISO}, {kind.ISO + 1, spelling.PlainISO}, {kind.ISO + 2, kind.ISOFormats[2]}, {kind.ISO + 3, kind.ISOFormats[3]}} {
		if rows := in(free.class); rows > 0 {
			r.rows, format = r.rows+rows, free.format
		}
	}
	r.rows += in(kind.ISO) + in(kind.Clear)
	form, partial, ambiguous := floats.MaxIdx(e.Counts[kind.Form:]), floats.MaxIdx(e.Counts[kind.Partial:kind.Ambiguous]), in(kind.Ambiguous)
	switch formed := in(kind.Form + form); {
	case formed > 0 && formed+ambiguous > textShare*r.rows: // the others need no format
		format, r.rows = spelling.CommonForms()[form].Format, r.rows+formed+ambiguous
	case ambiguous > r.rows:
		return reading{rows: ambiguous, doubt: release.AmbiguousDates}
	case in(kind.Partial+partial) > r.rows:
		format, r.rows = spelling.PartialForms()[partial].Format, e.shown(kind.Partial, kind.Ambiguous)
	case s.isPacked(e):
		format, r.rows = "YYYYMMDD", r.rows+e.Counts[kind.Packed]
	}
	if s.spec.Stored == codec.StoredZoned && !strings.HasSuffix(format, "Z") {
		format += "Z"
	}
	r.apply = func() {
		s.spec.Marks, s.spec.Format = codec.Marks{}, format
		s.spec.Type = s.spec.ImpliedType()
	}
	return r
}
