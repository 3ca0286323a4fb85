package memory

import (
	"errors"
	"fmt"
	"io"
	"runtime"
)

// ErrShort marks a refusal for lack of memory.
var ErrShort = errors.New("does not fit in memory")

const (
	// slack is for buffers and stacks, and for what is taken between two looks near a limit.
	slack = 24 << 20
	// A Guard looks at the system once this much has been taken, and then whenever a
	// quarter of what was to spare has been, within these bounds.
	firstStep, leastStep, mostStep = 1 << 20, 4 << 20, 256 << 20
	// Less than this much work ahead is not worth a look by itself.
	leastAhead = 256 << 20
)

// A Guard watches work whose memory grows. It measures what is held, so it needs to be told
// only what is yet to come. The zero Guard is ready for use, on one goroutine at a time.
type Guard struct {
	taken, ahead int64 // since the last look, and at it
	step         int64 // zero before the first
}

// Admit is told that at most taken more bytes are being held, and that the work will need
// ahead more than all it holds. It returns an error about what, unless both fit.
//
// The error names a limit and its size, and nothing that depends on the work's.
func (g *Guard) Admit(what string, taken, ahead int64) error {
	g.taken += taken
	if g.step == 0 && g.taken < firstStep && ahead < leastAhead || g.step > 0 && g.taken+ahead-g.ahead < g.step {
		return nil
	}
	need := taken + ahead + slack
	l := tightest(readHeap())
	if l.spare < need { // garbage may be in the way
		runtime.GC()
		l = tightest(readHeap())
	}
	if l.spare < need {
		return fmt.Errorf("%s %w: it needs more than %v", what, ErrShort, l)
	}
	g.taken, g.ahead, g.step = 0, ahead, max(leastStep, min((l.spare-need)/4, mostStep))
	return nil
}

// Guarded returns a stream for a caller that keeps all it reads, in a buffer that grows by
// copying. Reading fails once that would not fit.
func Guarded(stream io.Reader, what string) io.Reader { return &guarded{stream: stream, what: what} }

type guarded struct {
	Guard
	stream io.Reader
	what   string
	read   int64
}

func (g *guarded) Read(buffer []byte) (int, error) {
	n, err := g.stream.Read(buffer)
	g.read += int64(n)
	if err == nil {
		err = g.Admit(g.what, int64(n), g.read+g.read/2)
	}
	return n, err
}
