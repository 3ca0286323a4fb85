package memory

import (
	"crypto/rand"
	"errors"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"testing"
)

func capAt(t *testing.T, bytes int64) {
	before := debug.SetMemoryLimit(bytes)
	t.Cleanup(func() { debug.SetMemoryLimit(before) })
}

func TestWhatIsHeldCountsAndGarbageDoesNot(t *testing.T) {
	const piece = 1 << 20
	capAt(t, 80*piece)
	for ahead, most := range map[int64]int{0: 60, 30 * piece: 30} {
		var guard Guard
		var held [][]byte
		for guard.Admit("it", piece, ahead) == nil {
			if held = append(held, make([]byte, piece)); len(held) > most {
				t.Fatalf("%d MiB were let in, with %d bytes ahead", len(held), ahead)
			}
		}
		if len(held) < most-20 {
			t.Errorf("only %d MiB were let in, with %d bytes ahead", len(held), ahead)
		}
		runtime.KeepAlive(held)
	}
}

func TestTheRefusalIsTheSameForAnySize(t *testing.T) {
	capAt(t, 100<<20)
	for _, ahead := range []int64{leastAhead, 1 << 50} {
		if err := new(Guard).Admit("it", 0, ahead); !errors.Is(err, ErrShort) || err.Error() != "it does not fit in memory: it needs more than the 100 MiB of GOMEMLIMIT" {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnEndlessStreamIsCutOff(t *testing.T) {
	capAt(t, 60<<20)
	if _, err := io.ReadAll(Guarded(rand.Reader, "it")); !errors.Is(err, ErrShort) {
		t.Errorf("got %v", err)
	}
}

func TestRestrainLeavesTheUsersCapAndIsNotTakenForOne(t *testing.T) {
	capAt(t, 100<<20)
	if Restrain(); debug.SetMemoryLimit(-1) != 100<<20 {
		t.Error("the cap was changed")
	}
	debug.SetMemoryLimit(math.MaxInt64)
	if Restrain(); len(systemLimits(heap{})) > 0 && (debug.SetMemoryLimit(-1) == math.MaxInt64 || tightest(readHeap()).size == restraint.Load()) {
		t.Errorf("the tightest limit is %v", tightest(readHeap()))
	}
}
