package distance

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/numeric/transport"
	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// Up to 2^cellDepth distinct points are transported as they are. More are snapped to
// that many cells first.
const cellDepth = 13

// W1 returns the Euclidean 1-Wasserstein distance between two sets of points in the
// unit cube, given column by column. The true distance is within snapping of it.
func W1(ctx context.Context, a, b [][]float64) (w1, snapping float64, err error) {
	if len(a) == 1 {
		return newDifference(a, b).alongLine() / 2, 0, nil // from [-1, 1]
	}
	all := make([][]float64, len(a))
	for j := range all {
		all[j] = slices.Concat(a[j], b[j])
	}
	cells, exact := distinct(all)
	if !exact {
		cells = kdCells(all)
	}

	// Masses are in units of one over the product of the sizes, which keeps them whole.
	sizeA, sizeB := len(a[0]), len(b[0])
	centres, excess, moves := make([][]float64, len(cells)), make([]int64, len(cells)), make([]float64, len(cells))
	parallel.Each(len(cells), func(i int) {
		for _, column := range all {
			var offset float64 // from the first point, so that equal points stay exact
			for _, point := range cells[i] {
				offset += column[point] - column[cells[i][0]]
			}
			centres[i] = append(centres[i], column[cells[i][0]]+offset/float64(len(cells[i])))
		}
		for _, point := range cells[i] {
			var square float64
			for j, column := range all {
				square += (column[point] - centres[i][j]) * (column[point] - centres[i][j])
			}
			if int(point) < sizeA {
				excess[i], moves[i] = excess[i]+int64(sizeB), moves[i]+math.Sqrt(square)/float64(sizeA)
			} else {
				excess[i], moves[i] = excess[i]-int64(sizeA), moves[i]+math.Sqrt(square)/float64(sizeB)
			}
		}
	})
	total, err := Cost(ctx, centres, excess)
	return total / float64(sizeA) / float64(sizeB), vector.Sum(moves), err
}

// alongLine returns the area between two distribution functions, which on a line is W1.
func (d *difference) alongLine() (area float64) {
	var carried float64
	for i := 1; i < len(d.masses); i++ {
		carried += d.masses[i-1]
		area += math.Abs(carried) * (d.coordinates[i] - d.coordinates[i-1])
	}
	return area
}

// Cost returns the least cost of cancelling excesses at points of the unit cube. Each
// distance is rounded to a billionth of the cube's diagonal.
func Cost(ctx context.Context, points [][]float64, excess []int64) (float64, error) {
	unit := math.Sqrt(float64(len(points[0]))) / (transport.MaxCost - 1)
	total, err := transport.Between(excess, func(from, to int) int32 {
		var square float64
		for j, value := range points[from] {
			square += (value - points[to][j]) * (value - points[to][j])
		}
		return int32(math.Sqrt(square)/unit + 0.5)
	}).Solve(ctx)
	if err != nil {
		return 0, err
	}
	units, _ := total.Float64()
	return units * unit, nil
}

// distinct groups equal points, unless there are too many groups.
func distinct(columns [][]float64) (cells [][]uint32, ok bool) {
	places := map[string]int{}
	var key []byte
	for point := range uint32(len(columns[0])) {
		key = key[:0]
		for _, column := range columns {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(column[point]))
		}
		place, seen := places[string(key)]
		if !seen {
			place = len(cells)
			if place == 1<<cellDepth {
				return nil, false
			}
			places[string(key)], cells = place, append(cells, nil)
		}
		cells[place] = append(cells[place], point)
	}
	return cells, true
}

// kdCells halves the points again and again, at the median of their widest column.
func kdCells(columns [][]float64) [][]uint32 {
	all := vector.Indices[uint32](len(columns[0]))
	cells := [][]uint32{all}
	for range cellDepth {
		halves := make([][]uint32, 2*len(cells))
		parallel.Each(len(cells), func(i int) { halves[2*i], halves[2*i+1] = halve(columns, cells[i]) })
		cells = slices.DeleteFunc(halves, func(cell []uint32) bool { return len(cell) == 0 })
	}
	return cells
}

func halve(columns [][]float64, cell []uint32) (left, right []uint32) {
	var along []float64
	widest, highest := -1.0, 0.0
	for _, column := range columns {
		low, high := math.Inf(1), math.Inf(-1)
		for _, point := range cell {
			if column[point] < low {
				low = column[point]
			}
			if column[point] > high {
				high = column[point]
			}
		}
		if high-low > widest {
			along, widest, highest = column, high-low, high
		}
	}
	values := make([]float64, len(cell))
	for i, point := range cell {
		values[i] = along[point]
	}
	median, lefts := nthSmallest(values, (len(values)-1)/2), 0
	for i, point := range cell {
		if along[point] <= median && along[point] < highest {
			cell[i], cell[lefts] = cell[lefts], point
			lefts++
		}
	}
	return cell[:lefts], cell[lefts:]
}

// nthSmallest reorders values so that the one of a rank is in its place, with none
// larger before it and none smaller after, and returns it.
func nthSmallest(values []float64, rank int) float64 {
	for pick := uint64(1); len(values) > 1; {
		pick = pick*6364136223846793005 + 1442695040888963407 // sorted input must not be slow
		pivot, low, high := values[pick>>33%uint64(len(values))], 0, len(values)-1
		for low <= high {
			for values[low] < pivot {
				low++
			}
			for values[high] > pivot {
				high--
			}
			if low <= high {
				values[low], values[high] = values[high], values[low]
				low, high = low+1, high-1
			}
		}
		switch {
		case rank <= high:
			values = values[:high+1]
		case rank >= low:
			values, rank = values[low:], rank-low
		default:
			return pivot
		}
	}
	return values[0]
}
