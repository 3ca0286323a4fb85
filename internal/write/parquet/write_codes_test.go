package parquet

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/testkit/tabletest"
	"github.com/moraine/moraine/internal/write/record"
)

func parseSchema(t *testing.T, columns string) *schema.Schema {
	s, err := schema.Parse([]byte("columns: [" + columns + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func writeCodes(t *testing.T, s *schema.Schema, blocks ...[]uint64) ([]byte, error) {
	var file bytes.Buffer
	w, err := NewCodeWriter(&file, s, int64(len(blocks[0])/len(s.Columns)), "")
	for _, codes := range blocks {
		if err == nil {
			err = w.Write(t.Context(), codes)
		}
		if err == nil && len(blocks) > 1 {
			err = w.endGroup()
		}
	}
	if err == nil {
		err = w.Close()
	}
	return file.Bytes(), err
}

func writeRecords(t *testing.T, s *schema.Schema, codes []uint64) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, record.FieldsOf(s), "")
	for row := range slices.Chunk(codes, len(s.Columns)) {
		var cells [][]byte
		for j, column := range s.Columns {
			cells = append(cells, column.AppendTyped(nil, row[j]))
		}
		if err := w.Write(cells); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestCodesAreWrittenAsTheLibraryWritesTheirTexts(t *testing.T) {
	s := parseSchema(t, tabletest.EveryType)
	for _, rows := range []int{1, 5000} {
		codes := tabletest.RandomCodes(s, rows)
		fast, err := writeCodes(t, s, codes, codes[:len(s.Columns)])
		if err != nil {
			t.Fatal(err)
		}
		got := library.NewGenericReader[any](bytes.NewReader(fast))
		want := library.NewGenericReader[any](bytes.NewReader(writeRecords(t, s, append(codes, codes[:len(s.Columns)]...))))
		if got.NumRows() != want.NumRows() || got.Schema().String() != want.Schema().String() {
			t.Fatalf("got %d rows of %v", got.NumRows(), got.Schema())
		}
		for a, b := make([]library.Row, 1), make([]library.Row, 1); ; {
			_, end := want.ReadRows(b)
			if _, err := got.ReadRows(a); err != nil && err != io.EOF || !a[0].Equal(b[0]) {
				t.Fatalf("got %v, %v; want %v", a, err, b)
			}
			if end != nil {
				break
			}
		}
	}
}

// Readers skip row groups by these, so wrong ones would lose rows.
func TestBoundsAreThoseOfTheLibrary(t *testing.T) {
	s := parseSchema(t, tabletest.EveryType)
	codes := tabletest.RandomCodes(s, 5000)
	fast, _ := writeCodes(t, s, codes)
	ours, theirs := rowGroups(t, fast)[0], rowGroups(t, writeRecords(t, s, codes))[0]
	for j, column := range s.Columns {
		got, want := ours.Columns[j].MetaData.Statistics, theirs.Columns[j].MetaData.Statistics
		if !column.Ordered {
			want.MinValue, want.MaxValue = nil, nil
		}
		if got.NullCount != want.NullCount || !bytes.Equal(got.MinValue, want.MinValue) || !bytes.Equal(got.MaxValue, want.MaxValue) {
			t.Errorf("column %s: got %v, want %v", column.Name, got, want)
		}
	}
}

func TestATimeBeyondNanosecondsIsRefused(t *testing.T) {
	s := parseSchema(t, `{name: at, type: datetime, min: 2000-01-01, max: 3000-01-01, format: "YYYY-MM-DD HH:mm:ss.SSSSSSS"}`)
	if _, err := writeCodes(t, s, []uint64{0}); err != nil {
		t.Error(err)
	}
	if _, err := writeCodes(t, s, []uint64{0, s.Columns[0].Top}); err == nil || !strings.Contains(err.Error(), "beyond the range") {
		t.Errorf("got %v", err)
	}
}

func TestWritingHoldsOneRowGroup(t *testing.T) {
	var content bytes.Buffer
	fields := make([]record.Field, 64)
	for j := range fields {
		fields[j] = record.Field{Name: fmt.Sprint("c", j), Storage: codec.Storage{Boolean: true}}
	}
	w, nulls := NewWriter(&content, fields, ""), make([][]byte, len(fields))
	for range cellsPerGroup/len(fields) + 1 {
		w.Write(nulls)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if groups := rowGroups(t, content.Bytes()); len(groups) != 2 || groups[1].NumRows != 1 {
		t.Error("no group ended at its limit")
	}
}

func rowGroups(t *testing.T, content []byte) []format.RowGroup {
	file, err := library.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	return file.Metadata().RowGroups
}
