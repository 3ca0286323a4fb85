package csv

import (
	"bytes"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A shape is a header's number of fields, with and without the nameless ones at its end.
type shape struct {
	width, named int
}

func shapeOf(binding *schema.Binding) shape {
	named := binding.Width
	for named > 0 && binding.Header[named-1] == "" {
		named--
	}
	return shape{width: binding.Width, named: named}
}

// fit gives a record the header's width, if they differ only in trailing separators.
func (s shape) fit(fields [][]byte) [][]byte {
	isFilled := func(cell []byte) bool { return !spelling.IsBlank(cell) }
	switch {
	case len(fields) < s.named || records.IsSpacer(fields, s.width):
	case len(fields) < s.width:
		return append(fields, make([][]byte, s.width-len(fields))...)
	case !slices.ContainsFunc(fields[s.width:], isFilled):
		return fields[:s.width]
	}
	return fields
}

// rowsInside counts the lines of a record, but for its first and last, that have a row's number of fields.
func (d dialect) rowsInside(record []byte, s shape) (rows int64) {
	lines := bytes.Split(bytes.TrimRight(record, "\r\n"), []byte{d.lineEnd})
	for _, line := range lines[1:max(1, len(lines)-1)] {
		if fields := 1 + bytes.Count(line, []byte{d.separator}); s.named <= fields && fields <= s.width && !spelling.IsBlank(line) {
			rows++
		}
	}
	return rows
}
