package jsonl

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// A member is a key of a line's object, with its value as text. Null is empty, and a
// list or an object is its own JSON.
type member struct {
	key, value []byte
	isNumber   bool
}

// parseObject appends the members of a line that is one whole object. Beyond JSON, it
// takes the NaN and Infinity that Python writes, and control characters in a string.
func parseObject(members []member, line []byte) ([]member, bool) {
	rest, ok := cutByte(line, '{')
	if after, isEmpty := cutByte(rest, '}'); ok && isEmpty {
		return members, len(skipSpace(after)) == 0
	}
	for ok {
		var m member
		m.key, rest, ok = cutString(skipSpace(rest))
		if !ok {
			break
		}
		rest, ok = cutByte(rest, ':')
		if !ok {
			break
		}
		rest, ok = m.cutValue(skipSpace(rest))
		if !ok {
			break
		}
		members = append(members, m)
		if after, isLast := cutByte(rest, '}'); isLast {
			return members, len(skipSpace(after)) == 0
		}
		rest, ok = cutByte(rest, ',')
	}
	return members, false
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func skipSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func cutByte(text []byte, c byte) (rest []byte, found bool) {
	text = skipSpace(text)
	if len(text) > 0 && text[0] == c {
		return text[1:], true
	}
	return text, false
}

func cutString(text []byte) (value, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		return nil, nil, false
	}
	escaped := false
	for at := 1; at < len(text); at++ {
		switch {
		case text[at] == '\\':
			escaped = true
			at++
		case text[at] == '"' && escaped:
			value, ok = unescape(text[:at+1])
			return value, text[at+1:], ok
		case text[at] == '"':
			return text[1:at], text[at+1:], true
		}
	}
	return nil, nil, false
}

func unescape(quoted []byte) ([]byte, bool) {
	if !utf8.Valid(quoted) { // the library would hide that
		return quoted[1 : len(quoted)-1], true
	}
	var value string
	err := json.Unmarshal(quoted, &value)
	return []byte(value), err == nil
}

func (m *member) cutValue(text []byte) (rest []byte, ok bool) {
	switch {
	case len(text) == 0:
		return nil, false
	case text[0] == '"':
		m.value, rest, ok = cutString(text)
		return rest, ok
	case text[0] == '{' || text[0] == '[':
		return m.cutNested(text)
	}
	end := 0
	for end < len(text) && text[end] != ',' && text[end] != '}' && !isSpace(text[end]) {
		end++
	}
	switch word := text[:end]; string(word) {
	case "null":
	case "true", "false", "NaN", "Infinity", "-Infinity":
		m.value = word
	default:
		m.value, m.isNumber = word, true
		return text[end:], isNumber(word)
	}
	return text[end:], true
}

func isNumber(word []byte) bool {
	if digits := bytes.TrimPrefix(word, []byte("-")); len(digits) == 0 || digits[0]-'0' > 9 {
		return false
	}
	_, fit := spelling.PlainNumber(word, '.', 0)
	return fit != spelling.NotANumber || json.Valid(word)
}

// cutNested only finds where a list or an object ends: no column can hold one.
func (m *member) cutNested(text []byte) (rest []byte, ok bool) {
	depth, inString := 0, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case inString && c == '\\':
			at++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				m.value = text[:at+1]
				return text[at+1:], true
			}
		}
	}
	return nil, false
}
