package ruled

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/query/region"
)

// A source draws the rows of one term of a group.
type source struct {
	*Group
	term int
	// The model's own columns have these domains, and are held to these codes, where not nil.
	domains []codec.Domain
	open    []region.Set
	// indirect lists the columns that bear on the term in a way that codes cannot state: through a gap, a residual or a formula.
	indirect []int
	kept     *measure.Portion

	// share is the part of all rows that it gives, and yield the part of its draws. One of the heaviest weight is always kept.
	share, yield, heaviest float64
}

func newSource(g *Group, term int) *source {
	s := &source{Group: g, term: term, domains: g.Schema.Domains(), open: make([]region.Set, len(g.Schema.Columns))}
	parents := map[int][]int{}
	if network, ok := g.Model.(*measure.Network); ok {
		for _, r := range network.Residuals() {
			j := r.Scales[0].Column
			s.domains[j] = r.Domain(s.domains)
			for _, parent := range r.Scales[1:] {
				parents[j] = slices.Concat(parents[j], []int{parent.Column}, parents[parent.Column])
			}
			slices.Sort(parents[j])
			parents[j] = slices.Compact(parents[j])
		}
	}
	written, t := g.Schema.Written(), &g.where[term]
	for _, w := range t.Columns() {
		codes, hasPart := t.CodesOf(w)
		isComputed, sources := written.Spec.Columns[w].Computed != "", g.Schema.Sources(w)
		if hasPart && !isComputed {
			s.open[sources[0]] = s.inModel(sources[0], codes, parents[sources[0]] != nil)
		}
		isCompared := slices.ContainsFunc(t.Gaps, func(gap region.Gap) bool { return gap.A == w || gap.B == w })
		for _, j := range sources {
			if isComputed || isCompared || parents[j] != nil {
				s.indirect = slices.Concat(s.indirect, []int{j}, parents[j])
			}
		}
	}
	slices.Sort(s.indirect)
	s.indirect = slices.Compact(s.indirect)
	return s
}

// inModel returns the codes that a column may have inside the model. A residual shows only whether it is missing.
func (s *source) inModel(j int, codes region.Set, isResidual bool) (open region.Set) {
	own, residual := s.Schema.Columns[j], s.domains[j]
	if !isResidual {
		return codes
	}
	if codes[0].Low <= own.Top {
		open = region.Between(0, residual.Top)
	}
	if own.Nullable && codes.Has(own.Missing()) {
		open = open.Or(region.Only(residual.Missing()))
	}
	return open
}

// portion can be as large as the model, so it is kept only if there are few.
func (s *source) portion() measure.Portion {
	const mostKept = 4
	if s.kept != nil {
		return *s.kept
	}
	var parts []region.Part
	for j, codes := range s.open {
		if codes != nil {
			parts = append(parts, region.Part{Column: j, Codes: codes})
		}
	}
	portion := s.Model.Within(parts)
	if len(s.where) <= mostKept {
		s.kept = &portion
	}
	return portion
}

// A draw is one row, as the model has it and as it would be written. Both are valid only until the next.
type draw struct {
	inner, written []uint64
	weight         float64
	isHit          bool
}

func (s *source) draw(ctx context.Context, rows int64, random *rand.Rand, use func(draw)) error {
	portion, width, writtenWidth := s.portion(), len(s.Schema.Columns), len(s.Schema.Written().Columns)
	var codes, written []uint64
	return portion.Measure.Sample(ctx, rows, random.Uint64(), func(inner []uint64) error {
		codes = append(codes[:0], inner...)
		if network, ok := s.Model.(*measure.Network); ok {
			network.Restore(codes, random.Uint64())
		}
		if err := s.apply(ctx, codes, random); err != nil {
			return err
		}
		written = s.Schema.Compute(written[:0], codes)
		for i := range len(inner) / width {
			d := draw{inner: inner[i*width:][:width], written: written[i*writtenWidth:][:writtenWidth], weight: 1}
			d.isHit = s.where[s.term].Has(d.written) && !s.where[:s.term].Has(d.written)
			if d.isHit && portion.Weigh != nil {
				d.weight = portion.Weigh(d.inner)
			}
			use(d)
		}
		return nil
	})
}

// narrow closes in on a rare term. It draws rows, and holds each indirect column to the range of the tenth that come nearest, again and again.
// Each time that may lose about a thousandth of the term's rows, those that lie furthest out in such a column.
func (s *source) narrow(ctx context.Context, random *rand.Rand) error {
	const rows, nearest, mostLevels = 16_000, 1600, 24
	type candidate struct {
		distance float64
		codes    []uint64 // of the indirect columns
	}
	for level := 0; level < mostLevels && len(s.indirect) > 0 && s.portion().Measure != nil; level++ {
		var drawn []candidate
		err := s.draw(ctx, rows, random, func(d draw) {
			c := candidate{distance: s.distance(d.written)}
			for _, j := range s.indirect {
				c.codes = append(c.codes, d.inner[j])
			}
			drawn = append(drawn, c)
		})
		slices.SortStableFunc(drawn, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
		if err != nil || drawn[nearest].distance == 0 {
			return err
		}
		isNarrower := false
		for k, j := range s.indirect {
			codes := make([]uint64, len(drawn))
			for i, c := range drawn {
				codes[i] = c.codes[k]
			}
			isNarrower = s.hold(j, codes[:nearest], codes[nearest:]) || isNarrower
		}
		if !isNarrower {
			return nil
		}
	}
	return nil
}

// hold keeps a column to the stretches that the near rows reach, if that shuts out many of the others.
// A stretch is left out only if it has so many others, and no near row, that chance would hardly do that.
func (s *source) hold(j int, near, others []uint64) bool {
	const leastShutOut = 400
	slices.Sort(near)
	slices.Sort(others)
	open := s.open[j]
	if open == nil {
		open = region.Between(0, s.domains[j].Last())
	}
	was := open
	for i := 0; i <= len(near); i++ {
		first, end := 0, len(others)
		if i > 0 {
			first, _ = slices.BinarySearch(others, near[i-1]+1)
		}
		if i < len(near) {
			end, _ = slices.BinarySearch(others, near[i])
		}
		// A margin stays beside each near row, and the far ends go only with the outermost rows.
		if margin := (end - first) / 20; end-first >= leastShutOut {
			low, high := others[first+margin], others[end-1-margin]
			if i == 0 {
				low = 0
			} else if i == len(near) {
				high = s.domains[j].Last()
			}
			open = open.Without(region.Between(low, high))
		}
	}
	if len(open) == 0 || slices.Equal(open, was) {
		return false
	}
	s.open[j], s.kept = open, nil
	return true
}

// distance says how far a written row is from the term, in parts of its columns' ranges.
func (s *source) distance(row []uint64) (total float64) {
	term, columns := &s.where[s.term], s.Schema.Written().Columns
	for _, part := range term.Parts {
		_, apart := part.Codes.Nearest(row[part.Column])
		if column := columns[part.Column]; apart > 0 && (row[part.Column] > column.Top || !column.Ordered) {
			total++
		} else {
			total += float64(apart) / (float64(column.Top) + 1)
		}
	}
	for _, gap := range term.Gaps {
		total += max(0, float64(gap.Excess(row[gap.A], row[gap.B]))) / float64(gap.PerA) / (float64(columns[gap.A].Top) + 1)
	}
	return total
}
