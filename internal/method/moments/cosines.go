package moments

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/moraine/moraine/internal/numeric/tensor"
	"github.com/moraine/moraine/internal/parallel"
)

// cosines is the operator of Chebyshev moments: a cosine transform along each axis.
type cosines struct {
	side, dimensions int
	table            []float64 // √2·cos, at quarter steps of a cell
	plans            sync.Pool
	full             []float64
	places           []int // of the cells that hold a code, in full
}

// newCosines takes, for each axis, which of its side cells hold a code.
func newCosines(side int, angles [][]int) *cosines {
	c, size := &cosines{side: side, dimensions: len(angles), places: []int{0}}, 1
	for i := range 4 * side {
		c.table = append(c.table, math.Sqrt2*math.Cos(math.Pi*float64(i)/float64(2*side)))
	}
	for _, along := range angles {
		c.places = tensor.Extend(c.places, len(along), func(place, i int) int { return place*side + along[i] })
		size *= side
	}
	c.full, c.plans.New = make([]float64, size), func() any { return fourier.NewQuarterWaveFFT(side) }
	return c
}

// quickSize rounds down to a size whose factors the FFT is quick for.
func quickSize(size int) int {
	rest := size
	for _, factor := range []int{2, 3, 5} {
		for rest%factor == 0 {
			rest /= factor
		}
	}
	if rest > 1 {
		return quickSize(size - 1)
	}
	return size
}

// at returns the feature of a degree in a cell. Each has a mean square of 1.
func (c *cosines) at(degree, cell int) float64 {
	if degree == 0 {
		return 1
	}
	return c.table[degree*(2*cell+1)%len(c.table)]
}

// overDegrees combines a value for each axis's degree, for every moment.
func (c *cosines) overDegrees(start float64, with func(sofar float64, degree int) float64) []float64 {
	values := []float64{start}
	for range c.dimensions {
		values = tensor.Extend(values, c.side, with)
	}
	return values
}

// frequencies returns each moment's frequency, as measured by differences between neighbouring cells.
func (c *cosines) frequencies() []float64 {
	return c.overDegrees(0, func(sofar float64, degree int) float64 {
		return math.Hypot(sofar, 2*float64(c.side)/math.Pi*math.Sin(math.Pi*float64(degree)/float64(2*c.side)))
	})
}

// longest bounds the length of any cell's features in a weighted norm. It also returns
// the length that features of 1 would have.
func (c *cosines) longest(weights []float64) (longest, ofOnes float64) {
	for i, largest := range c.overDegrees(1, func(sofar float64, degree int) float64 { return sofar * float64(min(degree+1, 2)) }) {
		longest, ofOnes = longest+weights[i]*largest, ofOnes+weights[i]
	}
	return math.Sqrt(longest), math.Sqrt(ofOnes)
}

// Apply implements operator.
func (c *cosines) Apply(moments, shares []float64) {
	clear(moments)
	for i, place := range c.places {
		moments[place] = shares[i]
	}
	c.eachLine(moments, math.Sqrt2/4, func(plan *fourier.QuarterWaveFFT, line []float64) {
		plan.CosSequence(line, line)
		line[0] /= math.Sqrt2
	})
}

// Adjoint implements operator.
func (c *cosines) Adjoint(shares, moments []float64) {
	copy(c.full, moments)
	c.eachLine(c.full, 1/math.Sqrt2, func(plan *fourier.QuarterWaveFFT, line []float64) {
		line[0] *= math.Sqrt2
		plan.CosCoefficients(line, line)
	})
	for i, place := range c.places {
		shares[i] = c.full[place]
	}
}

// eachLine transforms and scales the lines of a table, along every axis.
func (c *cosines) eachLine(table []float64, scale float64, transform func(*fourier.QuarterWaveFFT, []float64)) {
	for inner := 1; inner < len(table); inner *= c.side {
		parallel.Stretches(len(table)/c.side, stretch/c.side+1, func(first, end int) {
			plan, line := c.plans.Get().(*fourier.QuarterWaveFFT), make([]float64, c.side)
			defer c.plans.Put(plan)
			for n := first; n < end; n++ {
				values := table[n/inner*inner*c.side+n%inner:]
				for i := range line {
					line[i] = values[i*inner]
				}
				transform(plan, line)
				for i, value := range line {
					values[i*inner] = scale * value
				}
			}
		})
	}
}
