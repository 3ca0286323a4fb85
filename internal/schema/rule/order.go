package rule

import (
	"errors"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/region"
)

// Orders returns the gaps that no row with both values may have. Each says that its column A follows its column B.
func (r *Rule) Orders(domains []codec.Domain) (orders []region.Gap) {
	for _, term := range r.Broken {
		hasCondition := slices.ContainsFunc(term.Parts, func(p region.Part) bool { return !region.Between(0, domains[p.Column].Top).IsWithin(p.Codes) })
		if len(term.Gaps) == 1 && len(term.Columns()) == 2 && len(term.Lists) == 0 && !hasCondition {
			orders = append(orders, term.Gaps[0])
		}
	}
	return orders
}

// checkCycles refuses orders that would put a column after itself. Missing values could meet those, but nobody means that.
func (b *Book) checkCycles(columns []*codec.Column) error {
	type order struct {
		region.Gap
		lead *big.Rat // the least by which A's value follows B's
		rule *Rule
	}
	var orders []order
	domains, earliest := domainsOf(columns), make([]big.Rat, len(columns))
	for i := range b.Rules {
		for _, gap := range b.Rules[i].Orders(domains) {
			lead := stepOf(columns[gap.A])
			lead.Mul(lead, big.NewRat(gap.Most+1, gap.PerA)).Add(lead, valueOf(columns[gap.A], 0)).Sub(lead, valueOf(columns[gap.B], 0))
			orders = append(orders, order{Gap: gap, lead: lead, rule: &b.Rules[i]})
		}
	}
	// As in Bellman and Ford's method, only a cycle can keep pushing columns later for so many passes.
	pushedBy, last := make([]*order, len(columns)), -1
	for range min(len(orders), len(columns)) + 1 {
		last = -1
		for i, o := range orders {
			if later := new(big.Rat).Add(&earliest[o.B], o.lead); later.Cmp(&earliest[o.A]) > 0 {
				earliest[o.A].Set(later)
				pushedBy[o.A], last = &orders[i], o.A
			}
		}
		if last < 0 {
			return nil
		}
	}
	for range columns { // which leads back into the cycle
		last = pushedBy[last].B
	}
	names, latest := []string{columns[last].Name}, pushedBy[last].rule
	for j := pushedBy[last].B; j != last; j = pushedBy[j].B {
		names = append(names, columns[j].Name)
		if pushedBy[j].rule.Number > latest.Number {
			latest = pushedBy[j].rule
		}
	}
	return latest.fault(message.WithRemedy(errors.New("it closes a cycle, in which each of "+message.Names(names)+" must follow the next"), "Turn one of those comparisons round, or remove it."))
}
