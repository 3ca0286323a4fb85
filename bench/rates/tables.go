package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/bench/internal/must"
)

// A realTable is a CSV file of numbers, with a schema in JSON.
type realTable struct {
	path    string
	schema  *moraine.Schema
	Columns []struct {
		Name     string
		Min, Max float64
	}
}

func openTable(folder, name, schemaName string) *realTable {
	text := must.Get(os.ReadFile(filepath.Join(folder, schemaName+".schema.json")))
	t := &realTable{path: filepath.Join(folder, name+".csv"), schema: must.Get(moraine.ParseSchema(text))}
	must.Do(json.Unmarshal(text, t))
	return t
}

// scaled returns records under a header as rows of the unit cube.
func (t *realTable) scaled(header []string, rows int, at func(row, field int) float64) [][]float64 {
	points := make([][]float64, rows)
	for _, column := range t.Columns {
		field := slices.Index(header, column.Name)
		for i := range points {
			points[i] = append(points[i], max(0, min((at(i, field)-column.Min)/(column.Max-column.Min), 1)))
		}
	}
	return points
}

func (t *realTable) real() [][]float64 {
	records := must.Get(csv.NewReader(strings.NewReader(string(must.Get(os.ReadFile(t.path))))).ReadAll())
	return t.scaled(records[0], len(records)-1, func(row, field int) float64 { return must.Get(strconv.ParseFloat(records[row+1][field], 64)) })
}

// synthetic releases the table, and also returns any certificate of the distribution.
func (t *realTable) synthetic(options moraine.Options) (rows [][]float64, bound float64) {
	options.Schema = t.schema
	release := fit(moraine.FromFile(t.path), options)
	if c := release.Summary().Certificate; c != nil && c.OfDistribution {
		bound = c.Bound
	}
	values := rowsOf(release)
	return t.scaled(release.Schema().Columns(), len(values), func(row, field int) float64 { return values[row][field] }), bound
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// compareOnTables measures each target's distance for its own family and for the default method.
func compareOnTables(folder, prefix string, runs int) {
	fmt.Println("| Table | Target | `moments` | Default method | Ratio | Certificate |\n|---|---|---|---|---|---|")
	for _, names := range [][2]string{{"zips", "zips"}, {"quakes", "quakes"}, {"housing", "housing-numeric"}} {
		t := openTable(folder, names[0], names[1])
		real, usual := t.real(), make([][][]float64, 3*runs)
		for i := range usual {
			usual[i], _ = t.synthetic(moraine.Options{Delta: "1e-9"})
		}
		for _, g := range goals {
			onGridsOnly := g.adaptive || g.distance.Name == moraine.W1 || g.distance.Name == moraine.Smooth
			if onGridsOnly && len(t.Columns) > 3 || !strings.HasPrefix(g.name, prefix) {
				continue
			}
			var own, other, bounds []float64
			for _, rows := range usual {
				synthetic, bound := t.synthetic(g.options())
				own, other, bounds = append(own, g.between(real, synthetic)), append(other, g.between(real, rows)), append(bounds, bound)
			}
			certificate := ""
			if median(bounds) > 0 {
				certificate = fmt.Sprintf("%.2g", median(bounds))
			}
			fmt.Printf("| %s | `%s` | %.2g | %.2g | %.2f | %s |\n", names[0], g.name, median(own), median(other), median(own)/median(other), certificate)
		}
	}
}
