package emd

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
)

// A Guarantee is what a result or a report promises each person. It compares two worlds
// with the same people, in which one person's items differ. Publish its [Guarantee.String]
// with every result.
type Guarantee struct {
	Form  Form  `json:"form"`
	Model Model `json:"model"`
	// Epsilon is the loss at Radius. The user-level form has no radius.
	Epsilon Epsilon  `json:"epsilon"`
	Radius  Distance `json:"radius,omitempty"`
	// Delta is "0" if none was needed.
	Delta Delta `json:"delta"`
	// Tau and Snapping add to the loss of any move, however small. They pay for rounding
	// the answer and the items.
	Tau      Epsilon `json:"tau"`
	Snapping Epsilon `json:"snapping"`
	// WorstEpsilon, with Delta, covers any change to the person's items. It includes Tau.
	// This is the figure to compare with ordinary differential privacy.
	WorstEpsilon Epsilon `json:"worst_epsilon"`
	// Items is every person's public number of items, in the bounded form.
	Items int `json:"items,omitempty"`
	// ShuffledPeople, if set, is the number of honest people whose items a shuffler must
	// mix. If it does not, only UnshuffledEpsilon holds, for any change and with no δ.
	ShuffledPeople    int64   `json:"shuffled_people,omitempty"`
	UnshuffledEpsilon Epsilon `json:"unshuffled_epsilon,omitempty"`
}

// Derived losses are rounded up to so many digits.
const (
	lossDigits  = 7
	slackDigits = 2
)

func roundedUp(loss *big.Rat, digits int) Epsilon {
	return privacy.EpsilonAbove(loss, digits).Text()
}

func (d *design) guarantee() Guarantee {
	loss := d.mechanism.Loss()
	g := Guarantee{Form: d.Form, Model: d.Model, Epsilon: d.target.Epsilon.Text(), Delta: "0",
		Tau: roundedUp(loss.Tau, slackDigits), Snapping: roundedUp(loss.Snapping, slackDigits), WorstEpsilon: roundedUp(loss.Worst, lossDigits)}
	if d.Form != UserLevel {
		g.Radius = Distance(strings.TrimSpace(string(d.Radius)))
	}
	if !loss.Pure {
		g.Delta = d.target.Delta.Text()
	}
	if d.Form == Bounded {
		g.Items = d.Items
	}
	if loss.Unmixed != nil && d.Model == Shuffle {
		g.ShuffledPeople, g.UnshuffledEpsilon = d.people, roundedUp(loss.Unmixed, lossDigits)
	}
	return g
}

// unshuffled returns what is left of a guarantee if the shuffler fails.
func (g Guarantee) unshuffled() Guarantee {
	if g.UnshuffledEpsilon == "" {
		return g
	}
	return Guarantee{Form: UserLevel, Model: Local, Epsilon: g.UnshuffledEpsilon, Delta: "0", Tau: "0", Snapping: "0", WorstEpsilon: g.UnshuffledEpsilon, Items: g.Items}
}

// Trust is what a price may rest on, beyond the noise.
type Trust struct {
	// PublicItems is everyone's number of items, if that is no secret.
	PublicItems int
	// Shuffler prices what holds behind a shuffler, and not what holds without one.
	Shuffler bool
}

// Price returns what the guarantee costs in a ledger of the unit "replace-user": its worst case,
// in which all of one person's items are replaced.
func (g Guarantee) Price(trust Trust) (Epsilon, Delta, error) {
	switch {
	case g.Form == Discrete:
		return "", "", message.WithRemedy(errors.New("a ledger takes no release of the discrete form"), "Use the unbounded form.")
	case g.Form == Bounded && trust.PublicItems != g.Items:
		return "", "", message.WithRemedy(errors.New("a ledger takes the bounded form only if everyone's number of items is public"),
			"If it is, add --public-items %d. Otherwise use the unbounded form.", g.Items)
	case !trust.Shuffler:
		g = g.unshuffled()
	}
	return g.WorstEpsilon, g.Delta, nil
}

// String states the guarantee in words, a sentence to a line.
func (g Guarantee) String() string {
	plus := func(format, amount string) string {
		if amount == "0" || amount == "" {
			return ""
		}
		return fmt.Sprintf(format, amount)
	}
	slack := plus(" + %s", string(g.Tau)) + plus(" + %s", string(g.Snapping))
	delta := plus(", plus δ = %s", string(g.Delta))
	const changes = "changes the probability of any result by at most a factor"
	arbitrarily := fmt.Sprintf("Changing them arbitrarily: exp(%s)%s. That is the worst-case ε.", g.WorstEpsilon, delta)

	var lines []string
	switch g.Form {
	case UserLevel:
		lines = []string{
			fmt.Sprintf("User-level privacy in the %s model, with a worst-case ε of %s.", g.Model, g.WorstEpsilon),
			fmt.Sprintf("Changing one person's records arbitrarily %s exp(%s)%s.", changes, g.WorstEpsilon, delta),
		}
	case Discrete:
		lines = []string{
			fmt.Sprintf("Discrete earth mover's privacy in the %s model, ε = %s up to %s. This is not ordinary differential privacy.", g.Model, g.Epsilon, g.Radius),
			fmt.Sprintf("Moving one person's records by up to %s on average %s exp(%s%s)%s. A smaller move is promised no more than that.", g.Radius, changes, g.Epsilon, slack, delta),
			arbitrarily,
		}
	default:
		lines = []string{
			fmt.Sprintf("Earth mover's privacy in the %s model, ε = %s at %s. This is not ordinary differential privacy.", g.Model, g.Epsilon, g.Radius),
			fmt.Sprintf("Moving a fraction φ of one person's records by a distance x %s exp(%s·φ·x/%s%s)%s.", changes, g.Epsilon, g.Radius, slack, delta),
			arbitrarily,
		}
	}
	if g.Items > 0 {
		lines = append(lines, fmt.Sprintf("That each person has %s is taken as public.", message.Count(g.Items, "record")))
	}
	if g.UnshuffledEpsilon != "" {
		lines = append(lines, fmt.Sprintf("All this needs a shuffler that mixes the single items of %s honest people who use this same plan. Without it the worst-case ε is %s.", message.Number(g.ShuffledPeople), g.UnshuffledEpsilon))
	}
	return strings.Join(append(lines, "Who took part is not hidden, and the number of people is published."), "\n")
}
