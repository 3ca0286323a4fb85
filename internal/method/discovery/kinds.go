package discovery

import (
	"math"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
)

const (
	// A class counts as present if noise would give as much with less than this probability.
	presence = 1e-4
	// Text may make a column a category from this share of its values.
	textShare = 0.1
	// This share of the rows may be left out. A column is nullable unless it surely keeps to its part of that.
	leftOutShare = 0.01
)

// A reading is one way to read a column, with the noisy number of cells that fit it. It has a way to apply, or else a doubt.
type reading struct {
	rows  float64
	apply func()
	doubt release.Reason
	// isCodes is set for single digits, which may as well be some of a category's values.
	isCodes bool
}

// findKind settles the type, its precision or format, and whether values may be missing.
func (s *columnSearch) findKind(budget privacy.Budget, hasDelta bool) (release.Reason, error) {
	marks := s.spec.NumberMarks(s.schema.Spec.Marks)
	e, err := s.classes(kind.Rule{Marks: marks}, budget)
	if err != nil {
		return "", err
	}
	missing, words, text, padded, unanswered := e.in(kind.Missing), e.in(kind.Word), e.in(kind.Text), e.telling(kind.Padded, kind.Padded+1), e.in(kind.NoAnswer)
	if words+text == 0 {
		text = e.shown(kind.Word, kind.Padded)
	}
	number, date := s.asNumber(e, marks), s.asDate(e)
	filled := words + text + padded + number.rows + date.rows
	s.mostlyMissing, s.mostlyZero = missing+unanswered > filled, e.in(kind.Nought) > 0.8*filled
	s.mayHaveTens = e.holds(kind.Whole, kind.Whole+1, anySign/5) || e.holds(kind.Whole+2, kind.Whole+3, anySign/10) // as cents have

	// Stated bounds leave only the precision or the format in doubt.
	chosen, bounded := number, s.spec.Min+s.spec.Max != ""
	if bounded && s.spec.HasDateBound() || !bounded && date.rows > number.rows {
		chosen = date
	}
	// A minority of words among quantities are ways to give no answer. Text with digits is more likely codes, as the numbers then are.
	isText := text > textShare*filled || words > textShare*filled && (words > chosen.rows || chosen.isCodes) || padded > 0 && date.rows == 0 || filled == 0
	// Among single digits, even a little of it is an answer, as 5+ is. But a rule may need them to be numbers.
	isText = isText || hasDelta && chosen.isCodes && !s.schema.IsInRules(s.column) && e.Counts[kind.Text] > max(leftOutShare*filled, e.threshold(1, 10*presence))
	lost, classes := e.Counts[kind.Missing], 1.0
	switch {
	case s.spec.Stored == codec.StoredBoolean:
		s.spec.Type, s.spec.Marks, s.spec.Values = codec.Category, codec.Marks{}, []string{"false", "true"}
	case !bounded && filled+unanswered == 0:
		return "", errTooFewRows
	case !bounded && isText:
		s.spec.Type, s.spec.Marks, filled = codec.Category, codec.Marks{}, filled+unanswered
	case chosen.apply == nil:
		return chosen.doubt, nil
	default:
		chosen.apply()
		s.spec.AsText = s.spec.AsText || s.spec.Stored == codec.StoredText
		lost, classes = lost+e.Counts[kind.Text]+filled+unanswered-text-chosen.rows, 2 // cells that do not fit the type will be missing
	}
	s.rows, s.filled, s.signal = filled+missing, filled, filled/e.deviation()
	s.decideNullable(lost, e.deviation()*math.Sqrt(classes))
	return "", nil
}

// decideNullable goes by all the noisy counts so far of the cells that have no value. When in doubt, they may be missing.
func (s *columnSearch) decideNullable(lost, deviation float64) {
	if s.spec.NullableStated || s.schema.Columns[s.column].Type != "" {
		return
	}
	s.unfilled.Add(lost, 1, deviation*deviation)
	lost, doubt := s.unfilled.Rows(), 2*math.Sqrt(s.unfilled.Variance())
	s.spec.Nullable = lost > max(doubt, 0.5) || lost+doubt > leftOutShare*s.rows/float64(len(s.schema.Columns))
	s.spec.Unfilled, s.spec.UnfilledVariance = lost, s.unfilled.Variance()
}
