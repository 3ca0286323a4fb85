package files

import (
	"context"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/table/csv"
)

// WriteResult writes a result as CSV. A heat map becomes so many synthetic points.
func (l *Layout) WriteResult(ctx context.Context, w io.Writer, result *emd.Result, rows int64) error {
	switch {
	case result.Map != nil:
		return l.writePoints(ctx, w, result.Map.Points(rows), rows)
	case result.Items != nil && l.hasPoints():
		return l.writePoints(ctx, w, slices.Values(result.Items), int64(len(result.Items)))
	}
	var text []byte
	switch result.Statistic {
	case emd.Items:
		text = csv.AppendRecord(text, l.Columns)
		for _, item := range result.Items {
			text = csv.AppendRecord(text, []string{item.String()})
		}
	case emd.Frequency:
		text = csv.AppendRecord(text, []string{l.Columns[0], "share"})
		for _, share := range result.Shares {
			text = csv.AppendRecord(text, []string{share.Value, spell(share.Share)})
		}
	case emd.Mean:
		names, cells := l.meanCells(result.Mean)
		text = csv.AppendRecord(csv.AppendRecord(text, names), cells)
	}
	_, err := w.Write(text)
	return err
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
func (l *Layout) writePoints(ctx context.Context, w io.Writer, points iter.Seq[emd.Item], rows int64) error {
	const codesPerBlock = 1 << 17
	if _, err := w.Write(csv.AppendRecord(nil, l.schema.Names())); err != nil {
		return err
	}
	var codes []uint64
	writer, places := csv.NewWriter(w, l.schema, ',', rows), l.places()
	for point := range points {
		for i, column := range l.schema.Columns {
			steps := math.Round((coordinates(point)[places[i]] - column.Value(0)) / column.Step())
			codes = append(codes, min(uint64(max(0, steps)), column.Top))
		}
		if len(codes) >= codesPerBlock {
			if err := writer.Write(ctx, codes); err != nil {
				return err
			}
			codes = codes[:0]
		}
	}
	return writer.Write(ctx, codes)
}
