package draft

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
)

const (
	// minHolders is the fewest rows that decide a listed value, a bound, a precision or nullability.
	minHolders = 20
	// fitPercent of a column's values must read as one type for it to be guessed.
	fitPercent = 95
	// maxDecimals is the most that are taken for a fixed precision. More are
	// likely the digits of a float.
	maxDecimals = 6
	// Whole numbers that span no more than this are a scale, such as a score or some years.
	longestScale = 24
)

// A proposal is the draft of one column.
type proposal struct {
	name     string
	keys     []string // "key: value", after the name
	comments []string
	leftOut  string // the reason, if it is
	instead  string // lines of comments on what could stand in its place
}

func (p *proposal) set(key string, value any) {
	p.keys = append(p.keys, fmt.Sprintf("%s: %v", key, value))
}

func (p *proposal) comment(format string, args ...any) {
	p.comments = append(p.comments, fmt.Sprintf(format, args...))
}

func (s *survey) propose(decimalComma bool) (p proposal) {
	number, numberRival := best(s.numbers, func(g *numberGuess) int { return g.matches })
	moment, momentRival := best(s.times, func(g *timeGuess) int {
		if g.matches == 0 {
			return 0
		}
		return s.withISO(g).matches
	})
	moment = s.withISO(moment)
	readable, isCategory := s.filled, false
	var words []string
	if number != nil {
		var rows int
		words, rows = s.noAnswerWords(number.matches)
		s.unanswered += rows
		defer func() { s.unanswered -= rows }()
	}
	switch {
	case s.filled == 0:
		return proposal{leftOut: "it is empty"}
	case schema.WhyUnlisted(s.name) != "":
		return proposal{leftOut: schema.WhyUnlisted(s.name)}
	case s.stored == codec.StoredBoolean:
		isCategory = true
		p.set("type", "category")
		p.set("values", `["false", "true"]`)
	case s.namesEveryValue():
		isCategory = true
		s.proposeCategory(&p)
	case number != nil && s.mostly(number.matches) && !number.leadingZeros:
		readable = number.matches + s.unanswered
		if serial := s.asTimes(number); serial != nil {
			serial.propose(&p, nil)
			p.comment("CHECK: its name suggests that its numbers are dates. If they are not, make it a number.")
			break
		}
		if s.looksNumbered(number) {
			return proposal{leftOut: "it looks like an id: its numbers hardly ever repeat"}
		}
		if doubt := number.doubt(numberRival, decimalComma); doubt != "" {
			p.comment("%s", doubt)
			return p
		}
		codes, _ := NoAnswerCodes(s.valueCounts)
		if codes != nil {
			number = s.without(number, codes)
		}
		number.propose(&p, numberRival, decimalComma, s.stored)
		if spelling.MayNameID(s.name) && len(s.values) > longestScale && !number.isFractional() {
			p.comment("CHECK: its numbers may be people's ids. If they are, remove it, and give it as --user.")
		}
		if codes = append(codes, words...); codes != nil {
			p.set("missing", list(eachQuoted(codes)))
			p.comment("CHECK: those look like ways to give no answer. If they are values, remove `missing`.")
		}
	case moment != nil && s.mostly(moment.matches):
		readable = moment.matches + s.unanswered
		moment.isZoned = s.stored == codec.StoredZoned
		moment.propose(&p, momentRival)
	default:
		isCategory = true
		if !s.proposeText(&p, number) {
			return p
		}
	}
	if !isCategory && s.stored == codec.StoredText {
		p.set("as_text", true)
	}
	if readable < s.filled {
		p.comment("CHECK: %s of another kind will be read as missing.", message.Count(s.filled-readable, "value"))
	}
	missing := s.missing + s.filled - readable
	if !isCategory {
		missing += s.unanswered
	} else if s.hasCountryNA() {
		missing -= s.na
	}
	if missing >= minHolders {
		p.set("nullable", true)
	} else if missing > 0 {
		p.comment("CHECK: %s without a value will be left out. If a value may be missing, add `nullable: true`.", message.Count(missing, "row"))
	}
	return p
}

func (s *survey) valueCounts(yield func(string, int) bool) {
	for value, count := range s.values {
		if !yield(value, *count) {
			return
		}
	}
}

func (s *survey) hasCountryNA() bool {
	return s.na >= minHolders && spelling.AreCountries(slices.Collect(maps.Keys(s.values)))
}

func (s *survey) mostly(matches int) bool {
	return matches > 0 && 100*matches >= fitPercent*s.answered()
}

// best returns the first guess with the most matches, and the others that tie.
func best[Guess any](guesses []*Guess, matches func(*Guess) int) (winner *Guess, rivals []*Guess) {
	for _, guess := range guesses {
		if winner == nil || matches(guess) > matches(winner) {
			winner, rivals = guess, nil
		} else if matches(guess) == matches(winner) {
			rivals = append(rivals, guess)
		}
	}
	return winner, rivals
}

// looksNumbered spots row numbers, and long numbers all of a length, such as
// those of accounts.
func (s *survey) looksNumbered(g *numberGuess) bool {
	tracked := 0
	for _, count := range s.values {
		tracked += *count
	}
	low, high := g.values.extremes()
	if g.fractions > 0 || s.filled < minHolders || 100*len(s.values) < 99*tracked || low < 0 {
		return false
	}
	return high-low < 2*float64(s.filled) || low >= 1e7 && high < 10*low
}

func (g *numberGuess) differs(rival *numberGuess) bool {
	return rival.values.least[0] != g.values.least[0] || rival.values.most[0] != g.values.most[0]
}

// doubt is set if only the owner can tell what the marks mean. Such a column gets no type, so that synth stops for it.
func (g *numberGuess) doubt(rivals []*numberGuess, decimalComma bool) string {
	if (g.marks.Decimal == ',') == decimalComma || !slices.ContainsFunc(rivals, g.differs) {
		return ""
	}
	return fmt.Sprintf("CHECK: its mark may stand between thousands or before decimals. Add `thousands_mark: \"%c\"` or `decimal_mark: \"%[1]c\"`, and its type and bounds.", g.marks.Decimal)
}

func (g *numberGuess) propose(p *proposal, rivals []*numberGuess, decimalComma bool, stored codec.Stored) {
	low, high := g.values.reach()
	low, high = roundOutwards(low, high, !g.isFractional())
	if first, last := g.values.inner(); !g.isFractional() && first < last && last-first <= longestScale {
		if first > 1 && last <= 10 { // a score, whose lowest points may be too rare to go by
			low = min(low, 1)
		}
		low, high = g.values.heldEnds(low, high)
	}
	size := max(-low, high)
	if !g.isFractional() && size < 9e18 && stored == codec.StoredFraction {
		p.set("type", "number")
		p.set("decimals", 0)
	} else if !g.isFractional() && size < 9e18 {
		p.set("type", "integer")
	} else {
		p.set("type", "number")
	}
	p.setBounds(g.values, low, high, func(bound float64, _ bool) string { return spellBound(bound) })
	if g.isFractional() && g.decimals() <= maxDecimals && size*math.Pow10(g.decimals()) < 1e18 {
		p.set("decimals", g.decimals())
	}
	if (g.marks.Decimal == ',') != decimalComma {
		p.set("decimal_mark", strconv.Quote(string(g.marks.Decimal)))
	}
	if g.marks.Thousands != 0 {
		p.set("thousands_mark", strconv.Quote(string(g.marks.Thousands)))
	}
	if decimalComma && g.decimals() > 0 && slices.ContainsFunc(rivals, g.differs) {
		p.comment("CHECK: every value also reads as having `thousands_mark: \"%c\"` and no decimals.", g.marks.Decimal)
	}
}

// roundOutwards widens a range to multiples of the power of ten below its width,
// so that the bounds are no row's values. Only zero stays a bound.
func roundOutwards(low, high float64, whole bool) (float64, float64) {
	width := max(high-low, 1e-6*max(-low, high))
	if low == high {
		width = math.Abs(low)
	}
	if width < 1e-250 {
		return min(0, math.Floor(low)), 1
	}
	step := math.Pow10(int(math.Floor(math.Log10(width))))
	if whole {
		step = max(step, 1)
	}
	const nudge = 1e-6 // takes a value on a multiple past it
	first, last := math.Floor(low/step-nudge), math.Ceil(high/step+nudge)
	if low >= 0 {
		first = max(first, 0)
	}
	return first * step, last * step
}

func spellBound(bound float64) string {
	short := strconv.FormatFloat(bound, 'g', 12, 64)
	if size := math.Abs(bound); size < 1e-9 && size > 0 || size >= 1e19 {
		return short
	}
	rounded, _ := strconv.ParseFloat(short, 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (s *survey) proposeCategory(p *proposal) {
	var common []string
	covered, respelled := 0, false
	for _, group := range s.spellings() {
		if group.count >= minHolders && !spelling.IsFormula(group.commonest) {
			common, covered, respelled = append(common, group.commonest), covered+group.count, respelled || group.count > *s.values[group.commonest]
		}
	}
	if 2*covered < s.filled {
		p.leftOut = fmt.Sprintf("it looks like an id or free text: most of its values are held by fewer than %d rows", minHolders)
		return
	}
	if s.hasCountryNA() {
		common = append(common, "NA")
	}
	slices.Sort(common) // not by frequency, which is private
	s.sortAsDeclared(p, common)
	other, longer := "other", "_"
	if s.hasNumbersForCodes() { // a word would turn them all into text
		other, longer = "-9", "9"
	}
	for slices.Contains(common, other) || s.isDeclared(other) {
		other += longer
	}
	p.set("type", "category")
	p.set("values", list(eachQuoted(common)))
	if respelled {
		p.comment("CHECK: some values are spelled in several ways, such as in upper and lower case. List each to tell them apart.")
	}
	if covered < s.filled {
		p.set("other", strconv.Quote(other))
		p.comment("Values that fewer than %d rows hold, and formulas, are not listed, and count as %s.", minHolders, strconv.Quote(other))
	}
}

// A group is the spellings that a column reads as one value.
type group struct {
	commonest string
	count     int
}

func (s *survey) spellings() map[string]group {
	keys, truths, allTruths := map[string]string{}, map[bool]bool{}, true
	for value := range s.values {
		keys[value] = spelling.FoldValue([]byte(value))
		truth, ok := spelling.Truth(keys[value])
		truths[truth], allTruths = true, allTruths && ok
	}
	groups := map[string]group{}
	for _, value := range slices.Sorted(maps.Keys(s.values)) {
		key := keys[value]
		if truth, _ := spelling.Truth(key); allTruths && len(truths) == 2 {
			key = strconv.FormatBool(truth)
		}
		g := groups[key]
		if g.count == 0 || *s.values[value] > *s.values[g.commonest] {
			g.commonest = value
		}
		g.count += *s.values[value]
		groups[key] = g
	}
	return groups
}

func eachQuoted(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, strconv.Quote(text))
	}
	return all
}
