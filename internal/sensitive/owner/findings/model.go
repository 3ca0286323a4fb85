package findings

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema/rule"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

// A Model is one regression, fitted to both tables.
type Model struct {
	Formula string `json:"formula"`
	// Kind is "logistic" if the real outcome has two values, and otherwise "linear". Event is the value whose log odds the first gives.
	Kind         string        `json:"kind"`
	Event        string        `json:"event,omitempty"`
	Coefficients []Coefficient `json:"coefficients"`
}

// A Coefficient is nil in a table that cannot give it. StandardError is the real one's.
type Coefficient struct {
	Term          string   `json:"term"`
	Real          *float64 `json:"real"`
	Synthetic     *float64 `json:"synthetic"`
	StandardError *float64 `json:"standard_error"`
}

// A Formula lists the outcome's column, and then the others.
type Formula struct {
	text    string
	columns []int
}

var formulaPart = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|[~+]|[^~+\"`]+")

// ParseFormula reads "y ~ a + b". A name that has one of those signs goes in double quotes.
func ParseFormula(text string, names []string) (*Formula, error) {
	const remedy = "Write it like 'y ~ a + b', with the schema's columns. There are no interactions or functions."
	f, parts := &Formula{text: text}, slices.DeleteFunc(formulaPart.FindAllString(text, -1), func(part string) bool { return strings.TrimSpace(part) == "" })
	for i, part := range parts {
		if i%2 == 0 {
			name := strings.Trim(strings.TrimSpace(part), "\"`")
			j := rule.Find(names, name)
			if j < 0 || slices.Contains(f.columns, j) {
				return nil, message.BadOption(fmt.Errorf("in the model, %.60q is %s", name, map[bool]string{true: "not a column", false: "named twice"}[j < 0]), "%s The columns are %s.", remedy, message.Names(names))
			}
			f.columns = append(f.columns, j)
		} else if i == 1 && part != "~" || i > 1 && part != "+" {
			parts = nil
		}
	}
	if len(parts) < 3 || len(parts)%2 == 0 {
		return nil, message.BadOption(fmt.Errorf("%.80q is not a model", text), remedy)
	}
	return f, nil
}

// A term is a number, or one value of a category against its first.
type term struct {
	name   string
	column int
	of     func(value float64) float64
}

const mostTerms = 200

// termsOf goes by the values that a real column has.
func (c Comparison) termsOf(j int) (terms []term, values []float64) {
	column := c.Columns[j]
	values = slices.Compact(c.Real.Columns[j].Present())
	if column.Ordered {
		return []term{{name: column.Name, column: j, of: func(scaled float64) float64 { return ValueOf(column, scaled) }}}, values
	}
	for _, value := range values[min(1, len(values)):] {
		terms = append(terms, term{name: fmt.Sprintf("%s = %s", column.Name, column.Append(nil, uint64(value))), column: j, of: indicator(value, value)})
	}
	return terms, values
}

func indicator(low, high float64) func(float64) float64 {
	return func(value float64) float64 {
		if low <= value && value <= high {
			return 1
		}
		return 0
	}
}

// outcomeOf returns the outcome as a term. Of two values, the later is the event.
func (c Comparison) outcomeOf(j int, m *Model) (term, error) {
	column := c.Columns[j]
	terms, values := c.termsOf(j)
	switch {
	case len(values) == 2 && column.Ordered:
		m.Kind, m.Event = "logistic", message.Short(ValueOf(column, values[1]), 15)
		return term{column: j, of: indicator((values[0]+values[1])/2, 1)}, nil
	case len(values) == 2:
		m.Kind, m.Event = "logistic", string(column.Append(nil, uint64(values[1])))
	case len(values) < 2 || column.Type == codec.Category:
		return term{}, message.BadOption(fmt.Errorf("the model's outcome %.60q has %s", column.Name, message.Count(len(values), "value")), "Choose a number, or a column of two values.")
	}
	return terms[0], nil
}

// Fit fits a formula to the rows of each table that have all its columns.
func (c Comparison) Fit(ctx context.Context, f *Formula, chance Chance) (m *Model, found []Finding, _ error) {
	m, terms := &Model{Formula: f.text, Kind: "linear"}, []term{{name: "(intercept)", column: f.columns[0], of: func(float64) float64 { return 1 }}}
	outcome, err := c.outcomeOf(f.columns[0], m)
	if err != nil {
		return nil, nil, err
	}
	for _, j := range f.columns[1:] {
		own, _ := c.termsOf(j)
		terms = append(terms, own...)
	}
	if len(terms) > mostTerms {
		return nil, nil, message.BadOption(errors.New("the model has more than "+message.Count(mostTerms, "coefficient")), "Leave out a category that has many values.")
	}
	var fits [2]estimates
	for side, t := range [2]*distance.Table{c.Real, c.Synthetic} {
		fits[side] = regression{table: t, outcome: outcome, terms: terms, isLogistic: m.Kind == "logistic"}.fit(ctx)
	}
	for k, t := range terms {
		real, made, spread := fits[0].values[k], fits[1].values[k], fits[0].errors[k]
		m.Coefficients = append(m.Coefficients, Coefficient{Term: t.name, Real: known(real), Synthetic: known(made), StandardError: known(spread)})
		if gap := math.Abs(made - real); k > 0 && gap > chance.Deviations*spread && gap > math.Abs(real)/4 && fits[0].isSteady[k] {
			is, was := apart(made, real)
			found = append(found, Finding{Kind: "coefficient", Columns: []string{c.Columns[outcome.column].Name, c.Columns[t.column].Name}, Severity: max(Least, 0.15*min(gap/math.Abs(real), 1)),
				Message: fmt.Sprintf("the coefficient of %s on %s is %s, against %s", t.name, c.Columns[outcome.column].Name, is, was)})
		}
	}
	return m, found, ctx.Err()
}

func known(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
