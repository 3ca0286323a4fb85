package emd

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/moraine/moraine/internal/message"
)

// ErrOption marks an error that lies in the options, not in the data or a file.
var ErrOption = errors.New("invalid option")

func errOption(cause error, remedy string, args ...any) error {
	return message.Mark(message.WithRemedy(cause, remedy, args...), ErrOption)
}

// Epsilon is a privacy loss ε, written as an exact decimal such as "1" or "0.25". A
// budget is from 0.0001 to 1000. In JSON it is a number.
type Epsilon string

// Delta is the δ of a guarantee, written as an exact decimal such as "1e-9", and at most
// 1e-4. Empty is zero. In JSON it is a number.
type Delta string

// MarshalJSON writes ε as a number.
func (e Epsilon) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(e)) }

// MarshalJSON writes δ as a number.
func (d Delta) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(d)) }

// UnmarshalJSON reads ε exactly, from a number or a string.
func (e *Epsilon) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(e)) }

// UnmarshalJSON reads δ exactly, from a number or a string.
func (d *Delta) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*json.Number)(d)) }

// Distance is a length, written as an exact decimal. On a [Globe] it has one of the
// units m, km, ft and mi, as in "500m". In any other space it is bare, in the space's own units.
type Distance string

var (
	distancePattern = regexp.MustCompile(`^\s*((?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d{1,2})?) ?(\pL{0,20})\s*$`)
	metresIn        = map[string]*big.Rat{"m": big.NewRat(1, 1), "km": big.NewRat(1000, 1), "ft": big.NewRat(3048, 10_000), "mi": big.NewRat(1_609_344, 1000)}
)

// HasUnit reports whether the distance is a number followed by letters.
func (d Distance) HasUnit() bool {
	parts := distancePattern.FindStringSubmatch(string(d))
	return parts != nil && parts[2] != ""
}

// Check reports an error unless the distance is a number, bare or with a known unit.
func (d Distance) Check() error {
	_, err := d.length("distance")
	return err
}

// length returns a bare distance as it is, and any other in metres. Errors call it by name.
func (d Distance) length(name string) (*big.Rat, error) {
	parts := distancePattern.FindStringSubmatch(string(d))
	if parts == nil {
		return nil, errOption(fmt.Errorf("the %s %.40q is not a length", name, d), "Write a number above 0, such as 0.5, or one with a unit, such as 500m.")
	}
	length, _ := new(big.Rat).SetString(parts[1])
	if parts[2] == "" {
		return length, nil
	}
	unit, known := metresIn[strings.ToLower(parts[2])]
	if !known {
		return nil, errOption(fmt.Errorf("the %s %q has the unknown unit %q", name, d, parts[2]), "Use m, km, ft or mi, or no unit for the columns' own.")
	}
	return length.Mul(length, unit), nil
}

// in returns the distance in a space's lattice units.
func (d Distance) in(s *Space, name string) (*big.Rat, error) {
	length, err := d.length(name)
	switch {
	case err != nil:
		return nil, err
	case s.IsGlobe() && !d.HasUnit():
		return nil, errOption(fmt.Errorf("the %s %q has no unit", name, d), "Latitude and longitude are measured on the ground: write it as 500m or 2km.")
	case !s.IsGlobe() && d.HasUnit():
		return nil, errOption(fmt.Errorf("the %s %q has a unit, but the items are not latitude and longitude", name, d), "Leave the unit out.")
	}
	return s.metric.Scale().Units(length), nil
}

func nearest(x *big.Rat) float64 {
	value, _ := x.Float64()
	return value
}
