package measure

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/grid"
)

// A Network draws a row step by step. Each step narrows one column to a bin of a
// finer rung, with probabilities that depend on bins already drawn. Inside its last
// bin, a column follows its profile.
type Network struct {
	ladders  grid.Ladders
	profiles []*Profile // over positions, which in a category are not codes
	steps    []step
}

// A Conditional is one step of a Network: a table whose last axis is the column
// to narrow. The weights need not add up to anything.
type Conditional struct {
	Scope   grid.Scope
	Weights []float32
}

type step struct {
	Conditional
	// known holds the rung that each axis of the scope has reached before the step.
	known []int
	// cumulative runs up to 1 over the bins that one draw chooses between.
	cumulative []float32
}

func (s *step) target() grid.Axis { return s.Scope[len(s.Scope)-1] }

// choices returns where the bins of the target that are open to a row begin, by
// the row's bin before the step.
func (n *Network) choices(s *step) []int32 {
	return n.ladders[s.target().Column].Firsts(s.target().Rung, s.known[len(s.known)-1])
}

var errNetwork = errors.New("the steps of the model do not fit its columns")

// NewNetwork checks that the steps, in order, take every column to its top rung.
func NewNetwork(ladders grid.Ladders, profiles []*Profile, conditionals []Conditional) (*Network, error) {
	n, reached := &Network{ladders: ladders, profiles: profiles}, make([]int, len(ladders))
	for _, conditional := range conditionals {
		s, cells := step{Conditional: conditional}, 1.0
		for i, axis := range s.Scope {
			if axis.Column < 0 || axis.Column >= len(ladders) || axis.Rung < 1 || axis.Rung > ladders[axis.Column].Top() ||
				s.Scope[:i].Rung(axis.Column) > 0 || (axis.Rung > reached[axis.Column]) != (i == len(s.Scope)-1) {
				return nil, errNetwork
			}
			s.known, cells = append(s.known, reached[axis.Column]), cells*float64(ladders.Size(axis))
		}
		if len(s.Scope) == 0 || cells != float64(len(s.Weights)) || !s.accumulate(n.choices(&s)) {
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

// A StoredNetwork is a Network as a release file holds it. See docs/release-format.md.
type StoredNetwork struct {
	Columns []StoredColumn `json:"columns"`
	Steps   []StoredStep   `json:"steps"`
}

// A StoredColumn is a column's ladder and profile.
type StoredColumn struct {
	grid.Rungs
	Profile Pieces `json:"profile"`
}

// A StoredStep is a Conditional with its weights as little-endian float32.
type StoredStep struct {
	Scope   grid.Scope `json:"scope"`
	Weights []byte     `json:"weights"`
}

// Store returns the network's stored form.
func (n *Network) Store() *StoredNetwork {
	stored := &StoredNetwork{Steps: []StoredStep{}}
	for j, ladder := range n.ladders {
		stored.Columns = append(stored.Columns, StoredColumn{ladder.Rungs, n.profiles[j].Pieces})
	}
	for _, s := range n.steps {
		weights, _ := binary.Append(nil, binary.LittleEndian, s.Weights) // cannot fail for floats
		stored.Steps = append(stored.Steps, StoredStep{s.Scope, weights})
	}
	return stored
}

// Load checks a stored network against the columns' domains.
func (stored *StoredNetwork) Load(domains []codec.Domain) (*Network, error) {
	if len(stored.Columns) != len(domains) || slices.ContainsFunc(stored.Steps, func(s StoredStep) bool { return len(s.Weights)%4 != 0 }) {
		return nil, errNetwork
	}
	ladders, profiles := make(grid.Ladders, len(domains)), make([]*Profile, len(domains))
	for j, column := range stored.Columns {
		var err error
		ladders[j], err = grid.NewLadder(j, domains[j], column.Rungs)
		if err != nil {
			return nil, err
		}
		profiles[j], err = NewProfile(column.Profile, domains[j])
		if err != nil {
			return nil, err
		}
	}
	var conditionals []Conditional
	for _, s := range stored.Steps {
		weights := make([]float32, len(s.Weights)/4)
		binary.Decode(s.Weights, binary.LittleEndian, weights) // the length is right
		conditionals = append(conditionals, Conditional{s.Scope, weights})
	}
	return NewNetwork(ladders, profiles, conditionals)
}
