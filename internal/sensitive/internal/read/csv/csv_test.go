package csv

import (
	"bytes"
	"context"
	standard "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	writer "github.com/moraine/moraine/internal/write/csv"
)

func parseSchema(t testing.TB, columns string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse([]byte("columns: [" + columns + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const (
	price = "{name: price, type: number, min: 0, max: 100, decimals: 1}"
	shop  = `{name: shop, type: category, values: [café, "a,b", "say \"hi\"", "two\nlines"], nullable: true}`
)

// spell writes a table back as text.
func spell(t testing.TB, rows *rows.Table) string {
	var codes []uint64
	for i := range uint32(rows.Rows()) {
		for j := range rows.Columns {
			codes = append(codes, rows.Columns[j].At(i))
		}
	}
	text := bytes.NewBuffer(writer.AppendRecord(nil, rows.Schema.Names()))
	if err := writer.NewCodeWriter(text, rows.Schema, ',', int64(rows.Rows())).Write(t.Context(), codes); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func read(t testing.TB, text, columns string, sealed bool) (string, *rows.Tally) {
	t.Helper()
	rows, tally, err := code(t.Context(), strings.NewReader(text), parseSchema(t, columns), sealed)
	if err != nil {
		t.Fatalf("%.80q: %v", text, err)
	}
	return spell(t, rows), tally
}

func TestDialectsGiveTheSameRows(t *testing.T) {
	const want = "price,shop\n1.5,café\n20.0,\n"
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(want)
	for name, text := range map[string]string{
		"plain":          want,
		"no last end":    "price,shop\n1.5,café\n20,",
		"CRLF":           "price,shop\r\n1.5,\"café\"\r\n20,\r\n",
		"doubled CR":     "price,shop\r\r\n1.5,\"café\"\r\r\n20,\r\r\n",
		"CR":             "price,shop\r1.5,café\r20,\r",
		"marked UTF-8":   "\ufeff\"price\",shop\n1.5,café\n20,\n",
		"UTF-16":         utf16,
		"semicolons":     "sep=;\nprice;shop\n1,5;café\n20;\n",
		"tabs":           "price\tshop\n1.5\tcafé\n20\t\n",
		"bars":           "price|shop|\n1.5|café|\n20||\n",
		"rows trail":     "price,shop\n1.5,café,\n20,, ,\n",
		"header trails":  "price,shop,,\n1.5,café\n20,,\n",
		"title":          "\"Prices, 2026\n\n price , shop\n\n1.5, café \n,\n20,NA\n\n",
		"unlisted":       "id,price,note,shop\nu1,1.5,5\" nail,café\nu2,20,,\n",
		"ragged":         "price,shop\n1.5,café\n3\n4,café,x\n20,\n",
		"bad, not empty": "price,shop\n1.5,café\nNaN,café\n,café\n20,new\n",
	} {
		for _, sealed := range []bool{false, true} {
			if got, _ := read(t, text, shop+","+price, sealed); got != want {
				t.Errorf("%s, sealed=%v: got %q", name, sealed, got)
			}
		}
	}
}

func TestQuotingRoundTrips(t *testing.T) {
	for _, c := range [][2]string{
		{shop + "," + price, "shop,price\n\"a,b\",1.0\n\"say \"\"hi\"\"\",2.0\n\"two\nlines\",3.0\n"},
		{shop, "shop\n\"\"\ncafé\n"},
	} {
		if got, _ := read(t, c[1], c[0], false); got != c[1] {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
	if got, _ := read(t, "shop\n\ncafé\n\n", shop, false); got != "shop\n\"\"\ncafé\n\"\"\n" {
		t.Errorf("blank lines of a one-column file: got %q", got)
	}
	if got, _ := read(t, "x\n1,5\n", `{name: x, type: number, min: 0, max: 9, decimal_mark: ","}`, false); got != "x\n1.5\n" {
		t.Errorf("decimal commas in a one-column file: got %q", got)
	}
}

func TestFlawsAreErrorsUnlessSealed(t *testing.T) {
	long := strings.Repeat("x", MaxRecordBytes)
	for _, c := range [][2]string{
		{"2,\"café", "line 3: a quoted field is never closed"},
		{"2,\"caf\"é", "line 3: a quoted field is not closed properly"},
		{"2," + long, "line 3: the row is longer"},
		{"2," + long + long + long, "line 3: the row is longer"},
		{"2,\"" + long + long, "line 3: a quoted field is never closed"},
		{"2" + strings.Repeat(",", MaxFields), "100,000 fields"},
	} {
		text := "price,shop\n1,café\n" + c[0] + "\n3,café\n"
		if _, _, err := code(t.Context(), strings.NewReader(text), parseSchema(t, price), false); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.20q: got %v", c[0], err)
		}
		if got, tally := read(t, text, price, true); got != "price\n1.0\n3.0\n" || tally.Records != 3 {
			t.Errorf("%.20q, sealed: got %q from %d records", c[0], got, tally.Records)
		}
	}
}

func TestFilesWithoutAHeader(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "empty",
		"cost,shop\n":        `line 1: the header has no column "price"`,
		"1,SECRET\n":         "no header",
		"p\x00r\x00":         "UTF-16 without",
		"price,shop,price\n": "twice",
		strings.Repeat("\n", 50) + "price,shop\n": "first 50 lines",
	} {
		_, _, err := code(t.Context(), strings.NewReader(text), parseSchema(t, price+","+shop), false)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.30q: got %v", text, err)
		}
	}
	var messages []string
	for _, text := range []string{"", "shop,SECRET\n", "\x00\n"} {
		_, _, err := code(t.Context(), strings.NewReader(text), parseSchema(t, price+","+shop), true)
		messages = append(messages, fmt.Sprint(err))
	}
	if len(slices.Compact(messages)) != 1 {
		t.Errorf("sealed messages depend on the lines: %q", messages)
	}
}

func TestNoRowDecidesWhereTheHeaderIs(t *testing.T) {
	// Sealed, a row cannot stand in for a header that does not match.
	for _, row := range []string{"u,1", "u,PRICE", "price,Price"} {
		if _, _, err := code(t.Context(), strings.NewReader("id,cost\n"+row+"\n"), parseSchema(t, price), true); !strings.Contains(fmt.Sprint(err), "no header") {
			t.Errorf("with the row %q: got %v", row, err)
		}
	}
	for name, text := range map[string]string{
		"a row closes a title's quote": "\"Prices\nid,price\nu,1\nu,2\nu\",price\n",
		"and ends it with CR":          "\"Prices\nid,price\nu,1\nu,2\nu\",price\ru,7\n",
		"a wrapped name":               "id,\"long\nname\",price\nu,v,1\nu,v,2\n",
		"LF in a name, CR after it":    "\"patient\nid\",price\ru,1\ru,2\r",
		"CR in a name, LF after it":    "\"patient\rid\",price\nu,1\nu,2\n",
	} {
		if got, _ := read(t, text, price, false); got != "price\n1.0\n2.0\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFailedReadIsNotAShortTable(t *testing.T) {
	rows := "price\n" + strings.Repeat("1\n", MaxHeaderBytes)
	input := io.MultiReader(strings.NewReader(rows), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, _, err := code(t.Context(), input, parseSchema(t, price), false); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestLargeFilesKeepOrderAndLineNumbers(t *testing.T) {
	var text strings.Builder
	text.WriteString("price,shop\n")
	const rows = 200_000
	for i := range rows {
		fmt.Fprintf(&text, "%d.%d,\"two\nlines\"\n", i%97, i%10)
	}
	got, tally := read(t, text.String()+"500,\n", price+","+shop, false)
	if got != text.String()+"100.0,\n" {
		t.Error("the rows changed")
	}
	if tally.LeftOut != 0 || tally.Multiline.Count != rows || tally.Cells[0][codec.Clamped].FirstLine != 2*rows+2 {
		t.Errorf("the tally: %+v", tally)
	}
}

func TestGuessFindsTheHeader(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n":                         "a|b",
		"a,b":                                "a|b",
		"Sales\n\na;b\n1,5;2\n2,5;3\n":       "a|b",
		"sep=;\na;b\n1;2\n":                  "a|b",
		"Sales,,\n,,\na,b,c\n1,2,3\n4,5,6\n": "a|b|c",
		"Sales,\na,b\n1,2\n4,5\n":            "a|b",
		"Sales, 2026\na,b,c\n1,2,3\n":        "a|b|c",
		",a,b\n0,1,2\n":                      "|a|b",
		"x\n1,5\n2,5\n":                      "x",
		"1,2\n3,4\n":                         "",
	} {
		got := ""
		if opened, err := Open(strings.NewReader(text), requestFor(nil, false)); err == nil {
			got = strings.Join(opened.Binding.Header, "|")
		}
		if got != want {
			t.Errorf("%q: header %q, want %q", text, got, want)
		}
	}
}

// scanAll returns the records of a text cut into chunks of the given size. A
// flawed record is nil.
func scanAll(text string, size int, how mode) (records [][]string) {
	chunks := chunker{dialect: dialect{',', '\n', how}, input: strings.NewReader(text), size: size}
	var buffer []byte
	for s := new(scanner); ; {
		if more, _ := chunks.next(&buffer, s); !more {
			return records
		}
		for len(s.rest) > 0 {
			var record []string
			if s.next() == sound {
				for _, field := range s.fields {
					record = append(record, string(field))
				}
			}
			if records = append(records, record); record == nil && how == strict {
				return records
			}
		}
	}
}

func checkScanner(t *testing.T, text string, size int) {
	whole := scanAll(text, len(text)+1, strict)
	if cut := scanAll(text, size, strict); !reflect.DeepEqual(cut, whole) {
		t.Fatalf("%q in chunks of %d gives %q, and whole %q", text, size, cut, whole)
	}
	// Sealed, the cuts must not matter either, and a valid file must read as it does unsealed.
	reader := standard.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	_, flaw := reader.ReadAll()
	sealed, isValid := scanAll(text, size, lenient), flaw == nil && (len(whole) == 0 || whole[len(whole)-1] != nil)
	if uncut := scanAll(text, len(text)+1, lenient); !reflect.DeepEqual(sealed, uncut) || isValid && !reflect.DeepEqual(sealed, whole) {
		t.Fatalf("%q sealed gives %q in chunks of %d, %q whole, and unsealed %q", text, sealed, size, uncut, whole)
	}
	// Under a stranger's plan, each line must read as it would alone.
	var alone [][]string
	for line := range strings.Lines(text) {
		alone = append(alone, scanAll(line, len(line)+1, oneLine)...)
	}
	if sealed := scanAll(text, size, oneLine); !reflect.DeepEqual(sealed, alone) || len(alone) != len(slices.Collect(strings.Lines(text))) {
		t.Fatalf("%q sealed gives %q, and line by line %q", text, sealed, alone)
	}
	// The standard reader is the oracle, but for its own ways: it skips blank
	// lines, rewrites carriage returns, and refuses a quote inside a bare field.
	oracle := standard.NewReader(strings.NewReader(text))
	oracle.FieldsPerRecord = -1
	want, err := oracle.ReadAll()
	if strings.Contains(text, "\r") || errors.Is(err, standard.ErrBareQuote) {
		return
	}
	if flawed := len(whole) > 0 && whole[len(whole)-1] == nil; flawed != (err != nil) {
		t.Fatalf("%q gives %q, but the standard reader says %v", text, whole, err)
	}
	blank := func(record []string) bool { return len(record) == 1 && record[0] == "" }
	if err == nil && !slices.EqualFunc(slices.DeleteFunc(whole, blank), slices.DeleteFunc(want, blank), slices.Equal) {
		t.Fatalf("%q gives %q, want %q", text, whole, want)
	}
}

func TestScannerOnRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "long field", ",", ",", "\n", "\n", `"`, `""`, `,"q,`, `",`, "\r\n"}
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(14) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkScanner(t, text.String(), 1+random.IntN(9))
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("a,\"b\"\"\n\",c\r\n\"d", uint8(3))
	f.Fuzz(func(t *testing.T, text string, size uint8) { checkScanner(t, text, int(size)+1) })
}

// Whatever is read must be written so that it reads back the same.
func FuzzRead(f *testing.F) {
	f.Add("Title\nshop;price;day\ncaf\xe9;1,5;1/2/2020\n\"two\nlines\";1e1;\n", true)
	f.Add("\xff\xfep\x00", false)
	columns := shop + "," + price + ",{name: day, type: date, min: 2020-01-01, max: 2021-01-01, format: D/M/YYYY, nullable: true}"
	s := parseSchema(f, columns)
	f.Fuzz(func(t *testing.T, text string, sealed bool) {
		if opened, err := Open(strings.NewReader(text), requestFor(nil, false)); err == nil {
			opened.Each(t.Context(), func(records.Record) error { return nil })
		}
		rows, _, err := code(t.Context(), strings.NewReader(text), s, sealed)
		if err != nil {
			return
		}
		written := spell(t, rows)
		if again, _ := read(t, written, columns, false); again != written {
			t.Errorf("%q reads back as %q", written, again)
		}
	})
}

func code(ctx context.Context, input io.Reader, s *schema.Schema, sealed bool) (*rows.Table, *rows.Tally, error) {
	stream, err := Open(spelling.Decode(input), requestFor(s, sealed))
	if err != nil {
		return nil, nil, err
	}
	return rows.Read(ctx, stream, rows.Room{})
}

func requestFor(s *schema.Schema, sealed bool) records.Request {
	if sealed {
		return records.Request{Schema: s, Audience: records.Anyone}
	}
	return records.Request{Schema: s, Audience: records.Owner}
}
