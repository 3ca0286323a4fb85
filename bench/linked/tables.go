//go:build unix

package main

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/moraine/moraine/bench/internal/must"
)

// A spec is a table of a linked schema. Parents come first, and a link has its key's name.
type spec struct {
	Name, Key, From, Parent string
	MaxRows                 int `json:"max_rows"`
	Columns                 []map[string]any
}

// A row has its cells by column.
type row = map[string]string

// A set is linked tables, with a root that has no file given its rows.
type set struct {
	specs []spec
	rows  map[string][]row
}

func (s set) spec(name string) spec {
	return s.specs[slices.IndexFunc(s.specs, func(t spec) bool { return t.Name == name })]
}

func (s set) childrenOf(name string) []spec {
	return slices.DeleteFunc(slices.Clone(s.specs), func(t spec) bool { return t.Parent != name })
}

func (t spec) columnNames() (names []string) {
	for _, column := range t.Columns {
		names = append(names, column["name"].(string))
	}
	return names
}

func load(schema, folder string) set {
	var stated struct{ Tables []spec }
	must.Do(json.Unmarshal(must.Get(os.ReadFile(schema)), &stated))
	s := set{specs: stated.Tables, rows: map[string][]row{}}
	for _, t := range s.specs {
		file := must.Get(os.Open(filepath.Join(folder, cmp.Or(t.From, t.Name)+".csv")))
		records, seen := must.Get(csv.NewReader(file).ReadAll()), map[string]bool{}
		file.Close()
		for _, record := range records[1:] {
			cells := row{}
			for j, name := range records[0] {
				cells[name] = record[j]
			}
			if t.From == "" || !seen[cells[t.Key]] {
				s.rows[t.Name], seen[cells[t.Key]] = append(s.rows[t.Name], cells), true
			}
		}
	}
	return s
}

// save writes each table that has a file.
func (s set) save(folder string) {
	must.Do(os.MkdirAll(folder, 0o777))
	for _, t := range s.specs {
		if t.From != "" {
			continue
		}
		header := append(t.columnNames(), t.Key)
		if t.Parent != "" {
			parent := s.spec(t.Parent)
			header = append(header, parent.Key)
			if parent.From == t.Name {
				header = append(header, parent.columnNames()...)
			}
		}
		header = slices.DeleteFunc(header, func(name string) bool { return name == "" })
		file := must.Get(os.Create(filepath.Join(folder, t.Name+".csv")))
		must.Do(csv.NewWriter(file).WriteAll(append([][]string{header}, cellsOf(header, s.rows[t.Name])...)))
		must.Do(file.Close())
	}
}

func cellsOf(header []string, rows []row) (records [][]string) {
	for _, cells := range rows {
		record := make([]string, len(header))
		for j, name := range header {
			record[j] = cells[name]
		}
		records = append(records, record)
	}
	return records
}

// families returns a table's rows by their parent's key.
func (s set) families(t spec) map[string][]row {
	byParent, link := map[string][]row{}, s.spec(t.Parent).Key
	for _, cells := range s.rows[t.Name] {
		byParent[cells[link]] = append(byParent[cells[link]], cells)
	}
	return byParent
}
