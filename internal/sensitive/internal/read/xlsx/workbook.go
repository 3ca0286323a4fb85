// Package xlsx reads Excel workbooks, a row at a time.
//
// A cell is spelled from its own value, type and style. The shared strings and the
// styles are tables that cells point into: a bad entry spoils only the rows that use it.
package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Limits on the parts that are held in memory.
const (
	maxSheets       = 1000
	maxIndexBytes   = 32 << 20 // of the list of sheets, or of styles
	maxStringsBytes = 2<<30 - 1
)

var (
	errDamaged     = records.Damaged("workbook")
	errNotWorkbook = message.WithRemedy(errors.New("the file is a zip archive, but not an .xlsx workbook"),
		"Unpack an archive. Save another kind of spreadsheet, such as .ods or .xlsb, as .xlsx or CSV.")
)

type workbook struct {
	parts     map[string]*zip.File // by name, in lower case
	allowance int64                // what is left of the bytes that it may unpack to
	sheets    []sheetEntry
	serial    spelling.Serial
	formats   []numberFormat // by style
	strings   sharedStrings
}

type sheetEntry struct {
	name, part string
	hidden     bool
}

func openWorkbook(content *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked to disk
		return nil, errDamaged
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	b := &workbook{parts: map[string]*zip.File{}, allowance: records.MaxUnpacked(content.Size()), serial: spelling.Excel}
	for _, file := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	if b.parts["_rels/.rels"] == nil {
		return nil, errNotWorkbook
	}
	top, err := b.relationsOf("")
	if err != nil {
		return nil, err
	}
	main := top.ofType("officeDocument")
	if path.Ext(main) != ".xml" {
		return nil, errNotWorkbook
	}
	return b, b.readIndex(main)
}

// readIndex reads all but the sheets.
func (b *workbook) readIndex(main string) error {
	var index struct {
		XMLName    xml.Name
		Properties struct {
			Date1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.unmarshal(main, &index); err != nil {
		return err
	}
	if index.XMLName.Local != "workbook" {
		return errNotWorkbook
	}
	if isTrue(index.Properties.Date1904) {
		b.serial = spelling.Excel1904
	}
	related, err := b.relationsOf(main)
	if err != nil {
		return err
	}
	worksheets := map[string]string{} // a chart has a tab too
	for _, r := range related {
		if path.Base(r.Type) == "worksheet" {
			worksheets[r.ID] = r.Target
		}
	}
	if len(index.Sheets) > maxSheets {
		return message.WithRemedy(fmt.Errorf("the workbook has more than %s", message.Count(maxSheets, "sheet")), "Save the table's sheet in a workbook of its own.")
	}
	for _, sheet := range index.Sheets {
		if part, ok := worksheets[sheet.ID]; ok {
			b.sheets = append(b.sheets, sheetEntry{name: sheet.Name, part: part, hidden: sheet.State != "" && sheet.State != "visible"})
		}
	}
	if part := related.ofType("styles"); part != "" {
		if err := b.readStyles(part); err != nil {
			return err
		}
	}
	if part := related.ofType("sharedStrings"); b.parts[part] != nil {
		return b.readStrings(part)
	}
	return nil
}

func isTrue(flag string) bool { return flag == "1" || flag == "true" }

type relations []struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// relationsOf lists the parts that a part refers to, with targets as keys of b.parts.
func (b *workbook) relationsOf(part string) (relations, error) {
	var list struct {
		Relations relations `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := b.unmarshal(folder+"_rels/"+name+".rels", &list)
	for i, r := range list.Relations {
		if !path.IsAbs(r.Target) {
			r.Target = path.Join("/", folder, r.Target)
		}
		list.Relations[i].Target = strings.ToLower(r.Target[1:])
	}
	return list.Relations, err
}

func (list relations) ofType(name string) string {
	for _, r := range list {
		if path.Base(r.Type) == name {
			return r.Target
		}
	}
	return ""
}

// open pays for a part by its stated size, which the zip reader holds it to.
func (b *workbook) open(part string, limit int64) (io.Reader, error) {
	file := b.parts[part]
	if file == nil {
		return nil, errDamaged
	}
	if file.UncompressedSize64 > uint64(b.allowance) {
		return nil, records.ErrOverpacked
	}
	if file.UncompressedSize64 > uint64(limit) {
		return nil, message.WithRemedy(errors.New("the workbook has too many styles or too much text to hold in memory"), "Save the sheet as CSV.")
	}
	b.allowance -= int64(file.UncompressedSize64)
	content, err := file.Open() // holds nothing that needs closing
	if err != nil {
		return nil, errDamaged
	}
	return content, nil
}

func (b *workbook) unmarshal(part string, into any) error {
	content, err := b.open(part, maxIndexBytes)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(content)
	if err != nil {
		return errDamaged
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if decoder.Decode(into) != nil {
		return errDamaged
	}
	return nil
}

// sharedStrings holds the text of a workbook's cells, end to end.
type sharedStrings struct {
	text []byte
	ends []int32
	bad  map[int]bool
}

func (b *workbook) readStrings(part string) error {
	content, err := b.open(part, maxStringsBytes)
	if err != nil {
		return err
	}
	s, tags := &b.strings, newTokenizer(content)
	s.bad = map[int]bool{}
	var guard memory.Guard
	for tags.next() {
		if string(tags.name) != "si" || tags.closes {
			continue
		}
		item := tags.appendContent(s.text, "si")
		held := int64(len(item.text) + 4*len(s.ends)) // growing takes a longer copy
		if err := guard.Admit("the workbook's text", int64(len(item.text)-len(s.text)+4), held+held/4); err != nil {
			return message.WithRemedy(err, "Save the table as CSV, or allow Moraine more memory.")
		}
		s.text = item.text
		if !item.sound {
			s.bad[len(s.ends)] = true
		}
		s.ends = append(s.ends, int32(len(s.text)))
	}
	return tags.err
}

func (s *sharedStrings) at(index int) ([]byte, bool) {
	if index < 0 || index >= len(s.ends) || s.bad[index] {
		return nil, false
	}
	if index == 0 {
		return s.text[:s.ends[0]], true
	}
	return s.text[s.ends[index-1]:s.ends[index]], true
}
