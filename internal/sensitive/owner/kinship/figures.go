package kinship

import (
	"cmp"
	"context"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
)

// The names of the figures. Parent, Sibling and Step have starred forms too, over the strongest pairs.
const (
	Size    = "size"
	Own     = "own"
	Parent  = "parent"
	Sibling = "sibling"
	Step    = "step"
	Change  = "change"
)

// strongest is the number of a table's pairs that a starred figure is over.
const strongest = 3

// Figures hold a total variation for each name that applies to a table.
type Figures map[string]float64

// A classed table has its columns cut where the real one's are.
type classed struct {
	*Table
	own []levels
	// above holds the ancestors' columns and sizes, and handed what its children get.
	above, handed []levels
}

func (tables Tables) classify(real Tables) (all []*classed) {
	for i, t := range tables {
		c := &classed{Table: t}
		for j, values := range t.Values {
			cutsOf := quantilesOf
			if !t.Columns[j].Ordered {
				cutsOf = categoriesOf
			}
			c.own = append(c.own, cut(values, cutsOf(real[i].Values[j])))
		}
		if t.Parent != nil {
			for _, column := range all[t.Parent.Index].handed {
				c.above = append(c.above, column.at(t.Parents))
			}
		}
		c.handed = slices.Concat(c.above, c.own)
		for _, child := range t.Children {
			c.handed = append(c.handed, cut(tables[child.Index].Sizes(), quantilesOf(real[child.Index].Sizes())))
		}
		all = append(all, c)
	}
	return all
}

// A question counts the same cells in any version of a table.
type question struct {
	figure string
	count  func(*classed) counts
}

func questionsOf(real *classed) (questions []question) {
	ask := func(figure string, count func(*classed) counts) {
		questions = append(questions, question{figure, count})
	}
	for a := range real.own {
		for b := range real.own {
			if a < b {
				ask(Own, func(t *classed) counts { return joint(t.own[a], t.own[b]) })
			}
			if a <= b && real.Parent != nil {
				ask(Sibling, func(t *classed) counts { return siblings(t.Starts, t.own[a], t.own[b]) })
			}
			if real.View.IsSequence() {
				ask(Step, func(t *classed) counts {
					rows := t.Followed()
					return joint(t.own[a].at(rows), levels{of: t.own[b].of[min(1, len(t.Parents)):], size: t.own[b].size}.at(rows))
				})
			}
		}
		for b := range real.above {
			ask(Parent, func(t *classed) counts { return joint(t.above[b], t.own[a]) })
		}
		if real.Spec.Columns[a].Steps {
			cuts := quantilesOf(real.Changes(a))
			ask(Change, func(t *classed) counts { return cut(t.Changes(a), cuts).counts() })
		}
	}
	if real.Parent != nil {
		ask(Size, func(t *classed) counts { return cut(t.Sizes(), sizeCuts).counts() })
	}
	return questions
}

// Compare returns the figures of each table, against the real one.
func Compare(ctx context.Context, real, other Tables) (byTable []Figures, _ error) {
	type answer struct{ dependence, variation float64 }
	others := other.classify(real)
	for i, t := range real.classify(real) {
		questions := questionsOf(t)
		answers := make([]answer, len(questions))
		parallel.Each(len(questions), func(k int) {
			if ctx.Err() == nil {
				truth := questions[k].count(t)
				answers[k] = answer{dependence: truth.dependence(), variation: variation(truth.cells, questions[k].count(others[i]).cells)}
			}
		})
		byFigure, figures := map[string][]answer{}, Figures{}
		for k, q := range questions {
			byFigure[q.figure] = append(byFigure[q.figure], answers[k])
		}
		for figure, list := range byFigure {
			slices.SortStableFunc(list, func(a, b answer) int { return cmp.Compare(b.dependence, a.dependence) })
			for k, a := range list {
				figures[figure] += a.variation / float64(len(list))
				if k < strongest && (figure == Parent || figure == Sibling || figure == Step) {
					figures[figure+"*"] += a.variation / float64(min(strongest, len(list)))
				}
			}
		}
		byTable = append(byTable, figures)
	}
	return byTable, ctx.Err()
}

// Mean returns each figure's, over the tables that it applies to.
func Mean(byTable []Figures) Figures {
	mean, tables := Figures{}, map[string]float64{}
	for _, figures := range byTable {
		for name, value := range figures {
			mean[name], tables[name] = mean[name]+value, tables[name]+1
		}
	}
	for name := range mean {
		mean[name] /= tables[name]
	}
	return mean
}
