package jsonl

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// read returns the rows as text, and the number of records.
func read(t *testing.T, text string, sealed bool) (string, int64) {
	s, _ := schema.Parse([]byte(`columns: [{name: unit_price, type: number, min: 0, max: 9999, thousands_mark: ".", nullable: true},
  {name: shop, type: category, values: [café, "true"], nullable: true}]`))
	rows, tally, err := code(t.Context(), strings.NewReader(text), s, sealed)
	if err != nil {
		t.Fatalf("%.80q: %v", text, err)
	}
	var spelled []byte
	for i := range uint32(rows.Rows()) {
		for j, column := range s.Columns {
			spelled = append(column.Append(spelled, rows.Columns[j].At(i)), ",;"[j])
		}
	}
	return string(spelled), tally.Records
}

func TestEachLineIsReadAlone(t *testing.T) {
	const other = `{"shop":"café","unit_price":1}` + "\n"
	for line, want := range map[string]string{
		`{"unit_price": 1.234, "shop": true}`:                            "1.234,true;",
		`{"unit_price": "1.234", "shop": "caf\u00e9"}`:                   "1234,café;",
		"\ufeff {\"Unit Price\":2e1,\"shop\":\"café\"}\r":                "20,café;",
		`{"UNIT_PRICE":3,"UNIT_PRICE":4,"unit_price":5}`:                 "5,;",
		`{"x":{"shop":"café","y":["}"]},"x":1,"unit_price":6}`:           "6,;",
		`{"unit_price":NaN,"shop":null}`:                                 ",;",
		`{}`:                                                             ",;",
		`{"unit_price":1,"unit_price":2}`:                                "",
		`{"unit_price":1}{"unit_price":2}`:                               "",
		`{"unit_price":1,"shop":"caf`:                                    "",
		`[1]`:                                                            "",
		`{"unit_price":1}` + strings.Repeat(" ", records.MaxRecordBytes): "",
	} {
		for _, sealed := range []bool{false, true} {
			if got, records := read(t, line+"\n\n"+other+line, sealed); got != want+"1,café;"+want || records != 3 {
				t.Errorf("%.60q: got %q from %d records", line, got, records)
			}
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add(`{"shop":"a\n\ud83d\ude00", "unit_price":-1.5e3, "c":[{"d":"]"}], "e":null, "f":false}`)
	f.Add(`{"unit_price":`)
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.ReplaceAll(line, "\n", " ")
		const other = `{"unit_price":7}` + "\n"
		alone, records := read(t, line, true)
		if among, _ := read(t, other+line+"\n"+other, true); records > 1 || among != "7,;"+alone+"7,;" {
			t.Fatalf("it gives %q alone, and %q among others", alone, among)
		}

		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &want) != nil || want == nil || !utf8.ValidString(line) {
			return
		}
		members, ok := parseObject(nil, []byte(line))
		got := map[string]string{}
		for _, m := range members {
			got[string(m.key)] = string(m.value)
		}
		if !ok || len(got) != len(want) {
			t.Fatalf("got %q, %v", got, ok)
		}
		for key, raw := range want {
			text := ""
			if json.Unmarshal(raw, &text) != nil {
				text = string(raw)
			}
			if got[key] != text {
				t.Errorf("%q is %q, want %q", key, got[key], text)
			}
		}
	})
}

func TestABatchOfEmptyObjectsHasFewCells(t *testing.T) {
	const columns, lines = 1000, 100
	r, b, read := newLineReader(strings.NewReader(strings.Repeat("{}\n", lines)), columns), new(batch), int64(0)
	for more, _ := r.load(b); more; more, _ = r.load(b) {
		for line := range b.objects {
			if read++; line != read || (line-b.firstLine)*columns > batchCells {
				t.Fatalf("line %d came as line %d, in the batch from line %d", read, line, b.firstLine)
			}
		}
	}
	if read != lines {
		t.Errorf("%d lines were read", read)
	}
}

func code(ctx context.Context, input io.Reader, s *schema.Schema, sealed bool) (*rows.Table, *rows.Tally, error) {
	stream, err := Open(input, requestFor(s, sealed))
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
