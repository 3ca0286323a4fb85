package owner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/schema/rule"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// A rule on an open column is applied once discovery has been paid for. So that a bad one stops the
// run before that, it is first rehearsed on the columns as their exact cells suggest them.

// rehearsed returns a copy of the tally that also has the rows that are likely to break such rules,
// and marks the rules that could not be tried.
func rehearsed(ctx context.Context, survey *source.Survey) (_ *rows.Tally, untried []bool, _ error) {
	s, tally := survey.Tally.Binding.Schema, *survey.Tally
	untried = make([]bool, len(s.Rules))
	if !slices.ContainsFunc(s.Rules, func(r rule.Rule) bool { return r.Pending }) {
		return &tally, untried, nil
	}
	closed, err := likelySchema(ctx, s, survey.Counter)
	if err != nil {
		return nil, nil, err
	}
	// Only discovery can list a category's values, so two such columns cannot be compared yet.
	for i, r := range closed.Rules {
		untried[i] = r.Allowed == nil && slices.ContainsFunc(r.Broken, func(t region.Term) bool { return t.Lists != nil })
	}
	trial, err := survey.Try(ctx, without(closed, untried))
	if err == nil && markClamped(untried, s, closed.Names(), trial) {
		trial, err = survey.Try(ctx, without(closed, untried))
	}
	if err != nil {
		return nil, nil, err
	}
	scale := float64(tally.Records-tally.LeftOut) / float64(max(1, trial.Records)) // the trial saw the rows that a cap keeps
	tally.Broken, tally.LeftOut = slices.Clone(tally.Broken), tally.LeftOut+int64(scale*float64(trial.LeftOut))
	for i, broken := range trial.Broken {
		tally.Broken[i].Count += int64(scale * float64(broken.Count))
	}
	return &tally, untried, nil
}

// without returns the schema in which no row breaks the marked rules.
func without(s *schema.Schema, marked []bool) *schema.Schema {
	rest := *s
	rest.Rules, rest.Broken = slices.Clone(s.Rules), nil
	for i := range rest.Rules {
		if marked[i] {
			rest.Rules[i].Broken = nil
		}
		rest.Broken = append(rest.Broken, rest.Rules[i].Broken...)
	}
	return &rest
}

// markClamped marks the rules that the trial's own bounds may have decided: beyond those, all values seem equal.
// A rule that far more rows break than were clamped is bad whatever the bounds. It reports whether the trial must be redone.
func markClamped(untried []bool, s *schema.Schema, tried []string, trial *rows.Tally) (isSpoilt bool) {
	for i, r := range s.Rules {
		var clamped int64
		for j, spec := range s.Spec.Columns {
			if slices.Contains(r.Uses.Columns, j) && (spec.Min == "" || spec.Max == "") {
				clamped += trial.Cells[slices.Index(tried, spec.Name)][codec.Clamped].Count
			}
		}
		if broken := trial.Broken[i].Count; 100*clamped > trial.Records && 20*(broken-clamped) <= trial.Records {
			untried[i], isSpoilt = true, isSpoilt || broken > 0
		}
	}
	return isSpoilt
}

// likelySchema has the rules, and the columns that they name, all closed.
func likelySchema(ctx context.Context, s *schema.Schema, counter count.Counter) (*schema.Schema, error) {
	spec := schema.Spec{Marks: s.Spec.Marks, Rules: s.Spec.Rules}
	for j := range s.Columns {
		if slices.ContainsFunc(s.Rules, func(r rule.Rule) bool { return slices.Contains(r.Uses.Columns, j) }) {
			column, err := likely(ctx, s, j, counter)
			if err != nil {
				return nil, err
			}
			spec.Columns = append(spec.Columns, column)
		}
	}
	closed, err := schema.New(spec)
	if err != nil {
		return nil, fmt.Errorf("with the types and bounds that the cells suggest, %w", err)
	}
	return closed, nil
}

// likely closes a column by its commonest kind of cell, and with room for any usual value.
func likely(ctx context.Context, s *schema.Schema, j int, counter count.Counter) (codec.Spec, error) {
	spec := s.Spec.Columns[j]
	if !s.Columns[j].Open {
		return spec, nil
	}
	marks := spec.NumberMarks(s.Spec.Marks)
	classes, err := counter.Classes(ctx, j, kind.Rule{Marks: marks})
	if err != nil {
		return spec, err
	}
	spec.Type, spec.Nullable = spec.ImpliedType(), true
	if spec.Type == "" {
		setLikelyType(&spec, classes, marks)
	}
	switch spec.Type {
	case codec.Category:
		spec.Values, spec.Other = s.ValuesInRules(j), cmp.Or(spec.Other, "(any other value)")
		if spec.Values == nil {
			spec.Values = []string{spec.Other}
		}
	case codec.Date, codec.Datetime:
		first, last := "1500-01-01", "2499-12-31"
		if layout, err := spelling.ParseLayout(spec.Format); err == nil && layout.HasShortYear() {
			first, last = "1950-01-01", "2049-12-31"
		}
		spec.Min, spec.Max = cmp.Or(spec.Min, first), cmp.Or(spec.Max, last)
	default:
		if spec.Type == codec.Number && spec.Decimals == nil {
			spec.Decimals = new(5)
		}
		// Fixed bounds keep the cells out of an engine's statements. Two such columns can just be compared.
		bound := "1e13"
		if spec.Decimals != nil && *spec.Decimals > 5 {
			bound = fmt.Sprint("1e", 18-*spec.Decimals)
		}
		spec.Min, spec.Max = cmp.Or(spec.Min, "-"+bound), cmp.Or(spec.Max, bound)
	}
	return spec, nil
}

// setLikelyType follows discovery's way of choosing, on exact counts.
func setLikelyType(spec *codec.Spec, classes []int64, marks spelling.Marks) {
	sum := func(first, end int) (total int64) {
		for _, count := range classes[first:end] {
			total += count
		}
		return total
	}
	texts, numbers, dates := sum(kind.Word, kind.NoAnswer), sum(kind.Doubtful, kind.ISO), sum(kind.ISO, len(classes))
	switch isBounded := spec.Min+spec.Max != ""; {
	case !isBounded && 9*texts > numbers+dates:
		spec.Type = codec.Category
	case isBounded && spec.HasDateBound(), !isBounded && dates > numbers:
		spec.Type = codec.Datetime
		if most := slices.Max(classes[kind.Form:]); most > 0 && most+classes[kind.Ambiguous] > sum(kind.ISO, kind.Partial) {
			spec.Format = spelling.CommonForms()[slices.Index(classes[kind.Form:], most)].Format
			spec.Type = codec.Spec{Format: spec.Format}.ImpliedType()
		}
	default:
		spec.Type = codec.Number
		if other := sum(kind.OtherMark+1, kind.ISO); other > sum(kind.Whole+1, kind.Float+1) && 10*other > numbers {
			spec.DecimalMark = string(marks.Other().Decimal)
		}
	}
}

// unheldValues tells of the texts that rules add to open columns, and that no cell holds. They may be slips of the pen.
func unheldValues(survey *source.Survey) (notes []Note) {
	if survey.Table == nil {
		return nil
	}
	s := survey.Table.Schema
	for j, texts := range survey.Table.Texts {
		if named := s.ValuesInRules(j); named != nil {
			held := map[string]bool{}
			for i := range texts.Len() {
				held[spelling.FoldValue(texts.At(i))] = true
			}
			if unheld := slices.DeleteFunc(named, func(value string) bool { return held[spelling.FoldValue([]byte(value))] }); len(unheld) > 0 {
				notes = append(notes, Note{Kind: "unheld_value", Column: s.Columns[j].Name, Count: int64(len(unheld)),
					Message: fmt.Sprintf("column %.60q: a rule names %s, which no cell holds: synthetic rows may", s.Columns[j].Name, message.Names(unheld)), Remedy: "If that is a slip, correct the rule."})
			}
		}
	}
	return notes
}
