// Package method turns a curator's noisy answers into a release. Each mechanism has a folder
// of its own. None sees a row, so a privacy review can skip them all.
package method

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/method/marginals"
	"github.com/moraine/moraine/internal/method/moments"
	"github.com/moraine/moraine/internal/method/tree"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// A Method is a way to model a table. It sees the table only through a curator.
type Method interface {
	// Check refuses a schema that the method cannot model, or cannot have counted in an engine.
	Check(s *schema.Schema, inEngine bool) error
	// UsesDelta reports whether it gains from a δ. If not, its budget is pure ε.
	UsesDelta() bool
	// Footprint foresees its memory, at an ε for each row.
	Footprint(s *schema.Schema, epsilon float64) memory.Footprint
	// Fit spends the whole budget. The seed is public, and is that of the release's rows.
	Fit(ctx context.Context, c *curator.Curator, budget privacy.Budget, seed uint64) (fitting.Result, error)
}

// The names of the methods. Auto picks one by the schema.
const (
	Auto      release.Method = "auto"
	Tree      release.Method = "tree"
	Marginals release.Method = "marginals"
	PrivTree  release.Method = "privtree"
	PMM       release.Method = "pmm"
	PrunedPMM release.Method = "pruned-pmm"
	Moments   release.Method = "moments"
)

// Linked is the method of a linked schema. It is never asked for by name.
const Linked release.Method = "linked"

// Names lists the others. Being here puts a method in the tests of privacy and of accuracy.
var Names = []release.Method{Auto, Tree, Marginals, PrivTree, PMM, PrunedPMM, Moments}

// A Request says what to release. All of it is public.
type Request struct {
	Name    release.Method
	Epsilon privacy.Epsilon
	// Delta is the most that may be used.
	Delta    privacy.Delta
	MaxCells int
	Focus    release.Focus
	Shift    bool
	Target   target.Target
	Adaptive bool
	Certify  bool
	// Rows is the number of synthetic rows. Zero is the noisy number of real ones.
	Rows     int64
	Seed     uint64
	InEngine bool
	Progress message.Listener
	// LeftOut, if set, is told of each column that discovery leaves out. The release names none.
	LeftOut func(release.Loss)
}

// named returns a method, with the options that are its own.
func (r Request) named(name release.Method) (Method, error) {
	switch name {
	case Tree:
		return tree.Profiled, nil
	case Marginals:
		return marginals.Method{MaxCells: r.MaxCells, Focus: r.Focus}, nil
	case PrivTree:
		return tree.PrivTree(r.Shift), nil
	case PMM:
		return tree.PMM, nil
	case PrunedPMM:
		return tree.PrunedPMM, nil
	case Moments:
		distance, err := target.Complete(r.Target)
		return moments.Method{Target: distance, Adaptive: r.Adaptive}, err
	}
	return nil, message.BadOption(fmt.Errorf("%.40q is not a method", name), "Use one of %q.", Names)
}

// Check refuses options that are wrong whatever the schema is.
func (r Request) Check() error {
	_, err := r.named(r.Name)
	switch isMoments := r.Name == Moments; {
	case !slices.Contains(Names, r.Name):
		return err
	case r.Shift && r.Name != PrivTree:
		return message.BadOption(errors.New("only privtree can be shifted"), "Add --method privtree, or leave out --shift.")
	case !isMoments && (r.Target != target.Target{} || r.Adaptive):
		return message.BadOption(errors.New("only the method moments has a target"), "Add --method moments, or leave out --target and its parameters.")
	case isMoments && r.Delta.IsZero():
		return message.BadOption(errors.New("the method moments needs a δ"), "Add --delta, such as 1e-9. For pure ε, use --method tree, or marginals for a wide table.")
	case isMoments && r.Target.Name == "":
		return message.BadOption(errors.New("the method moments needs a target"), "Add --target with one of %q. For general use, take laplace.", target.Names)
	case r.Adaptive && r.Target.Name != target.ReLU:
		return message.BadOption(errors.New("only the target relu has an adaptive estimator"), "Leave out --adaptive.")
	case len(r.Focus.Outcomes)+len(r.Focus.Keep) > 0 && r.Name != Auto && r.Name != Marginals:
		return message.BadOption(errors.New("only the method marginals has outcomes and kept tables"), "Leave out --method, or --outcome and --keep.")
	case slices.ContainsFunc(r.Focus.Keep, isBadKeep):
		return message.BadOption(errors.New("a kept table has from 2 to 4 different columns"), "Name them with commas between, as in --keep age,sex,region. Repeat --keep for more tables.")
	case r.MaxCells != 0 && (r.MaxCells < marginals.LeastMaxCells || r.MaxCells > marginals.MostMaxCells):
		return message.BadOption(fmt.Errorf("%d is not a number of cells from %s to %s", r.MaxCells,
			message.Number(marginals.LeastMaxCells), message.Number(marginals.MostMaxCells)), "Leave out --max-cells for a cap that suits the table.")
	case r.Name == Auto:
		return nil
	}
	return err
}

func isBadKeep(columns []string) bool {
	return len(columns) < 2 || len(columns) > 4 || len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns)
}

// MemoryAdvice adds to the remedy for a table that does not fit in memory.
func (r Request) MemoryAdvice() string {
	if r.MaxCells > marginals.DefaultMaxCells {
		return " A lower --max-cells needs less too."
	}
	return ""
}
