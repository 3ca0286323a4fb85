package randomizer

import (
	"math"
	"math/big"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/metric"
)

// Unary is ordinary user-level privacy in the local model: optimised unary encoding of
// one of the person's items. A report lists bins. That item's bin is in it with
// probability ½, and every other with probability q = 1/(1 + e^ε).
//
// Privacy: two items change two bins, by a factor of at most (½/q)·((1-q)/½) = e^ε. A
// person is a mixture of items, so the same holds for any two people.
type Unary struct {
	bins int
	bin  func(metric.Item) int
	rate noise.Rate
	loss Loss
}

// NewUnary returns the mechanism for items that fall in so many bins.
func NewUnary(bins int, bin func(metric.Item) int, epsilon privacy.Epsilon) (*Unary, error) {
	rate, err := privacy.LaplaceRate(epsilon, 1)
	return &Unary{bins, bin, rate, Loss{Worst: epsilon.Rat(), Tau: new(big.Rat), Snapping: new(big.Rat), Pure: true}}, err
}

// Loss returns the rest of the guarantee.
func (u *Unary) Loss() Loss { return u.loss }

// FalseRate returns q, for decoding.
func (u *Unary) FalseRate() float64 { return 1 / (1 + math.Exp(u.rate.Float64())) }

// Randomize returns one report.
func (u *Unary) Randomize(source *Source, person Person) []Report {
	own, report := u.bin(person[source.noise.Index(len(person))]), Report{}
	for bin := range u.bins {
		if bin == own && source.noise.Index(2) == 0 || bin != own && u.falseBit(source.noise) {
			report = append(report, int64(bin))
		}
	}
	return []Report{report}
}

// falseBit ends each round as false with probability ½, and as true with ½·e^-ε.
func (u *Unary) falseBit(source *noise.Source) bool {
	for source.Index(2) == 0 {
		if source.Coin(u.rate, 1, 1) {
			return true
		}
	}
	return false
}

// Valid reports whether a report lists bins in rising order.
func (u *Unary) Valid(report Report) bool {
	previous := int64(-1)
	for _, bin := range report {
		if bin <= previous || bin >= int64(u.bins) {
			return false
		}
		previous = bin
	}
	return true
}

// Longest returns the number of bins.
func (u *Unary) Longest() int { return u.bins }

// NewTally returns empty counts.
func (u *Unary) NewTally() *Tally { return &Tally{Sums: make([]float64, u.bins)} }

// Add counts a report's bins.
func (u *Unary) Add(tally *Tally, report Report) {
	for _, bin := range report {
		tally.Sums[bin]++
	}
	tally.Reports++
}
