package feature

import (
	"math"
	"slices"
)

// basisIntervals puts a smooth function within 3e-8 times its second derivative.
const basisIntervals = 1 << 12

// A Basis is some functions on [-1, 1], kept as a table and read by linear interpolation.
type Basis struct {
	size   int
	values []float64
}

// NewBasis tabulates the functions, whose values at x are set by at.
func NewBasis(size int, at func(values []float64, x float64)) Basis {
	b := Basis{size, make([]float64, (basisIntervals+1)*size)}
	for knot := range basisIntervals + 1 {
		at(b.values[knot*size:][:size], 2*float64(knot)/basisIntervals-1)
	}
	return b
}

// Size returns the number of functions.
func (b Basis) Size() int { return b.size }

// At sets the first functions' values at x.
func (b Basis) At(values []float64, x float64) {
	place := (x + 1) * (basisIntervals / 2)
	knot := max(0, min(int(place), basisIntervals-1))
	below, above, upper := b.values[knot*b.size:], b.values[(knot+1)*b.size:], place-float64(knot)
	for a := range values {
		values[a] = below[a] + upper*(above[a]-below[a])
	}
}

// Largest returns the most that a convex function of the values can be.
func (b Basis) Largest(of func(values []float64) float64) float64 {
	largest := math.Inf(-1)
	for values := range slices.Chunk(b.values, b.size) {
		largest = max(largest, of(values))
	}
	return largest
}

// First returns the basis of the first few functions.
func (b Basis) First(size int) Basis { return NewBasis(size, b.At) }

// A Term is a multiple of a product of functions, one for each of some columns.
type Term struct {
	Scale float64
	Picks []int // in the basis
}

// A Factor is a list of terms over the same columns.
type Factor struct {
	Columns []int
	Terms   []Term
	// Longest is the length that the terms are expected to stay within. A row that
	// passes it is shrunk.
	Longest float64
}

const (
	factorUnit = 1 << 23
	// maxTerms keeps a factor's squared length within 63 bits.
	maxTerms = 1 << 16
)

// Products are every term of one factor times every term of another. Only the factors
// need a check of their length, so most of the work is a bare multiplication.
type Products struct {
	basis       Basis
	left, right Factor
}

// NewProducts returns the products, with the right factor's terms varying fastest.
func NewProducts(basis Basis, left, right Factor) *Products {
	return &Products{basis: basis, left: left.copied(basis), right: right.copied(basis)}
}

// copied returns a factor of our own, whose picks cannot fail once there is a row to read.
func (f Factor) copied(basis Basis) Factor {
	f.Columns, f.Terms = slices.Clone(f.Columns), slices.Clone(f.Terms[:min(len(f.Terms), maxTerms)])
	for i, term := range f.Terms {
		f.Terms[i].Picks = make([]int, len(f.Columns))
		for j := range f.Columns {
			f.Terms[i].Picks[j] = max(0, min(term.Picks[j], basis.size-1))
		}
	}
	return f
}

// Scale implements Rowwise. The products' length is that of one factor times the other's.
func (p *Products) Scale() Scale {
	return Scale{Size: len(p.left.Terms) * len(p.right.Terms), Unit: factorUnit / p.left.Longest * factorUnit / p.right.Longest, Longest: factorUnit * factorUnit}
}

// Rounding bounds the length of what whole numbers change in one row's features, if
// neither factor passes its Longest.
func (p *Products) Rounding() float64 {
	return (math.Sqrt(float64(len(p.left.Terms))) + math.Sqrt(float64(len(p.right.Terms)))) / factorUnit * p.left.Longest * p.right.Longest
}

// Columns implements Rowwise.
func (p *Products) Columns() []int { return slices.Concat(p.left.Columns, p.right.Columns) }

// Add implements Rowwise.
func (p *Products) Add(sums []int64, coordinates []float64, rows int) {
	size, split := p.basis.size, len(p.left.Columns)
	values := make([]float64, (split+len(p.right.Columns))*size)
	left, right := make([]int64, len(p.left.Terms)), make([]int64, len(p.right.Terms))
	for row := range rows {
		for j := range len(values) / size {
			p.basis.At(values[j*size:][:size], coordinates[j*BatchRows+row]/One)
		}
		p.left.evaluate(left, values, size)
		p.right.evaluate(right, values[split*size:], size)
		for l, a := range left {
			line := sums[l*len(right):][:len(right)]
			for r, b := range right {
				line[r] += a * b
			}
		}
	}
}

// evaluate sets the terms as whole numbers, whose length is at most factorUnit.
func (f *Factor) evaluate(terms []int64, values []float64, size int) {
	var square int64
	perUnit := factorUnit / f.Longest
	for i, term := range f.Terms {
		product := term.Scale * perUnit
		for j, pick := range term.Picks {
			product *= values[j*size+pick]
		}
		terms[i] = whole(product, factorUnit)
		square += terms[i] * terms[i]
	}
	if square > factorUnit*factorUnit {
		length := int64(math.Sqrt(float64(square))) + 2 // above the true root, however that rounds
		for i := range terms {
			terms[i] = terms[i] * factorUnit / length
		}
	}
}
