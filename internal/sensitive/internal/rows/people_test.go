package rows

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/testkit/stattest"
)

// kept caps rows of an id and a value, and counts how often each value stays.
func kept(t *testing.T, rows [][]string, limit int, salt uint64) map[uint64]int {
	s, _ := schema.Parse([]byte("columns: [{name: value, type: integer, min: 0, max: 999}]"))
	grouped, _ := s.In(0, "id")
	stream, _ := records.FromStrings([]string{"id", "value"}, func(yield func([]string, error) bool) {
		for _, row := range rows {
			yield(row, nil)
		}
	}, records.Request{Schema: grouped})
	all, _, err := Read(t.Context(), stream, Room{})
	if err != nil {
		t.Fatal(err)
	}
	capped, counts := all.Capped(limit, salt), map[uint64]int{}
	for row := range uint32(capped.Rows()) {
		counts[capped.Columns[0].At(row)]++
	}
	return counts
}

func TestEachPersonIsCappedAloneAndInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		limit, salt := 1+random.IntN(5), random.Uint64()
		var all [][]string
		want := map[uint64]int{}
		for person := range random.IntN(6) {
			var own [][]string
			for range 1 + random.IntN(1<<random.IntN(10)) {
				own = append(own, []string{fmt.Sprint("p", person), fmt.Sprint(10*person + random.IntN(5))})
			}
			alone, total := kept(t, own, limit, salt), 0
			for _, count := range alone {
				total += count
			}
			if total != min(limit, len(own)) {
				t.Fatalf("%d of %d rows were kept", total, len(own))
			}
			maps.Copy(want, alone)
			all = append(all, own...)
		}
		random.Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
		if got := kept(t, all, limit, salt); !maps.Equal(got, want) {
			t.Fatalf("together %v, and alone %v", got, want)
		}
	}
}

// If three equal rows drew one lot, a fourth would win half of the time. The salts are
// fixed, so this cannot fail by chance.
func TestEveryRowIsAsLikelyToStay(t *testing.T) {
	rows, counts := append(slices.Repeat([][]string{{"p", "0"}}, 3), []string{"p", "1"}), make([]int, 2)
	for salt := range uint64(3000) {
		for value, count := range kept(t, rows, 1, salt) {
			counts[value] += count
		}
	}
	if !stattest.Fits(counts, []float64{0.75, 0.25}, 1e-7) || stattest.Fits(counts, []float64{0.5, 0.5}, 1e-7) {
		t.Errorf("the rows stayed %v times", counts)
	}
}
