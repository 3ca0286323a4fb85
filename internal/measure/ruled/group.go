package ruled

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/region"
	"github.com/moraine/moraine/internal/schema/rule"
)

// A Group is the written rows that meet a condition.
//
// Each term of the condition has a source: the model, conditioned on as much of that term as it can see. A row that a source draws
// is kept if its own term is the first to have it, and then by its weight. So the rows are those of the model, given the condition.
type Group struct {
	// Share is their part of all rows.
	Share float64

	repairer
	where   region.Region
	sources []*source
}

// ErrNoRows refuses a group that has no mass, or too little to be found.
var ErrNoRows = errors.New("the release has no rows that meet the condition")

const (
	// A source is tried until it has given so many rows, which puts its share within a few percent.
	enoughHits = 2000
	// All the trials together draw about this many cells at most.
	trialCells = 60_000_000
	// Where each row takes many draws, all of them may draw this many cells, which takes about a minute.
	manyDraws, patienceCells = 1000, 5e8
	// Rows are shuffled in rounds of this many cells.
	roundCells = 1 << 20
)

// Where returns the group of the rows that are in a region.
func (w Written) Where(ctx context.Context, where region.Region) (*Group, error) {
	g, random := &Group{repairer: repairer{Rows: Rows(w)}, where: where}, rand.New(rand.NewPCG(0, 0))
	written := w.Schema.Written()
	book, err := rule.Compile(w.Schema.Spec.Rules, written.Columns, nil)
	if err != nil {
		return nil, err
	}
	for term := range where {
		// A whole trial would take long to give up on a term that the rules forbid, or seem to.
		mostRows := int64(trialCells / len(w.Schema.Columns) / len(where))
		if _, err := append(where[term].Complement(written.Domains()), book.Broken...).Outside(written.Domains()); err == region.ErrCovers {
			continue
		} else if err != nil {
			mostRows /= 100
		}
		s := newSource(g, term)
		if err := s.try(ctx, mostRows, random); err != nil {
			return nil, err
		}
		if s.share > 0 {
			g.sources, g.Share = append(g.sources, s), g.Share+s.share
		}
	}
	if g.sources == nil {
		return nil, ErrNoRows
	}
	g.Share = min(g.Share, 1)
	return g, nil
}

// Sample implements measure.Sampler.
func (g *Group) Sample(ctx context.Context, rows int64, seed uint64, emit func(codes []uint64) error) error {
	random, width := rand.New(rand.NewPCG(seed, 1)), len(g.Schema.Written().Columns)
	var total, drawsPerRow float64
	for _, s := range g.sources {
		total += s.share
		drawsPerRow += s.share / s.yield
	}
	drawsPerRow /= total
	if most := patienceCells / float64(width) / drawsPerRow; drawsPerRow > manyDraws && float64(rows) > most {
		return message.BadOption(fmt.Errorf("only one row in %s that the model draws for this condition meets it, so %s would take too long", message.Number(int64(drawsPerRow)), message.Count(rows, "row")),
			"Ask for at most %.0f with --rows, or widen the condition.", math.Ceil(most/2))
	}
	var codes []uint64
	for rows > 0 {
		size := int(min(rows, int64(max(1, roundCells/width))))
		codes, rows = codes[:0], rows-int64(size)
		// One offset rounds every source's rows, so that they add up.
		offset, reached := random.Float64(), 0.0
		for _, s := range g.sources {
			reached += s.share
			var err error
			codes, err = s.fill(ctx, codes, min(int(reached/total*float64(size)+offset), size)*width, random)
			if err != nil {
				return err
			}
		}
		spare := make([]uint64, width)
		random.Shuffle(size, func(i, j int) {
			copy(spare, codes[i*width:])
			copy(codes[i*width:][:width], codes[j*width:])
			copy(codes[j*width:], spare)
		})
		if err := emit(codes); err != nil {
			return err
		}
	}
	return nil
}

// fill appends the source's rows until there are so many codes. It gives up if they come far more seldom than in its trial.
func (s *source) fill(ctx context.Context, codes []uint64, size int, random *rand.Rand) ([]uint64, error) {
	const mostAttempts = 100
	width := len(s.Schema.Written().Columns)
	for range mostAttempts {
		if len(codes) >= size {
			return codes, nil
		}
		wanted := float64((size - len(codes)) / width)
		if s.yield < 1 { // a few too many spare most second attempts
			wanted = 1.05*wanted + 3
		}
		err := s.draw(ctx, int64(wanted/s.yield), random, func(d draw) {
			if len(codes) < size && d.isHit && random.Float64()*s.heaviest < d.weight {
				codes = append(codes, d.written...)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return nil, ErrNoRows
}

// try narrows the source, and finds its share and its yield, in at most so many rows.
func (s *source) try(ctx context.Context, mostRows int64, random *rand.Rand) error {
	if err := s.narrow(ctx, random); err != nil || s.portion().Measure == nil {
		return err
	}
	var weights []float64
	var drawn int64
	for rows := int64(2 * enoughHits); len(weights) < enoughHits && drawn < mostRows; rows = min(4*rows, mostRows-drawn) {
		err := s.draw(ctx, rows, random, func(d draw) {
			if d.isHit && d.weight > 0 {
				weights = append(weights, d.weight)
			}
		})
		if err != nil {
			return err
		}
		drawn += rows
		if float64(len(weights)+3)/float64(drawn)*s.portion().Share < 1e-4*s.Group.Share { // it hardly counts beside the terms so far
			break
		}
	}
	if weights == nil {
		return nil
	}
	// The heaviest row in a thousand is kept as if it were lighter, or a few would make all the others rare.
	slices.Sort(weights)
	s.heaviest = weights[len(weights)-1-len(weights)/1000]
	for _, weight := range weights {
		s.share, s.yield = s.share+weight, s.yield+min(weight/s.heaviest, 1)
	}
	s.share, s.yield = s.share/float64(drawn)*s.portion().Share, s.yield/float64(drawn)
	return nil
}
