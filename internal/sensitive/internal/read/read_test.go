package read

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/write"
)

var names = []string{"t.csv", "t.tsv", "t.jsonl", "t.parquet", "t.xlsx", "t.csv.gz", "t.TSV.zst", "t.jsonl.gz"}

func parse(t testing.TB, columns string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse([]byte("columns: [" + columns + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const digit = "{name: x, type: integer, min: 0, max: 9, nullable: true}"

func written(t testing.TB, name string, s *schema.Schema, codes ...uint64) []byte {
	t.Helper()
	var content bytes.Buffer
	format, err := write.FormatFor(name)
	if err == nil {
		err = format.WriteCodes(t.Context(), &content, s, int64(len(codes)/len(s.Columns)), func(put func([]uint64) error) error { return put(codes) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func codesOf(rows *rows.Table) (codes []uint64) {
	for i := range uint32(rows.Rows()) {
		for j := range rows.Columns {
			codes = append(codes, rows.Columns[j].At(i))
		}
	}
	return codes
}

func read(t testing.TB, name string, content []byte, s *schema.Schema, sealed bool) ([]uint64, error) {
	rows, _, err := code(t.Context(), File{Name: name, Stream: bytes.NewReader(content)}, s, sealed)
	if err != nil {
		return nil, err
	}
	return codesOf(rows), nil
}

func TestEveryValueSurvivesEveryFormat(t *testing.T) {
	s := parse(t, `{name: "z \"<&>", type: category, values: ["=1+1", "a\tb,c", "007", "é\n😀", "_x0041_", "1e5"], nullable: true},
  {name: flag, type: category, values: ["true", "false"], nullable: true},
  {name: whole, type: integer, min: -9223372036854775808, max: 9223372036854775807},
  {name: float, type: number, min: -90, max: 90, nullable: true},
  {name: huge, type: number, min: -1e300, max: 1e300},
  {name: exact, type: number, min: -9e16, max: 9e16, decimals: 2},
  {name: day, type: date, min: 1800-01-01, max: 2100-01-01, format: YYYY-DD-MM, nullable: true},
  {name: seen, type: datetime, min: 0001-01-01, max: 9999-12-31, format: "DD/MM/YYYY HH:mm:ss.SSS"},
  {name: fine, type: datetime, min: 1900-01-01, max: 2100-01-01, format: "YYYY-MM-DDTHH:mm:ss.SSSSSSSSSZ"}`)
	random := rand.New(rand.NewPCG(1, 2))
	var codes []uint64
	for i := range 1500 {
		for _, column := range s.Columns {
			codes = append(codes, []uint64{0, column.Last(), random.Uint64N(column.Last())}[min(i, 2)])
		}
	}
	lone := parse(t, digit)
	for _, name := range names {
		for _, c := range []struct {
			schema *schema.Schema
			codes  []uint64
		}{{s, codes}, {s, nil}, {lone, []uint64{10, 3, 10}}} {
			content := written(t, name, c.schema, c.codes...)
			if got, err := read(t, name, content, c.schema, false); err != nil || !slices.Equal(got, c.codes) {
				t.Errorf("%s: %d codes of %d, %v", name, len(got), len(c.codes), err)
			}
			if len(c.codes) < 9 && !bytes.Equal(content, written(t, "/elsewhere/other-"+name, c.schema, c.codes...)) {
				t.Errorf("%s: the same rows gave other bytes", name)
			}
		}
		if got, err := read(t, "standard input", written(t, name, lone, 3), lone, false); !slices.Equal(got, []uint64{3}) {
			t.Errorf("%s, without its name: got %v, %v", name, got, err)
		}
	}
}

func TestTypedCellsIgnoreMarksAndFormats(t *testing.T) {
	const columns = "{name: x, type: number, min: 0, max: 9999, decimals: 3%s}, {name: day, type: date, min: 2020-01-01, max: 2029-12-31%s}"
	plain, codes := parse(t, fmt.Sprintf(columns, "", "")), []uint64{1234, 62, 1234000, 400}
	for _, name := range []string{"t.parquet", "t.xlsx"} {
		for _, keys := range [][]any{{`, thousands_mark: "."`, ", format: YYYY-DD-MM"}, {`, decimal_mark: ","`, ", format: MM/DD/YY"}, {`, thousands_mark: ","`, ", format: unix"}} {
			if got, err := read(t, name, written(t, name, plain, codes...), parse(t, fmt.Sprintf(columns, keys...)), false); !slices.Equal(got, codes) {
				t.Errorf("%s, %v: got %v, %v", name, keys, got, err)
			}
		}
	}
}

func TestNoRowChoosesTheFormat(t *testing.T) {
	s := parse(t, digit)
	for _, header := range []string{"PAR1,x", "PK,x", "{a},x", "[a],x"} {
		if got, err := read(t, "t", []byte(header+"\n\x15\x03\x04,3\n"), s, false); !slices.Equal(got, []uint64{3}) {
			t.Errorf("the header %q: got %v, %v", header, got, err)
		}
	}
	var unnamed []string
	for _, first := range []string{"", `{"x":`, "[", "\x1f\x8b\x08", "\x28\xb5\x2f\xfd", "PAR1\x15", "PK\x03\x04", "\xff\xfe", "x"} {
		if got, err := read(t, "t.jsonl", []byte(first+"\n{\"x\":3}\n"), s, true); !slices.Equal(got, []uint64{3}) {
			t.Errorf("the first line %q: got %v, %v", first, got, err)
		}
	}
	for _, text := range []string{"", "{\"x\":3}\n", "oops\n{\"x\":3}\n"} {
		_, err := read(t, "standard input", []byte(text), s, true)
		unnamed = append(unnamed, fmt.Sprint(err))
	}
	if len(slices.Compact(unnamed)) != 1 || !strings.Contains(unnamed[0], ".jsonl") {
		t.Errorf("sealed messages depend on the lines: %q", unnamed)
	}
	for _, name := range []string{"t.jsonl", "t.csv"} {
		if _, err := read(t, name, []byte(`{"SECRET":3}`), schema.Everything().At(1), true); !strings.Contains(fmt.Sprint(err), "would not be private") {
			t.Errorf("%s, without a schema: got %v", name, err)
		}
	}
}

func TestByteOrderMarks(t *testing.T) {
	s := parse(t, digit)
	for _, marking := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		for _, text := range []string{"\"x\"\n3\n4\n", "{\"x\":3}\n{\"x\":4}\n"} {
			marked, _ := marking.NewEncoder().Bytes([]byte(text))
			got, err := read(t, "standard input", marked, s, false)
			if text[0] == '{' && marking != unicode.UTF8BOM { // a row's first bytes may not choose how the others are read
				if !strings.Contains(fmt.Sprint(err), "UTF-16") {
					t.Errorf("%q: got %v, %v", marked, got, err)
				}
			} else if !slices.Equal(got, []uint64{3, 4}) {
				t.Errorf("%q: got %v, %v", marked, got, err)
			}
		}
	}
	// Where the name says JSON Lines, the first line is a row, and its mark is its own.
	if got, err := read(t, "t.jsonl", []byte("\ufeff{\"x\":3}\n\ufeff{\"x\":4}\n"), s, true); !slices.Equal(got, []uint64{3, 4}) {
		t.Errorf("joined files: got %v, %v", got, err)
	}
	for start, want := range map[string]string{"\xff\xfe\x00\x00x\x00\x00\x00": "UTF-32", "\xfd7zXZ\x00": "xz", "\ufeff[\n{}]": "one JSON document"} {
		if _, err := read(t, "t.csv", []byte(start), s, false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", start, err)
		}
	}
}

func TestAFileCutShortIsRefused(t *testing.T) {
	s := parse(t, digit)
	for _, name := range names[3:] {
		content := written(t, name, s, 1, 2, 3, 4, 5, 6, 7, 8, 9)
		for length := 5; length < len(content); length += 1 + len(content)/60 {
			if _, err := read(t, name, content[:length], s, true); !errors.Is(err, records.ErrDamaged) {
				t.Fatalf("%s, cut at %d of %d: got %v", name, length, len(content), err)
			}
		}
		failing := io.MultiReader(bytes.NewReader(content[:len(content)-1]), iotest.ErrReader(os.ErrDeadlineExceeded))
		if _, _, err := code(t.Context(), File{Name: name, Stream: failing}, s, false); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s, from a failing stream: got %v", name, err)
		}
	}
}

func TestAbsurdCompressionIsRefused(t *testing.T) {
	s := parse(t, digit)
	encoder, _ := zstd.NewWriter(nil)
	frame := encoder.EncodeAll(bytes.Repeat([]byte("1"), 1<<20), nil)
	bomb := append(written(t, "t.zst", s), bytes.Repeat(frame, 1000)...)
	if _, err := read(t, "t.zst", bomb, s, true); !errors.Is(err, records.ErrOverpacked) {
		t.Errorf("zstd: got %v", err)
	}
	var book bytes.Buffer
	archive := zip.NewWriter(&book)
	archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 31})
	archive.Close()
	if _, err := read(t, "t.xlsx", book.Bytes(), s, false); !errors.Is(err, records.ErrOverpacked) {
		t.Errorf("xlsx: got %v", err)
	}
}

func TestFoldersOfParts(t *testing.T) {
	s, float := parse(t, digit), parse(t, "{name: x, type: number, min: 0, max: 9, decimals: 1}")
	both := parse(t, digit+`, {name: town, type: category, values: [a b, SECRET], nullable: true}`)
	readWith := func(sealed bool, extra string, content []byte) ([]uint64, error) {
		folder := t.TempDir()
		for name, content := range map[string][]byte{
			"town=a%20b/0.parquet": written(t, "t.parquet", s, 1, 2), "town=__HIVE_DEFAULT_PARTITION__/000000_0": written(t, "t.parquet", float, 30),
			"_SUCCESS": nil, "town=a%20b/.0.parquet.crc": nil, "_temporary/1.parquet": nil, "README.md": nil, extra: content,
		} {
			path := filepath.Join(folder, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		rows, _, err := code(t.Context(), File{Name: folder}, both, sealed)
		if err != nil {
			return nil, err
		}
		return codesOf(rows), nil
	}
	if got, err := readWith(true, "town=SECRET.metadata.json/0.parquet", written(t, "t.parquet", s)); !slices.Equal(got, []uint64{3, 2, 1, 0, 2, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, c := range []struct {
		name    string
		content []byte
		sealed  bool
		want    string
	}{
		{"town=zSECRET/9.parquet", written(t, "t.parquet", parse(t, digit+",{name: y, type: category, values: [a]}")), false, "town=*/9.parquet: the parts do not all have the same columns"},
		{"town=zSECRET/SECRET.parquet", nil, true, "damaged"},
		{"_delta_log/0.json", nil, false, "old and deleted rows"},
	} {
		if _, err := readWith(c.sealed, c.name, c.content); !strings.Contains(fmt.Sprint(err), c.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestUnlistedIDsAreNoticedInEveryFormat(t *testing.T) {
	withIDs := parse(t, digit+", {name: user_id, type: integer, min: 0, max: 9}")
	for _, name := range names {
		_, tally, err := code(t.Context(), File{Name: name, Stream: bytes.NewReader(written(t, name, withIDs, 1, 5, 2, 5))}, parse(t, digit), false)
		if err != nil || len(tally.Suspects) != 1 || len(tally.Suspects[0].Hashes) != 2 || tally.Suspects[0].Hashes[0] != tally.Suspects[0].Hashes[1] {
			t.Errorf("%s: no warning, %v", name, err)
		}
	}
}

func TestAVisitorSeesUnreadableRecordsToo(t *testing.T) {
	all := parse(t, "{name: user, type: category, values: [u, v]}, {name: x, type: category, values: [3, bad]}, {name: unused, type: category, values: [a]}")
	by, _ := parse(t, "{name: x, type: integer, min: 0, max: 9}").In(0, "user")
	for _, name := range names {
		seen := ""
		var tally *rows.Tally
		err := File{Name: name, Stream: bytes.NewReader(written(t, name, all, 0, 0, 0, 1, 1, 0))}.Read(t.Context(), requestFor(by, true), func(stream *records.Stream) (err error) {
			tally, err = rows.Visit(t.Context(), stream, rows.Room{}, func(fields [][]byte) {
				seen += fmt.Sprintf("%s:%s ", fields[stream.Binding.UserField], fields[stream.Binding.Fields[0]])
			})
			return err
		})
		if err != nil || seen != "u:3 v:bad " || tally.Records != 2 {
			t.Errorf("%s: saw %q, %v", name, seen, err)
		}
	}
}

// Whatever the bytes, reading ends in rows or in advice.
func FuzzRead(f *testing.F) {
	s := parse(f, digit)
	for i, name := range names {
		f.Add(written(f, name, s, 1, 10, 3), uint8(i), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, content []byte, name uint8, sealed bool) {
		if _, err := read(t, names[int(name)%len(names)], content, s, sealed); err != nil && !strings.Contains(err.Error(), "\n  ") {
			t.Errorf("an error without a remedy: %v", err)
		}
	})
}

func code(ctx context.Context, file File, s *schema.Schema, sealed bool) (table *rows.Table, tally *rows.Tally, err error) {
	err = file.Read(ctx, requestFor(s, sealed), func(stream *records.Stream) error {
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
