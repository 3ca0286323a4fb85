package measure

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/query/partition"
)

func collect(t *testing.T, m Measure, rows int64, seed uint64) (codes []uint64) {
	t.Helper()
	if err := m.Sample(t.Context(), rows, seed, func(block []uint64) error { codes = append(codes, block...); return nil }); err != nil {
		t.Fatal(err)
	}
	return codes
}

// steps returns a measure on the codes 0 to 7 with these masses.
func steps(masses ...float64) (*Tree, []codec.Domain) {
	domains := []codec.Domain{{Top: 7, Ordered: true}}
	shape := partition.NewTree(partition.New(domains))
	for range 3 {
		shape.SplitEach(shape.Leaves())
	}
	byNode := make([]float64, shape.Len())
	shape.VisitLeaves(func(at *partition.Cursor) { byNode[at.Node()] = masses[at.Range(0).Low] })
	return NewTree(shape, byNode, Uniform(domains[0])), domains
}

func TestEachLeafGetsItsShareToWithinOneRow(t *testing.T) {
	masses := []float64{10, 0, 0.25, 30, 0, 0, 50.5, 9.25}
	tree, _ := steps(masses...)
	for _, rows := range []int64{1, 7, 100, 2*maxBlockRows + 11} {
		codes, counts := collect(t, tree, rows, uint64(rows)), make([]float64, len(masses))
		changes := 0
		for i, code := range codes {
			if counts[code]++; i > 0 && code != codes[i-1] {
				changes++
			}
		}
		census := tree.Census(rows, uint64(rows))
		tree.shape.VisitLeaves(func(at *partition.Cursor) {
			if got, want := census.Of(at.Node()).Rows(), counts[at.Range(0).Low]; float64(got) != want {
				t.Errorf("of %d rows, %d are foretold in a leaf and %v drawn", rows, got, want)
			}
		})
		for code, count := range counts {
			if int64(len(codes)) != rows || math.Abs(count-masses[code]/100*float64(rows)) >= 1 {
				t.Errorf("of %d rows, %v have the code %d", rows, count, code)
			}
		}
		if rows >= 100 && changes < len(codes)/2 {
			t.Errorf("%d rows are not shuffled", rows)
		}
	}
}

func TestAHugeSampleComesInBoundedBlocksOfTheWholeMeasure(t *testing.T) {
	tree, _ := steps(1, 0, 0, 0, 0, 0, 0, 3)
	ctx, cancel := context.WithCancel(t.Context())
	err := tree.Sample(ctx, 1e12, 1, func(block []uint64) error {
		cancel()
		if slices.Sort(block); len(block) > maxBlockRows || block[len(block)/4-runRows] != 0 || block[len(block)/4+runRows] != 7 {
			t.Errorf("a block of %d rows is too large, or not a quarter zeros", len(block))
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestColumnsInALeafFollowTheirProfilesIndependently(t *testing.T) {
	domains := []codec.Domain{{Top: 9, Ordered: true}, {Top: math.MaxUint64, Ordered: true}}
	profile, err := NewProfile(Pieces{[]uint64{0, 1, 5}, []float64{5, 4, 1}}, domains[0])
	if err != nil {
		t.Fatal(err)
	}
	tree := NewTree(partition.NewTree(partition.New(domains)), []float64{1}, []*Profile{profile, Uniform(domains[1])[0]})
	var counts [10]int
	var high, highZeros int
	for row := range slices.Chunk(collect(t, tree, 2000, 1), 2) {
		if counts[row[0]]++; row[1] >= 1<<63 {
			if high++; row[0] == 0 {
				highZeros++
			}
		}
	}
	if want := [10]int{1000, 200, 200, 200, 200, 40, 40, 40, 40, 40}; counts != want || high != 1000 || highZeros < 450 || highZeros > 550 {
		t.Errorf("counts %v; %d high, %d of them with a zero", counts, high, highZeros)
	}
}

// The oracle lists every code's probability.
func TestSpansMatchAPlainDistribution(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var pieces Pieces
		var plain []float64
		for range 1 + random.IntN(12) {
			codes, weight := 1+random.IntN(5), math.Exp(3*random.NormFloat64())
			pieces.Starts, pieces.Weights = append(pieces.Starts, uint64(len(plain))), append(pieces.Weights, weight)
			plain = append(plain, slices.Repeat([]float64{weight / float64(codes)}, codes)...)
		}
		sum := func(low, end uint64) (total float64) {
			for _, p := range plain[low:end] {
				total += p
			}
			return total
		}
		profile, _ := NewProfile(pieces, codec.Domain{Top: uint64(len(plain) - 1)})
		for span := profile.Whole(); span.Low < span.High; {
			fraction, code, whole := random.Float64(), []uint64{0}, sum(span.Low, span.High+1)
			profile.quantiles(&span, []float64{fraction}, code)
			if sum(span.Low, code[0])/whole > fraction+1e-6 || sum(span.Low, code[0]+1)/whole < fraction-1e-6 {
				t.Fatalf("%+v: the %v quantile of %v is not %d", pieces, fraction, span.Range, code[0])
			}
			half := profile.Cut(&span, span.Low+1+random.Uint64N(span.High-span.Low))[random.IntN(2)]
			if got, want := span.ShareOf(&half), sum(half.Low, half.High+1)/whole; math.Abs(got-want) > 1e-6 {
				t.Fatalf("%+v: %v is %v of %v, want %v", pieces, half.Range, got, span.Range, want)
			}
			span = half
		}
	}
}

func TestStoredTrees(t *testing.T) {
	tree, domains := steps(0, 0, 0, 0, 1, 2, 0, 0.5)
	stored := tree.Store()
	if want := []byte{0, 1, 0, 0, 0x81, 2, 0x81, 4, 0, 1, 0x81, 1}; !slices.Equal(stored.Cells, want) {
		t.Errorf("cells %v, want %v", stored.Cells, want)
	}
	loaded, err := stored.Load(domains)
	if err != nil || !slices.Equal(collect(t, loaded, 50, 1), collect(t, tree, 50, 1)) {
		t.Errorf("the loaded tree differs: %v", err)
	}
	huge := []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x3f}
	for name, bad := range map[string]StoredTree{
		"cut short":      {[]byte{0, 2}, stored.Profiles, nil},
		"too long":       {[]byte{2, 2}, stored.Profiles, nil},
		"two offsets":    {[]byte{2}, stored.Profiles, []uint64{1, 2}},
		"no weight":      {[]byte{1}, stored.Profiles, nil},
		"a split atom":   {[]byte{0, 0, 0, 0, 2, 2, 2, 2, 2}, stored.Profiles, nil},
		"too heavy":      {slices.Concat([]byte{0}, huge, huge), stored.Profiles, nil},
		"no profile":     {[]byte{2}, nil, nil},
		"profile's ends": {[]byte{2}, []Pieces{{[]uint64{0, 8}, []float64{1, 1}}}, nil},
		"profile's mass": {[]byte{2}, []Pieces{{[]uint64{0}, []float64{0}}}, nil},
	} {
		if _, err := bad.Load(domains); err == nil {
			t.Errorf("accepted: %s", name)
		}
	}
}

func TestLimbsAreStoredAndWalkedAsPartsOfTheWhole(t *testing.T) {
	domain := codec.Domain{Top: 9999, Ordered: true}
	shape := partition.NewTree(partition.OfColumn(0, domain))
	for range 12 {
		shape.SplitEach(shape.Leaves())
	}
	masses := make([]float64, shape.Len())
	for node := range masses {
		masses[node] = float64(node / 300 % 3)
	}
	profile, _ := NewProfile(Pieces{[]uint64{0, 77, 5000}, []float64{1, 2, 3}}, domain)
	tree := NewTree(shape, masses, []*Profile{profile})
	if !slices.Equal(tree.Store().Cells, tree.appendCells(nil, partition.Root)) || len(shape.Crown().Limbs) < 2 {
		t.Error("the cells differ")
	}
	walker := NewWalker(shape.Cursor(), tree.profiles)
	var visit func(partition.Side, float64)
	visit = func(partition.Side, float64) {
		if got := NewWalker(shape.CursorAt(walker.Node()), tree.profiles).spans; !slices.Equal(got, walker.spans) {
			t.Fatalf("got %v, want %v", got, walker.spans)
		}
		if !walker.InLeaf() {
			walker.Halves(visit)
		}
	}
	visit(0, 0)
}
