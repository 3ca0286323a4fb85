// Package metric holds the public spaces in which earth mover's privacy measures moves.
//
// Every space is made of whole numbers, so that the randomisers can be exact. Its
// distance obeys the triangle inequality exactly, and exceeds the user's own distance
// by at most a stated slack.
package metric

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"

	"github.com/moraine/moraine/internal/message"
)

// An Item is a value's place in its list, or a packed point of a Plane.
type Item uint64

// A Space is a set of items with a distance in whole units.
type Space interface {
	Distance(a, b Item) uint64
	Scale() Scale
}

// A Scale relates a space's units to the user's.
type Scale struct {
	// Unit is the length of one unit, a power of two.
	Unit float64
	// Diameter is at least the largest distance, in units.
	Diameter uint64
	// Slack is the most by which rounding makes a distance too long, in units.
	Slack uint64
}

// Units returns a length in units, exactly.
func (s Scale) Units(length *big.Rat) *big.Rat {
	return new(big.Rat).Quo(length, new(big.Rat).SetFloat64(s.Unit))
}

// Lengths are kept within these bounds, so that their squares and products are far
// from the ends of a float's range.
const (
	MinLength = 1e-30
	MaxLength = 1e30
)

// unitFor returns the least power of two of which a length holds fewer than 2^bits.
func unitFor(length float64, bits int) float64 {
	_, exponent := math.Frexp(length)
	return math.Ldexp(1, exponent-bits)
}

// rootAbove returns ⌈√n⌉, for n up to 2^63. The float only starts the search.
func rootAbove(n uint64) uint64 {
	root := uint64(math.Sqrt(float64(n)))
	for root > 0 && root*root >= n {
		root--
	}
	for root*root < n {
		root++
	}
	return root
}

var (
	lengthPattern = regexp.MustCompile(`^\s*((?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d{1,2})?) ?(\pL{0,20})\s*$`)
	metresIn      = map[string]*big.Rat{"m": big.NewRat(1, 1), "km": big.NewRat(1000, 1), "ft": big.NewRat(3048, 10_000), "mi": big.NewRat(1_609_344, 1000)}
)

// ParseLength returns a bare length as it is, and one with a unit in metres. Errors call it by name.
func ParseLength(text, name string) (length *big.Rat, inMetres bool, err error) {
	parts := lengthPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil, false, message.BadOption(fmt.Errorf("the %s %.40q is not a length", name, text), "Write a number above 0, such as 0.5, or one with a unit, such as 500m.")
	}
	length, _ = new(big.Rat).SetString(parts[1])
	if parts[2] == "" {
		return length, false, nil
	}
	unit, known := metresIn[strings.ToLower(parts[2])]
	if !known {
		return nil, false, message.BadOption(fmt.Errorf("the %s %q has the unknown unit %q", name, text, parts[2]), "Use m, km, ft or mi, or no unit for the columns' own.")
	}
	return length.Mul(length, unit), true, nil
}
