package emd

import (
	"fmt"
	"math/big"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/metric"
)

// ErrOption marks an error that lies in the options, not in the data or a file.
var ErrOption = message.ErrOption

// Epsilon is a privacy loss ε, written as an exact decimal such as "1" or "0.25". A
// budget is from 0.0001 to 1000. In JSON it is a number.
type Epsilon = privacy.EpsilonText

// Delta is the δ of a guarantee, written as an exact decimal such as "1e-9", and at most
// 1e-4. Empty is zero. In JSON it is a number.
type Delta = privacy.DeltaText

// Distance is a length, written as an exact decimal. On a [Globe] it has one of the
// units m, km, ft and mi, as in "500m". In any other space it is bare, in the space's own units.
type Distance string

// in returns the distance in a space's lattice units.
func (d Distance) in(s *Space, name string) (*big.Rat, error) {
	length, inMetres, err := metric.ParseLength(string(d), name)
	switch {
	case err != nil:
		return nil, err
	case s.IsGlobe() && !inMetres:
		return nil, message.BadOption(fmt.Errorf("the %s %q has no unit", name, d), "Latitude and longitude are measured on the ground: write it as 500m or 2km.")
	case !s.IsGlobe() && inMetres:
		return nil, message.BadOption(fmt.Errorf("the %s %q has a unit, but the items are not latitude and longitude", name, d), "Leave the unit out.")
	}
	return s.metric.Scale().Units(length), nil
}

func nearest(x *big.Rat) float64 {
	value, _ := x.Float64()
	return value
}

// exact reads an amount that this package wrote.
func exact[Amount Epsilon | Delta](amount Amount) *big.Rat {
	value, _ := new(big.Rat).SetString(string(amount))
	return value
}
