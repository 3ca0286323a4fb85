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
	fields := []record.Field{{Name: l.Columns[0], Storage: codec.Storage{Type: codec.Category}}}
	var records [][][]byte
	switch result.Statistic {
	case emd.Items:
		for _, item := range result.Items {
			records = append(records, [][]byte{[]byte(item.String())})
		}
	case emd.Frequency:
		name := "share"
		if l.Columns[0] == name {
			name = "_share"
		}
		fields = append(fields, numberField(name))
		for _, share := range result.Shares {
			records = append(records, [][]byte{[]byte(share.Value), spell(share.Share)})
		}
	case emd.Mean:
		var cells [][]byte
		fields, cells = l.meanRecord(result.Mean)
		records = append(records, cells)
	}
	return format.WriteRecords(w, fields, func(put func([][]byte) error) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = put(records[i])
		}
		return err
	})
}

func numberField(name string) record.Field {
	return record.Field{Name: name, Storage: codec.Storage{Type: codec.Number}}
}

func spell(number float64) []byte { return strconv.AppendFloat(nil, number, 'g', 10, 64) }

func (l *Layout) meanRecord(mean []float64) (fields []record.Field, cells [][]byte) {
	for i, number := range mean {
		name := "mean_" + strconv.Itoa(i+1)
		if len(mean) == 1 {
			name = "mean"
		} else if l.hasPoints() {
			name, number = l.schema.Names()[i], mean[l.places()[i]]
		}
		fields, cells = append(fields, numberField(name)), append(cells, spell(number))
	}
	return fields, cells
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
