package rows

import (
	"math/rand/v2"
	"testing"

	"github.com/moraine/moraine/internal/schema"
)

func parseSchema(t *testing.T, columns string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse([]byte("columns: [" + columns + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCodesSurvivePacking(t *testing.T) {
	s := parseSchema(t, `{name: a, type: integer, min: 0, max: 255, nullable: true}, {name: b, type: category, values: [x]},
		{name: c, type: integer, min: -9223372036854775808, max: 9223372036854775807}`)
	random, table := rand.New(rand.NewPCG(1, 2)), New(s)
	var all []uint64
	for table.Rows() < 2*PageRows+5 {
		var batch []uint64
		for range random.IntN(40_000) {
			batch = append(batch, random.Uint64N(257), 0, random.Uint64())
		}
		if err := table.Append(batch); err != nil {
			t.Fatal(err)
		}
		all = append(all, batch...)
	}
	page := make([]uint64, PageRows)
	table.Columns[0].Read(page, PageRows)
	for i, want := range all {
		row := i / 3
		if got := table.Columns[i%3].At(uint32(row)); got != want || i%3 == 0 && row/PageRows == 1 && page[row%PageRows] != want {
			t.Fatalf("row %d, column %d: got %d, want %d", row, i%3, got, want)
		}
	}
}

func TestEveryCodeIsClampedToItsColumn(t *testing.T) {
	table := New(parseSchema(t, "{name: a, type: integer, min: 0, max: 9}, {name: b, type: category, values: [x, y], nullable: true}"))
	if err := table.Append([]uint64{10, 3, 1<<64 - 1, 256, 4, 1}); err != nil {
		t.Fatal(err)
	}
	for row, want := range [][2]uint64{{9, 2}, {9, 2}, {4, 1}} {
		if got := [2]uint64{table.Columns[0].At(uint32(row)), table.Columns[1].At(uint32(row))}; got != want {
			t.Errorf("row %d is %v, want %v", row, got, want)
		}
	}
}
