package privacytest

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// The ways in which a replay can fail.
var (
	ErrDiverged    = errors.New("the calls differ")
	ErrSensitivity = errors.New("one row moved an answer too far")
	ErrLoss        = errors.New("a step lost more privacy than it was charged")
)

// Compare checks a replay on a neighbouring table against its original. It works
// each step's privacy loss out from the exact answers and the noise that was asked
// for. That the noise asked for is the noise drawn is for the curator's own tests.
// The neighbours differ in at most the given number of rows.
func (t *Tape) Compare(spending []privacy.Charge, rows int) error {
	if !slices.Equal(t.questions, t.original.questions) || len(t.calls) != len(t.original.calls) {
		return ErrDiverged
	}
	if t.strangers > int64(rows) {
		return fmt.Errorf("%w: %d rows hold new texts", ErrSensitivity, t.strangers)
	}
	losses := make([]big.Rat, len(spending))
	for i, here := range t.calls {
		there := t.original.calls[i]
		if here.query != there.query || len(here.exact) != len(there.exact) ||
			!slices.Equal(here.priors, there.priors) || !slices.Equal(here.feasible, there.feasible) {
			return fmt.Errorf("call %d: %w", i, ErrDiverged)
		}
		var total, rise, fall int64
		var square float64
		for k := range here.exact {
			change := here.exact[k] - there.exact[k]
			total, rise, fall = total+max(change, -change), max(rise, change), max(fall, -change)
			square += float64(change) * float64(change)
		}
		moved := total
		if here.query.Kind == curator.Scores || here.query.Kind == curator.Thresholds {
			moved = max(rise, fall)
		} else if here.query.Kind == curator.Sums {
			moved = int64(math.Ceil(math.Sqrt(square)))
		}
		if moved > int64(here.query.Sensitivity)*int64(rows) {
			return fmt.Errorf("call %d: %w: by %d", i, ErrSensitivity, moved)
		}

		loss, pure := here.query.Rate.Rat(), spending[here.query.Charge].IsPure()
		switch here.query.Kind {
		case curator.Counts:
			loss.Mul(loss, big.NewRat(moved, 1))
		case curator.Scores:
			loss.Mul(loss, big.NewRat(rise+fall, 1))
		case curator.Thresholds: // the threshold's noise and one other's make up for the move
			loss.Mul(loss, big.NewRat(2*(rise+fall), 1))
		case curator.Splits:
			loss = splitLoss(here, there)
		case curator.GaussianCounts, curator.Sums:
			loss.SetFrac64(moved, int64(here.query.Sigma.Scale()))
			loss.Mul(loss, loss).Quo(loss, big.NewRat(2, 1))
		}
		if here.query.Kind == curator.Scores && !pure {
			loss.Mul(loss, loss).Quo(loss, big.NewRat(8, 1))
		} else if pure == here.query.Kind.IsGaussian() {
			return fmt.Errorf("call %d: %w: it was paid in the wrong currency", i, ErrLoss)
		}
		losses[here.query.Charge].Add(&losses[here.query.Charge], loss)
	}
	for i, charge := range spending {
		if paid := new(big.Rat).Add(charge.Epsilon.Rat(), charge.Rho.Rat()); losses[i].Abs(&losses[i]).Cmp(paid) > 0 {
			return fmt.Errorf("%q: %w: %s, not %v", charge.Step, ErrLoss, losses[i].FloatString(9), charge.Budget)
		}
	}
	return nil
}

// splitLoss returns the log of the ratio of the probabilities of a level's splits.
func splitLoss(here, there call) *big.Rat {
	rate, _ := here.query.Rate.Rat().Float64()
	var loss float64
	for k, noisy := range here.noisy {
		if here.exact[k] != there.exact[k] {
			loss += LogChanceOfSplit(rate, here.exact[k], noisy > 0) - LogChanceOfSplit(rate, there.exact[k], noisy > 0)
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

// CompareSame checks a replay on the same rows, counted in another way: every exact value must be the original's.
// It returns how many there were.
func (t *Tape) CompareSame() (values int, err error) {
	for i, here := range t.calls[:min(len(t.calls), len(t.original.calls))] {
		if !slices.Equal(here.exact, t.original.calls[i].exact) {
			return 0, fmt.Errorf("the exact values of call %d differ", i)
		}
		values += len(here.exact)
	}
	if !slices.Equal(t.questions, t.original.questions) || len(t.calls) != len(t.original.calls) || t.strangers > 0 {
		return 0, ErrDiverged
	}
	return values, nil
}
