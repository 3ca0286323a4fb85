package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/bench/internal/must"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

// A set is a flat piece of the unit cube, centred in it, on which rows are uniform.
type set struct {
	name         string
	columns, own int
	sides        [][]float64 // own vectors, at right angles, that span it
	jitter       float64
}

func aligned(name string, own, columns int) set {
	s := set{name: name, columns: columns, own: own}
	for k := range own {
		s.sides = append(s.sides, make([]float64, columns))
		s.sides[k][k] = 1
	}
	return s
}

func uniform(columns int) set {
	return aligned(fmt.Sprintf("Uniform, d = %d", columns), columns, columns)
}

// onMidplanes straddles the first cut of every column that it does not span.
func onMidplanes(columns int) set {
	s := aligned(fmt.Sprintf("2-D set on the midplanes, d = %d", columns), 2, columns)
	s.jitter = 1e-5
	return s
}

// embedded lies at random angles, and is as large as fits.
func embedded(own, columns int) set {
	s, random := set{name: fmt.Sprintf("%d-D set in d = %d", own, columns), columns: columns, own: own}, rand.New(rand.NewPCG(1, 1))
	reach := make([]float64, columns)
	for range own {
		side := make([]float64, columns)
		for j := range side {
			side[j] = random.NormFloat64()
		}
		for _, earlier := range s.sides {
			floats.AddScaled(side, -floats.Dot(side, earlier), earlier)
		}
		floats.Scale(1/floats.Norm(side, 2), side)
		for j, value := range side {
			reach[j] += math.Abs(value)
		}
		s.sides = append(s.sides, side)
	}
	for _, side := range s.sides {
		floats.Scale(1/slices.Max(reach), side)
	}
	return s
}

func (s set) draw(random *rand.Rand) []float64 {
	point := make([]float64, s.columns)
	for j := range point {
		point[j] = 0.5
		if j >= s.own {
			point[j] += s.jitter * (random.Float64() - 0.5)
		}
	}
	for _, side := range s.sides {
		floats.AddScaled(point, random.Float64()-0.5, side)
	}
	return point
}

// blockRows are matched exactly at a time.
const blockRows = 250

// match returns the mean distance in a matching of two equally large tables. Both are
// halved at their own medians along the set, again and again, and the blocks are matched
// exactly. That is W1 on a line, and otherwise an upper bound on it.
func (s set) match(a, b [][]float64) float64 {
	blocks := [][2][][]float64{{a, b}}
	for depth := 0; len(blocks[0][0]) > blockRows; depth++ {
		halves := make([][2][][]float64, 2*len(blocks))
		parallel.Each(len(blocks), func(i int) {
			for k, points := range blocks[i] {
				sortAlong(points, s.sides[depth%s.own])
				halves[2*i][k], halves[2*i+1][k] = points[:len(points)/2], points[len(points)/2:]
			}
		})
		blocks = halves
	}
	costs := make([]float64, len(blocks))
	parallel.Each(len(blocks), func(i int) {
		n := len(blocks[i][0])
		excess := slices.Concat(slices.Repeat([]int64{1}, n), slices.Repeat([]int64{-1}, n))
		costs[i] = must.Get(distance.Cost(context.Background(), slices.Concat(blocks[i][:]...), excess))
	})
	return floats.Sum(costs) / float64(len(a))
}

func sortAlong(points [][]float64, side []float64) {
	type placed struct {
		place float64
		point []float64
	}
	sorted := make([]placed, len(points))
	for i, point := range points {
		sorted[i] = placed{floats.Dot(point, side), point}
	}
	slices.SortFunc(sorted, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	for i := range points {
		points[i] = sorted[i].point
	}
}
