package marginals

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/view"
)

// A score is a column's scale, shifted and stretched to be near a standard normal.
type score struct {
	view.Scale
	mean, deviation float64
}

// maxScores keeps a scatter's noise and its time small.
const maxScores = 16

// scores returns those of the ordered columns in which no one value, nor missing, holds a tenth of the rows.
func (f *fitter) scores() (scores []score) {
	for _, j := range f.varying {
		h := f.columns[j]
		if h.domain.Ordered && h.form == nil && h.domain.Top <= view.MaxTop && h.spikeShare() < 0.1 && h.missingShare() < 0.1 && len(scores) < maxScores {
			scores = append(scores, scoreOf(f.schema.Columns[j], j, h))
		}
	}
	return scores
}

// scoreOf takes the logarithm if that is about as near to normal, because it makes products linear.
func scoreOf(column *codec.Column, j int, h *histogram) score {
	var normal, plain, logged []float64
	for percent := 3.0; percent <= 97; percent++ {
		code := h.quantile(percent/100) - 0.5
		normal = append(normal, distuv.UnitNormal.Quantile(percent/100))
		plain, logged = append(plain, code), append(logged, math.Log(code+view.LogShift))
	}
	s, numbers, fit := score{Scale: view.Scale{Column: j}}, plain, stat.Correlation(logged, normal, nil)
	if !column.IsTime() && fit > max(0.95, stat.Correlation(plain, normal, nil)-0.01) {
		s.Log, numbers = true, logged
	}
	s.mean, s.deviation = stat.Mean(numbers, nil), stat.StdDev(numbers, nil)/stat.StdDev(normal, nil)
	return s
}

// lineOf returns the line, over the scores' scales, that is offset plus their weighted sum.
func lineOf(scores []score, weights []float64, offset float64) (scales []view.Scale, line view.Line) {
	line.Offset = offset
	for k, s := range scores {
		weight := math.Round(weights[k]*1e9) / 1e9 / s.deviation // one that is all but zero could underflow in an engine
		scales, line.Weights, line.Offset = append(scales, s.Scale), append(line.Weights, weight), line.Offset-weight*s.mean
	}
	return scales, line
}

func scaledColumns(scales []view.Scale) (columns []int) {
	for _, scale := range scales {
		columns = append(columns, scale.Column)
	}
	return columns
}
