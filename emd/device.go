package emd

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// A Limit is the most that a device will give away, whatever a plan asks.
type Limit struct {
	// WorstEpsilon bounds the loss for any change to the items. It is required, because
	// it alone means the same in every space that a plan might describe.
	WorstEpsilon Epsilon
	// Delta bounds δ. Empty allows none.
	Delta Delta
	// Epsilon and Radius, if set, also bound the loss at a distance, as the plan's space
	// measures it. The slack for rounding is not counted, but must be below 1% of Epsilon.
	Epsilon Epsilon
	Radius  Distance
	// PublicItems, if set, declares that the person has exactly so many items, and that
	// this is no secret. A plan of the bounded form is refused without it: otherwise whether
	// a report comes would tell the collector the number.
	PublicItems int
	// ShuffledPeople is the number of honest people, all using this same plan, whose items
	// a shuffler is trusted to mix. Unless that is as many as the plan counts on, the limits
	// apply to the report as it leaves the device.
	ShuffledPeople int64
}

// ErrLimit marks a plan that asks for more than a [Limit] allows, or a release past [Options.MaxEpsilon].
var ErrLimit = errors.New("the guarantee is beyond the limit")

// A Device turns one person's items into a report. It is safe for concurrent use.
type Device struct {
	plan *Plan
}

// Accept returns a Device, if the plan's guarantee is within the limit.
func (p *Plan) Accept(limit Limit) (*Device, error) {
	g, remedy := p.Guarantee(), "Send nothing, or raise the limit if the person agrees."
	if g.UnshuffledEpsilon != "" && limit.ShuffledPeople < g.ShuffledPeople {
		g, remedy = g.unshuffled(), "That is without a trusted shuffler of "+message.Number(g.ShuffledPeople)+" people. "+remedy
	}
	breach, err := limit.breach(g, p.design.Space)
	switch {
	case err != nil:
		return nil, message.Mark(err, message.ErrOption)
	case breach != "":
		return nil, message.Mark(message.WithRemedy(errors.New(breach), "%s", remedy), ErrLimit)
	}
	return &Device{p}, nil
}

// breach says how a guarantee exceeds the limit, if it does.
func (l Limit) breach(g Guarantee, space *Space) (string, error) {
	var worst privacy.Epsilon // which may be above any budget
	if worst.UnmarshalJSON([]byte(l.WorstEpsilon)) != nil {
		return "", message.WithRemedy(fmt.Errorf("the limit on the worst-case ε, %.40q, is not a number", l.WorstEpsilon), "Give the most that a report may reveal. This plan asks for %s.", g.WorstEpsilon)
	}
	delta, err := privacy.ParseDelta(string(l.Delta))
	switch {
	case err != nil:
		return "", err
	case g.Items > 0 && g.Items != l.PublicItems:
		return fmt.Sprintf("the plan takes it as public that the person has exactly %s, and --public-items does not say so", message.Count(g.Items, "item")), nil
	case exact(g.WorstEpsilon).Cmp(worst.Rat()) > 0:
		return fmt.Sprintf("the plan's worst-case ε is %s, above the limit of %s", g.WorstEpsilon, worst), nil
	case exact(g.Delta).Cmp(delta.Rat()) > 0:
		return fmt.Sprintf("the plan's δ is %s, above the limit of %s", g.Delta, delta), nil
	case l.Epsilon == "" && l.Radius == "":
		return "", nil
	}
	epsilon, err := privacy.ParseEpsilon(string(l.Epsilon))
	if err != nil {
		return "", err
	}
	radius, err := l.Radius.in(space, "limit's radius")
	if err != nil {
		return "", err
	}
	if loss := g.lossAt(radius, space, epsilon.Rat()); loss.Cmp(epsilon.Rat()) > 0 {
		return fmt.Sprintf("the plan's ε at %s is %s, above the limit of %s", l.Radius, roundedUp(loss, lossDigits), epsilon), nil
	}
	return "", nil
}

// lossAt returns the loss of a move by a radius, in units. It leaves out the slack if
// that is negligible beside the given ε.
func (g Guarantee) lossAt(radius *big.Rat, space *Space, beside *big.Rat) *big.Rat {
	worst, loss := exact(g.WorstEpsilon), exact(g.Epsilon)
	if g.Form != UserLevel {
		planned, _ := g.Radius.in(space, "radius")
		if g.Form != Discrete {
			loss.Mul(loss, radius).Quo(loss, planned)
		} else if radius.Cmp(planned) > 0 {
			return worst
		}
	}
	slack := new(big.Rat).Add(exact(g.Tau), exact(g.Snapping))
	if new(big.Rat).Mul(slack, big.NewRat(100, 1)).Cmp(beside) > 0 {
		loss.Add(loss, slack)
	}
	if loss.Cmp(worst) > 0 {
		return worst
	}
	return loss
}

// Randomize spends the plan's budget on one person's items, and returns lines of JSON to
// send. There is one line, or in the shuffle model one for each item, which must reach
// the shuffler as separate messages.
//
// Every call spends the budget again. To retry, send the same bytes. A person with no
// readable items still reports, as in [Release], so that silence gives nothing away. Only
// the bounded form can fail. The time taken depends on the items: send on a fixed schedule.
func (d *Device) Randomize(items []Item) ([]byte, error) {
	person, err := d.plan.design.person(items)
	if err != nil {
		return nil, err
	}
	var lines []byte
	for _, report := range d.plan.design.mechanism.Randomize(randomizer.NewSource(), person) {
		lines = appendReport(lines, d.plan.ID(), report)
	}
	return lines, nil
}
