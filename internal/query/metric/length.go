package metric

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/moraine/moraine/internal/message"
)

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
