package privacytest

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/privacy"
)

// The ways in which a replay can fail.
var (
	ErrDiverged    = errors.New("the calls differ")
	ErrSensitivity = errors.New("one row moved an answer too far")
	ErrLoss        = errors.New("a step lost more privacy than it was charged")
)

// Compare checks a replay on a neighbouring table against its original. It works
// each step's privacy loss out from the exact answers and the noise that was
// really asked for, and takes no word of the curator's for it.
func (t *Tape) Compare(spending []privacy.Charge) error {
	if !slices.Equal(t.questions, t.original.questions) || len(t.calls) != len(t.original.calls) {
		return ErrDiverged
	}
	losses := make([]big.Rat, len(spending))
	for i, here := range t.calls {
		there := t.original.calls[i]
		if here.query != there.query || len(here.exact) != len(there.exact) {
			return fmt.Errorf("call %d: %w", i, ErrDiverged)
		}
		var moved int64
		for k := range here.exact {
			moved += max(here.exact[k]-there.exact[k], there.exact[k]-here.exact[k])
		}
		if moved > 1 {
			return fmt.Errorf("call %d: %w: by %d", i, ErrSensitivity, moved)
		}
		loss := &losses[here.query.Charge]
		loss.Add(loss, lossOf(here, there, moved))
	}
	for i, charge := range spending {
		if losses[i].Abs(&losses[i]).Cmp(charge.Epsilon.Rat()) > 0 {
			return fmt.Errorf("%q: %w: %s, not %v", charge.Step, ErrLoss, losses[i].FloatString(6), charge.Epsilon)
		}
	}
	return nil
}

// lossOf bounds the log of the ratio of a call's outcome's probabilities.
func lossOf(here, there call, moved int64) *big.Rat {
	rate := here.query.Rate.Rat()
	if here.query.Kind == curator.Counts {
		return rate.Mul(rate, big.NewRat(moved, 1))
	}
	a, _ := rate.Float64()
	var loss float64
	for k, noisy := range here.noisy {
		if here.exact[k] != there.exact[k] {
			loss += LogChanceOfSplit(a, here.exact[k], noisy > 0) - LogChanceOfSplit(a, there.exact[k], noisy > 0)
		}
	}
	return new(big.Rat).SetFloat64(loss)
}

// LogChanceOfSplit returns the log of the probability that a score plus discrete
// Laplace noise of the given rate is above zero, or that it is not.
func LogChanceOfSplit(rate float64, score int64, above bool) float64 {
	// Either way the noise must reach some k, and P(z ≥ k) = q^k/(1+q) for k ≥ 0.
	k := float64(1 - score)
	if !above {
		k = float64(score)
	}
	logTail := func(k float64) float64 { return -rate*k - math.Log1p(math.Exp(-rate)) }
	if k >= 0 {
		return logTail(k)
	}
	return math.Log1p(-math.Exp(logTail(1 - k)))
}
