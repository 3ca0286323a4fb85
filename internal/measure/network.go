package measure

import (
	"errors"
	"math"

	"github.com/moraine/moraine/internal/query/grid"
)

// A Network draws a row step by step. Each step narrows one column to a bin of a
// finer rung, with probabilities that depend on bins already drawn. Inside its last
// bin, a column follows its profile.
type Network struct {
	ladders   grid.Ladders
	profiles  []*Profile // over positions, which in a category are not codes
	steps     []step
	restorers []*Restorer
}

// A Conditional is one step of a Network: a table whose last axis is the column
// to narrow. The weights need not add up to anything.
type Conditional struct {
	Scope   grid.Scope
	Weights []float32
	Tilts   []Tilt
}

type step struct {
	Conditional
	// known holds the rung that each axis of the scope has reached before the step.
	known []int
	// cumulative runs up to 1 over the bins that one draw chooses between.
	cumulative []float32
}

func (s *step) target() grid.Axis { return s.Scope[len(s.Scope)-1] }

func (s *step) knownOfTarget() int { return s.known[len(s.known)-1] }

// choices returns where the bins of the target that are open to a row begin, by
// the row's bin before the step.
func (n *Network) choices(s *step) []int32 {
	return n.ladders[s.target().Column].Firsts(s.target().Rung, s.knownOfTarget())
}

var errNetwork = errors.New("the steps of the model do not fit its columns")

// NewNetwork checks that the steps, in order, take every column to its top rung.
func NewNetwork(ladders grid.Ladders, profiles []*Profile, conditionals []Conditional) (*Network, error) {
	n, reached := &Network{ladders: ladders, profiles: profiles}, make([]int, len(ladders))
	for _, conditional := range conditionals {
		s, ok := n.newStep(conditional, reached)
		if !ok {
			return nil, errNetwork
		}
		reached[s.target().Column] = s.target().Rung
		n.steps = append(n.steps, s)
	}
	for column, ladder := range ladders {
		if reached[column] != ladder.Top() {
			return nil, errNetwork
		}
	}
	return n, nil
}

// newStep checks a step against the rungs that the columns have reached before it.
func (n *Network) newStep(conditional Conditional, reached []int) (_ step, ok bool) {
	s, cells := step{Conditional: conditional}, 1.0
	for i, axis := range s.Scope {
		if axis.Column < 0 || axis.Column >= len(n.ladders) || axis.Rung < 1 || axis.Rung > n.ladders[axis.Column].Top() ||
			s.Scope[:i].Rung(axis.Column) > 0 || (axis.Rung > reached[axis.Column]) != (i == len(s.Scope)-1) {
			return s, false
		}
		s.known, cells = append(s.known, reached[axis.Column]), cells*float64(n.ladders.Size(axis))
	}
	ok = len(s.Scope) > 0 && cells == float64(len(s.Weights)) && n.tiltsFit(&s, reached) && s.accumulate(n.choices(&s))
	return s, ok
}

// accumulate reports false if a weight is not a finite number, zero or more.
func (s *step) accumulate(firsts []int32) bool {
	s.cumulative = make([]float32, len(s.Weights))
	for start := 0; start < len(s.Weights); start += int(firsts[len(firsts)-1]) {
		for bin := range len(firsts) - 1 {
			from, to := start+int(firsts[bin]), start+int(firsts[bin+1])
			total, sum := 0.0, 0.0
			for _, weight := range s.Weights[from:to] {
				total += float64(weight)
				if !(weight >= 0 && weight <= math.MaxFloat32) {
					return false
				}
			}
			for i, weight := range s.Weights[from:to] {
				sum += float64(weight)
				if total > 0 {
					s.cumulative[from+i] = float32(sum / total)
				} else { // hardly any row comes here, but one that does needs a bin
					s.cumulative[from+i] = float32(i+1) / float32(to-from)
				}
			}
		}
	}
	return true
}
