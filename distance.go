package moraine

import (
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/target"
)

// A DistanceName is a kind of distance between two tables. See docs/moments.md.
type DistanceName string

const (
	// W1 is the Wasserstein, or earth mover's, distance.
	W1 DistanceName = "w1"
	// Smooth stands for the worst error in the mean of a function with Order derivatives.
	Smooth DistanceName = "smooth"
	// Gaussian is the maximum mean discrepancy (MMD) in the Gaussian kernel of a Bandwidth.
	Gaussian DistanceName = "gaussian"
	// Polynomial is the MMD in the polynomial kernel of a Degree.
	Polynomial DistanceName = "polynomial"
	// Matern is the MMD in the Matérn kernel of a Nu and a Bandwidth.
	Matern DistanceName = "matern"
	// Laplace is Matern with a Nu of ½.
	Laplace DistanceName = "laplace"
	// NTK is the MMD in the neural tangent kernel of a two-layer ReLU network.
	NTK DistanceName = "ntk"
	// Sliced is the mean of W1 over all directions.
	Sliced DistanceName = "sliced"
	// ReLU is the worst error in the mean of a two-layer ReLU network of norm 1.
	ReLU DistanceName = "relu"
)

// DistanceNames lists the distances of this version.
func DistanceNames() (names []DistanceName) {
	for _, name := range target.Names {
		names = append(names, DistanceName(name))
	}
	return names
}

// A Distance is a kind of distance with its parameters. Zero is a parameter's default,
// and the only value allowed for one that the kind does not take. Kernels act on the
// columns scaled to run from -1 to 1.
type Distance struct {
	Name DistanceName `json:"name"`
	// Order is from 1 to 100, and 2 by default.
	Order int `json:"order,omitempty"`
	// Degree is from 1 to 10, and 3 by default.
	Degree int `json:"degree,omitempty"`
	// Nu is from 0.01 to 1000, and 1.5 by default.
	Nu float64 `json:"nu,omitempty"`
	// Bandwidth is from 0.02 to 100. By default it is 0.5 for Gaussian, and otherwise 1.
	Bandwidth float64 `json:"bandwidth,omitempty"`
}

// String spells the distance for a person to read.
func (d Distance) String() string { return d.internal().String() }

func (d Distance) internal() target.Target {
	return target.Target{Name: target.Name(d.Name), Order: d.Order, Degree: d.Degree, Nu: d.Nu, Bandwidth: d.Bandwidth}
}

func publicDistance(t target.Target) Distance {
	return Distance{DistanceName(t.Name), t.Order, t.Degree, t.Nu, t.Bandwidth}
}

func (d Distance) completed() (target.Target, error) {
	t, err := d.internal().Completed()
	if err != nil {
		return t, message.Mark(err, message.ErrOption)
	}
	return t, nil
}
