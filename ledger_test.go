package moraine

import (
	"errors"
	"path/filepath"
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
