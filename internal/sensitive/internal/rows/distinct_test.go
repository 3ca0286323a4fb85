package rows

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

// A map is the oracle. Among so many texts, about twenty pairs share the 32 bits of hash that a slot keeps.
func TestTextsAreNumberedAsByAMap(t *testing.T) {
	var distinct Distinct
	var cells textList
	random, known := rand.New(rand.NewPCG(1, 1)), map[string]uint32{}
	for range 4000 {
		var texts []string
		for range random.IntN(400) {
			text := strconv.Itoa(random.IntN(500_000))[1:] + strconv.Itoa(random.IntN(5))
			if random.IntN(1000) == 0 {
				text = ""
			}
			if _, isKnown := known[text]; !isKnown {
				known[text] = uint32(len(known))
			}
			texts = append(texts, text)
			cells.add([]byte(text))
		}
		next := 0
		for i, got := range distinct.number(&cells) {
			if i != next || got != known[texts[i]] || string(distinct.At(int(got))) != texts[i] {
				t.Fatalf("%q has the number %d, not %d", texts[i], got, known[texts[i]])
			}
			next++
		}
		if next != len(texts) || distinct.Len() != len(known) {
			t.Fatalf("%d of %d cells were numbered, and %d of %d texts are held", next, len(texts), distinct.Len(), len(known))
		}
	}
}
