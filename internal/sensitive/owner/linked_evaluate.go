package owner

import (
	"context"
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/families"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
	"github.com/moraine/moraine/internal/sensitive/owner/kinship"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
)

// LinkedFigures are total variations between linked tables: lower is closer. One that does not apply is nil.
// Those of the Strongest are over the three pairs of columns that depend most on each other. See docs/linked.md.
type LinkedFigures struct {
	Size             *float64 `json:"size,omitempty"`
	Own              *float64 `json:"own,omitempty"`
	Parent           *float64 `json:"parent,omitempty"`
	ParentStrongest  *float64 `json:"parent*,omitempty"`
	Sibling          *float64 `json:"sibling,omitempty"`
	SiblingStrongest *float64 `json:"sibling*,omitempty"`
	Step             *float64 `json:"step,omitempty"`
	StepStrongest    *float64 `json:"step*,omitempty"`
	Change           *float64 `json:"change,omitempty"`
}

// A TableEvaluation has the figures of one linked table.
type TableEvaluation struct {
	Name string `json:"name"`
	LinkedFigures
	Bootstrap     LinkedFigures `json:"bootstrap"`
	RealRows      int64         `json:"real_rows"`
	SyntheticRows int64         `json:"synthetic_rows"`
}

func linkedFigures(f kinship.Figures) LinkedFigures {
	known := func(name string) *float64 {
		if value, applies := f[name]; applies {
			return new(shortened(value))
		}
		return nil
	}
	return LinkedFigures{Size: known(kinship.Size), Own: known(kinship.Own), Parent: known(kinship.Parent), ParentStrongest: known(kinship.Parent + "*"),
		Sibling: known(kinship.Sibling), SiblingStrongest: known(kinship.Sibling + "*"), Step: known(kinship.Step), StepStrongest: known(kinship.Step + "*"), Change: known(kinship.Change)}
}

func (o *Owner) evaluateLinked(ctx context.Context, real, synthetic source.Input, how Comparing) (*Evaluation, error) {
	if how.Distance != (target.Target{}) {
		return nil, message.BadOption(errors.New("--distance is for one table"), "Leave it out, or compare one of the files by a schema of its columns.")
	}
	var forests [2]*families.Forest
	for side, in := range []source.Input{real, synthetic} {
		var err error
		forests[side], err = o.loadLinked(ctx, in, how.Schema, side == 1)
		if err != nil {
			return nil, err
		}
	}
	c := &report.Linked{Real: kinship.Of(forests[0]), Synthetic: kinship.Of(forests[1])}
	var err error
	c.Figures, err = kinship.Compare(ctx, c.Real, c.Synthetic)
	if err == nil {
		c.Bootstrap, err = kinship.Compare(ctx, c.Real, c.Real.Bootstrap())
	}
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Orphans: &c.Orphans, comparison: c, inputs: how.Inputs}
	e.LinkedFigures, e.Bootstrap.LinkedFigures = linkedFigures(kinship.Mean(c.Figures)), linkedFigures(kinship.Mean(c.Bootstrap))
	for i, t := range forests[1].Tables {
		c.Orphans += t.Losses.Rows
		e.Tables = append(e.Tables, TableEvaluation{Name: t.Spec.Name, LinkedFigures: linkedFigures(c.Figures[i]), Bootstrap: linkedFigures(c.Bootstrap[i]),
			RealRows: int64(forests[0].Tables[i].Rows()), SyntheticRows: int64(t.Rows())})
		for k, r := range t.Rules {
			shareIn := func(t *families.Table) float64 {
				return shortened(float64(t.Losses.Broken[k].Count) / float64(max(1, t.Rows())))
			}
			if broken := (report.BrokenRule{Rule: t.Spec.Name + ": " + r.String(), Declared: true, Synthetic: shareIn(t), Real: shareIn(forests[0].Tables[i])}); broken.Synthetic > 0 {
				c.Rules.List, c.Rules.Impossible = append(c.Rules.List, broken), max(c.Rules.Impossible, broken.Synthetic-broken.Real)
			}
		}
	}
	c.Rules.Sort()
	e.Rules, e.RealRows, e.SyntheticRows, e.Verdict = c.Rules.List, e.Tables[0].RealRows, e.Tables[0].SyntheticRows, c.Verdict().String()
	return e, nil
}

// loadLinked cuts nothing, and keeps the rows that break a rule. What joining leaves out of synthetic tables is a finding, and no reason to stop.
func (o *Owner) loadLinked(ctx context.Context, in source.Input, by *schema.Schema, isSynthetic bool) (f *families.Forest, err error) {
	if isSynthetic {
		by, err = by.AsWritten()
	}
	if err == nil {
		f, err = source.Join(ctx, in, source.Reading{Schema: by, Audience: records.Owner, Progress: o.Progress}, true)
	}
	if err != nil {
		return nil, err
	}
	for _, t := range f.Facts() {
		if t.File == nil {
			continue
		}
		o.Tell(in.Name()+": "+prefixOf(t), Notes(t.Tally)...)
		err = screenShared(t)
		if err == nil && !o.AllowDropped && isSynthetic {
			err = Screen(t.Tally)
		} else if err == nil && !o.AllowDropped {
			err = screenLosses(t)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s%w", in.Name(), prefixOf(t), err)
		}
	}
	if f.Tables[0].Rows() == 0 {
		return nil, message.In(in.Name(), errNoRows)
	}
	return f, nil
}
