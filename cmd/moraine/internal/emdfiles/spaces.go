package emdfiles

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

func clean(text string) string { return string(spelling.Clean([]byte(text))) }

// readClusters reads a table with the columns value and cluster.
func readClusters(text items.PublicTable, within float64) (*emd.Space, error) {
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
	err := text.EachRow(func(cells []string) error {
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
func readDistances(text items.PublicTable) (*emd.Space, error) {
	const shape = "List the values along the top, after one corner cell, and start each value's row with its name."
	names := text.Header[1:]
	for len(names) > 0 && names[len(names)-1] == "" { // a spreadsheet's spare columns
		names = names[:len(names)-1]
	}
	if len(names) > metric.MaxTableValues {
		return emd.Distances(names, nil) // which says that they are too many
	}
	distances := make([][]float64, len(names))
	err := text.EachRow(func(cells []string) error {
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
