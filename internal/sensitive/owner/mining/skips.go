package mining

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema/rule"
)

// A gate is some codes of one column, with which another is nearly always missing.
type gate struct {
	column    int
	codes     region.Set
	condition string
}

// A level is the rows that have one code.
type level struct {
	code uint64
	rows []int32
}

// skips finds the questions that some rows are not asked. Those with the same gate share a rule.
func (s *sample) skips(ctx context.Context) (found []rule.Spec) {
	levels := make([][]level, len(s.columns))
	for j, codes := range s.codes {
		byCode := map[uint64][]int32{}
		for i, code := range codes {
			byCode[code] = append(byCode[code], int32(i))
		}
		for _, code := range slices.Sorted(maps.Keys(byCode)) {
			levels[j] = append(levels[j], level{code: code, rows: byCode[code]})
		}
	}
	var converses []rule.Spec // everyone else answers
	for asked, column := range s.columns {
		if !column.Nullable || ctx.Err() != nil {
			continue
		}
		var gates []gate
		for j := range s.columns {
			if j != asked {
				gates = append(gates, s.gatesIn(j, levels[j], asked)...)
			}
		}
		picked, unexplained := s.fewest(gates, asked)
		if answers := s.answers(asked); len(picked) > 0 && unexplained*perException <= answers && answers >= leastRows {
			var conditions []string
			for _, g := range picked {
				conditions = append(conditions, g.condition)
			}
			converses = append(converses, rule.Spec{If: s.name(asked) + " IS NULL", Then: strings.Join(conditions, " OR ")})
		}
		for _, g := range picked {
			then := s.name(asked) + " IS NULL"
			if i := slices.IndexFunc(found, func(r rule.Spec) bool { return r.If == g.condition }); i >= 0 {
				found[i].Then += " AND " + then
			} else {
				found = append(found, rule.Spec{If: g.condition, Then: then})
			}
		}
	}
	// Of two columns that are missing together, each one's converse is the other's rule.
	isKnown := func(c rule.Spec) bool {
		return slices.ContainsFunc(found, func(r rule.Spec) bool { return r.If == c.If && slices.Contains(strings.Split(r.Then, " AND "), c.Then) })
	}
	return append(found, slices.DeleteFunc(converses, isKnown)...)
}

func (s *sample) answers(asked int) (answers int) {
	for _, code := range s.codes[asked] {
		if code <= s.columns[asked].Top {
			answers++
		}
	}
	return answers
}

func (s *sample) answersIn(rows []int32, asked int) (answers int) {
	for _, row := range rows {
		if s.codes[asked][row] <= s.columns[asked].Top {
			answers++
		}
	}
	return answers
}

// gatesIn returns a category's gate, or an ordered column's at each end, and that of a missing value.
func (s *sample) gatesIn(j int, levels []level, asked int) (gates []gate) {
	column, answers, rate := s.columns[j], make([]int, len(levels)), 0.0
	for i, l := range levels {
		answers[i] = s.answersIn(l.rows, asked)
		rate += float64(answers[i]) / float64(len(s.codes[j]))
	}
	var listed region.Set
	var values []string
	for i, l := range levels {
		// Chance would hardly leave so many rows without an answer.
		if rate*float64(len(l.rows)) < leastRows || answers[i]*rowsPerAnswer(rate) > len(l.rows) {
			continue
		}
		if l.code > column.Top {
			gates = append(gates, gate{column: j, codes: region.Only(l.code), condition: s.name(j) + " IS NULL"})
		} else if !column.Ordered {
			listed, values = listed.Or(region.Only(l.code)), append(values, rule.QuoteValue(column, l.code))
		}
	}
	if len(values) == 1 {
		return append(gates, gate{column: j, codes: listed, condition: s.name(j) + " = " + values[0]})
	} else if len(values) > 1 {
		return append(gates, gate{column: j, codes: listed, condition: s.name(j) + " IN (" + strings.Join(values, ", ") + ")"})
	} else if !column.Ordered {
		return gates
	}
	if last := len(levels) - 1; last >= 0 && levels[last].code > column.Top {
		levels, answers = levels[:last], answers[:last]
	}
	if first, ok := firstAsked(levels, answers, rate); ok {
		gates = append(gates, gate{column: j, codes: region.Between(0, first-1), condition: s.name(j) + " < " + rule.QuoteValue(column, first)})
	}
	levels = slices.Clone(levels)
	slices.Reverse(levels)
	slices.Reverse(answers)
	if last, ok := firstAsked(levels, answers, rate); ok {
		gates = append(gates, gate{column: j, codes: region.Between(last+1, column.Top), condition: s.name(j) + " > " + rule.QuoteValue(column, last)})
	}
	return gates
}

// rowsPerAnswer is how many rows behind a gate excuse one answer. That must be far rarer than elsewhere, too.
func rowsPerAnswer(rate float64) int { return max(perException, int(50/max(rate, 1e-6))) }

// firstAsked returns the code before which nearly no row has an answer, though at the usual rate many would.
func firstAsked(levels []level, answers []int, rate float64) (code uint64, ok bool) {
	rows, score, best := 0, 0, 0
	for i, l := range levels {
		if score > best && len(l.rows) >= leastRows && answers[i] > 0 && rate*float64(rows) >= leastRows {
			code, ok, best = l.code, true, score
		}
		rows, score = rows+len(l.rows), score+len(l.rows)-rowsPerAnswer(rate)*answers[i]
	}
	return code, ok
}

// fewest picks a few gates that between them explain most of a column's missing values, and counts the others.
func (s *sample) fewest(gates []gate, asked int) (picked []gate, unexplained int) {
	const mostGates, leastPart = 4, 20
	var left []int
	for row, code := range s.codes[asked] {
		if code > s.columns[asked].Top {
			left = append(left, row)
		}
	}
	for least := float64(max(leastRows, len(left)/leastPart)); len(picked) < mostGates && len(gates) > 0; {
		worth := map[string]float64{}
		for _, g := range gates {
			explained := 0.0
			for _, row := range left {
				if g.codes.Has(s.codes[g.column][row]) {
					explained++
				}
			}
			if g.codes[0].Low > s.columns[g.column].Top { // a column that is missing too more often shares the cause than is it
				explained *= 0.8
			}
			worth[g.condition] = explained
		}
		best := slices.MaxFunc(gates, func(a, b gate) int { return cmp.Compare(worth[a.condition], worth[b.condition]) })
		if worth[best.condition] < least {
			break
		}
		picked, left = append(picked, best), slices.DeleteFunc(left, func(row int) bool { return best.codes.Has(s.codes[best.column][row]) })
	}
	return picked, len(left)
}
