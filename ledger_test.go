package moraine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/curator"
)

// ledgerWatch is noise that looks at the ledger on disk before every draw.
type ledgerWatch struct {
	curator.Noise
	look func()
}

func (w ledgerWatch) Add(query curator.Query, values []int64) {
	w.look()
	w.Noise.Add(query, values)
}

func TestTheChargeIsOnDiskBeforeAnyNoise(t *testing.T) {
	ledger, err := CreateLedger(filepath.Join(t.TempDir(), "ledger"), LedgerOptions{Epsilon: "1.5"})
	if err != nil {
		t.Fatal(err)
	}
	draws := 0
	watch := ledgerWatch{curator.ExactNoise(), func() {
		if b, err := ledger.Balance(); err != nil || b.Left != (Amount{"0.5", "0"}) {
			t.Errorf("noise was drawn with the ledger at %+v, %v", b, err)
		}
		draws++
	}}
	// Discovery draws first, and fails on so few rows.
	options := Options{Schema: mustSchema(t, "{name: a, type: integer}"), Epsilon: "1", Delta: "1e-9", Ledger: ledger}
	tryFit(t, "a\n1\n", options, watch, noFault)
	if _, err := tryFit(t, "a\n", options, watch, noFault); !errors.Is(err, ErrLedger) || draws == 0 {
		t.Errorf("after %d draws, a second fit gave %v", draws, err)
	}
}

func TestTheLedgerIsChargedWhatTheReleaseStates(t *testing.T) {
	var table strings.Builder
	table.WriteString("kind,size,id\n")
	for row := range 4000 {
		fmt.Fprintf(&table, "%c,%d,%d\n", 'a'+row%3, row%10, row/2)
	}
	const size = "{name: size, type: integer, min: 0, max: 9}"
	schemas := []*Schema{nil, mustSchema(t, "{name: kind, type: category}, "+size), mustSchema(t, "{name: kind, type: category, values: [a, b, c]}, "+size)}
	for _, method := range []Method{Tree, Marginals} {
		for i, s := range schemas {
			for _, options := range []Options{{Unit: "row"}, {User: "id", MaxRowsPerUser: 2}} {
				ledger, _ := CreateLedger(filepath.Join(t.TempDir(), "ledger"), LedgerOptions{Epsilon: "100", Delta: "1e-6", Unit: map[string]string{"": "row", "id": "user"}[options.User]})
				options.Method, options.Schema, options.Epsilon, options.Delta, options.Ledger = method, s, "30", "1e-9", ledger
				release, err := tryFit(t, table.String(), options, curator.ExactNoise(), noFault)
				if err != nil {
					t.Fatal(err)
				}
				balance, _ := ledger.Balance()
				stated := release.Summary()
				if want := (Amount{stated.Epsilon, cmp.Or(stated.Delta, "0")}); balance.Spent != want || (stated.Unit == "user") != (options.User != "") {
					t.Errorf("%s, schema %d, user %q: charged %v for %v by %s", method, i, options.User, balance.Spent, want, stated.Unit)
				}
			}
		}
	}
}
