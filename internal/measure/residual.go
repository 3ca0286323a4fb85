package measure

import (
	"errors"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/view"
)

// A Residual stands, inside a network, for the column of its form's first scale. It is what the other
// scales, its parents, fail to predict. The column is worked out again once a row is drawn.
type Residual struct {
	view.Form
	// Own is the column's own distribution, which a row that lacks a parent draws from.
	Own Pieces `json:"own"`
	// Ranks, if there are any, are quantiles of the numbers that the form gives back. A number moves to the
	// same rank of Own, by at most Reach, which restores the column's spikes and edges. The ranks leave out a
	// Tail at each end, where Own is mostly noise. A number there moves as far as the nearest rank does.
	Ranks []float64 `json:"ranks,omitempty"`
	Reach float64   `json:"reach,omitempty"`
	Tail  float64   `json:"tail,omitempty"`
}

// Level returns that of one of some ranks. They crowd towards the two ends.
func (r *Residual) Level(i, ranks int) float64 {
	return 0.5 - (0.5-r.Tail)*math.Cos(math.Pi*float64(i)/float64(ranks-1))
}

// Number returns the column's number on its scale, given a row with the residual and the parents.
// It reports false if a parent is missing.
func (r *Residual) Number(row []uint64, domains []codec.Domain) (number float64, ok bool) {
	number = float64(row[r.Scales[0].Column]) + 0.5 - r.Offset
	for k := 1; k < len(r.Scales); k++ {
		parent := r.Scales[k]
		if row[parent.Column] > domains[parent.Column].Top {
			return 0, false
		}
		number -= r.Weights[k] * parent.Of(float64(row[parent.Column]))
	}
	return number / r.Weights[0], true
}

// A Restorer is a Residual, checked and ready for use.
type Restorer struct {
	Residual
	domains []codec.Domain
	own     *Profile
	present Span
	levels  []float64
}

var errResidual = errors.New("a residual does not fit the columns")

// NewRestorer checks a residual against the table's domains.
func NewRestorer(r Residual, domains []codec.Domain) (*Restorer, error) {
	if !r.Fits(domains) || r.Weights[0] == 0 || len(r.Ranks) == 1 || !slices.IsSorted(r.Ranks) || r.Reach < 0 || r.Tail < 0 || r.Tail > 0.5 {
		return nil, errResidual
	}
	domain := domains[r.Scales[0].Column]
	own, err := NewProfile(r.Own, domain)
	if err != nil {
		return nil, err
	}
	restorer := &Restorer{Residual: r, domains: domains, own: own, present: own.Whole()}
	if domain.Nullable {
		restorer.present = own.Cut(&restorer.present, domain.Missing())[0]
	}
	for i := range r.Ranks {
		restorer.levels = append(restorer.levels, r.Level(i, len(r.Ranks)))
	}
	return restorer, nil
}

// Restore puts the column's code in the residual's place, in some rows whose parents are restored.
func (r *Restorer) Restore(codes []uint64, seed uint64) {
	scale, random := r.Scales[0], newRandom(seed, int64(r.Scales[0].Column), 1)
	domain := r.domains[scale.Column]
	for row := range slices.Chunk(codes, len(r.domains)) {
		number, hasParents := r.Number(row, r.domains)
		switch {
		case row[scale.Column] > r.Top:
			row[scale.Column] = domain.Missing()
		case !hasParents:
			row[scale.Column] = r.quantile(random.fraction())
		default:
			if len(r.Ranks) > 0 {
				ranked := max(r.Ranks[0], min(number, r.Ranks[len(r.Ranks)-1]))
				move := scale.Of(float64(r.quantile(r.rankOf(ranked)))) - ranked
				number += max(-r.Reach, min(move, r.Reach))
			}
			row[scale.Column] = advance(r.present.Range, scale.Code(number)+0.5)
		}
	}
}

func (r *Restorer) rankOf(number float64) float64 {
	i, _ := slices.BinarySearch(r.Ranks, number)
	if i == 0 || i == len(r.Ranks) {
		return r.levels[max(0, i-1)]
	}
	share := (number - r.Ranks[i-1]) / (r.Ranks[i] - r.Ranks[i-1])
	if !(share <= 1) { // as only a forged release could make it
		share = 1
	}
	return r.levels[i-1] + share*(r.levels[i]-r.levels[i-1])
}

func (r *Restorer) quantile(rank float64) uint64 {
	var code [1]uint64
	r.own.quantiles(&r.present, []float64{min(rank, 1-1e-9)}, code[:])
	return code[0]
}

// Restoring returns the network with its residuals, which are in the order of restoring.
func (n *Network) Restoring(restorers []*Restorer) *Network {
	restoring := *n
	restoring.restorers = restorers
	return &restoring
}

// Residuals returns those of the network, in the order of restoring.
func (n *Network) Residuals() (residuals []Residual) {
	for _, restorer := range n.restorers {
		residuals = append(residuals, restorer.Residual)
	}
	return residuals
}

// Restore works the residuals' columns out again, in rows that have the residuals.
func (n *Network) Restore(codes []uint64, seed uint64) {
	for _, restorer := range n.restorers {
		restorer.Restore(codes, seed)
	}
}

// loadResiduals also returns the domains that the network's own columns have.
func loadResiduals(residuals []Residual, domains []codec.Domain) (restorers []*Restorer, inside []codec.Domain, err error) {
	inside, waiting := slices.Clone(domains), map[int]bool{}
	for _, r := range slices.Backward(residuals) {
		restorer, err := NewRestorer(r, domains)
		if err != nil {
			return nil, nil, err
		}
		column := r.Scales[0].Column
		if waiting[column] || slices.ContainsFunc(r.Scales[1:], func(parent view.Scale) bool { return parent.Column == column || waiting[parent.Column] }) {
			return nil, nil, errResidual
		}
		waiting[column], inside[column] = true, r.Domain(domains)
		restorers = append(restorers, restorer)
	}
	slices.Reverse(restorers)
	return restorers, inside, nil
}
