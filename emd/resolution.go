package emd

import (
	"math"

	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// These rules size a heat map from public values. They trade detail against noise, and
// have no bearing on privacy. The error is flat near each of the factors.
const (
	gaussianCutoffFactor = 0.23
	kNormCutoffFactor    = 0.37
	hatCellsFactor       = 0.5
	unaryCellsFactor     = 0.85
	// Below kNormBelow in strength, K-norm noise on a few waves beats Gaussian noise.
	// Below hatsFrom, it beats Laplace noise on hats.
	kNormBelow = 2e3
	hatsFrom   = 4e4

	maxHatCells    = 256
	maxJitterCells = 128
	maxUnaryCells  = 64
	maxFitCells    = 256
)

func roundWithin(x float64, least, most int) int {
	return int(max(float64(least), min(math.Round(x), float64(most))))
}

func (d *design) longerSide() float64 {
	return float64(max(d.Space.plane.Sides[0], d.Space.plane.Sides[1]))
}

// strength is the number of people times the loss of a move across the map. The detail
// that survives the noise grows with its cube root.
func (d *design) strength() float64 {
	people := float64(d.people)
	if d.Model == Local { // everyone adds noise
		people = math.Sqrt(people)
	}
	budget := people * d.target.Epsilon.Float64()
	// Where all moves cost the same, the radius is in effect the finest detail.
	userLevel := math.Pow(budget, 1.5) / 8
	if d.Form == UserLevel {
		return userLevel
	}
	if strength := budget * d.longerSide() / nearest(d.target.Radius); d.Form != Discrete || strength > userLevel {
		return strength
	}
	return userLevel
}

func (d *design) mapNoise() Noise {
	switch strength := d.strength(); {
	case strength < kNormBelow || d.target.Delta.IsZero() && strength < hatsFrom:
		return KNorm
	case d.target.Delta.IsZero():
		return Laplace
	}
	return Gaussian
}

func (d *design) finestResolution() int {
	switch {
	case d.Items > 0:
		return maxJitterCells
	case d.isUnary():
		return maxUnaryCells
	case d.Noise == Laplace:
		return maxHatCells
	}
	return lipschitz.MaxCutoff
}

func (d *design) linearResolution() int {
	switch strength := d.strength(); d.Noise {
	case Laplace:
		return 4 * roundWithin(hatCellsFactor*math.Cbrt(strength)/4, 1, maxHatCells/4)
	case KNorm: // its noise grows with the number of waves
		return roundWithin(kNormCutoffFactor*math.Pow(strength, 0.25), 2, lipschitz.MaxCutoff)
	default:
		return roundWithin(gaussianCutoffFactor*math.Cbrt(strength), 2, lipschitz.MaxCutoff)
	}
}

func (d *design) jitterResolution() int {
	const cellsPerScale = 3
	return roundWithin(cellsPerScale*d.longerSide()/d.itemwise.Channel.(*randomizer.Jitter).Scale(), 32, maxJitterCells)
}

func (d *design) unaryResolution() int {
	deviation := 1 / math.Sinh(d.target.Epsilon.Float64()/2) / math.Sqrt(float64(d.people))
	return roundWithin(unaryCellsFactor/math.Sqrt(deviation), 2, maxUnaryCells)
}

// fitGrid returns the cells of the fitted map. They are finer than the mechanism, because
// masses that cannot be negative show peaks more sharply than the answers do.
func (d *design) fitGrid() metric.Grid {
	const fewestCells, cellsPerWave, cellsPerCell = 48, 6, 2
	cells := d.resolution
	switch {
	case d.itemwise != nil:
	case d.unary != nil || d.Noise == Laplace:
		cells *= max(cellsPerCell, (fewestCells+cells-1)/cells)
	default:
		cells = max(fewestCells, cells*cellsPerWave)
	}
	return d.Space.plane.Grid(min(cells, maxFitCells))
}
