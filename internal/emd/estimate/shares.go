package estimate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/query/metric"
)

// Project returns the nearest shares that are not negative and add up to 1.
func Project(estimates []float64) []float64 {
	shares := slices.Clone(estimates)
	floats.AddConst(-slices.Max(estimates), shares) // so that the 1 is not lost beside huge estimates
	vector.Project(shares, 1)
	return shares
}

// FromClusterMarks returns the least-squares shares for the means of a query that marks
// each value and then each cluster, with the given weights.
func FromClusterMarks(c *metric.Clusters, means []float64, value, cluster float64) []float64 {
	shares, totals := make([]float64, len(c.Of)), make([]float64, len(c.Sizes))
	for i, of := range c.Of {
		shares[i] = means[i] / value
		totals[of] += shares[i]
	}
	for i, of := range c.Of {
		surplus := means[len(c.Of)+of] - cluster*totals[of]
		shares[i] += cluster * surplus / (value*value + float64(c.Sizes[of])*cluster*cluster)
	}
	return shares
}

// A Channel is the probability of each answer, by column, for each true value, by row.
type Channel struct {
	*mat.Dense
}

// NewChannel returns the channel whose log-probabilities fall by decay for each unit of distance.
func NewChannel(s metric.Finite, decay float64) Channel {
	n := len(s.List().Names)
	c := Channel{mat.NewDense(n, n, nil)}
	for from := range n {
		row := c.RawRowView(from)
		for to := range row {
			row[to] = math.Exp(-decay * float64(s.Distance(metric.Item(from), metric.Item(to))))
		}
		floats.Scale(1/floats.Sum(row), row)
	}
	return c
}

// Blur returns the shares of the answers that the given true shares lead to.
func (c Channel) Blur(shares []float64) []float64 {
	var answers mat.VecDense
	answers.MulVec(c.T(), mat.NewVecDense(len(shares), shares))
	return answers.RawVector().Data
}

// Invert returns the unbiased estimate of the true shares. Some may be negative.
func (c Channel) Invert(answers []float64) ([]float64, error) {
	var shares mat.VecDense
	if shares.SolveVec(c.T(), mat.NewVecDense(len(answers), answers)) != nil {
		return nil, message.WithRemedy(errors.New("the noise leaves some values too alike to be told apart by inversion"), "Decode with em instead.")
	}
	return shares.RawVector().Data, nil
}

const (
	maxEMSteps = 2000
	// leastGain is the rise in log-likelihood, over all answers, below which a step of EM
	// fits only noise.
	leastGain = 0.01
)

// EM returns shares that explain so many answers well, by expectation–maximisation from
// equal shares.
func (c Channel) EM(ctx context.Context, answers []float64, count float64) ([]float64, error) {
	n := len(answers)
	shares, last := slices.Repeat([]float64{1 / float64(n)}, n), math.Inf(-1)
	var credit mat.VecDense
	for range maxEMSteps {
		ratios, likelihood := c.Blur(shares), 0.0
		for i, answer := range answers {
			if expected := ratios[i]; answer > 0 {
				ratios[i], likelihood = answer/expected, likelihood+count*answer*math.Log(expected)
			} else {
				ratios[i] = 0
			}
		}
		if likelihood-last < leastGain || ctx.Err() != nil {
			break
		}
		last = likelihood
		credit.MulVec(c, mat.NewVecDense(n, ratios))
		floats.Mul(shares, credit.RawVector().Data)
	}
	return shares, ctx.Err()
}
