package emd

import (
	"context"
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// Release spends the budget once on people whose items you hold, a list for each person.
// In the local and shuffle models it plays every device and the aggregator.
//
// The number of people is published, so who is in the list must not depend on their
// items. A person with no readable item counts as having one public item: the middle of
// the bounds, [UnknownWord], or the first listed value. Only the bounded form, in which
// sizes are public, can fail because of a person.
func Release(ctx context.Context, people [][]Item, options Options) (*Result, error) {
	d, err := newDesign(options, max(1, int64(len(people))), 0)
	if err != nil {
		return nil, err
	}
	if len(people) == 0 {
		return nil, message.WithRemedy(errors.New("there are no people"), "Check that the rows have ids. No budget was spent.")
	}
	if err := options.checkCeiling(d.guarantee(), d.people); err != nil {
		return nil, err
	}
	coded := make([]randomizer.Person, len(people))
	for i, items := range people {
		coded[i], err = d.person(items)
		if err != nil {
			return nil, message.WithRemedy(err, "No budget was spent.")
		}
	}

	// Real items stop at these three calls.
	switch {
	case d.Statistic == Items:
		pooled, err := d.itemwise.Pooled(ctx, coded)
		if err != nil {
			return nil, err
		}
		result := d.newResult(d.people)
		result.Items = make([]Item, len(pooled))
		for i, code := range pooled {
			result.Items[i] = d.Space.item(code)
		}
		return result, nil
	case d.linear != nil && d.Model == Central:
		means, err := d.linear.Central(ctx, coded)
		if err != nil {
			return nil, err
		}
		return d.fromMeans(ctx, d.newResult(d.people), means, d.linear.Deviation()/float64(d.people))
	}
	tally, err := randomizer.Collect(ctx, d.mechanism, coded)
	if err != nil {
		return nil, err
	}
	return d.fromTally(ctx, tally)
}

func (d *design) person(items []Item) (randomizer.Person, error) {
	if d.Form == Bounded && len(items) != d.Items {
		return nil, message.WithRemedy(fmt.Errorf("a person does not have exactly %s, as the bounded form requires", message.Count(d.Items, "item")),
			"Do not cut or pad anyone's items. Use the unbounded or the discrete form, which sample them.")
	}
	return d.Space.person(items, d.Form == Bounded), nil
}
