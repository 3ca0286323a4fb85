package spelling

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The patterns that an engine is given are the oracle.
func TestUnitsAreDroppedAsByThePatterns(t *testing.T) {
	whole, unit := regexp.MustCompile("^(?:"+AmountPattern+")$"), regexp.MustCompile(UnitPattern)
	random, amounts := rand.New(rand.NewPCG(3, 4)), 0
	check := func(cell string) {
		want := cell
		if lowered := strings.ToLower(cell); whole.MatchString(lowered) {
			want = unit.ReplaceAllString(lowered, "")
			amounts++
		}
		if got := withoutUnit([]byte(cell)); string(got) != want {
			t.Fatalf("%q gives %q, not %q", cell, got, want)
		}
	}
	parts := strings.Split("1|20|3|a|r|k|e|KR|fr|rs|Usd|zł|円|$|$|€|%|.|,|'| | |-|+|(|)|:|٣", "|")
	for range 200_000 {
		cell := ""
		for range 1 + random.IntN(6) {
			cell += parts[random.IntN(len(parts))]
		}
		check(cell)
	}
	for _, name := range slices.Sorted(maps.Keys(units)) {
		for _, form := range []string{"U5", "U.5", "-U 1,5", "(1.5 U)", "5U.", "U$5", "1U5"} {
			check(strings.Replace(form, "U", name, 1))
		}
	}
	if amounts < 3000 {
		t.Errorf("only %d cells were amounts", amounts)
	}
}
