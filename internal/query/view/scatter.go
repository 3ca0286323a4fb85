package view

import (
	"math"

	"github.com/moraine/moraine/internal/codec"
)

// A Scatter turns a row into a direction u of length at most 1, and asks for the sum of u·uᵀ over
// the rows. That tells how columns vary together, and no row can weigh more than another.
//
// The direction is that of the row's lines, each cut to a whole number within Reach. A row with a
// missing value has none. The sums are those of the upper triangle, row by row, in Units.
type Scatter struct {
	Scales []Scale
	Lines  []Line
}

// Reach keeps the lines' products exact in floats.
const Reach = 1 << 20

// Units returns the whole number that stands for 1 in the product of two coordinates. A product off
// the diagonal stands for two entries, and is weighted to match.
func Units(i, j int) float64 {
	const unit = 1 << 16
	if i == j {
		return unit
	}
	return unit * math.Sqrt2
}

// Fits reports whether the scatter can be worked out on a table's rows.
func (s *Scatter) Fits(domains []codec.Domain) bool { return fit(domains, s.Scales, s.Lines...) }

// Size returns the number of sums.
func (s *Scatter) Size() int { return len(s.Lines) * (len(s.Lines) + 1) / 2 }

// Longest bounds how far one row moves the sums: in Euclidean length, and in their total size.
//
// Privacy: the squares add up to (Σu²)² ≤ 1, and the sizes to Σu² + √2·Σ|uᵢuⱼ| ≤ 1 + (lines − 1)/√2.
// Cutting to whole numbers only shrinks them, and the 1 that is added covers the floats' rounding.
func (s *Scatter) Longest() (length, total int64) {
	return int64(Units(0, 0)) + 1, int64(Units(0, 0)*(1+float64(len(s.Lines)-1)/math.Sqrt2)) + 1
}

// Add adds a batch of rows to the sums, given each line's values, which it overwrites.
func (s *Scatter) Add(sums []int64, lines [][]float64) {
	perSquare := make([]float64, len(lines[0]))
	for _, line := range lines {
		for row, value := range line {
			line[row] = math.Trunc(max(-Reach, min(value, Reach)))
			perSquare[row] += line[row] * line[row] // exact
		}
	}
	for row, square := range perSquare {
		perSquare[row] = 1 / (square + 1)
		if math.IsNaN(square) {
			perSquare[row] = 0
			for _, line := range lines {
				line[row] = 0
			}
		}
	}
	for i, first := range lines {
		for j := i; j < len(lines); j++ {
			sum, second, units := int64(0), lines[j][:len(first)], Units(i, j)
			for row, value := range first {
				sum += int64(value * second[row] * perSquare[row] * units)
			}
			sums[0] += sum
			sums = sums[1:]
		}
	}
}
