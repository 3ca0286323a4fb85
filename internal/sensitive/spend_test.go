package sensitive

import (
	"reflect"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// canary is the exact count of the one value in these tests' tables.
const canary = 47_113

func openCanaries(t *testing.T, user string, maxRowsPerUser int) (*Table, error) {
	s, _ := schema.Parse([]byte("columns: [{name: x, type: integer, min: 0, max: 1}]"))
	by, _ := s.In(0, user)
	return Open(t.Context(), FromStream("table", strings.NewReader("x,id\n"+strings.Repeat("1,a\n", canary))), Reading{Schema: by, MaxRowsPerUser: maxRowsPerUser})
}

func guarantee(epsilon, delta string) (g privacy.Guarantee) {
	g.Epsilon, _ = privacy.ParseEpsilon(epsilon)
	g.Delta, _ = privacy.ParseDelta(delta)
	return g
}

func TestACapDividesTheBudgetAndTheReceiptRestoresIt(t *testing.T) {
	table, _ := openCanaries(t, "id", 4)
	c, err := table.Spend(t.Context(), guarantee("2", ""), Account{})
	if err != nil {
		t.Fatal(err)
	}
	model, _ := c.Budgets()
	if model.Epsilon.String() != "0.5" {
		t.Errorf("a row has %v", model)
	}
	// Noise of 100 is fifty scales.
	if size, err := c.Size(t.Context(), privacy.Charge{Budget: model}); err != nil || size.Value > 100 {
		t.Errorf("got %v, %v", size, err)
	}
	if _, err := c.Size(t.Context(), privacy.Charge{Budget: model.Split(1, 999)[0]}); err == nil {
		t.Error("the curator overspent")
	}
	if r := c.Receipt(); r.MaxRowsPerUser != 4 || len(r.Spending) != 1 || r.Spending[0].Epsilon.String() != "2" {
		t.Errorf("the receipt is %+v", r)
	}
}

func TestWhatCannotBeSpent(t *testing.T) {
	if _, err := openCanaries(t, "id", 0); err == nil {
		t.Error("people were read without a cap")
	}
	if _, err := openCanaries(t, "", 3); err == nil {
		t.Error("a cap was taken without people")
	}
	table, _ := openCanaries(t, "", 0)
	greedy := guarantee("1", "1e-9")
	greedy.ForValues = guarantee("1", "1e-8").Delta
	if _, err := table.Spend(t.Context(), greedy, Account{}); err == nil {
		t.Error("more δ was set aside than there is")
	}
	c, first := table.Spend(t.Context(), guarantee("1", ""), Account{})
	if _, second := table.Spend(t.Context(), guarantee("1", ""), Account{}); first != nil || second == nil {
		t.Errorf("spending twice gave %v, then %v", first, second)
	}
	if c.Settle(t.Context(), c.Schema()) == nil {
		t.Error("a complete schema was replaced")
	}
}

// holds reports whether reflection, and so printing, can reach a multiple of the canary from a value.
func holds(v reflect.Value, seen map[uintptr]bool) (found bool) {
	switch v.Kind() {
	case reflect.Int, reflect.Int64:
		return v.Int() != 0 && v.Int()%canary == 0
	case reflect.Pointer, reflect.Interface:
		if v.Kind() == reflect.Pointer {
			if seen[v.Pointer()] {
				return false
			}
			seen[v.Pointer()] = true
		}
		return holds(v.Elem(), seen)
	case reflect.Struct:
		for _, field := range v.Fields() {
			found = found || holds(field, seen)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			found = found || holds(v.Index(i), seen)
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			found = found || holds(entry.Value(), seen)
		}
	}
	return found
}

func TestNoExactCountCanBePrinted(t *testing.T) {
	table, _ := openCanaries(t, "", 0)
	unspent := *table
	c, _ := table.Spend(t.Context(), guarantee("1", ""), Account{})
	ladder, _ := grid.NewLadder(0, table.Schema.Columns[0].Domain, grid.Rungs{Starts: [][]uint64{{0}, {0, 1}}})
	family := grid.Ladders{ladder}.Family(grid.Scope{{Rung: 1}})
	ranking, err := c.Rank(t.Context(), []curator.Guess{{Family: family, Sample: make([]int32, 2), Penalties: make([]float64, family.Len())}})
	if err != nil {
		t.Fatal(err)
	}
	ramps, err := c.Ramps(t.Context(), feature.NewRidges([]int{0}, []feature.Ridge{{Direction: []float64{1}, Low: -1, High: 1, Intervals: 2}}))
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []any{unspent, c, ranking, ramps} {
		if holds(reflect.ValueOf(value), map[uintptr]bool{}) {
			t.Errorf("a %T shows an exact count", value)
		}
	}
	if planted := (&struct{ exact map[int][]int64 }{map[int][]int64{0: {canary}}}); !holds(reflect.ValueOf(planted), map[uintptr]bool{}) {
		t.Error("the search missed a planted count")
	}
}
