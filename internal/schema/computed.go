package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema/rule"
)

// A computedSpec is a computed column, with its place among all that the schema's file lists.
type computedSpec struct {
	codec.Spec
	place int
}

func (spec Spec) withComputedApart() Spec {
	all := spec.Columns
	spec.Columns = nil
	for place, column := range all {
		if column.Computed == "" {
			spec.Columns = append(spec.Columns, column)
		} else {
			spec.computed = append(slices.Clip(spec.computed), computedSpec{Spec: column, place: place})
		}
	}
	return spec
}

// Stated returns the spec as a file would state it, with the computed columns among the others.
func (s *Schema) Stated() Spec {
	if s.linked != nil {
		return *s.linked
	}
	spec := s.Spec
	spec.Columns, spec.computed = slices.Clone(spec.Columns), nil
	for _, column := range s.Spec.computed {
		spec.Columns = slices.Insert(spec.Columns, min(column.place, len(spec.Columns)), column.Spec)
	}
	return spec
}

// Computed returns the names of the computed columns.
func (s *Schema) Computed() (names []string) {
	for _, column := range s.Spec.computed {
		names = append(names, column.Name)
	}
	return names
}

// Written returns the schema of the synthetic rows, in which the computed columns are like any other.
func (s *Schema) Written() *Schema {
	if s.computing == nil {
		return s
	}
	return s.computing.written
}

// computing makes written rows from those that are modelled.
type computing struct {
	written  *Schema
	places   []int // of the columns that are read
	formulas []placedFormula
	begun    []bool // by written column, to find a cycle
}

// A placedFormula comes after those that it reads.
type placedFormula struct {
	*rule.Formula
	place int
}

func (s *Schema) compileFormulas() error {
	if len(s.Spec.computed) == 0 {
		return nil
	}
	stated := s.Stated()
	c := &computing{written: &Schema{Spec: stated, Columns: make([]*codec.Column, len(stated.Columns))}, begun: make([]bool, len(stated.Columns))}
	var names []string
	for j, spec := range stated.Columns {
		if slices.Contains(names, spec.Name) {
			return fmt.Errorf("%s: %w", place(spec, j), errListedTwice)
		}
		names = append(names, spec.Name)
		if spec.Computed == "" {
			c.written.Columns[j], c.places = s.Columns[len(c.places)], append(c.places, j)
		}
	}
	for j := range names {
		if _, err := c.column(j, names); err != nil {
			return err
		}
	}
	s.computing, s.Spec.computed = c, slices.Clone(s.Spec.computed)
	for i, column := range s.Spec.computed {
		s.Spec.computed[i].Type = c.written.Columns[slices.Index(names, column.Name)].Type
	}
	return nil
}

// column returns a written column, and first compiles its formula if that is still to do.
func (c *computing) column(j int, names []string) (*codec.Column, error) {
	spec, columns := &c.written.Spec.Columns[j], c.written.Columns
	if columns[j] != nil {
		return columns[j], nil
	} else if c.begun[j] {
		return nil, message.WithRemedy(fmt.Errorf("that closes a cycle: %.60q is computed from itself", spec.Name), "Let one of these columns be read from the table.")
	}
	c.begun[j] = true
	formula, err := rule.NewFormula(spec.Computed, func(name string) (int, *codec.Column, error) {
		input := rule.Find(names, name)
		if input < 0 {
			return 0, nil, message.WithRemedy(fmt.Errorf("%.60q is not a column", name), "The columns are %s.", message.Names(names))
		}
		column, err := c.column(input, names)
		return input, column, err
	})
	if err == nil {
		err = complete(spec, formula, columns)
	}
	if err == nil {
		columns[j], err = codec.NewColumn(*spec, c.written.Spec.Marks)
	}
	if err != nil {
		return nil, fmt.Errorf("%s, computed as %.60q: %w", place(*spec, j), spec.Computed, err)
	}
	c.formulas = append(c.formulas, placedFormula{Formula: formula, place: j})
	return columns[j], nil
}

// checkDigits refuses stated bounds that a formula would not keep exactly. Discovered ones have been paid for, so they pass.
func (s *Schema) checkDigits() error {
	if s.computing == nil {
		return nil
	}
	written := s.computing.written
	for _, formula := range s.computing.formulas {
		for _, j := range formula.Inputs {
			if input := written.Columns[j]; !input.Open && max(-input.Value(0), input.Value(input.Top))/input.Step() > 1<<53 {
				return message.WithRemedy(fmt.Errorf("%s: %.60q may have more digits than the 15 that a formula keeps", place(written.Spec.Columns[formula.place], formula.place), input.Name),
					"Narrow its bounds, or keep fewer decimals.")
			}
		}
	}
	return nil
}

// complete takes from a formula whatever its column does not state.
func complete(spec *codec.Spec, formula *rule.Formula, columns []*codec.Column) error {
	hasInput := func(is func(*codec.Column) bool) bool {
		return slices.ContainsFunc(formula.Inputs, func(j int) bool { return is(columns[j]) })
	}
	implied, mayLack := codec.Number, hasInput(func(c *codec.Column) bool { return c.Nullable })
	if formula.IsTime {
		implied = codec.Date
		if hasInput(func(c *codec.Column) bool { return c.Type == codec.Datetime }) {
			implied = codec.Datetime
		}
	}
	spec.Type = cmp.Or(spec.ImpliedType(), implied)
	switch isTime := spec.Type == codec.Date || spec.Type == codec.Datetime; {
	case spec.Type == codec.Category || isTime != formula.IsTime:
		return message.WithRemedy(fmt.Errorf("the formula gives a %s, and the column is a %s", implied, spec.Type), "Change or remove its type.")
	case spec.NullableStated && !spec.Nullable && mayLack:
		return message.WithRemedy(errors.New("it may not be missing, but a column that it is computed from may"), "Remove `nullable: false`.")
	case spec.Min == "" && !(math.Abs(formula.Low) < 1e100) || spec.Max == "" && !(math.Abs(formula.High) < 1e100):
		return message.WithRemedy(errors.New("its bounds do not follow from those of the other columns"), "Give it `min` and `max`.")
	}
	spec.Nullable = spec.Nullable || mayLack || formula.CanFail
	// Whole numbers or days, unless the range is far smaller than one.
	scale := 1.0
	if width := formula.High - formula.Low; spec.Type == codec.Number && 0 < width && width < 1 {
		scale = math.Pow10(int(-math.Floor(math.Log10(width))))
	}
	spell := func(bound float64) string {
		if formula.IsTime {
			return time.Unix(int64(bound)*spelling.SecondsInDay, 0).UTC().Format(time.DateOnly)
		}
		return strconv.FormatFloat(bound/scale, 'g', -1, 64)
	}
	spec.Min, spec.Max = cmp.Or(spec.Min, spell(math.Floor(formula.Low*scale))), cmp.Or(spec.Max, spell(math.Ceil(formula.High*scale)))
	return nil
}

// Compute appends the written rows for some modelled ones. A value is rounded and clamped as a cell would be.
func (s *Schema) Compute(written, codes []uint64) []uint64 {
	c := s.computing
	if c == nil {
		return append(written, codes...)
	}
	columns := c.written.Columns
	for modelled := range slices.Chunk(codes, len(s.Columns)) {
		written = append(written, make([]uint64, len(columns))...)
		row := written[len(written)-len(columns):]
		for j, code := range modelled {
			row[c.places[j]] = code
		}
		for _, formula := range c.formulas {
			value := math.NaN()
			if !slices.ContainsFunc(formula.Inputs, func(j int) bool { return row[j] > columns[j].Top }) {
				value = formula.Value(row)
			}
			row[formula.place] = columns[formula.place].Nearest(value)
		}
	}
	return written
}

// Sources returns the modelled columns that a written one comes from.
func (s *Schema) Sources(written int) (modelled []int) {
	c := s.computing
	if c == nil {
		return []int{written}
	}
	needed := map[int]bool{written: true}
	for _, formula := range slices.Backward(c.formulas) {
		for _, input := range formula.Inputs {
			needed[input] = needed[input] || needed[formula.place]
		}
	}
	for j, place := range c.places {
		if needed[place] {
			modelled = append(modelled, j)
		}
	}
	return modelled
}
