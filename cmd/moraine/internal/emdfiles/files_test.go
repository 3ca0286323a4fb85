package emdfiles

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/sensitive"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

func FuzzSpaces(f *testing.F) {
	f.Add("value,cluster\na,x\nb,x\n\"c,d\",y\n")
	f.Add(";a;b\nb;1,5;0\na;0;1,5\n")
	f.Fuzz(func(t *testing.T, text string) {
		var clusters, distances *emd.Space
		items.ReadPublic(t.Context(), sensitive.FromStream("clusters", strings.NewReader(text)), func(table items.PublicTable) (err error) {
			clusters, err = readClusters(table, 0.5)
			return err
		})
		items.ReadPublic(t.Context(), sensitive.FromStream("distances", strings.NewReader(text)), func(table items.PublicTable) (err error) {
			distances, err = readDistances(table)
			return err
		})
		for _, space := range []*emd.Space{clusters, distances} {
			if space != nil && len(space.Values()) < 2 {
				t.Errorf("a space of %q", space.Values())
			}
		}
	})
}

// FuzzSealedLines requires that no line, whatever it holds, stops a sealed run or changes
// the items of a person whom it does not name.
func FuzzSealedLines(f *testing.F) {
	for _, line := range []string{`"new,1,1`, "new,NaN,1", "new,1,1,1", ",1,1", `new,"1,5",1e999`, "\xff\xfe"} {
		f.Add(line)
	}
	space, err := emd.Plane(emd.At(0, 0), emd.At(9, 9))
	if err != nil {
		f.Fatal(err)
	}
	path := filepath.Join(f.TempDir(), "table.csv")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.ContainsAny(line, "\n@") {
			return
		}
		layout, err := NewLayout(space, nil)
		if err == nil {
			err = os.WriteFile(path, []byte("id,x,y\n@a,1,2\n@b,none,3\n"+line+"\n@a,3,4\n@b,5,6\n"), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		people, err := layout.ReadPeople(t.Context(), Input(path), items.Reading{User: "id", Sealed: true})
		if err != nil || len(people) > 3 || fmt.Sprint(people[:2]) != "[[1,2 3,4] [ 5,6]]" || len(slices.Concat(people...)) > 5 {
			t.Errorf("%v, %v", people, err)
		}
	})
}
