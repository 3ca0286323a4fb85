package emd

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moraine/moraine/internal/emd/estimate"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// A Prediction is the error to expect from a plan, beside that of ordinary user-level
// privacy in the local model. Lower is better.
type Prediction struct {
	// Measure says what the errors are, for a reader.
	Measure string  `json:"measure"`
	Error   float64 `json:"error"`
	// UserLevel is the error at the plan's ε. That guarantee is weaker than the plan's for
	// moves below the radius, and stronger for longer ones.
	UserLevel float64 `json:"user_level"`
	// UserLevelAtWorst is the error at the plan's worst-case ε, or at 1000 if that is less.
	UserLevelAtWorst float64 `json:"user_level_at_worst"`
}

// Predict estimates the error from the planned number of people, without any data. For a
// mean that is exact, before the answer is clamped to its range. Frequencies and heat
// maps are simulated on a made-up population, so take their figures as a guide.
func (p *Plan) Predict(ctx context.Context) (*Prediction, error) {
	d := p.design
	prediction := &Prediction{Measure: map[Statistic]string{
		Mean:      "root-mean-square error",
		Frequency: "total variation distance, on a made-up population",
		HeatMap:   "earth mover's distance, on a made-up population",
	}[d.Statistic]}
	if d.isInMetres() {
		prediction.Measure += ", in metres"
	}
	var err error
	prediction.Error, err = d.predict(ctx)
	if err != nil {
		return nil, err
	}
	worst := d.guarantee().WorstEpsilon
	if exact(worst).Cmp(exact(Epsilon(privacy.MaxEpsilon))) > 0 {
		worst = privacy.MaxEpsilon
	} else if exact(worst).Cmp(exact(Epsilon(privacy.MinEpsilon))) < 0 {
		worst = privacy.MinEpsilon
	}
	prediction.UserLevel, err = d.predictUserLevel(ctx, d.Epsilon)
	if err != nil {
		return nil, err
	}
	prediction.UserLevelAtWorst, err = d.predictUserLevel(ctx, worst)
	if err != nil {
		return nil, err
	}
	return prediction, nil
}

// predictUserLevel predicts the error of the same statistic under local user-level privacy.
func (d *design) predictUserLevel(ctx context.Context, epsilon Epsilon) (float64, error) {
	baseline, err := newDesign(Options{Space: d.Space, Statistic: d.Statistic, Query: d.Query, Epsilon: epsilon, Delta: d.Delta, Model: Local, Form: UserLevel}, d.people, 0)
	if err != nil {
		return 0, err
	}
	return baseline.predict(ctx)
}

func (d *design) predict(ctx context.Context) (float64, error) {
	if d.Statistic == Mean {
		return d.linear.Deviation() * d.mean.unit * math.Sqrt(float64(d.linear.Query.Size)/float64(d.people)), nil
	}
	// The simulation sees no real item, so its randomness need not be secret. A fixed
	// seed makes predictions repeatable.
	const runs = 3
	random, total := rand.New(rand.NewPCG(1, 1)), 0.0
	crowd := estimate.MadeUp(d.Space.metric, random)
	for range runs {
		result, err := d.fromTally(ctx, d.simulate(crowd, random))
		if err != nil {
			return 0, err
		}
		if result.Map != nil {
			distance, err := crowd.Distance(ctx, d.Space.plane, result.Map.grid, result.Map.masses)
			if err != nil {
				return 0, err
			}
			total += distance * d.target.Scale.Unit
		}
		for i, share := range result.Shares {
			total += math.Abs(share.Share-crowd.Weights[i]) / 2
		}
	}
	return total / runs, nil
}

// simulate returns a tally like that of the planned people, in time that does not grow
// with their number.
func (d *design) simulate(crowd estimate.Crowd, random *rand.Rand) *randomizer.Tally {
	tally, people := d.mechanism.NewTally(), float64(d.people)
	tally.Reports = d.people
	if d.linear != nil {
		var terms []lipschitz.Term
		for i, item := range crowd.Items {
			terms = d.linear.Query.Append(terms[:0], item)
			for _, term := range terms {
				tally.Sums[term.Index] += people * crowd.Weights[i] * term.Value
			}
		}
		for i := range tally.Sums {
			tally.Sums[i] += random.NormFloat64() * d.linear.Deviation() * math.Sqrt(people)
		}
		return tally
	}

	shares := crowd.Weights
	var grid metric.Grid
	if d.Statistic == HeatMap {
		grid = d.Space.plane.Grid(d.resolution)
		shares = crowd.Masses(d.Space.plane, grid)
	}
	if d.unary != nil {
		for i, share := range shares {
			chance := share/2 + (1-share)*d.unary.FalseRate()
			tally.Sums[i] = people*chance + random.NormFloat64()*math.Sqrt(people*chance*(1-chance))
		}
		return tally
	}
	if jitter, isJitter := d.itemwise.Channel.(*randomizer.Jitter); isJitter {
		shares = estimate.Jitter(jitter.Plane, grid, jitter.Scale(), shares)
	} else {
		shares = d.channel().Blur(shares)
	}
	tally.Reports *= int64(d.Items / d.itemwise.ItemsPerReport())
	for floats.Sum(tally.Sums) == 0 {
		for i, share := range shares {
			tally.Sums[i] = distuv.Poisson{Lambda: people * float64(d.Items) * share, Src: random}.Rand()
		}
	}
	return tally
}
