package draft

import (
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// codeShape matches the numbers that surveys use for no answer: -1 to -9, -99, 9, 77, 98, 999 and the like.
var codeShape = regexp.MustCompile(`^(-[1-9]|-?(9+[6-9]|[89]|7{2,}|8{2,}))$`)

// NoAnswerCodes takes how many rows hold each cell of a column. It returns those that are shaped like such a code, and lie
// far from the other numbers, with their rows.
func NoAnswerCodes(counts iter.Seq2[string, int]) (codes []string, rows int) {
	const fewestOthers = 2
	shaped, others, numeric, all := map[string]int{}, []float64(nil), 0, 0
	for cell, count := range counts {
		all += count
		value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if err != nil || math.IsNaN(value) {
			continue
		}
		numeric += count
		if value == math.Trunc(value) && codeShape.MatchString(spelling.FoldValue([]byte(cell))) {
			shaped[cell] = count
		} else {
			others = append(others, value)
		}
	}
	if len(others) < fewestOthers || 2*numeric < all {
		return nil, 0
	}
	low, high := slices.Min(others), slices.Max(others)
	for _, cell := range slices.Sorted(maps.Keys(shaped)) {
		value, _ := strconv.ParseFloat(cell, 64)
		isBelow := value < 0 && (low >= 0 && (value <= -7 || high-low >= 10) || low-value > high-low)
		if shaped[cell] >= minHolders && (isBelow || value-high > max(2, (high-low)/2)) {
			codes, rows = append(codes, cell), rows+shaped[cell]
		}
	}
	return codes, rows
}

// noAnswerWords returns the few words that stand among many numbers, with their rows. Among a few numbers they are more likely a category's values.
func (s *survey) noAnswerWords(matches int) (words []string, rows int) {
	const mostWords, fewestNumbers = 5, 10
	numbers := 0
	for _, cell := range slices.Sorted(maps.Keys(s.values)) {
		if spelling.HasDigit([]byte(cell)) {
			numbers++
		} else if *s.values[cell] >= minHolders && !spelling.IsNoQuantity([]byte(cell)) {
			words, rows = append(words, cell), rows+*s.values[cell]
		}
	}
	if len(words) > mostWords || rows > matches || numbers < fewestNumbers && 100*rows > (100-fitPercent)*matches {
		return nil, 0
	}
	return words, rows
}

// without returns the guess as it would be without some cells. It goes by the cells that were tracked.
func (s *survey) without(g *numberGuess, cells []string) *numberGuess {
	rest := &numberGuess{marks: g.marks}
	for cell, count := range s.values {
		for i := 0; i < *count && !slices.Contains(cells, cell); i++ {
			s.scratch = rest.add([]byte(cell), s.scratch[:0])
		}
	}
	return rest
}
