package moraine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/table/csv"
)

// Weights writes the measure itself as CSV: one row for each cell that has weight.
//
// A row holds a point drawn from the cell, in the table's own columns; the cell's
// share of the whole, as "weight"; and each column's first and last value in the
// cell, as "NAME_from" and "NAME_to". An added name that the table uses already
// gets underscores in front. The options' Rows must be zero.
func (r *Release) Weights(ctx context.Context, to Destination, options SampleOptions) error {
	cells, ok := r.release.Measure.(measure.Weighted)
	if !ok {
		return errOption(fmt.Errorf("a release of the method %s has no list of weighted cells", r.release.Method), "Draw rows from it instead.")
	}
	if options.Rows != 0 {
		return errOption(errors.New("the weights have one row for each cell, so their number cannot be chosen"), "Leave out --rows.")
	}
	out, err := to.reserveForRows(r.file)
	if err != nil {
		return err
	}
	return out.write(func(w io.Writer) (err error) {
		buffered, columns := bufio.NewWriterSize(w, 1<<16), r.release.Schema.Columns
		var line []byte
		put := func(record []string) bool {
			line = csv.AppendRecord(line[:0], record)
			if _, err = buffered.Write(line); err == nil {
				err = ctx.Err()
			}
			return err == nil
		}
		record := weightsHeader(r.release.Schema.Names())
		if put(record) {
			cells.Cells(options.seed(), func(cell *measure.Cell) bool {
				record[len(columns)] = strconv.FormatFloat(cell.Share, 'g', -1, 64)
				bounds := record[len(columns)+1:]
				for j, column := range columns {
					record[j] = string(column.Append(line[:0], cell.Point[j]))
					bounds[2*j] = string(column.Append(line[:0], cell.Ranges[j].Low))
					bounds[2*j+1] = string(column.Append(line[:0], cell.Ranges[j].High))
				}
				return put(record)
			})
		}
		if err != nil {
			return err
		}
		return buffered.Flush()
	})
}

func weightsHeader(columns []string) []string {
	header := slices.Clone(columns)
	add := func(name string) {
		for slices.Contains(header, name) {
			name = "_" + name
		}
		header = append(header, name)
	}
	add("weight")
	for _, name := range columns {
		add(name + "_from")
		add(name + "_to")
	}
	return header
}
