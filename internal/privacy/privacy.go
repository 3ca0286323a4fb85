// Package privacy holds the budget types and the conversions between them.
//
// Every amount is an exact decimal, so ten times 0.1 is 1. Epsilon, Delta, Rho
// and Sensitivity are distinct types, so that one cannot be passed for another.
// Every conversion rounds towards more noise.
package privacy

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy/noise"
)

// An amount is an immutable decimal. The kind only tells the types apart.
type amount[Kind any] struct {
	rat *big.Rat // nil is zero
}

type (
	// Epsilon is an amount of pure differential privacy loss.
	Epsilon = amount[epsilonKind]
	// Delta is the δ of (ε, δ)-differential privacy.
	Delta = amount[deltaKind]
	// Rho is an amount of zero-concentrated differential privacy loss.
	Rho = amount[rhoKind]

	epsilonKind struct{}
	deltaKind   struct{}
	rhoKind     struct{}
)

// Sensitivity is the most that adding or removing one row changes an answer.
type Sensitivity int64

// The limits on a release's budget. Below MinEpsilon the noise swamps any table
// that fits in memory; above MaxEpsilon it is practically never drawn.
const (
	MinEpsilon = "0.0001"
	MaxEpsilon = "1000"
	MinDelta   = "1e-100"
	MaxDelta   = "1e-4"
)

// The short exponent keeps a hostile number from filling the memory.
var decimalPattern = regexp.MustCompile(`^\+?(\d{1,40}\.?\d{0,200}|\.\d{1,200})([eE][+-]?\d{1,3})?$`)

func parse[Kind any](text string) (amount[Kind], bool) {
	if !decimalPattern.MatchString(text) {
		return amount[Kind]{}, false
	}
	rat, ok := new(big.Rat).SetString(text)
	return amount[Kind]{rat}, ok
}

var minEpsilon, maxEpsilon, minDelta, maxDelta = limit(MinEpsilon), limit(MaxEpsilon), limit(MinDelta), limit(MaxDelta)

func limit(text string) *big.Rat {
	rat, _ := new(big.Rat).SetString(text)
	return rat
}

func parseWithin[Kind any](text string, least, most *big.Rat) (amount[Kind], bool) {
	const maxLength = 50 // so that all its parts can be stored and read back
	value, ok := parse[Kind](strings.TrimSpace(text))
	return value, ok && len(text) <= maxLength && value.rat.Cmp(least) >= 0 && value.rat.Cmp(most) <= 0
}

// ParseEpsilon reads a release's total ε.
func ParseEpsilon(text string) (Epsilon, error) {
	epsilon, ok := parseWithin[epsilonKind](text, minEpsilon, maxEpsilon)
	if !ok {
		return Epsilon{}, message.WithRemedy(fmt.Errorf("epsilon %.40q is not a number from %s to %s", text, MinEpsilon, MaxEpsilon),
			"Smaller is more private and less accurate; 1 is a common choice.")
	}
	return epsilon, nil
}

// ParseDelta reads a release's δ. An empty text is zero.
func ParseDelta(text string) (Delta, error) {
	if delta, ok := parse[deltaKind](text); text == "" || ok && delta.IsZero() {
		return Delta{}, nil
	}
	delta, ok := parseWithin[deltaKind](text, minDelta, maxDelta)
	if !ok {
		return Delta{}, message.WithRemedy(fmt.Errorf("delta %.40q is not 0 or a number from %s to %s", text, MinDelta, MaxDelta),
			"Choose it far below one over the number of people, such as 1e-9, or leave it out.")
	}
	return delta, nil
}

// Rat returns a copy of the amount.
func (a amount[Kind]) Rat() *big.Rat {
	if a.rat == nil {
		return new(big.Rat)
	}
	return new(big.Rat).Set(a.rat)
}

// Float64 returns the nearest float, for tuning and display only.
func (a amount[Kind]) Float64() float64 {
	value, _ := a.Rat().Float64()
	return value
}

// IsZero reports whether the amount is zero.
func (a amount[Kind]) IsZero() bool { return a.rat == nil || a.rat.Sign() == 0 }

// Cmp returns -1, 0 or 1 as a is below, equal to or above b.
func (a amount[Kind]) Cmp(b amount[Kind]) int { return a.Rat().Cmp(b.Rat()) }

// Plus returns a + b.
func (a amount[Kind]) Plus(b amount[Kind]) amount[Kind] {
	return amount[Kind]{new(big.Rat).Add(a.Rat(), b.Rat())}
}

// Minus returns a - b, or zero if b is larger.
func (a amount[Kind]) Minus(b amount[Kind]) amount[Kind] {
	if a.Cmp(b) <= 0 {
		return amount[Kind]{}
	}
	return amount[Kind]{new(big.Rat).Sub(a.Rat(), b.Rat())}
}

// Split divides the amount in proportion to positive weights. The parts add up
// to it exactly: all but the last are rounded down to a decimal, and the last
// takes what is left.
func (a amount[Kind]) Split(weights ...int) []amount[Kind] {
	var total int64
	for _, weight := range weights {
		total += int64(weight)
	}
	parts, left := make([]amount[Kind], len(weights)), a.Rat()
	for i, weight := range weights[:len(weights)-1] {
		part := a.Rat()
		parts[i].rat = roundDown(part.Mul(part, big.NewRat(int64(weight), total)))
		left.Sub(left, parts[i].rat)
	}
	parts[len(parts)-1].rat = left
	return parts
}

// roundDown cuts a positive x to about twelve significant digits.
func roundDown(x *big.Rat) *big.Rat {
	places := max(0, 12+len(x.Denom().String())-len(x.Num().String()))
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)
	scaled := new(big.Int).Mul(x.Num(), scale)
	return new(big.Rat).SetFrac(scaled.Quo(scaled, x.Denom()), scale)
}

// String spells the amount exactly, as a valid JSON number.
func (a amount[Kind]) String() string {
	places, _ := a.Rat().FloatPrec()
	text := a.Rat().FloatString(places)
	if !strings.HasPrefix(text, "0.0000") {
		return text
	}
	digits := strings.TrimLeft(text, "0.")
	exponent := "e-" + strconv.Itoa(places-len(digits)+1)
	if len(digits) == 1 {
		return digits + exponent
	}
	return digits[:1] + "." + digits[1:] + exponent
}

// MarshalJSON writes the amount as an exact number.
func (a amount[Kind]) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalJSON reads a number that is not negative, exactly.
func (a *amount[Kind]) UnmarshalJSON(data []byte) error {
	value, ok := parse[Kind](string(data))
	if !ok {
		return fmt.Errorf("%.40q is not an amount of privacy budget", data)
	}
	*a = value
	return nil
}

// LaplaceRate returns the highest rate at which Laplace noise makes an answer of
// the given sensitivity ε-DP.
func LaplaceRate(epsilon Epsilon, sensitivity Sensitivity) (noise.Rate, error) {
	return noise.NewRate(new(big.Rat).Quo(epsilon.Rat(), big.NewRat(int64(sensitivity), 1)))
}
