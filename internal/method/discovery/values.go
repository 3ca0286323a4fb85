package discovery

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
)

const (
	// If the values that pass cover less than this share of an untyped column, it is likely names
	// or free text, and those values a few busy people's.
	leastCovered = 0.25
	// restPercent of the budget for values counts the cells that they leave over.
	restPercent = 15
)

// A value is a text that passed, with the noisy number of cells in any of its spellings.
type value struct {
	text  string
	count float64
}

// findValues lists the commonest values, as many as a schema can hold.
func (s *columnSearch) findValues(budget privacy.Budget) (release.Reason, error) {
	shares := budget.Split(100-restPercent, restPercent)
	*s.callsLeft--
	s.forValues = shares[0]
	texts, counts, err := s.curator.Values(s.ctx, s.column, s.charge(shares[0]))
	if err != nil {
		return "", err
	}
	named := s.schema.ValuesInRules(s.column)
	values, covered := s.usable(texts, counts, named), 0.0
	for _, v := range values {
		covered += v.count
	}
	if named == nil && (values == nil || covered < leastCovered*s.filled) {
		return release.RareValues, nil
	}
	s.list(values, named)
	return "", s.placeTheRest(append(values, value{text: s.spec.Values[0]})[0].text, shares[1])
}

func (s *columnSearch) list(values []value, named []string) {
	room := schema.MaxTotalValues
	for _, column := range s.schema.Spec.Columns {
		room -= len(column.Values)
	}
	s.spec.Values = slices.Clone(named)
	for _, v := range values[:min(len(values), max(0, codec.MaxValues-len(named)-1), max(1, room/len(s.schema.Columns)))] {
		s.spec.Values = append(s.spec.Values, v.text)
	}
	s.spec.Values = slices.Compact(slices.Sorted(slices.Values(s.spec.Values)))
}

// findMoreValues spends what the columns have left over on the one that pools the most, if that gives it a much lower threshold.
func findMoreValues(searches []*columnSearch, spare privacy.Budget) error {
	const leastUnlisted, leastGain = 0.03, 2
	if len(searches) == 0 {
		return nil
	}
	s := slices.MaxFunc(searches, func(a, b *columnSearch) int { return cmp.Compare(a.unlisted, b.unlisted) })
	if s.unlisted < leastUnlisted || *s.callsLeft < 1 || spare.ShareOf(s.forValues) < leastGain {
		return nil
	}
	texts, counts, err := s.curator.Values(s.ctx, s.column, s.charge(spare))
	named := s.schema.ValuesInRules(s.column)
	if values := s.usable(texts, counts, named); len(values) > len(s.spec.Values) {
		s.list(values, named)
	}
	return err
}

// usable returns the commonest first. Of spellings that read alike it keeps the commonest, or the one that a rule names.
func (s *columnSearch) usable(texts []string, counts []float64, named []string) (values []value) {
	order, places, keepsNA := vector.Indices[int](len(texts)), map[string]int{}, spelling.AreCountries(texts)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	for _, i := range order {
		folded := spelling.FoldValue([]byte(texts[i]))
		if !isValue(texts[i], s.spec.Nullable && !(keepsNA && texts[i] == "NA")) {
			continue
		} else if _, isSeen := places[folded]; !isSeen {
			places[folded], values = len(values), append(values, value{text: texts[i]})
		}
		values[places[folded]].count += counts[i]
	}
	for _, text := range named {
		if place, isSeen := places[spelling.FoldValue([]byte(text))]; isSeen {
			values[place].text = text
		}
	}
	return values
}

// placeTheRest gives the unlisted cells a value of their own only if they stand out: noise would fill one that no row has.
// A few are missing instead, or their rows are left out. If that could be too many, they count as the commonest value.
func (s *columnSearch) placeTheRest(commonest string, budget privacy.Budget) error {
	e, err := s.classes(kind.Rule{By: kind.Listing, Values: s.spec.Values}, budget)
	if err != nil {
		return err
	}
	s.decideNullable(e.Counts[kind.Missing], e.deviation())
	const largeShare = 0.05 // of which a hint is enough, as hiding it would be worse
	rest, rows := e.Counts[kind.Unlisted], max(1, e.sum(0, len(e.Counts)))
	if e.holds(kind.Unlisted, kind.Unlisted+1, 10*presence) || rest > max(2*e.deviation(), largeShare*rows) {
		s.unlisted = rest / rows
	}
	switch {
	case s.spec.Other != "":
	case s.unlisted > 0:
		for s.spec.Other = "other"; slices.Contains(s.spec.Values, s.spec.Other); {
			s.spec.Other += "_"
		}
	case !s.spec.Nullable && rest+2*e.deviation() > leftOutShare*rows/float64(2*len(s.schema.Columns)):
		s.spec.Other = commonest
	}
	return nil
}

// isValue leaves out addresses: without a cap, one busy person's could pass. It leaves out formulas and garbled text too.
func isValue(text string, nullable bool) bool {
	return !spelling.IsAddress(text) && !spelling.IsFormula(text) && text != "" && len(text) <= codec.MaxTextBytes && !strings.ContainsRune(text, utf8.RuneError) &&
		!(nullable && spelling.IsMissing([]byte(text)))
}
