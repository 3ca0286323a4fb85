package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/numeric/vector"
	"github.com/moraine/moraine/internal/parallel"
)

// remembered is the number of past steps that shape the next.
const remembered = 8

// A history proposes steps by L-BFGS. On a large grid its cost is reading the past steps,
// and gonum's reads them in 32 passes on one core. This one runs the same recursion on
// their inner products (Chen, Wang and Zhou, 2014), and so needs two, on all cores.
//
// It keeps a ring of points. Row 2i is the gradient at point i, and row 2i+1 the move
// that was proposed there.
type history struct {
	size int
	rows []float64
	// products holds the inner products of the rows. Those of two moves are never needed.
	products [historyRows][historyRows]float64
	lengths  [points]float64 // how much of each move was taken
	// The ring holds count earlier points, before the newest.
	newest, count int
}

const (
	points      = remembered + 1
	historyRows = 2 * points
)

// A blend is a weighted sum of the rows.
type blend [historyRows]float64

func newHistory(size int) *history {
	return &history{size: size, rows: make([]float64, historyRows*size)}
}

func (m *history) row(i int) []float64 { return m.rows[i*m.size:][:m.size] }

func (m *history) isEmpty() bool { return m.count == 0 }

// next returns where the gradient at the newest point must be put.
func (m *history) next() []float64 { return m.row(2 * m.newest) }

// moved says how much of the proposed move was taken. Taking none forgets the past.
func (m *history) moved(length float64) {
	m.lengths[m.newest], m.newest, m.count = length, (m.newest+1)%points, min(m.count+1, remembered)
	if length == 0 {
		m.count = 0
	}
}

func (m *history) dot(a, b *blend) (sum float64) {
	for i, weight := range a {
		if weight != 0 {
			sum += weight * floats.Dot(m.products[i][:], b[:])
		}
	}
	return sum
}

// direction returns the next move, and the slope along it. Without a past to go by, the
// move is a tenth of the given scale.
func (m *history) direction(scale float64) (move []float64, slope float64) {
	m.multiply(2 * m.newest)
	type pair struct {
		step, change     blend
		curvature, share float64
	}
	var gradient blend
	var pairs []pair
	gradient[2*m.newest] = 1
	way := gradient
	for age := 1; age <= m.count; age++ {
		var p pair
		from := (m.newest - age + points) % points
		p.step[2*from+1], p.change[2*from], p.change[2*((from+1)%points)] = m.lengths[from], -1, 1
		p.curvature = m.dot(&p.step, &p.change)
		if p.curvature > 0 { // the misfit is not convex in the roots
			p.share = m.dot(&p.step, &way) / p.curvature
			floats.AddScaled(way[:], -p.share, p.change[:])
			pairs = append(pairs, p)
		}
	}
	if len(pairs) > 0 {
		scale = pairs[0].curvature / m.dot(&pairs[0].change, &pairs[0].change)
	} else {
		scale *= 0.1 / math.Sqrt(m.dot(&gradient, &gradient))
	}
	if !(0 < scale && scale <= math.MaxFloat64) {
		return nil, 0
	}
	floats.Scale(scale, way[:])
	for _, p := range slices.Backward(pairs) {
		floats.AddScaled(way[:], p.share-m.dot(&p.change, &way)/p.curvature, p.step[:])
	}
	floats.Scale(-1, way[:])

	row := 2*m.newest + 1
	for i := 0; i < historyRows; i += 2 {
		product := floats.Dot(m.products[i][:], way[:])
		m.products[i][row], m.products[row][i] = product, product
	}
	move = m.row(row)
	parallel.Stretches(m.size, stretch, func(first, end int) {
		clear(move[first:end])
		vector.AddCombination(move[first:end], way[:], m.rows[first:], m.size) // its own row has no weight
	})
	return move, m.products[row][row-1]
}

// multiply finds one row's inner products with all.
func (m *history) multiply(row int) {
	parts := make([]blend, (m.size+stretch-1)/stretch)
	parallel.Stretches(m.size, stretch, func(first, end int) {
		for i := range historyRows {
			parts[first/stretch][i] = floats.Dot(m.row(row)[first:end], m.row(i)[first:end])
		}
	})
	m.products[row] = blend{}
	for _, part := range parts {
		floats.Add(m.products[row][:], part[:])
	}
	for i, product := range m.products[row] {
		m.products[i][row] = product
	}
}
