package report

import (
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

func TestAFewRowsLeaveNoMark(t *testing.T) {
	s, err := schema.Parse([]byte("columns: [{name: x, type: category, values: [a, b, c]}]"))
	if err != nil {
		t.Fatal(err)
	}
	draw := func(few int, code float64) (pairMap, columnChart) {
		column := distance.Column{Values: append(make([]float64, 100), slices.Repeat([]float64{code}, few)...)}
		a := newAxis(s.Columns[0], column, column)
		return newPairMap(a, a, pairBins, pairBins, [2][]uint32{}), a.chart(0)
	}
	empty, _ := draw(0, 1)
	for few, shows := range map[int]bool{1: false, 4: false, 5: true} {
		if drawn, chart := draw(few, 1); (drawn.Images != empty.Images) != shows || (chart.Bars[1].Shares[0] > 0) != shows {
			t.Errorf("%d rows: got the bars %v, and a map that differs: %v", few, chart.Bars, drawn.Images != empty.Images)
		}
	}
}
