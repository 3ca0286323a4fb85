package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/write/record"
	writer "github.com/moraine/moraine/internal/write/xlsx"
)

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func dump(content []byte) (string, error) {
	text, err := Open(section(content), "", requestFor(nil, false))
	if err != nil {
		return "", err
	}
	lines := strings.Join(text.Binding.Header, "|")
	err = text.Each(context.Background(), func(r records.Record) error {
		lines += "\n" + string(bytes.Join(r.Fields, []byte("|")))
		return nil
	})
	return lines, err
}

func TestWorkbooksOfOtherPrograms(t *testing.T) {
	const want = "zip|fee|paid|day|seen|opens|note\n" +
		"00501|0.3|true|2026-03-04|2026-03-04 23:59:59|08:30:00|a & <b>\n" +
		"10001|-1234.5|false|1950-01-01|2026-01-01 00:00:00||#N/A"
	for _, name := range []string{"openpyxl", "1904", "libreoffice"} {
		content, _ := os.ReadFile(filepath.Join("testdata", name+".xlsx"))
		if got, err := dump(content); got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// build returns a workbook with the given shared strings, and sheets of the given rows.
// A sheet whose rows start with "hidden" is so.
func build(items string, sheets ...string) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	put := func(name, text string) {
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
		io.WriteString(part, text)
	}
	index, related := "", `<Relationship Type="/sharedStrings" Target="/xl/strings.xml"/>`
	for i, rows := range sheets {
		state := "visible"
		if strings.HasPrefix(rows, "hidden") {
			state = "hidden"
		}
		index += fmt.Sprintf(`<sheet name="Tab%d" r:id="%[1]d" state="%s"/>`, i, state)
		related += fmt.Sprintf(`<Relationship Id="%d" Type="/worksheet" Target="%[1]d.xml"/>`, i)
		put(fmt.Sprintf("xl/%d.xml", i), "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
	}
	put("_rels/.rels", `<Relationships><Relationship Type="/officeDocument" Target="xl/workbook.xml"/></Relationships>`)
	put("xl/workbook.xml", "<workbook><sheets>"+index+"</sheets></workbook>")
	put("xl/_rels/workbook.xml.rels", "<Relationships>"+related+"</Relationships>")
	put("xl/strings.xml", "<sst>"+items+"</sst>")
	archive.Close()
	return content.Bytes()
}

func textRow(cells ...string) string {
	return `<row><c t="str"><v>` + strings.Join(cells, `</v></c><c t="str"><v>`) + "</v></c></row>"
}

var testSchema, _ = schema.Parse([]byte(`columns: [{name: x, type: number, min: 0, max: 9999, thousands_mark: ".", nullable: true},
  {name: word, type: category, values: ["a<b", "\t_x0041_"], nullable: true}]`))

func read(t *testing.T, content []byte, sheet string, s *schema.Schema, sealed bool) (string, error) {
	rows, _, err := code(t.Context(), section(content), sheet, s, sealed)
	if err != nil {
		return "", err
	}
	var spelled []byte
	for i := range uint32(rows.Rows()) {
		for j, column := range rows.Schema.Columns {
			spelled = append(column.Append(spelled, rows.Columns[j].At(i)), ",;"[j])
		}
	}
	return string(spelled), nil
}

func TestEachRowIsReadAlone(t *testing.T) {
	const items = `<si><r><t>a</t></r><r><rPr><b/></rPr><t>&lt;b</t></r><rPh><t>ruby</t></rPh></si><si><t>a<b</t></si><si><t>a&#60;b</t></si>`
	for row, want := range map[string]string{
		`<row><c><v>1.234</v></c><c t="s"><v>0</v></c></row>`:                           "1.234,a<b;",
		`<row><c t="str"><f>A1</f><v>1.234</v></c><c t="s"><v>2</v></c></row>`:          "1234,a<b;",
		`<x:row r='9'><x:c r='B9' t='str'><x:v><![CDATA[a<b]]></x:v></x:c></x:row>`:     ",a<b;",
		`<row><!-- <c> --><c><v>2</v></c><c r="B1" t="str"><v>&` + "\x01</v></c></row>": "2,;",
		`<row><c><v>3</v></c><c r="C1" t="s"><v>99</v></c></row>`:                       "3,;",
		`<row r="900"><c s="1"/><c r="F900"><v>1</v></c></row>`:                         "",
		`<row><c><v>1</v></c><c t="s"><v>1</v></c></row>`:                               "", // a bad shared string
		`<row><c><v>1</v></c><c t="s"><v>99</v></c></row>`:                              "",
		`<row><c><f>1+1</f><v/></c></row>`:                                              "", // never calculated
		`<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>`:                       "",
		`<row><c><v>1</v></c><c t="str"><v>a<"b</v></c></row>`:                          "",
		`<row><c t="inlineStr"><v>5</v><is><t>5</t></is></c></row>`:                     "5,;",
		`<row><c><v>1</v>`: "",
		textRow("1", strings.Repeat("long", maxTokenBytes)): "",
	} {
		content := build(items, textRow("Title")+textRow("x", "word")+row+textRow("7")+row)
		if got, err := read(t, content, "", testSchema, true); got != want+"7,;"+want || err != nil {
			t.Errorf("%.90s: got %q, %v", row, got, err)
		}
	}
}

func TestWhichSheetAndHeader(t *testing.T) {
	first, second, notes := textRow("x", "word")+textRow("1"), textRow("x", "word")+textRow("2"), textRow("SECRET", "notes")
	for i, c := range []struct {
		sheets []string
		name   string
		schema *schema.Schema
		sealed bool
		want   string
	}{
		{[]string{notes, "", second}, "", testSchema, false, "2,;"},
		{[]string{"hidden" + first, second}, "", testSchema, true, "2,;"},
		{[]string{first, second}, "", testSchema, false, `any of the sheets "Tab0", "Tab1"`},
		{[]string{first, second}, "tab1", testSchema, true, "2,;"},
		{[]string{first, second}, "Tab2", testSchema, false, `It has "Tab0", "Tab1"`},
		{[]string{notes, second}, "", testSchema, true, "Add --sheet"},
		{[]string{"", textRow("x")}, "", testSchema, false, `sheet "Tab1": row 1: the header has no column "word"`},
		{[]string{notes + first}, "", testSchema, true, "no header names"},
		{[]string{notes + first}, "", testSchema.At(2), true, "1,;"},
		{[]string{notes + first}, "", testSchema.At(1), true, "row 1 is not a header"},
		{[]string{textRow("SECRET", "12") + first}, "", schema.Everything(), false, "seems to have no header"},
		{[]string{"<row/>" + notes}, "", schema.Everything().At(1), true, "row 1, where the header should be"},
	} {
		got, err := read(t, build("", c.sheets...), c.name, c.schema, c.sealed)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "SECRET") {
			t.Errorf("case %d: got %q", i, got)
		}
	}
}

func TestAHugeTextInEveryRowIsRefused(t *testing.T) {
	content := build("<si><t>"+strings.Repeat("x", maxTokenBytes/2)+"</t></si>", textRow("x", "word")+strings.Repeat(`<row><c r="C1" t="s"><v>0</v></c></row>`, 2000))
	if _, err := read(t, content, "", testSchema, false); !errors.Is(err, records.ErrOverpacked) {
		t.Errorf("got %v", err)
	}
}

func TestFormatsThatMeanDates(t *testing.T) {
	for code, want := range map[string]numberFormat{
		"General": {}, "0.00E+00": {}, `0 "days"`: {}, `[Red]0.0\h`: {}, `#,##0 [$DM-407]`: {}, "00000": {digits: 5},
		"mmm": {date: true}, `[$-409]d/m/yy;@`: {date: true}, "m/d/yy h:mm AM/PM": {date: true, clock: true}, "mm:ss": {clock: true}, "[h]:mm": {clock: true, elapsed: true},
		"00000;@": {digits: 5}, "[$-409]00000": {digits: 5},
	} {
		if got := parseFormat(code); got != want {
			t.Errorf("%s: got %+v", code, got)
		}
	}
}

// Any text is written as well-formed XML without a formula, and comes back unchanged.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"=1+1", "<script>&amp;", " _x0041_x0042_\r\n\x00\uffff", "007"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), codec.MaxTextBytes)], "")
		var content bytes.Buffer
		w, _ := writer.NewWriter(&content, []record.Field{{Name: "x"}}, "")
		if err := errors.Join(w.Write([][]byte{[]byte(text)}), w.Close()); err != nil {
			t.Fatal(err)
		}
		if got, err := dump(content.Bytes()); got != "x\n"+text {
			t.Errorf("got %q, %v", got, err)
		}
		archive, _ := zip.NewReader(section(content.Bytes()), int64(content.Len()))
		part, _ := archive.Open("xl/worksheets/sheet1.xml")
		var sheet struct {
			Cells []struct {
				Type    string  `xml:"t,attr"`
				Formula *string `xml:"f"`
			} `xml:"sheetData>row>c"`
		}
		if err := xml.NewDecoder(part).Decode(&sheet); err != nil || len(sheet.Cells) != 2 || sheet.Cells[1].Type != "inlineStr" || sheet.Cells[1].Formula != nil {
			t.Errorf("got %+v, %v", sheet, err)
		}
	})
}

// No row, and no shared string, causes an error or changes the rows around it. Only markup
// that reaches beyond a row can, and that is the container's.
func FuzzRow(f *testing.F) {
	f.Add(`<c r="A2" s="1"><v>1.5</v></c><c t="s"><v>0</v></c>`, "<r><t>a&lt;b</t></r>")
	f.Add(`<c t="d"><v>2026-03-04</v></c><c t="inlineStr"><is><t><![CDATA[a]]></t></is></c>`, "<t>_x0009_</t>")
	f.Fuzz(func(t *testing.T, cells, item string) {
		got, err := read(t, build("<si>"+item+"</si>", textRow("x", "word")+textRow("7")+"<row>"+cells+"</row>"+textRow("8")), "", testSchema, true)
		if strings.Contains(cells, "<!") || strings.Contains(cells, "row") || strings.Contains(cells, "sheetData") {
			return
		}
		if err != nil || !strings.HasPrefix(got, "7,;") || !strings.HasSuffix(got, "8,;") || strings.Count(got, ";") > 3 {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestWithoutASchemaATitleIsNoHeader(t *testing.T) {
	content := build("", textRow("CANARY's caseload")+textRow("a", "b", "c")+textRow("x", "y", "z"), textRow("pay", "grade")+textRow("1", "2"))
	if _, _, err := code(t.Context(), section(content), "", schema.Everything(), false); err == nil || strings.Contains(err.Error(), "CANARY") {
		t.Errorf("got %v", err)
	}
	content = build("", textRow("a", "b")+textRow("x", "y")+textRow("x", "y", "a remark"))
	if rows, _, err := code(t.Context(), section(content), "", schema.Everything(), false); err != nil || rows.Rows() != 2 {
		t.Errorf("the rows that were looked at were lost: %v", err)
	}
}

func TestAStyleGivesNobodyASecondID(t *testing.T) {
	book := &workbook{formats: []numberFormat{{digits: 5}}}
	s := book.newSpeller(2)
	s.idFields = []int{0}
	cells, _ := s.spell(&row{text: []byte("123"), cells: []cell{{column: 0, end: 3}, {column: 1, end: 3}}})
	if got := string(bytes.Join(cells, []byte("|"))); got != "123|00123" {
		t.Errorf("got %s", got)
	}
	if cells, _ = s.spell(&row{text: []byte("00123.0 "), cells: []cell{{kind: inline, end: 8}}}); string(cells[0]) != "123" {
		t.Errorf("as text: got %s", cells[0])
	}
}

func TestAFlawedFirstRowIsNoHeader(t *testing.T) {
	content := build("", strings.Repeat(`<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>`, 2))
	if _, _, err := code(t.Context(), section(content), "", schema.Everything(), false); err == nil || !strings.Contains(err.Error(), "unreadable") {
		t.Errorf("got %v", err)
	}
}

func code(ctx context.Context, content *io.SectionReader, sheet string, s *schema.Schema, sealed bool) (*rows.Table, *rows.Tally, error) {
	stream, err := Open(content, sheet, requestFor(s, sealed))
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

func TestWhatIsHiddenIsNotReleasedUnseen(t *testing.T) {
	for _, hiding := range []string{`hidden="1"`, `hidden="true"`, `width="0" ht="0"`} {
		sheet := `<cols><col min="2" max="3" ` + hiding + `/></cols>` + textRow("a", "b", "c", "d") + textRow("1", "2", "3", "4") +
			strings.Replace(textRow("5", "6", "7", "8"), "<row>", "<row "+hiding+">", 1)
		table, tally, err := code(t.Context(), section(build("", sheet)), "", new(schema.Schema), false)
		if err != nil || !slices.Equal(table.Schema.Names(), []string{"a", "d"}) || tally.Hidden.Count != 1 || tally.Hidden.FirstLine != 3 {
			t.Fatalf("%s: got %+v, %v", hiding, tally, err)
		}
	}
}

func TestLineEndsAndDurations(t *testing.T) {
	if got := string(appendUnescaped(nil, []byte("a\r\nb&#13;"))); got != "a\nb\r" {
		t.Errorf("got %q", got)
	}
	if got := string(new(workbook).appendNumber(nil, []byte("400.5"), parseFormat("[h]:mm"), spelling.Style{})); got != "9612:00:00" {
		t.Errorf("got %q", got)
	}
}
