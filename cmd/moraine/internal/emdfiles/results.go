package emdfiles

import (
	"context"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/write"
	"github.com/moraine/moraine/internal/write/record"
)

// WriteResult writes a result as a table. A heat map becomes so many synthetic points.
func (l *Layout) WriteResult(ctx context.Context, w io.Writer, format write.Format, result *emd.Result, rows int64) error {
	switch {
	case result.Map != nil:
		return l.writePoints(ctx, w, format, result.Map.Points(rows), rows)
	case result.Items != nil && l.hasPoints():
		return l.writePoints(ctx, w, format, slices.Values(result.Items), int64(len(result.Items)))
	}
	fields, records := []record.Field{{Name: l.Columns[0], Storage: codec.Storage{Type: codec.Category}}}, [][][]byte{}
	number := func(name string) record.Field {
		return record.Field{Name: name, Storage: codec.Storage{Type: codec.Number}}
	}
	switch result.Statistic {
	case emd.Items:
		for _, item := range result.Items {
			records = append(records, [][]byte{[]byte(item.String())})
		}
	case emd.Frequency:
		fields = append(fields, number(map[bool]string{false: "share", true: "_share"}[l.Columns[0] == "share"]))
		for _, share := range result.Shares {
			records = append(records, [][]byte{[]byte(share.Value), []byte(spell(share.Share))})
		}
	case emd.Mean:
		names, cells := l.meanCells(result.Mean)
		fields, records = nil, [][][]byte{nil}
		for i, name := range names {
			fields, records[0] = append(fields, number(name)), append(records[0], []byte(cells[i]))
		}
	}
	return format.WriteRecords(w, fields, func(put func([][]byte) error) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = put(records[i])
		}
		return err
	})
}

func spell(number float64) string { return strconv.FormatFloat(number, 'g', 10, 64) }

func (l *Layout) meanCells(mean []float64) (names, cells []string) {
	switch {
	case len(mean) == 1:
		return []string{"mean"}, []string{spell(mean[0])}
	case l.hasPoints():
		return l.schema.Names(), []string{spell(mean[l.places()[0]]), spell(mean[l.places()[1]])}
	}
	for i, number := range mean {
		names, cells = append(names, "mean_"+strconv.Itoa(i+1)), append(cells, spell(number))
	}
	return names, cells
}

// writePoints spells points to the schema's precision, in flat memory.
func (l *Layout) writePoints(ctx context.Context, w io.Writer, format write.Format, points iter.Seq[emd.Item], rows int64) error {
	const codesPerBlock = 1 << 17
	return format.WriteCodes(ctx, w, l.schema, rows, func(put func([]uint64) error) error {
		var codes []uint64
		places := l.places()
		for point := range points {
			for i, column := range l.schema.Columns {
				steps := math.Round((coordinates(point)[places[i]] - column.Value(0)) / column.Step())
				codes = append(codes, min(uint64(max(0, steps)), column.Top))
			}
			if len(codes) >= codesPerBlock {
				if err := put(codes); err != nil {
					return err
				}
				codes = codes[:0]
			}
		}
		return put(codes)
	})
}
