package density

import "gonum.org/v1/gonum/floats"

// A surface is bilinear between the knots of a square lattice.
type surface struct {
	side  int // knots along each axis
	first int // its place among all surfaces' knots
	// Each axis has a tent for each of its intervals.
	tents [2][]tent
}

// A tent weighs one knot and the next.
type tent struct {
	knot        int
	near, after float64
}

// newSurface lays a lattice over a grid. A height of 1 at a knot raises the surface by size there.
func newSurface(spans int, size float64, height, width, first int) surface {
	s := surface{side: spans + 1, first: first}
	for k, intervals := range [2]int{height, width} {
		scale := [2]float64{size, 1}[k]
		for i := range intervals {
			place := (float64(i) + 0.5) / float64(intervals) * float64(spans)
			past := place - float64(int(place))
			s.tents[k] = append(s.tents[k], tent{knot: int(place), near: scale * (1 - past), after: scale * past})
		}
	}
	return s
}

func (s surface) knots() int { return s.side * s.side }

func (s surface) knotRow(heights []float64, i int) []float64 {
	return heights[s.first+i*s.side:][:s.side]
}

// spread adds the surface to each cell.
func (s surface) spread(cells, heights []float64) {
	line, width := make([]float64, s.side), len(s.tents[1])
	for i, across := range s.tents[0] {
		floats.AddScaled(floats.ScaleTo(line, across.near, s.knotRow(heights, across.knot)), across.after, s.knotRow(heights, across.knot+1))
		for j, t := range s.tents[1] {
			cells[i*width+j] += t.near*line[t.knot] + t.after*line[t.knot+1]
		}
	}
}

// gather is the transpose of spread.
func (s surface) gather(heights, cells []float64) {
	line, width := make([]float64, s.side), len(s.tents[1])
	for i, across := range s.tents[0] {
		clear(line)
		for j, t := range s.tents[1] {
			line[t.knot] += t.near * cells[i*width+j]
			line[t.knot+1] += t.after * cells[i*width+j]
		}
		floats.AddScaled(s.knotRow(heights, across.knot), across.near, line)
		floats.AddScaled(s.knotRow(heights, across.knot+1), across.after, line)
	}
}

// gatherSquared is gather with each weight squared.
func (s surface) gatherSquared(heights, cells []float64) {
	squared := surface{side: s.side, first: s.first}
	for k, tents := range s.tents {
		for _, t := range tents {
			squared.tents[k] = append(squared.tents[k], tent{knot: t.knot, near: t.near * t.near, after: t.after * t.after})
		}
	}
	squared.gather(heights, cells)
}
