package parquet

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

func parseSchema(t *testing.T, columns string) *schema.Schema {
	s, err := schema.Parse([]byte("columns: [" + columns + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// everyType has each type with few values, for a dictionary, and with many.
const everyType = `{name: a, type: category, values: [z, é, a], nullable: true}, {name: b, type: category, values: [one]},
  {name: c, type: category, values: ["true", "false"], nullable: true}, {name: d, type: category, values: ["false", "true"]},
  {name: e, type: integer, min: -3, max: 300, nullable: true}, {name: f, type: integer, min: -9223372036854775808, max: 9223372036854775807, nullable: true},
  {name: g, type: number, min: -1, max: 1, decimals: 1}, {name: h, type: number, min: -90, max: 90}, {name: i, type: number, min: -1e300, max: 1e300},
  {name: j, type: number, min: -9e16, max: 9e16, decimals: 2, nullable: true},
  {name: k, type: date, min: 1969-12-01, max: 1970-02-01}, {name: l, type: date, min: 1800-01-01, max: 2100-01-01, nullable: true},
  {name: m, type: datetime, min: 0001-01-01, max: 9999-12-31, format: "DD/MM/YYYY HH:mm"},
  {name: n, type: datetime, min: 1900-01-01, max: 2100-01-01, format: "YYYY-MM-DDTHH:mm:ss.SSSSSSSZ"}`

func randomCodes(s *schema.Schema, rows int) (codes []uint64) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		for _, column := range s.Columns {
			codes = append(codes, []uint64{column.Last(), random.Uint64N(max(1, column.Last()))}[min(row%7, 1)])
		}
	}
	return codes
}

func writeCodes(t *testing.T, s *schema.Schema, blocks ...[]uint64) ([]byte, error) {
	var file bytes.Buffer
	w, err := NewCodeWriter(&file, s, int64(len(blocks[0])/len(s.Columns)))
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
	w := NewWriter(&file, table.FieldsOf(s))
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
	s := parseSchema(t, everyType)
	for _, rows := range []int{1, 5000} {
		codes := randomCodes(s, rows)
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
	s := parseSchema(t, everyType)
	codes := randomCodes(s, 5000)
	fast, _ := writeCodes(t, s, codes)
	var groups [2]*file
	for i, content := range [][]byte{fast, writeRecords(t, s, codes)} {
		groups[i], _ = openFile(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	}
	for j, column := range s.Columns {
		got, want := groups[0].groups[0].Columns[j].MetaData.Statistics, groups[1].groups[0].Columns[j].MetaData.Statistics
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

// An unlisted column is watched for ids, which has the first rows read one by one.
func TestColumnsAreReadAsRowsAre(t *testing.T) {
	written := parseSchema(t, everyType)
	content, _ := writeCodes(t, written, randomCodes(written, 3000))
	narrower := strings.NewReplacer("[z, é, a], nullable: true", "[z, a]", "max: 300", "max: 100", "min: -90", "min: 0").Replace(everyType)
	parts := whole(content)
	parts[0].Keys, parts[0].Values = []string{"year"}, []string{"2026"}
	s := parseSchema(t, narrower+", {name: year, type: integer, min: 2000, max: 2020}")
	byColumn, tally, err := Read(t.Context(), parts, s, false, nil)
	parts[0].Keys, parts[0].Values = []string{"year", "unlisted"}, []string{"2026", ""}
	byRow, wantTally, _ := Read(t.Context(), parts, s, false, nil)
	if err != nil || byRow.Rows() == 0 || byColumn.Rows() != byRow.Rows() || !reflect.DeepEqual(tally.Notes(), wantTally.Notes()) {
		t.Fatalf("%v: got %v, want %v", err, tally.Notes(), wantTally.Notes())
	}
	for j := range s.Columns {
		for row := range uint32(byRow.Rows()) {
			if got, want := byColumn.Columns[j].At(row), byRow.Columns[j].At(row); got != want {
				t.Fatalf("row %d of column %d: got %d, want %d", row, j, got, want)
			}
		}
	}
}
