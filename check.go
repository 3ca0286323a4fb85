package moraine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/method"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/owner"
)

// A Checkup says how a table would be read: its usable Rows and those LeftOut, its Layout, its Columns,
// those Ignored and those Computed, its Rules, the Notes that [Fit] would give and why it would Stop, and its Users and their Caps.
// Its counts are exact, so it is for the table's owner alone, and not for publication. See [owner.Checkup].
type Checkup = owner.Checkup

// The parts of a [Checkup]. For their fields, see [owner.ColumnCheckup], [owner.RuleCheckup], [owner.Cells], [owner.Cap] and [owner.TableCheckup].
type (
	ColumnCheckup = owner.ColumnCheckup
	RuleCheckup   = owner.RuleCheckup
	Cells         = owner.Cells
	Cap           = owner.Cap
	TableCheckup  = owner.TableCheckup
	Sizes         = owner.Sizes
)

// CheckOptions say how [Check] reads a table.
type CheckOptions struct {
	// Schema may be a draft, or nil.
	Schema *Schema
	// Drop, User, HeaderLine and Progress are as in [Options].
	Drop       []string
	User       string
	HeaderLine int64
	Progress   func(Progress)
	// Epsilon and Delta are the budget at which discovery is tried, if the schema leaves anything out. Empty is 1 and 1e-9.
	// It is not tried with a User, for linked tables, or in an engine.
	Epsilon Epsilon
	Delta   Delta
}

// Check reads a table as [Fit] would, and spends nothing. Its result is not for publication.
func Check(ctx context.Context, source Source, options CheckOptions) (checkup *Checkup, _ error) {
	stated, err := options.Schema.less(options.Drop)
	if err != nil {
		return nil, err
	}
	in := sensitive.Input(source)
	by, err := stated.placed(ctx, in, options.HeaderLine, options.User)
	if err != nil {
		return nil, err
	}
	if by.IsComplete() || by.User != "" || in.InEngine() {
		checkup, err = owner.Check(ctx, in, by, options.Progress)
	} else {
		checkup, err = tryDiscovery(ctx, in, by, options)
	}
	if err == nil && checkup.Stop == nil {
		checkup.Stop = stated.checkReviewed()
	}
	return checkup, err
}

// tryDiscovery runs it as a release would. No ledger is charged, as what it finds goes only into the checkup.
func tryDiscovery(ctx context.Context, in sensitive.Input, by *schema.Schema, options CheckOptions) (*Checkup, error) {
	c := new(Checkup)
	tell := func(note Note) { c.Notes = append(c.Notes, note) }
	request, err := Options{Epsilon: cmp.Or(options.Epsilon, "1"), Delta: cmp.Or(options.Delta, "1e-9"), Notes: tell}.request(in)
	if err != nil {
		return nil, err
	}
	table, err := sensitive.Open(ctx, in, sensitive.Reading{Schema: by, Owner: &owner.Owner{Checkup: c, Notes: tell, Progress: options.Progress, HasDelta: !request.Delta.IsZero()}})
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if c.Stop != nil {
		return c, nil
	}
	found, err := discovered(ctx, table, request)
	if err != nil {
		tell(Note{Kind: "discovery_fails", Message: "a trial of discovery failed: " + strings.SplitN(err.Error(), "\n", 2)[0], Remedy: "State those columns in a schema, or allow a larger ε."})
		return c, ctx.Err()
	}
	for i, column := range c.Columns {
		if j := slices.Index(found.Names(), column.Name); j < 0 {
			c.Columns[i].Likely = "left out"
		} else if table.Schema.Columns[i].Open {
			c.Columns[i].Likely = found.Describe(j)
		}
	}
	return c, nil
}

func discovered(ctx context.Context, table *sensitive.Table, request method.Request) (*schema.Schema, error) {
	plan, err := request.For(table.Schema)
	if err != nil {
		return nil, err
	}
	c, err := table.Spend(ctx, plan.Guarantee, sensitive.Account{})
	if err != nil {
		return nil, err
	}
	return plan.Discover(ctx, c)
}
