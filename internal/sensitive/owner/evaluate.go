package owner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
)

// A Comparing says how to compare two tables.
type Comparing struct {
	// Schema must be complete. Inputs are all the files that are read, which no page may replace.
	Schema *schema.Schema
	Inputs []fs.FileInfo
	// Distance, if it has a name, is measured besides the usual figures.
	Distance target.Target
}

// Evaluate compares a synthetic table with the real one.
func (o *Owner) Evaluate(ctx context.Context, real, synthetic source.Input, how Comparing) (*Evaluation, error) {
	if how.Schema.IsLinked() {
		return o.evaluateLinked(ctx, real, synthetic, how)
	}
	c := &report.Comparison{Schema: how.Schema.Written()}
	cube, err := checkDistance(how.Distance, c)
	if err != nil {
		return nil, err
	}
	var realRules, syntheticRules ruleTally
	c.Real, realRules, err = o.load(ctx, real, how.Schema, nil)
	if err != nil {
		return nil, err
	}
	c.Synthetic, syntheticRules, err = o.load(ctx, synthetic, how.Schema, c.Real)
	if err != nil {
		return nil, err
	}
	c.Rules = compareRules(ctx, how.Schema, realRules, syntheticRules)
	others := []*distance.Table{c.Synthetic, c.Real.Bootstrap()}
	figures, err := distance.Compare(ctx, c.Real, others, func(done, total int) { o.Progress.Tell(message.Comparing, int64(done), int64(total)) })
	if err != nil {
		return nil, err
	}
	c.Figures, c.Bootstrap = figures[0], figures[1]
	e := &Evaluation{Figures: knownFigures(c.Figures, c.Rules.Broken[0]), Bootstrap: knownFigures(c.Bootstrap, c.Rules.Broken[1]), Rules: c.Rules.List,
		RealRows: int64(c.Real.Rows()), SyntheticRows: int64(c.Synthetic.Rows()),
		comparison: c, inputs: how.Inputs}
	if cube != nil {
		for i, other := range others {
			c.Measured[i], err = distance.Between(ctx, c.Target, c.Real.Points(cube), other.Points(cube))
			if err != nil {
				return nil, err
			}
		}
		e.Distance = &MeasuredDistance{Target: c.Target, Value: shortened(c.Measured[0].Value), Bootstrap: shortened(c.Measured[1].Value), How: c.Measured[0].How}
	}
	e.Verdict = c.Verdict().String()
	return e, nil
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

// load reads the real table, or with that one at hand the synthetic.
func (o *Owner) load(ctx context.Context, in source.Input, stated *schema.Schema, real *distance.Table) (loaded *distance.Table, rules ruleTally, err error) {
	by, err := stated.Refined(real != nil)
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
	err = source.Records(ctx, in, records.Request{Schema: by, Audience: records.Owner}, o.Progress, func(stream *records.Stream) error {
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
		places := by.PlacesIn(table.Schema)
		rules = tallyRules(table, places, stated)
		if by.Written() != by {
			table, places = withComputed(table, places, by), by.Written().PlacesIn(by.Written())
		}
		loaded = distance.FromCoded(table, places)
		return nil
	})
	return loaded, rules, err
}
