// Package privacytest holds the instruments of the privacy tests: a tape that
// records and replays a curator's work, and planted faults.
// It is imported by tests only.
package privacytest

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/privacy/noise"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/query/feature"
	"github.com/moraine/moraine/internal/query/grid"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/query/view"
	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// A Tape stands on both sides of a curator: it notes every question put to the
// counter, and every batch of values that goes through the noise.
type Tape struct {
	noise     curator.Noise
	original  *Tape // if replaying
	questions []string
	calls     []call
	shapes    []feature.Rowwise
	values    [][]string // the texts of each call of Values
	// strangers is the most rows by which, in one column, texts that the other table has out of view are above the floor.
	strangers int64
}

type call struct {
	query        curator.Query
	exact, noisy []int64
	// A selection's exact values are its scores by ID, and its noisy value is the pick.
	priors   []uint32
	feasible []bool
}

// Record returns a tape that draws from the given noise.
func Record(noise curator.Noise) *Tape { return &Tape{noise: noise} }

// Replay returns a tape that answers with this one's noisy values, whatever the
// exact ones are. A private pipeline cannot tell the difference.
func (t *Tape) Replay() *Tape { return &Tape{noise: t.noise, original: t} }

// Add implements curator.Noise.
func (t *Tape) Add(query curator.Query, values []int64) {
	exact := slices.Clone(values)
	if recorded, ok := t.recorded(query, len(values)); ok {
		copy(values, recorded.noisy)
	} else {
		t.noise.Add(query, values) // Compare will report the divergence
	}
	t.calls = append(t.calls, call{query: query, exact: exact, noisy: slices.Clone(values)})
}

// Select implements curator.Noise. It notes which candidates are feasible, by asking
// about all. That earlier questions change no answer is tested in package junction.
func (t *Tape) Select(query curator.Query, candidates []noise.Candidate, feasible func(int32) bool) (picked noise.Candidate, ok bool) {
	size := 0
	for _, c := range candidates {
		size = max(size, int(c.ID)+1)
	}
	if recorded, same := t.recorded(query, size); same {
		picked, ok = noise.Candidate{ID: int32(recorded.noisy[0])}, true
	} else {
		picked, ok = t.noise.Select(query, candidates, feasible)
	}
	entry := call{query, make([]int64, size), []int64{int64(picked.ID)}, make([]uint32, size), make([]bool, size)}
	for _, c := range candidates {
		entry.exact[c.ID], entry.priors[c.ID], entry.feasible[c.ID] = c.Score, c.Prior, feasible(c.ID)
	}
	t.calls = append(t.calls, entry)
	return picked, ok
}

// recorded returns the original's answer to the next call, if it is the same call.
func (t *Tape) recorded(query curator.Query, size int) (call, bool) {
	if t.original == nil || len(t.calls) >= len(t.original.calls) {
		return call{}, false
	}
	next := t.original.calls[len(t.calls)]
	return next, next.query == query && len(next.exact) == size
}

type watched struct {
	counter count.Counter
	tape    *Tape
}

func (w watched) Nodes(ctx context.Context, tree *partition.Tree, nodes []partition.Node) ([]int64, error) {
	w.tape.questions = append(w.tape.questions, "leaves"+describe(tree, nodes))
	return w.counter.Nodes(ctx, tree, nodes)
}

func (w watched) Crowded(ctx context.Context, tree *partition.Tree, nodes []partition.Node, depth, bias int64) ([]int64, error) {
	w.tape.questions = append(w.tape.questions, fmt.Sprint("shape", describe(tree, nodes), " ", depth, bias))
	return w.counter.Crowded(ctx, tree, nodes, depth, bias)
}

func describe(tree *partition.Tree, nodes []partition.Node) string {
	var shape []byte
	for node := range partition.Node(tree.Len()) {
		left, _ := tree.Children(node)
		shape = binary.AppendUvarint(shape, uint64(left))
	}
	for _, node := range nodes {
		shape = binary.AppendUvarint(shape, uint64(node))
	}
	return fmt.Sprintf(" in %d columns: %x from %d", tree.NumAxes(), sha256.Sum256(shape), tree.Axis(0).Column)
}

func (w watched) Tables(ctx context.Context, grids []grid.Grid) ([][]int64, error) {
	var cells []byte
	for _, g := range grids {
		for _, binning := range g {
			cells = fmt.Appendf(cells, "column %d or %v in %d bins", binning.Column, binning.Form, binning.Size)
			cells, _ = binary.Append(cells, binary.LittleEndian, binning.Starts)
			cells, _ = binary.Append(cells, binary.LittleEndian, binning.Bins)
		}
		cells = append(cells, ';')
	}
	w.tape.questions = append(w.tape.questions, fmt.Sprintf("%d tables: %x", len(grids), sha256.Sum256(cells)))
	return w.counter.Tables(ctx, grids)
}

func (w watched) Cells(ctx context.Context, cells *anchors.Cells) ([]int64, int64, error) {
	w.tape.questions = append(w.tape.questions, fmt.Sprintf("cells %x", sha256.Sum256(fmt.Append(nil, *cells))))
	return w.counter.Cells(ctx, cells)
}

func (w watched) Occupancy(ctx context.Context, p *partition.Partition, limit int64, steps int) ([]int64, error) {
	w.tape.questions = append(w.tape.questions, fmt.Sprint("occupancy ", limit, steps))
	return w.counter.Occupancy(ctx, p, limit, steps)
}

func (w watched) Sums(ctx context.Context, shape feature.Rowwise) ([]feature.Sum, error) {
	// Printing a table of functions would be slow, so the shape is known by what it does.
	sums, coordinates := make([]int64, shape.Scale().Size), make([]float64, len(shape.Columns())*feature.BatchRows)
	for i := range coordinates {
		coordinates[i] = feature.Coordinate(uint64(i*i%1009), 1008)
	}
	shape.Add(sums, coordinates, 8)
	probed, _ := binary.Append(nil, binary.LittleEndian, sums)
	w.tape.questions = append(w.tape.questions, fmt.Sprintf("sums %x of %v", sha256.Sum256(probed), shape.Columns()))
	w.tape.shapes = append(w.tape.shapes, shape)
	return w.counter.Sums(ctx, shape)
}

func (w watched) Scatter(ctx context.Context, scatter *view.Scatter) ([]int64, error) {
	w.tape.questions = append(w.tape.questions, fmt.Sprintf("scatter: %v", *scatter))
	return w.counter.Scatter(ctx, scatter)
}

func (w watched) Classes(ctx context.Context, column int, rule kind.Rule) ([]int64, error) {
	w.tape.questions = append(w.tape.questions, fmt.Sprint("classes ", column, rule))
	return w.counter.Classes(ctx, column, rule)
}

// Values lines a replay's texts up with the original's. A text that is out of view counts as the floor, the most
// that it can have. One that only the replay has in view is left out, as the threshold would all but surely
// leave it: the curator's tests cover that.
func (w watched) Values(ctx context.Context, column, floor int, pick func([]int64) []int) (picked []string, err error) {
	t := w.tape
	t.questions = append(t.questions, fmt.Sprint("values ", column, floor))
	texts, counts, err := valuesInView(ctx, w.counter, column, floor)
	if t.original != nil && len(t.values) < len(t.original.values) {
		known := t.original.values[len(t.values)]
		aligned, strangers := slices.Repeat([]int64{int64(floor)}, len(known)), int64(0)
		for i, text := range texts {
			if counts[i] <= int64(floor) {
				return nil, fmt.Errorf("%w: a text of %d rows is in view", ErrSensitivity, counts[i])
			} else if place, found := slices.BinarySearch(known, text); found {
				aligned[place] = counts[i]
			} else {
				strangers += counts[i] - int64(floor)
			}
		}
		texts, counts, t.strangers = known, aligned, max(t.strangers, strangers)
	}
	t.values = append(t.values, texts)
	for _, place := range pick(counts) {
		picked = append(picked, texts[place])
	}
	return picked, err
}

// valuesInView returns every text of an open column that more than floor rows hold, sorted, with its exact count.
func valuesInView(ctx context.Context, counter count.Counter, column, floor int) ([]string, []int64, error) {
	var counts []int64
	texts, err := counter.Values(ctx, column, floor, func(batch []int64) (places []int) {
		for place := range batch {
			places = append(places, place)
		}
		counts = append(counts, batch...)
		return places
	})
	sorted, sortedCounts := slices.Sorted(slices.Values(texts)), make([]int64, len(texts))
	for i, text := range texts {
		place, _ := slices.BinarySearch(sorted, text)
		sortedCounts[place] = counts[i]
	}
	return sorted, sortedCounts, err
}

// IsBlank reports whether nothing has been asked, and no noise drawn.
func (t *Tape) IsBlank() bool { return len(t.questions) == 0 && len(t.calls) == 0 }

// On returns the input with the tape around its curator, which draws from the given noise: the
// tape itself, or a fault in front of it. The lots of a cap are the same in every run.
func (t *Tape) On(in source.Input, noise curator.Noise) source.Input {
	return source.Tapped(in, source.Tap{Watch: func(c count.Counter) count.Counter { return watched{c, t} }, Noise: noise, Salt: 2})
}

// LastQuestion says in a few words what is being counted.
func (t *Tape) LastQuestion() string {
	if len(t.questions) == 0 {
		return ""
	}
	words, _, _ := strings.Cut(t.questions[len(t.questions)-1], ":")
	return words
}

// Shapes returns those whose sums were asked for.
func (t *Tape) Shapes() []feature.Rowwise { return t.shapes }
