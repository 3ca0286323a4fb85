package emdfiles

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/table"
	"github.com/moraine/moraine/internal/table/csv"
)

func clean(text string) string { return string(spelling.Clean([]byte(text))) }

// eachRow visits the rows of a public table that are not empty.
func eachRow(text *table.Text, visit func(cells []string) error) error {
	row := 0
	for fields, err := range text.Records {
		if err != nil {
			return err
		}
		if row++; table.IsSpacer(fields, len(text.Header)) {
			continue
		}
		if len(fields) != len(text.Header) {
			err = message.WithRemedy(fmt.Errorf("it has %s, and the header %d", message.Count(len(fields), "field"), len(text.Header)), "Look there for a missing field, or a separator that needs quotes.")
		} else {
			err = visit(table.CleanNames(fields))
		}
		if err != nil {
			return fmt.Errorf("row %d below the header: %w", row, err)
		}
	}
	return nil
}

// readClusters reads a table with the columns value and cluster.
func readClusters(r io.Reader, within float64) (*emd.Space, error) {
	text, err := csv.Guess(r)
	if err != nil {
		return nil, err
	}
	find := func(name string) int {
		return slices.IndexFunc(text.Header, func(field string) bool { return spelling.FoldName(field) == name })
	}
	value, cluster := find("value"), find("cluster")
	if value < 0 && len(text.Header) == 2 {
		value = 1 - cluster
	}
	if value < 0 || cluster < 0 {
		return nil, message.WithRemedy(fmt.Errorf("the header has %s", message.Names(text.Header)), "Start the file with the line value,cluster.")
	}
	var groups [][]string
	places := map[string]int{}
	err = eachRow(text, func(cells []string) error {
		if cells[value] == "" || cells[cluster] == "" {
			return message.WithRemedy(errors.New("the value or its cluster is blank"), "Fill it in. A value may have a cluster to itself.")
		}
		place, known := places[cells[cluster]]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[cells[cluster]] = place
		}
		groups[place] = append(groups[place], cells[value])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return emd.Clusters(groups, within)
}

// readDistances reads a square table, with the values along its top and down its first column.
func readDistances(r io.Reader) (*emd.Space, error) {
	const shape = "List the values along the top, after one corner cell, and start each value's row with its name."
	text, err := csv.Guess(r)
	if err != nil {
		return nil, message.WithRemedy(err, shape)
	}
	names := text.Header[1:]
	for len(names) > 0 && names[len(names)-1] == "" { // a spreadsheet's spare columns
		names = names[:len(names)-1]
	}
	if len(names) > metric.MaxTableValues {
		return emd.Distances(names, nil) // which says that they are too many
	}
	distances := make([][]float64, len(names))
	err = eachRow(text, func(cells []string) error {
		from := slices.Index(names, cells[0])
		if from < 0 || distances[from] != nil {
			return message.WithRemedy(fmt.Errorf("%.60q is not in the header, or has two rows", cells[0]), shape)
		}
		for to, cell := range cells[1:][:len(names)] {
			if text.DecimalComma {
				cell = strings.Replace(cell, ",", ".", 1)
			}
			distance, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return message.WithRemedy(fmt.Errorf("the distance to %.60q, %.20q, is not a number", names[to], cells[1+to]), "Fill in every cell with a plain number.")
			}
			distances[from] = append(distances[from], distance)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return emd.Distances(names, distances)
}
