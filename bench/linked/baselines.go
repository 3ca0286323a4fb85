//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/bench/internal/must"
)

// The baselines do what a steward could with releases of one table.

// flat releases some columns of some rows, and returns a way to draw so many. Zero is the noisy number.
func flat(columns []map[string]any, rows []row, options moraine.Options) func(rows int) []row {
	var plain []map[string]any
	for _, column := range columns {
		plain = append(plain, maps.Clone(column))
		delete(plain[len(plain)-1], "steps")
	}
	options.Schema = must.Get(moraine.ParseSchema(must.Get(json.Marshal(map[string]any{"columns": plain}))))
	header := append(options.Schema.Columns(), "root")
	release := must.Get(moraine.Fit(context.Background(), moraine.FromRows(header, cellsOf(header, rows)), options))
	return func(rows int) (made []row) {
		for record, err := range release.Rows(context.Background(), moraine.SampleOptions{Rows: int64(rows)}) {
			must.Do(err)
			cells := row{}
			for j, cell := range record {
				cells[header[j]] = cell
			}
			made = append(made, cells)
		}
		return made
	}
}

func sizeColumn(child spec, fewest, most int) map[string]any {
	return map[string]any{"name": "size of " + child.Name, "type": "integer", "min": fewest, "max": most}
}

// apart releases each table with an equal share of the budget and three rows of each person, and links them at random by a synthetic size.
func apart(real set, epsilon float64) set {
	made, rootOf := set{specs: real.specs, rows: map[string][]row{}}, map[string]map[string]string{}
	for _, t := range real.specs {
		share := float64(len(real.specs))
		options := moraine.Options{Epsilon: moraine.Epsilon(fmt.Sprintf("%.4f", epsilon/share)), Delta: moraine.Delta(fmt.Sprintf("%.3g", 1e-9/share)), User: "root", MaxRowsPerUser: 1}
		columns, rows := slices.Clone(t.Columns), []row(nil)
		rootOf[t.Name] = map[string]string{}
		for _, cells := range real.rows[t.Name] {
			cells = maps.Clone(cells)
			cells["root"] = cells[t.Key]
			if t.Parent != "" {
				cells["root"], options.MaxRowsPerUser = rootOf[t.Parent][cells[real.spec(t.Parent).Key]], 3
			}
			rows, rootOf[t.Name][cells[t.Key]] = append(rows, cells), cells["root"]
		}
		for _, child := range real.childrenOf(t.Name) {
			columns = append(columns, sizeColumn(child, min(len(t.From), 1), child.MaxRows))
			families := real.families(child)
			for _, cells := range rows {
				cells["size of "+child.Name] = strconv.Itoa(len(families[cells[t.Key]]))
			}
		}
		var parents []row // one for each row to draw
		for _, parent := range made.rows[t.Parent] {
			parents = append(parents, slices.Repeat([]row{parent}, must.Get(strconv.Atoi(parent["size of "+t.Name])))...)
		}
		made.rows[t.Name] = flat(columns, rows, options)(len(parents))
		for i, cells := range made.rows[t.Name] {
			if t.Parent != "" {
				for _, name := range append(real.spec(t.Parent).columnNames(), real.spec(t.Parent).Key) {
					cells[name] = cmp.Or(cells[name], parents[i][name])
				}
			}
			cells[t.Key] = strconv.Itoa(i + 1)
		}
	}
	return made
}

// flatten releases one row for each root of two tables, with slots for its first few children, sorted by their first column.
func flatten(real set, epsilon float64) set {
	const slots = 6
	root, child := real.specs[0], real.specs[1]
	columns, families, first := append(slices.Clone(root.Columns), sizeColumn(child, 0, slots)), real.families(child), child.columnNames()[0]
	for slot := range slots {
		for _, column := range child.Columns {
			column = maps.Clone(column)
			column["name"], column["nullable"] = fmt.Sprint(column["name"], slot), true
			columns = append(columns, column)
		}
	}
	var rows []row
	for _, cells := range real.rows[root.Name] {
		family := families[cells[root.Key]]
		slices.SortStableFunc(family, func(a, b row) int { return must.Get(strconv.Atoi(b[first])) - must.Get(strconv.Atoi(a[first])) })
		cells = maps.Clone(cells)
		cells["size of "+child.Name] = strconv.Itoa(min(len(family), slots))
		for slot, member := range family {
			for _, name := range child.columnNames() {
				cells[fmt.Sprint(name, slot)] = member[name]
			}
		}
		rows = append(rows, cells)
	}
	made := set{specs: real.specs, rows: map[string][]row{root.Name: flat(columns, rows, moraine.Options{Epsilon: moraine.Epsilon(fmt.Sprint(epsilon)), Delta: "1e-9"})(0)}}
	for i, cells := range made.rows[root.Name] {
		cells[root.Key] = strconv.Itoa(i + 1)
		for slot := range slots {
			member, isWhole := row{root.Key: cells[root.Key]}, true
			for _, column := range child.Columns {
				name := column["name"].(string)
				member[name] = cells[fmt.Sprint(name, slot)]
				isWhole = isWhole && (member[name] != "" || column["nullable"] == true)
			}
			if isWhole {
				made.rows[child.Name] = append(made.rows[child.Name], member)
			}
		}
	}
	return made
}
