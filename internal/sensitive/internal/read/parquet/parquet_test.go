package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/testkit/tabletest"
	writer "github.com/moraine/moraine/internal/write/parquet"
)

func sample(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name+".parquet"))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func whole(content []byte) []Part {
	return []Part{{Open: func() (*io.SectionReader, func(), error) {
		return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func() {}, nil
	}}}
}

// columns returns each column's first cells, each followed by a bar.
func columns(content []byte) (map[string]string, error) {
	cells, errEnough := map[string]string{}, errors.New("enough rows")
	err := Read(whole(content), requestFor(nil, false), func(stream *records.Stream) error {
		return stream.Each(context.Background(), func(r records.Record) error {
			if r.Line > 1000 {
				return errEnough
			}
			for j, cell := range r.Fields {
				cells[stream.Binding.Header[j]] += string(cell) + "|"
			}
			return nil
		})
	})
	if err == errEnough {
		err = nil
	}
	return cells, err
}

func requireColumns(t *testing.T, name string, want map[string]string) {
	t.Helper()
	got, err := columns(sample(t, name))
	if err != nil || len(got) != len(want) {
		t.Fatalf("%s: %d columns, %v", name, len(got), err)
	}
	for column := range want {
		if got[column] != want[column] {
			t.Errorf("%s, %s: got %.80q, want %.80q", name, column, got[column], want[column])
		}
	}
}

func TestEveryType(t *testing.T) {
	const times = "2026-03-04 05:06:07.25|1969-12-31 23:59:59||"
	requireColumns(t, "types", map[string]string{
		"bool": "true|false||", "int8": "-128|127||", "uint32": "4294967295|0||", "uint64": "18446744073709551615|0||",
		"half": "1.5|-0.25||", "float": "0.1|NaN||", "double": "1234.5|-1e-30||",
		"decimal": "12.30|-0.05||", "wide": "-123456789012345678901234.567|-1.000||",
		"date": "2026-03-04|0001-01-01||", "millis": times, "zoned": times, "nanos": times, "time": "05:06:07.5|23:00:00||",
		"text": "Zürich|=1+1||", "bytes": `plain|\xff0a||`, "nothing": "|||", "home.zip": "00501|||", "tags": "|||",
		"uuid": "00000000-0000-0000-0000-0000000000ff|00000000-0000-0000-0000-000000000000||",
	})
	requireColumns(t, "int96", map[string]string{"decimal": "12.30|-0.05||", "nanos": times})
	requireColumns(t, "duckdb", map[string]string{
		"byte": "255|", "decimal": "1.500|", "never": "infinity|", "stamp": "2026-03-04 05:06:07|", "enum": "a|", "span": "|",
	})
}

func TestEveryCodecAndEncoding(t *testing.T) {
	want := map[string]string{}
	for i := range 300 {
		for column, cell := range map[string]any{"n": i*i - 500, "x": float64(i) / 4, "flag": i%3 == 0, "word": fmt.Sprint("word", i/9)} {
			if column == "n" && i%7 == 0 || column == "flag" && i%11 == 0 {
				cell = ""
			}
			want[column] += fmt.Sprint(cell, "|")
		}
	}
	for _, name := range []string{"snappy", "gzip", "brotli", "lz4", "checked", "delta", "lengths"} {
		requireColumns(t, "rows-"+name, want)
	}
}

// withFooter returns a file with its footer changed.
func withFooter(t *testing.T, content []byte, change func(*format.FileMetaData)) []byte {
	start := len(content) - 8 - int(binary.LittleEndian.Uint32(content[len(content)-8:]))
	var metadata format.FileMetaData
	decodeThrift(content[start:], &metadata)
	change(&metadata)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &metadata)
	if err != nil {
		t.Fatal(err)
	}
	return fileOf(content[:start], footer)
}

func fileOf(pages, footer []byte) []byte {
	return slices.Concat(pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func TestOnlyTheColumnsInUseAreRead(t *testing.T) {
	content := withFooter(t, sample(t, "types"), func(m *format.FileMetaData) {
		m.RowGroups[0].Columns[0].MetaData.DataPageOffset = -1
		m.RowGroups[0].Columns[0].MetaData.DictionaryPageOffset = 0
	})
	for column, want := range map[string]string{"int8": "<nil>", "bool": "damaged", "tags": "holds lists", "absent": `no column "absent"`} {
		s, _ := schema.Parse([]byte("columns: [{name: " + column + ", type: integer, min: 0, max: 1, nullable: true}]"))
		if rows, _, err := code(t.Context(), whole(content), s, true); !strings.Contains(fmt.Sprint(err), want) || err == nil && rows.Rows() != 3 {
			t.Errorf("%s: got %v", column, err)
		}
	}
}

func TestFalseClaimsAreRefused(t *testing.T) {
	content := sample(t, "rows-checked")
	claimRows := func(extra int64) []byte {
		return withFooter(t, content, func(m *format.FileMetaData) { m.NumRows += extra; m.RowGroups[0].NumRows += extra })
	}
	flipped := slices.Clone(content)
	flipped[100] ^= 1
	for name, c := range map[string]struct {
		content []byte
		want    error
	}{
		"a row more":       {claimRows(1), records.ErrDamaged},
		"a row less":       {claimRows(-1), records.ErrDamaged},
		"billions of rows": {claimRows(2e9), records.ErrOverpacked},
		"a wrong checksum": {flipped, records.ErrDamaged},
		"an endless list":  {fileOf([]byte(magic), []byte("\x15\x02\x19\xfc\xff\xff\xff\xff\x07")), records.ErrDamaged},
		"endless nesting":  {fileOf([]byte(magic), bytes.Repeat([]byte{0xfc}, 1<<20)), records.ErrDamaged},
	} {
		if _, err := columns(c.content); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := decodeIndexes([]byte("\x01\xfe\xff\xff\xff\x0f\x00"), 10, 1); err == nil {
		t.Error("a run of two billion values was taken for ten")
	}
}

func TestAHugeTextInEveryRowIsRefused(t *testing.T) {
	c := cursor{stretch: stretch{column: &leaf{}, dictionary: &records.Dictionary{Texts: [][]byte{make([]byte, 1<<20)}}}, entries: 1, hasLong: true, file: &file{allowance: records.MaxUnpacked(0)}}
	if err := c.decode(1000, 1000, nil, format.RLEDictionary, []byte("\x00\xd0\x0f")); !errors.Is(err, records.ErrOverpacked) {
		t.Errorf("got %v", err)
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range []string{"types", "duckdb", "int96", "rows-delta", "rows-lengths", "rows-lz4"} {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := columns(content); err != nil && !strings.Contains(err.Error(), "\n  ") {
			t.Errorf("an error without a remedy: %v", err)
		}
	})
}

// FuzzValues reaches the decoders without a footer in the way.
func FuzzValues(f *testing.F) {
	f.Add([]byte("\x80\x01\x04\x03\x02\x02\x00\x00\x00\x00"), uint8(format.Int64), uint8(format.DeltaBinaryPacked), uint16(3))
	f.Add([]byte("\x01\x00\x00\x00a"), uint8(format.ByteArray), uint8(format.Plain), uint16(1))
	f.Fuzz(func(t *testing.T, data []byte, physical, scheme uint8, count uint16) {
		element := &format.SchemaElement{Type: thrift.New(format.Type(physical % 8)), TypeLength: thrift.New(int32(3))}
		column := &leaf{element: element, spell: spellerFor(element)}
		c := cursor{stretch: stretch{column: column, dictionary: &records.Dictionary{Texts: make([][]byte, 6)}}, entries: 5, file: &file{allowance: 1 << 24}}
		if catchPanic(func() error { return c.decode(int(count), int64(count), nil, format.Encoding(scheme%10), data) }) == nil {
			if c.rows != int(count) {
				t.Fatalf("%d rows of %d", c.rows, count)
			}
			for row := range c.rows {
				c.cell(row, new([]byte)) // which nothing guards against a panic
			}
		}
	})
}

func TestNestedNamesAreNeverPublishedUnasked(t *testing.T) {
	if _, _, err := code(t.Context(), whole(sample(t, "types")), schema.Everything(), true); err == nil || !strings.Contains(err.Error(), "nested columns") {
		t.Errorf("got %v", err)
	}
}

func TestARowGroupBeyondMemoryIsRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	c := cursor{stretch: stretch{column: &leaf{}}, file: &file{allowance: 1 << 40}}
	if err := c.decode(maxPageValues, maxPageValues, nil, format.RLEDictionary, nil); !errors.Is(err, memory.ErrShort) {
		t.Errorf("got %v", err)
	}
}

// An unlisted column is watched for ids, which has the first rows read one by one.
func TestColumnsAreReadAsRowsAre(t *testing.T) {
	written, _ := schema.Parse([]byte("columns: [" + tabletest.EveryType + "]"))
	var content bytes.Buffer
	w, _ := writer.NewCodeWriter(&content, written, 3000, "")
	if err := errors.Join(w.Write(t.Context(), tabletest.RandomCodes(written, 3000)), w.Close()); err != nil {
		t.Fatal(err)
	}
	narrower := strings.NewReplacer("[z, é, a], nullable: true", "[z, a]", "max: 300", "max: 100", "min: -90", "min: 0").Replace(tabletest.EveryType)
	parts := whole(content.Bytes())
	parts[0].Keys, parts[0].Values = []string{"year"}, []string{"2026"}
	s, _ := schema.Parse([]byte("columns: [" + narrower + ", {name: year, type: integer, min: 2000, max: 2020}]"))
	byColumn, tally, err := code(t.Context(), parts, s, false)
	parts[0].Keys, parts[0].Values = []string{"year", "unlisted"}, []string{"2026", ""}
	byRow, wantTally, _ := code(t.Context(), parts, s, false)
	if err != nil || byRow.Rows() == 0 || byColumn.Rows() != byRow.Rows() || !reflect.DeepEqual(tally.Cells, wantTally.Cells) || tally.LeftOut != wantTally.LeftOut {
		t.Fatalf("%v: got %v, want %v", err, tally, wantTally)
	}
	for j := range s.Columns {
		for row := range uint32(byRow.Rows()) {
			if got, want := byColumn.Columns[j].At(row), byRow.Columns[j].At(row); got != want {
				t.Fatalf("row %d of column %d: got %d, want %d", row, j, got, want)
			}
		}
	}
}

func code(ctx context.Context, parts []Part, s *schema.Schema, sealed bool) (table *rows.Table, tally *rows.Tally, err error) {
	err = Read(parts, requestFor(s, sealed), func(stream *records.Stream) error {
		table, tally, err = rows.Read(ctx, stream, rows.Room{})
		return err
	})
	return table, tally, err
}

func requestFor(s *schema.Schema, sealed bool) records.Request {
	if sealed {
		return records.Request{Schema: s, Audience: records.Anyone}
	}
	return records.Request{Schema: s, Audience: records.Owner}
}

func TestMetadataMayHaveAKeyWithoutAValue(t *testing.T) {
	var file bytes.Buffer
	if err := library.Write(&file, []struct{ X int64 }{{7}}, library.KeyValueMetadata("key", "value")); err != nil {
		t.Fatal(err)
	}
	content := file.Bytes()
	start := len(content) - 8 - int(binary.LittleEndian.Uint32(content[len(content)-8:]))
	footer := bytes.Replace(content[start:len(content)-8], []byte("\x18\x05value"), nil, 1)
	if got, err := columns(fileOf(content[:start], footer)); err != nil || !strings.Contains(got["X"], "7") || len(footer) == len(content)-8-start {
		t.Errorf("got %v, %v", got, err)
	}
}
