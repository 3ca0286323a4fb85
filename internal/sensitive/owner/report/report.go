// Package report shows a real table beside a synthetic one, on one HTML page that
// needs no network and runs no script. The page shows real rows' distributions
// without noise, so it is for their owner alone.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
)

// A Comparison is all that a report is made from.
type Comparison struct {
	Schema          *schema.Schema
	Real, Synthetic *distance.Table
	// Bootstrap holds the figures of a resample of the real table.
	Figures, Bootstrap distance.Figures
	// If Target has a name, Measured is that distance to the synthetic table, then to the resample.
	Target   target.Target
	Measured [2]distance.Measured
	Rules    Rules
	Findings
}

//go:embed page.html
var pageSource string

// Marker is in the first bytes of every report.
const Marker = `<meta name="generator" content="Moraine">`

// The template escapes every name and value.
var page = template.Must(template.New("page").Funcs(template.FuncMap{"percent": message.Percent, "figure": Figure, "number": message.Number[int]}).Parse(pageSource))

const (
	mostPairMaps    = 6
	mostPairsListed = 20
)

type pairLine struct {
	Title            string
	Error, Bootstrap float64
	columns          []int
}

// Write writes the page.
func (c *Comparison) Write(w io.Writer) error {
	axes := make([]*axis, len(c.Schema.Columns))
	var columns []columnChart
	for j := range axes {
		axes[j] = newAxis(c.Schema.Columns[j], c.Real.Columns[j], c.Synthetic.Columns[j])
		columns = append(columns, axes[j].chart(c.Figures.Singles[j].Variation))
	}
	pairs := c.worstPairs()
	var maps []pairMap
	geographic, hasGeography := geographicMap(axes)
	for _, pair := range pairs {
		x, y := axes[pair.columns[0]], axes[pair.columns[1]]
		if hasGeography && (x == geographic.x && y == geographic.y || x == geographic.y && y == geographic.x) {
			geographic.Error = pair.Error
		} else if len(maps) < mostPairMaps {
			maps = append(maps, newPairMap(x, y, pairBins, pairBins, [2][]uint32{}))
			maps[len(maps)-1].Error = pair.Error
		}
	}
	data := map[string]any{
		"Verdict": c.Verdict(), "ColumnRows": c.ColumnRows(), "ModelRows": c.ModelRows(), "Lines": c.Lines(), "RealRows": c.Real.Rows(), "SyntheticRows": c.Synthetic.Rows(),
		"Columns": columns, "Maps": maps, "Pairs": pairs[:min(len(pairs), mostPairsListed)],
	}
	if hasGeography {
		data["Geography"] = geographic
	}
	return page.Execute(w, data)
}

// worstPairs ranks the pairs by their error beyond a resample's.
func (c *Comparison) worstPairs() (pairs []pairLine) {
	for i, pair := range c.Figures.Pairs {
		title := c.Schema.Columns[pair.Columns[0]].Name + " × " + c.Schema.Columns[pair.Columns[1]].Name
		pairs = append(pairs, pairLine{Title: title, Error: pair.Variation, Bootstrap: c.Bootstrap.Pairs[i].Variation, columns: pair.Columns})
	}
	slices.SortStableFunc(pairs, func(a, b pairLine) int { return cmp.Compare(b.Error-b.Bootstrap, a.Error-a.Bootstrap) })
	return pairs
}

// Figure spells a distance to three digits.
func Figure(value float64) string {
	if math.Abs(value) < 1e-12 { // what is left of rounding
		return "0"
	}
	return fmt.Sprintf("%.3g", value)
}
