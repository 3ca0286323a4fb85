package mining

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/schema"
)

func minedFrom(t *testing.T, line func(i int, random *rand.Rand) string) (found []string) {
	s, err := schema.Parse([]byte(`columns: [{name: age, type: integer, min: 0, max: 99}, {name: since, type: integer, min: 0, max: 99, nullable: true},
		{name: smokes, values: [no, yes]}, {name: per day, type: integer, min: 0, max: 99, nullable: true}, {name: county, values: [0, 1]}, {name: town, values: [0, 1, 2, 3]}]`))
	if err != nil {
		t.Fatal(err)
	}
	random, rows := rand.New(rand.NewPCG(1, 1)), make([][]uint64, 5000)
	for i := range rows {
		for j, cell := range strings.Split(line(i, random), ",") {
			code, _ := s.Columns[j].Encode([]byte(cell))
			rows[i] = append(rows[i], code)
		}
	}
	for _, spec := range Rules(t.Context(), s.Columns, rows) {
		found = append(found, fmt.Sprint(spec, spec.Allowed))
	}
	return found
}

func unrelated(_ int, random *rand.Rand) string {
	orBlank := func() string { return []string{"", fmt.Sprint(random.IntN(90))}[random.IntN(2)] }
	return fmt.Sprintf("%d,%s,%s,%s,%d,%d", random.IntN(90), orBlank(), []string{"no", "yes"}[random.IntN(2)], orBlank(), random.IntN(2), random.IntN(4))
}

func TestUnrelatedColumnsHaveNoRules(t *testing.T) {
	if found := minedFrom(t, unrelated); found != nil {
		t.Error(found)
	}
}

func TestEachKindOfRuleIsFoundDespiteAFewExceptions(t *testing.T) {
	found := minedFrom(t, func(i int, random *rand.Rand) string {
		if i%1000 == 0 {
			return unrelated(i, random)
		}
		age, town, since, habit := random.IntN(90), random.IntN(4), "", "no,"
		if age >= 16 {
			since = fmt.Sprint(random.IntN(age + 1))
		}
		if random.IntN(3) == 0 {
			habit = fmt.Sprint("yes,", random.IntN(90))
		}
		return fmt.Sprintf("%d,%s,%s,%d,%d", age, since, habit, town/2, town)
	})
	want := []string{"age >= since []", "if age < 16 then since IS NULL []", `if smokes = 'no' then "per day" IS NULL []`,
		"if since IS NULL then age < 16 []", `if "per day" IS NULL then smokes = 'no' []`, `the allowed combinations of "county", "town" [[0 0] [0 1] [1 2] [1 3]]`}
	if !slices.Equal(found, want) {
		t.Errorf("got %q", found)
	}
}
