// Package privacytest holds the instruments of the privacy tests: a tape that
// records and replays a curator's work, planted faults, and a statistical audit.
// It is imported by tests only.
package privacytest

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/count"
	"github.com/moraine/moraine/internal/curator"
	"github.com/moraine/moraine/internal/partition"
)

// A Tape stands on both sides of a curator: it notes every question put to the
// counter, and every batch of values that goes through the noise.
type Tape struct {
	noise     curator.Noise
	original  *Tape // if replaying
	questions []string
	calls     []call
}

type call struct {
	query        curator.Query
	exact, noisy []int64
}

// Record returns a tape that draws from the given noise.
func Record(noise curator.Noise) *Tape { return &Tape{noise: noise} }

// Replay returns a tape that answers with this one's noisy values, whatever the
// exact ones are. A private pipeline cannot tell the difference.
func (t *Tape) Replay() *Tape { return &Tape{noise: t.noise, original: t} }

// Laplace implements curator.Noise.
func (t *Tape) Laplace(query curator.Query, values []int64) {
	exact := slices.Clone(values)
	if recorded, ok := t.recorded(query, len(values)); ok {
		copy(values, recorded.noisy)
	} else {
		t.noise.Laplace(query, values) // Compare will report the divergence
	}
	t.calls = append(t.calls, call{query, exact, slices.Clone(values)})
}

// recorded returns the original's answer to the next call, if it is the same call.
func (t *Tape) recorded(query curator.Query, size int) (call, bool) {
	if t.original == nil || len(t.calls) >= len(t.original.calls) {
		return call{}, false
	}
	next := t.original.calls[len(t.calls)]
	return next, next.query == query && len(next.exact) == size
}

// Watch returns a counter whose questions go on the tape.
func (t *Tape) Watch(counter count.Counter) count.Counter { return watched{counter, t} }

type watched struct {
	counter count.Counter
	tape    *Tape
}

func (w watched) Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	var shape []byte
	for node := range partition.Node(tree.Len()) {
		left, _ := tree.Children(node)
		shape = binary.AppendUvarint(shape, uint64(left))
	}
	for _, node := range nodes {
		shape = binary.AppendUvarint(shape, uint64(node))
	}
	w.tape.questions = append(w.tape.questions, fmt.Sprintf("nodes %x of %d columns from %d", sha256.Sum256(shape), tree.NumAxes(), tree.Axis(0).Column))
	return w.counter.Nodes(ctx, tree, nodes)
}
