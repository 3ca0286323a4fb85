package xlsx

import (
	"bufio"
	"bytes"
	"html"
	"io"
	"regexp"
	"strconv"
	"unicode/utf16"
)

// maxTokenBytes is above the longest cell that Excel allows, even if all of it is escaped.
const maxTokenBytes = 256 << 10

// A tokenizer reads the XML of a sheet or of its strings, a tag at a time.
//
// Package encoding/xml gives up at the first control character or stray ampersand in a
// cell, which would let one row stop a sealed run. Here every "<" starts a tag afresh.
type tokenizer struct {
	input *bufio.Reader
	err   error
	ended bool
	held  bool // the tag is to be returned again
	long  []byte

	// These describe the last tag, and are valid until the next.
	name, attributes []byte
	closes, isEmpty  bool   // </name>, or <name/>
	text             []byte // after it, still escaped
	literal          []byte // the content of a CDATA section
	flawed           bool
}

func newTokenizer(input io.Reader) *tokenizer {
	t := &tokenizer{input: bufio.NewReaderSize(input, maxTokenBytes)}
	t.upToTag()
	return t
}

// upToTag returns the bytes before the next "<", or nil if there are too many.
func (t *tokenizer) upToTag() []byte {
	token, err := t.input.ReadSlice('<')
	for err == bufio.ErrBufferFull {
		token = nil
		_, err = t.input.ReadSlice('<')
	}
	t.ended = err != nil
	if t.ended && err != io.EOF {
		t.err = errDamaged
	}
	return bytes.TrimSuffix(token, []byte("<"))
}

// next reports false at the end, and after an error, which is then in t.err.
func (t *tokenizer) next() bool {
	if t.held || t.ended {
		again := t.held
		t.held = false
		return again
	}
	token := t.upToTag()
	t.name, t.attributes, t.text, t.literal, t.closes, t.isEmpty, t.flawed = nil, nil, nil, nil, false, false, false
	if len(token) > 0 && token[0] == '!' {
		t.readSection(token)
		return true
	}
	end := tagEnd(token)
	t.flawed = end <= 0
	if t.flawed {
		return true
	}
	tag := token[:end]
	t.text = token[end+1:]
	tag, t.closes = bytes.CutPrefix(tag, []byte("/"))
	tag, t.isEmpty = bytes.CutSuffix(tag, []byte("/"))
	start, at := 0, 0
	for ; at < len(tag) && tag[at] > ' '; at++ {
		if tag[at] == ':' {
			start = at + 1
		}
	}
	t.name, t.attributes = tag[start:at], tag[at:]
	return true
}

// tagEnd returns the place of the first ">" outside quotes, or -1.
func tagEnd(token []byte) int {
	var quote byte
	for at, c := range token {
		switch {
		case c == quote && c != 0:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			return at
		}
	}
	return -1
}

// readSection reads a comment or a CDATA section, which may hold "<".
func (t *tokenizer) readSection(token []byte) {
	content, isLiteral := bytes.CutPrefix(token, []byte("![CDATA["))
	end := []byte("]]>")
	if !isLiteral {
		t.flawed = !bytes.HasPrefix(token, []byte("!--"))
		if t.flawed {
			return
		}
		end = []byte("-->")
	}
	for t.long = append(t.long[:0], content...); !bytes.Contains(content, end) && !t.ended; {
		content = t.upToTag()
		t.flawed = t.flawed || len(t.long) > maxTokenBytes
		if !t.flawed {
			t.long = append(append(t.long, '<'), content...)
		}
	}
	t.literal, t.text, _ = bytes.Cut(t.long, end)
	if !isLiteral {
		t.literal = nil
	}
}

// eachAttribute yields the tag's attributes, with their values still escaped.
func (t *tokenizer) eachAttribute(yield func(name, value []byte) bool) {
	for rest := t.attributes; ; {
		name, after, _ := bytes.Cut(rest, []byte("="))
		after = bytes.TrimSpace(after)
		if len(after) == 0 {
			return
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		if !yield(bytes.TrimSpace(name), value) {
			return
		}
	}
}

// A content is what a cell or a shared string holds.
type content struct {
	text                 []byte // ends in its value, or its runs of text
	hasValue, hasFormula bool
	sound                bool
}

// appendContent reads to the end of the element that was just opened. If it meets the
// edge of another first, it stops there, and the content is not sound.
func (t *tokenizer) appendContent(dst []byte, element string) content {
	c := content{text: dst, sound: true}
	if t.isEmpty {
		return c
	}
	for inValue, inPhonetic, hasText := false, false, false; t.next(); {
		c.sound = c.sound && !t.flawed
		switch string(t.name) {
		case "si", "c", "row", "sheetData":
			t.held = !t.closes || string(t.name) != element
			c.sound = c.sound && !t.held && !inValue
			return c
		case "v", "t":
			inValue, c.hasValue = !t.closes && !t.isEmpty, true
			if isText := t.name[0] == 't'; inValue && isText && !hasText { // some writers give an inline text as a value too
				c.text, hasText = c.text[:len(dst)], true
			} else if !isText && hasText {
				inValue = false
			}
		case "rPh": // how to pronounce the text
			inPhonetic = !t.closes && !t.isEmpty
		case "f":
			c.hasFormula = true
		case "": // a comment or a CDATA section
		default:
			c.sound = c.sound && !inValue
		}
		if inValue && !inPhonetic && c.sound {
			c.text = appendUnescaped(append(c.text, t.literal...), t.text)
			c.sound = len(c.text)-len(dst) <= maxTokenBytes
		}
	}
	c.sound = false
	return c
}

var (
	entity = regexp.MustCompile(`&(lt|gt|amp|quot|apos|#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6});`)
	// codeUnits matches Excel's spelling of characters that XML cannot hold.
	codeUnits = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)
)

func appendUnescaped(dst, text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 { // as XML prescribes
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.IndexByte(text, '&') >= 0 {
		text = entity.ReplaceAllFunc(text, func(match []byte) []byte { return []byte(html.UnescapeString(string(match))) })
	}
	if bytes.Contains(text, []byte("_x")) {
		text = codeUnits.ReplaceAllFunc(text, func(match []byte) []byte {
			var units []uint16
			for ; len(match) > 0; match = match[len("_x0000_"):] {
				unit, _ := strconv.ParseUint(string(match[2:6]), 16, 16)
				units = append(units, uint16(unit))
			}
			return []byte(string(utf16.Decode(units)))
		})
	}
	return append(dst, text...)
}
