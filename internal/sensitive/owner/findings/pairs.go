package findings

import (
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

// A crossTable holds the shares of the rows in two coarse columns.
type crossTable [coarseLevels][coarseLevels]float64

func joint(t *distance.Table, a, b []uint8) *crossTable {
	shares, total := new(crossTable), 0.0
	for row, level := range a {
		shares[level][b[row]] += t.Weight(row)
		total += t.Weight(row)
	}
	for i := range shares {
		for k := range shares[i] {
			shares[i][k] /= total
		}
	}
	return shares
}

// margin returns the first column's shares.
func (t *crossTable) margin() (shares [coarseLevels]float64) {
	shares, _ = t.margins()
	return shares
}

func (t *crossTable) margins() (first, second [coarseLevels]float64) {
	for i := range t {
		for k, share := range t[i] {
			first[i], second[k] = first[i]+share, second[k]+share
		}
	}
	return first, second
}

// A relation is how two real columns depend on each other, and how much of that the synthetic ones miss. All are total variations.
type relation struct {
	strength, missed float64
	// stray is the most that a resample could miss, and possible is about the most strength that the columns' own shares allow.
	stray, possible float64
}

func relationOf(real, synthetic *crossTable, chance Chance) (r relation) {
	var deviations, variances, sameFirst, sameSecond float64
	first, second := real.margins()
	madeFirst, madeSecond := synthetic.margins()
	for i, a := range first {
		sameFirst, sameSecond = sameFirst+a*a, sameSecond+second[i]*second[i]
		for k, b := range second {
			both := real[i][k]
			excess := both - a*b
			r.strength, r.missed = r.strength+math.Abs(excess)/2, r.missed+math.Abs(excess-synthetic[i][k]+madeFirst[i]*madeSecond[k])/2
			// The excess is a covariance of two indicators, and this is the variance of their product.
			variance := max(0, both*square((1-a)*(1-b))+(a-both)*square((1-a)*b)+(b-both)*square(a*(1-b))+(1-a-b+both)*square(a*b)-square(excess)) / chance.Rows
			deviations, variances = deviations+math.Sqrt(variance), variances+variance
		}
	}
	r.stray = (0.8*deviations + chance.Deviations*min(0.85*deviations, 1.2*math.Sqrt(variances)) + square(chance.Deviations)/chance.Rows) / 2
	r.possible = 1 - max(sameFirst, sameSecond)
	return r
}

func square(x float64) float64 { return x * x }

const (
	// A relation counts in the figure "lost" from this strength. A rare outcome's cannot reach that, and is a finding from this part of what it could.
	leastStrength, leastOfPossible = 0.02, 0.08
	// It is a finding once this share of it is missed.
	mostMissed = 0.5
)

// comparePair returns the share of the relation that is missed too, or 0 if that is weak.
func (c Comparison) comparePair(pair int, coarse []coarseColumn, chance Chance) (lost float64, found []Finding) {
	group := c.Figures.Pairs[pair]
	a, b := coarse[group.Columns[0]].levels, coarse[group.Columns[1]].levels
	r, names := relationOf(joint(c.Real, a[0], b[0]), joint(c.Synthetic, a[1], b[1]), chance), []string{c.Columns[group.Columns[0]].Name, c.Columns[group.Columns[1]].Name}
	if r.strength >= leastStrength {
		lost = r.missed / r.strength
	}
	f, usual := Finding{Columns: names}, c.Bootstrap.Pairs[pair].Variation
	if group.Variation-usual > chance.OfVariation() {
		f.Kind, f.Severity = "pair", group.Variation-usual
		f.Message = fmt.Sprintf("%s of the rows are misplaced in %s by %s, against %s in a resample", message.Percent(group.Variation), names[0], names[1], message.Percent(usual))
		// What is wrong with one column is wrong in all its pairs, and is said once.
		if f.Severity-max(c.excessIn(group.Columns[0], chance), c.excessIn(group.Columns[1], chance)) <= Negligible {
			f.Severity = min(f.Severity, Negligible)
		}
	}
	isLost := r.missed > max(r.stray, mostMissed*r.strength)
	switch wasThere := r.strength >= min(leastStrength, leastOfPossible*r.possible); {
	case isLost && wasThere && r.missed < 1.5*r.strength:
		f.Kind, f.Message = "relation", fmt.Sprintf("%.0f%% of the relation between %s and %s is lost", 100*min(r.missed/r.strength, 1), names[0], names[1])
	case isLost && r.missed >= leastStrength:
		f.Kind, f.Message = "relation", fmt.Sprintf("%s and %s are related in a way that the real columns are not", names[0], names[1])
	}
	if f.Kind == "relation" {
		f.Severity = max(f.Severity, Least, r.missed/r.possible/2)
	}
	if spelling.NamesLatitude(names[0]) && spelling.NamesLongitude(names[1]) || spelling.NamesLongitude(names[0]) && spelling.NamesLatitude(names[1]) {
		f.Kind, f.Message = "map", fmt.Sprintf("the map of %s and %s has %s of the rows in the wrong place, against %s in a resample", names[0], names[1], message.Percent(group.Variation), message.Percent(usual))
	}
	return lost, []Finding{f}
}

// excessIn returns the share of rows that a column alone is found to misplace.
func (c Comparison) excessIn(j int, chance Chance) float64 {
	if excess := c.Figures.Singles[j].Variation - c.Bootstrap.Singles[j].Variation; excess > max(Negligible, chance.OfVariation()) {
		return excess
	}
	return 0
}
