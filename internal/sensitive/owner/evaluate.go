package owner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/schema/rule"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
	"github.com/moraine/moraine/internal/sensitive/owner/findings"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
)

// A Comparing says how to compare two tables.
type Comparing struct {
	// Schema must be complete. Its User and HeaderLine are the real table's. Inputs are all the files that are read, which no page may replace.
	Schema *schema.Schema
	Inputs []fs.FileInfo
	// MaxRowsPerUser, if set, cuts the real table as a release would.
	MaxRowsPerUser int
	// Weight names a column of weights, and Model is a formula. Either may be empty.
	Weight, Model string
	// Distance, if it has a name, is measured besides the usual figures. Quick leaves out the slow ones, on which no finding rests.
	Distance target.Target
	Quick    bool
}

// Evaluate compares a synthetic table with the real one.
func (o *Owner) Evaluate(ctx context.Context, real, synthetic source.Input, how Comparing) (*Evaluation, error) {
	if how.Schema.IsLinked() {
		return o.evaluateLinked(ctx, real, synthetic, how)
	}
	c := &report.Comparison{Schema: how.Schema.Written()}
	cube, err := checkDistance(how.Distance, c)
	var formula *findings.Formula
	if err == nil && how.Model != "" {
		formula, err = findings.ParseFormula(how.Model, c.Schema.Names())
	}
	if err != nil {
		return nil, err
	}
	both := findings.Comparison{Columns: c.Schema.Columns}
	var realRules, syntheticRules ruleTally
	both.Real, realRules, err = o.load(ctx, real, how, nil)
	if err == nil {
		both.Synthetic, syntheticRules, err = o.load(ctx, synthetic, how, both.Real)
	}
	if err != nil {
		return nil, err
	}
	c.Rules = compareRules(ctx, how.Schema, realRules, syntheticRules)
	result, others, err := compare(ctx, &both, how.Quick, o.Progress)
	if err != nil {
		return nil, err
	}
	c.Real, c.Synthetic, c.Figures, c.Bootstrap = both.Real, both.Synthetic, both.Figures, both.Bootstrap
	c.Findings = report.Findings{Columns: result.Columns, Chance: result.Chance}
	var ofModel []findings.Finding
	if formula != nil {
		c.Model, ofModel, err = both.Fit(ctx, formula, result.Chance)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range c.Schema.Names() {
		if share, usual := syntheticRules.outside[name], realRules.outside[name]; share-usual > max(result.Chance.OfShare(usual), 0.005) {
			result.Findings = append(result.Findings, Finding{Kind: "bounds", Columns: []string{name}, Severity: max(share-usual, findings.Least),
				Message: fmt.Sprintf("%s of the values of %s are out of bounds or unreadable, against %s", message.Percent(share), name, message.Percent(usual))})
		}
		// The other figures see the real table through the schema, so they miss what its bounds cut off.
		if lost := realRules.clamped[name] - syntheticRules.clamped[name]; lost > max(result.Chance.OfShare(realRules.clamped[name]), 0.005) {
			result.Findings = append(result.Findings, Finding{Kind: "bounds", Columns: []string{name}, Severity: max(lost, findings.Least),
				Message: fmt.Sprintf("%s of the real values of %s lie beyond the schema's bounds, against %s", message.Percent(realRules.clamped[name]), name, message.Percent(syntheticRules.clamped[name]))})
		}
	}
	c.Ranked = findings.Ranked(slices.Concat(result.Findings, c.Rules.Findings(result.Chance), ofModel))
	e := &Evaluation{Figures: knownFigures(c.Figures, c.Rules.Broken[0]), Bootstrap: knownFigures(c.Bootstrap, c.Rules.Broken[1]), Rules: c.Rules.List,
		RealRows: int64(c.Real.Rows()), SyntheticRows: int64(c.Synthetic.Rows()), inputs: how.Inputs}
	if cube != nil {
		for i, other := range others {
			c.Measured[i], err = distance.Between(ctx, c.Target, c.Real.Unweighted().Points(cube), other.Points(cube))
			if err != nil {
				return nil, err
			}
		}
		e.Distance = &MeasuredDistance{Target: c.Target, Value: shortened(c.Measured[0].Value), Bootstrap: shortened(c.Measured[1].Value), How: c.Measured[0].How}
	}
	e.conclude(c, &c.Findings)
	return e, nil
}

// compare fills in a comparison's figures, and finds its faults. It returns the synthetic table and the resample too, without weights.
func compare(ctx context.Context, both *findings.Comparison, quick bool, progress message.Listener) (*findings.Result, []*distance.Table, error) {
	resample := both.Real.Bootstrap(findings.SizeShare(both.Real.Rows(), both.Synthetic.Rows()))
	others := []*distance.Table{both.Synthetic.Unweighted(), resample.Unweighted()}
	figures, err := distance.Compare(ctx, both.Real.Unweighted(), others, quick, func(done, total int) { progress.Tell(message.Comparing, int64(done), int64(total)) })
	if err != nil {
		return nil, nil, err
	}
	if both.Real.Weights != nil && !quick { // repeating has left no row unique
		figures[0].Copied, figures[1].Copied = distance.Copied(both.Real, both.Synthetic), distance.Copied(both.Real, resample)
	}
	both.Figures, both.Bootstrap = figures[0], figures[1]
	result, usual := both.Find(ctx), findings.Comparison{Columns: both.Columns, Real: both.Real, Synthetic: resample, Figures: figures[1], Bootstrap: figures[1]}.Find(ctx)
	both.Figures.Mean, both.Figures.Lost, both.Bootstrap.Mean, both.Bootstrap.Lost = result.Mean, result.Lost, usual.Mean, usual.Lost
	return result, others, ctx.Err()
}

// checkDistance puts the distance that was asked for, if any, in the comparison, and
// returns the columns that it is over.
func checkDistance(asked target.Target, c *report.Comparison) (cube []int, err error) {
	if asked == (target.Target{}) {
		return nil, nil
	}
	if asked.Name == "" {
		return nil, message.BadOption(errors.New("a parameter was given without its distance"), "Add --distance.")
	}
	c.Target, err = target.Complete(asked)
	if err != nil {
		return nil, err
	}
	cube, err = target.Cube(c.Schema)
	if err != nil {
		return nil, message.BadOption(fmt.Errorf("--distance is for complete numbers and dates, and %w", err), "Compare by a schema without that column, or leave out --distance.")
	}
	if err := distance.CheckTarget(c.Target, len(cube)); err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	return cube, nil
}

var errNoRows = message.WithRemedy(errors.New("there are no rows to compare"), "A distance needs at least one row in each table.")

// reading returns the schema of the columns to compare, and the one to read a table by. The real table may also have a user and unlisted weights.
func (how Comparing) reading(isReal bool) (by, read *schema.Schema, err error) {
	by, err = how.Schema.Refined(!isReal)
	if err != nil {
		return nil, nil, err
	} else if !isReal { // whose computed columns are judged as they were written
		columns := slices.Clone(by.Spec.Columns)
		for _, column := range by.Written().Spec.Columns {
			if column.Computed != "" {
				column.Computed = ""
				columns = append(columns, column)
			}
		}
		read, err = schema.New(schema.Spec{Marks: by.Spec.Marks, Columns: columns}.WithEmptyRowsOf(by.Spec))
		return by, read, err
	}
	read = by
	if how.Weight != "" && rule.Find(by.Names(), how.Weight) < 0 {
		read, err = schema.New(by.Spec.With(append(slices.Clone(by.Spec.Columns), codec.Spec{Name: how.Weight, Type: codec.Number, Min: "0", Max: "1e9", Refined: true})))
	}
	if err == nil {
		read, err = read.In(how.Schema.HeaderLine, how.Schema.User)
	}
	return by, read, err
}

// load reads the real table, or with that one at hand the synthetic.
func (o *Owner) load(ctx context.Context, in source.Input, how Comparing, real *distance.Table) (loaded *distance.Table, rules ruleTally, err error) {
	by, read, err := how.reading(real == nil)
	if err != nil {
		return nil, rules, err
	}
	// Each table becomes floats, the real one is resampled, and the figures copy both.
	asFloats := 8 * float64(len(by.Written().Columns)+1)
	toCompare := 2*asFloats + 60
	room := rows.Room{Work: memory.Footprint{{PerRow: asFloats + toCompare}},
		Remedy: "Compare a random sample of each table, or allow Moraine more memory. Unlike synth and check, eval has no --engine."}
	if real != nil {
		room.Work = append(room.Work, memory.Part{Least: toCompare * float64(real.Rows())})
	}
	err = source.Records(ctx, in, records.Request{Schema: read, Audience: records.Owner}, o.Progress, func(stream *records.Stream) error {
		table, tally, err := rows.Read(ctx, stream, room)
		if err != nil {
			return err
		}
		o.Tell(in.Name()+": ", Notes(tally)...)
		if err := Screen(tally); err != nil && !o.AllowDropped {
			return err
		}
		if table.Rows() == 0 {
			return errNoRows
		}
		people := table.People
		if people != nil && how.MaxRowsPerUser > 0 {
			table, people = table.Capped(how.MaxRowsPerUser, 0), nil // which forgets whose rows they are
		}
		places := read.PlacesIn(table.Schema)
		weights, err := weightsIn(table, places, read, how.Weight)
		places = places[:len(by.Columns)]
		rules = tallyRules(table, places, how.Schema)
		rules.outside, rules.clamped = map[string]float64{}, map[string]float64{}
		for j, place := range places {
			cells := tally.Cells[place]
			rules.clamped[by.Columns[j].Name] = float64(cells[codec.Clamped].Count) / float64(tally.Records)
			rules.outside[by.Columns[j].Name] = float64(cells[codec.Clamped].Count+cells[codec.Unreadable].Count) / float64(tally.Records)
		}
		if real != nil {
			places = by.Written().PlacesIn(table.Schema)
		} else if by.Written() != by {
			table, places = withComputed(table, places, by), by.Written().PlacesIn(by.Written())
		}
		loaded = distance.FromCoded(table, places)
		loaded.Weights = weights
		if people != nil {
			loaded.People = people.Of
		}
		return err
	})
	return loaded, rules, err
}

// weightsIn returns nil unless the table was read with that column. A missing or negative weight is zero.
func weightsIn(table *rows.Table, places []int, read *schema.Schema, name string) (weights []float64, _ error) {
	j := rule.Find(read.Names(), name)
	if name == "" || j < 0 {
		return nil, nil
	}
	column := table.Schema.Columns[places[j]]
	for row := uint32(0); int(row) < table.Rows() && (column.Type == codec.Number || column.Type == codec.Integer); row++ {
		weights = append(weights, 0)
		if code := table.Columns[places[j]].At(row); code <= column.Top {
			weights[row] = math.Max(0, column.Value(code))
		}
	}
	if !slices.ContainsFunc(weights, func(weight float64) bool { return weight > 0 }) {
		return nil, message.BadOption(fmt.Errorf("the column %.60q holds no weight above zero", name), "Give --weight a column of numbers.")
	}
	return weights, nil
}
