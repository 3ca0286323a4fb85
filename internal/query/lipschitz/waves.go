package lipschitz

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/query/metric"
)

// MaxCutoff bounds the frequency of Waves. Each item costs about π·cutoff² terms.
const MaxCutoff = 64

// waves are products of 1, √2·cos(jθ) and √2·sin(jθ) on each axis. Function 0 is the
// constant, and functions 2j-1 and 2j have the frequency j.
type waves struct {
	top     [2]int
	periods [2]int64
	weights []float64
}

func frequency(function int) int { return (function + 1) / 2 }

// Waves is a point's Fourier features up to a cutoff, each divided by its frequency.
// That weighting spends the budget where an error in earth mover's distance is largest.
//
// Take the functions of one pair of frequencies (ω, ν), each of weight w. A move of
// (dx, dy) changes them by 2w²(1 - cos(ω·dx)·cos(ν·dy)) each in squared length, on
// average, wherever it starts. That is at most w²(ω²dx² + ν²dy²).
func Waves(p *metric.Plane, cutoff int) (Query, []Layer) {
	// A period a quarter longer than the side keeps opposite edges apart.
	w := &waves{top: p.Grid(cutoff), periods: [2]int64{p.Sides[0] + p.Sides[0]/4, p.Sides[1] + p.Sides[1]/4}}
	size, longest := [2]int{2*w.top[0] + 1, 2*w.top[1] + 1}, float64(max(w.periods[0], w.periods[1]))
	q := Query{Norm: L2, Append: w.append}
	var slopes [2]float64 // squared, along each axis
	for row := range size[0] {
		for column := range size[1] {
			j, k, weight := frequency(row), frequency(column), 0.0
			// The test is in integers, so that every platform picks the same features.
			if a, b, c := j*w.top[1], k*w.top[0], w.top[0]*w.top[1]; j+k > 0 && a*a+b*b <= c*c {
				along, across := float64(j)/float64(w.periods[0]), float64(k)/float64(w.periods[1])
				weight = 1 / (longest * math.Hypot(along, across))
				along, across = 2*math.Pi*weight*along, 2*math.Pi*weight*across
				slopes[0], slopes[1] = slopes[0]+along*along, slopes[1]+across*across
				q.Size, q.Largest = q.Size+1, max(q.Largest, above(2*weight))
			}
			w.weights = append(w.weights, weight)
		}
	}
	q.Lipschitz = above(math.Sqrt(max(slopes[0], slopes[1])))
	q.Spread = w.spread(q.Lipschitz)
	return q, []Layer{{Size: size, Basis: w.basis, Weights: w.weights}}
}

// spread bounds the move of the features over all moves of a point.
//
// The squared move is smooth and periodic, so its slope is zero at its peak, and it
// curves by at most 2·lipschitz². A probe at a distance r from the peak is therefore at
// most lipschitz²·r² below it. By symmetry, probes over half of each period suffice.
func (w *waves) spread(lipschitz float64) float64 {
	const probesPerWave = 16
	var cosines [2]*mat.Dense
	var reach float64 // r²
	for axis, top := range w.top {
		steps := probesPerWave * top / 2
		cosines[axis] = mat.NewDense(steps+1, 2*top+1, nil)
		cosines[axis].Apply(func(probe, function int, _ float64) float64 {
			return math.Cos(math.Pi * float64(probe*frequency(function)%(2*steps)) / float64(steps))
		}, cosines[axis])
		halfStep := float64(w.periods[axis]) / float64(4*steps)
		reach += halfStep * halfStep
	}
	var squares, overlaps mat.Dense
	weights := mat.NewDense(2*w.top[0]+1, 2*w.top[1]+1, w.weights)
	squares.MulElem(weights, weights)
	overlaps.Product(cosines[0], &squares, cosines[1].T())
	return above(math.Sqrt(2*(mat.Sum(&squares)-mat.Min(&overlaps)) + lipschitz*lipschitz*reach))
}

func (w *waves) basis(dst []float64, axis int, at int64) {
	dst[0] = 1
	for j, period := 1, w.periods[axis]; j <= w.top[axis]; j++ {
		// The phase is reduced exactly, so the error does not grow with the frequency.
		sin, cos := math.Sincos(2 * math.Pi * float64(int64(j)*at%period) / float64(period))
		dst[2*j-1], dst[2*j] = math.Sqrt2*cos, math.Sqrt2*sin
	}
}

func (w *waves) append(dst []Term, item metric.Item) []Term {
	var rows, columns [2*MaxCutoff + 1]float64
	at, index, width := item.Point(), 0, 2*w.top[1]+1
	w.basis(rows[:], 0, at[0])
	w.basis(columns[:], 1, at[1])
	for row, along := range rows[:2*w.top[0]+1] {
		for column, weight := range w.weights[row*width:][:width] {
			if weight != 0 {
				dst = append(dst, Term{index, weight * along * columns[column]})
				index++
			}
		}
	}
	return dst
}
