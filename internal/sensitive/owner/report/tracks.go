package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/owner/kinship"
)

// A trackMap is where a sequence's rows lie, and some synthetic tracks to lay over that. No real track is drawn: it would be one person's.
type trackMap struct {
	pairMap
	// Paths are SVG paths in a box of 100 by 100.
	Paths []string
}

const mostTracks, mostTrackPoints = 60, 300

// newTrackMap draws a longitude and a latitude, or else two columns with steps, or else one against the row's number.
func (c *Linked) newTrackMap(table int, axes []*axis) *trackMap {
	real, synthetic := c.Real[table], c.Synthetic[table]
	var walking []*axis
	for _, walk := range real.View.Walks {
		a := axes[slices.Index(real.View.Declared, walk.Level)]
		if real.View.Order != nil && walk == *real.View.Order {
			walking = slices.Insert(walking, 0, a)
		} else {
			walking = append(walking, a)
		}
	}
	walking = append(walking, sizeAxis(real, rowNumbers(real), rowNumbers(synthetic)))
	x, y := walking[0], walking[1]
	longitude := slices.IndexFunc(walking, func(a *axis) bool { return spelling.NamesLongitude(a.column.Name) })
	latitude := slices.IndexFunc(walking, func(a *axis) bool { return spelling.NamesLatitude(a.column.Name) })
	if longitude >= 0 && latitude >= 0 {
		x, y = walking[longitude], walking[latitude]
	} else if len(walking) > 3 { // as with a time and two coordinates
		x, y = walking[len(walking)-3], walking[len(walking)-2]
	}
	m := &trackMap{pairMap: newPairMap(x, y, 2*pairBins, pairBins, [2][]uint32{c.Real.People(real), c.Synthetic.People(synthetic)})}
	m.Aspect = 2
	for parent := 0; parent+1 < len(synthetic.Starts) && len(m.Paths) < mostTracks; parent++ {
		first, end := int(synthetic.Starts[parent]), int(synthetic.Starts[parent+1])
		var points []string
		for row := first; row < end; row += 1 + (end-first)/mostTrackPoints {
			points = append(points, fmt.Sprintf("%.2f %.2f", 100*x.placeOf(x.tables[1][row], 2*pairBins), 100-100*y.placeOf(y.tables[1][row], pairBins)))
		}
		if len(points) > 1 {
			m.Paths = append(m.Paths, "M"+strings.Join(points, "L"))
		}
	}
	return m
}

func rowNumbers(t *kinship.Table) []float64 {
	numbers := make([]float64, len(t.Parents))
	for row, parent := range t.Parents {
		numbers[row] = float64(uint32(row) - t.Starts[parent] + 1)
	}
	return numbers
}

// placeOf returns how far a value lies along a picture of about so many bins, from 0 to 1.
func (a *axis) placeOf(value float64, wanted int) float64 {
	bins, _ := a.binning(wanted)
	return (float64(a.code(value)) - float64(a.first) + 0.5) / float64(bins) / float64(a.binWidth(wanted))
}
