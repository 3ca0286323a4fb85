package emd

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
)

// Above this worst-case ε, a person who is far from the others is hardly protected.
const defaultMaxEpsilon = "10"

// Admit is [Options.Guarantee], but returns [ErrLimit] where [Release] would. Call it before charging an account.
func (o Options) Admit(people int64) (Guarantee, error) {
	g, err := o.Guarantee(people)
	if err != nil {
		return Guarantee{}, err
	}
	return g, o.checkCeiling(g, people)
}

func (o Options) checkCeiling(g Guarantee, people int64) error {
	var ceiling privacy.Epsilon // which may be above any budget
	if ceiling.UnmarshalJSON([]byte(cmp.Or(o.MaxEpsilon, defaultMaxEpsilon))) != nil {
		return message.BadOption(fmt.Errorf("the limit on the worst-case ε, %.40q, is not a number", o.MaxEpsilon), "Give --max-epsilon a number, or leave it out.")
	}
	if exact(g.WorstEpsilon).Cmp(ceiling.Rat()) <= 0 {
		return nil
	}
	worst, instead := nearest(exact(g.WorstEpsilon)), "a smaller --epsilon"
	if radius := o.radiusWithin(ceiling, g, people); radius != "" {
		instead = "--radius " + string(radius) + ", or tighter bounds"
	}
	return message.Mark(message.WithRemedy(fmt.Errorf("the worst-case ε would be %s, above %v: a person far from the others could show", g.WorstEpsilon, ceiling),
		"Use %s. To accept it, add --max-epsilon %.0f. No budget was spent.", instead, math.Ceil(worst)), ErrLimit)
}

// radiusWithin looks for a round radius that keeps to the ceiling. The worst case falls about as the radius grows.
func (o Options) radiusWithin(ceiling privacy.Epsilon, g Guarantee, people int64) Distance {
	const tries, growth = 8, 1.05
	text := strings.TrimSpace(string(o.Radius))
	number := strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || r == ' ' })
	radius, err := strconv.ParseFloat(number, 64)
	if err != nil || o.Form == UserLevel || nearest(exact(g.Epsilon)) >= ceiling.Float64() {
		return ""
	}
	radius *= nearest(exact(g.WorstEpsilon)) / ceiling.Float64()
	for range tries {
		step := math.Pow10(int(math.Floor(math.Log10(radius))) - 1)
		radius, _ = strconv.ParseFloat(strconv.FormatFloat(math.Ceil(radius/step)*step, 'g', 2, 64), 64)
		o.Radius = Distance(strconv.FormatFloat(radius, 'f', -1, 64) + strings.TrimSpace(text[len(number):]))
		g, err := o.Guarantee(people)
		if err != nil {
			break
		}
		if exact(g.WorstEpsilon).Cmp(ceiling.Rat()) <= 0 {
			return o.Radius
		}
		radius *= max(growth, nearest(exact(g.WorstEpsilon))/ceiling.Float64())
	}
	return ""
}
