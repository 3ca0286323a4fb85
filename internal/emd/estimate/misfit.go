package estimate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/moraine/moraine/internal/query/lipschitz"
	"github.com/moraine/moraine/internal/query/metric"
)

// A separable map takes a grid of masses through one matrix for each axis.
type separable struct {
	axes               [2]*mat.Dense // by output, then cell
	half, output, back mat.Dense
}

// apply returns the image of the masses, which is valid until the next call.
func (s *separable) apply(masses *mat.Dense) []float64 {
	s.half.Mul(s.axes[0], masses)
	s.output.Mul(&s.half, s.axes[1].T())
	return s.output.RawMatrix().Data
}

// addTransposed takes what was left in the last image back to the cells.
func (s *separable) addTransposed(slope *mat.Dense) {
	s.half.Mul(&s.output, s.axes[1])
	s.back.Mul(s.axes[0].T(), &s.half)
	slope.Add(slope, &s.back)
}

// averaged returns each of a layer's functions, averaged over each cell.
func averaged(p *metric.Plane, g metric.Grid, layer lipschitz.Layer) *separable {
	const probes = 4
	s := new(separable)
	for axis, cells := range g {
		byCell, values := mat.NewDense(cells, layer.Size[axis], nil), make([]float64, layer.Size[axis])
		for probe := range cells * probes {
			layer.Basis(values, axis, int64((float64(probe)+0.5)/float64(cells*probes)*float64(p.Sides[axis])))
			floats.AddScaled(byCell.RawRowView(probe/probes), 1.0/probes, values)
		}
		s.axes[axis] = mat.DenseCopyOf(byCell.T())
	}
	return s
}

// Answers is the misfit to the means of a map query, each with noise of the given deviation.
func Answers(p *metric.Plane, g metric.Grid, layers []lipschitz.Layer, answers []float64, deviation float64) Misfit {
	// Cells are not exact. Trusting answers beyond this only makes the fit stiff.
	const leastDeviation = 1e-5
	precision := math.Pow(max(deviation, leastDeviation), -2)
	maps := make([]*separable, len(layers))
	for i, layer := range layers {
		maps[i] = averaged(p, g, layer)
	}
	return func(masses, slope *mat.Dense) (cost float64) {
		slope.Zero()
		rest := answers
		for i, layer := range layers {
			image := maps[i].apply(masses)
			for j, weight := range layer.Weights {
				var residual float64
				if weight != 0 {
					residual, rest = weight*image[j]-rest[0], rest[1:]
				}
				cost += precision * residual * residual / 2
				image[j] = precision * residual * weight
			}
			maps[i].addTransposed(slope)
		}
		return cost
	}
}

// jitter is the effect on masses of Laplace noise of the given scale on each axis, and
// then clamping.
func jitter(p *metric.Plane, g metric.Grid, scale float64) *separable {
	blur := new(separable)
	for axis, cells := range g {
		width := float64(p.Sides[axis]) / float64(cells) / scale
		// below is the chance that noise from a cell's middle ends before an edge.
		below := func(edge, cell int) float64 {
			gap := (float64(edge-cell) - 0.5) * width
			switch {
			case edge == 0:
				return 0
			case edge == cells:
				return 1
			case gap < 0:
				return math.Exp(gap) / 2
			}
			return 1 - math.Exp(-gap)/2
		}
		blur.axes[axis] = mat.NewDense(cells, cells, nil)
		blur.axes[axis].Apply(func(to, from int, _ float64) float64 { return below(to+1, from) - below(to, from) }, blur.axes[axis])
	}
	return blur
}

// Jitter returns the masses that such noise leaves.
func Jitter(p *metric.Plane, g metric.Grid, scale float64, masses []float64) []float64 {
	return jitter(p, g, scale).apply(mat.NewDense(g[0], g[1], masses))
}

// Jittered is the misfit to the counts, in each cell, of points that got such noise.
func Jittered(p *metric.Plane, g metric.Grid, scale float64, counts []float64) Misfit {
	blur := jitter(p, g, scale)
	return func(masses, slope *mat.Dense) (cost float64) {
		const stray = 1e-12 // keeps a point that nothing explains from costing infinitely much
		image := blur.apply(masses)
		for cell, count := range counts {
			if chance := image[cell] + stray; count > 0 {
				cost, image[cell] = cost-count*math.Log(chance), -count/chance
			} else {
				image[cell] = 0
			}
		}
		slope.Zero()
		blur.addTransposed(slope)
		return cost
	}
}
