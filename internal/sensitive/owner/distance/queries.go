package distance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

const (
	boxes = 1000
	// A box reaches between these powers of ten of the columns' spread from its centre.
	leastReach, mostReach = -1.7, -0.5
	// A box with a smaller share of the rows has its error taken relative to this.
	leastShare = 0.001
)

// rangeError returns the mean relative error of the shares of rows in random boxes,
// centred on real rows, over up to three columns.
func rangeError(real, other [][]float64) float64 {
	spreads := make([]float64, len(real))
	for j, column := range real {
		values, last := slices.Clone(column), len(column)-1
		spreads[j] = nthSmallest(values, (95*last+50)/100) - nthSmallest(values, (5*last+50)/100)
	}
	errors := make([]float64, boxes)
	parallel.Each(boxes, func(box int) {
		random := rand.New(rand.NewPCG(5, uint64(box)))
		centre, axes := random.IntN(len(real[0])), random.Perm(len(real))[:min(3, len(real))]
		size := math.Pow(10, leastReach+(mostReach-leastReach)*random.Float64())
		share := func(table [][]float64) float64 {
			// With fewer than three columns, one is tested twice.
			var columns [3][]float64
			var centres, reaches [3]float64
			for k := range columns {
				j := axes[k%len(axes)]
				columns[k], centres[k], reaches[k] = table[j][:len(table[0])], real[j][centre], size*spreads[j]+tolerance
			}
			outside := uint64(0)
			for row, value := range columns[0] {
				outside += (math.Float64bits(reaches[0]-math.Abs(value-centres[0])) |
					math.Float64bits(reaches[1]-math.Abs(columns[1][row]-centres[1])) |
					math.Float64bits(reaches[2]-math.Abs(columns[2][row]-centres[2]))) >> 63
			}
			return 1 - float64(outside)/float64(len(table[0]))
		}
		truth := share(real)
		errors[box] = math.Abs(share(other)-truth) / max(truth, leastShare)
	})
	return vector.Sum(errors) / boxes
}

// correlationError returns the largest change in the Pearson correlation of two
// ordered columns, or NaN if there are not two.
func correlationError(real, other *Table) float64 {
	largest := slices.Repeat([]float64{-1}, len(real.Columns))
	parallel.Each(len(real.Columns), func(i int) {
		for j := range i {
			if real.Columns[i].Categories == 0 && real.Columns[j].Categories == 0 {
				of := func(t *Table) float64 { return correlation(t.Columns[i].Values, t.Columns[j].Values) }
				largest[i] = max(largest[i], math.Abs(of(real)-of(other)))
			}
		}
	})
	if slices.Max(largest) < 0 {
		return math.NaN()
	}
	return slices.Max(largest)
}

// correlation uses the rows that have both values. It is zero if either is constant.
func correlation(xs, ys []float64) float64 {
	var n, x0, y0, x, y, xx, yy, xy float64
	for row := range xs {
		if math.IsNaN(xs[row] + ys[row]) {
			continue
		}
		n++
		if n == 1 { // sums about the first row lose less to rounding
			x0, y0 = xs[row], ys[row]
		}
		dx, dy := xs[row]-x0, ys[row]-y0
		x, y, xx, yy, xy = x+dx, y+dy, xx+dx*dx, yy+dy*dy, xy+dx*dy
	}
	if scale := math.Sqrt(n*xx-x*x) * math.Sqrt(n*yy-y*y); scale > 0 {
		return (n*xy - x*y) / scale
	}
	return 0
}
