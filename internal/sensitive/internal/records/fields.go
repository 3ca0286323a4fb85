package records

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
)

// CleanNames returns a header's fields as names.
func CleanNames[Field string | []byte](fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = string(spelling.Clean([]byte(field)))
	}
	return names
}

// Filled returns the number of cleaned cells that are not empty.
func Filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// IsSpacer reports whether a record is an empty row, to be skipped. Under a header
// of one field, an empty record is instead how a missing value is written.
func IsSpacer(fields [][]byte, headerWidth int) bool {
	for _, cell := range fields {
		if !spelling.IsBlank(cell) {
			return false
		}
	}
	return headerWidth > 1 || len(fields) > 1
}

var wholeAsFloat = regexp.MustCompile(`^(-?\d+)[.,](0{1,2}|0{4,})$`) // three zeros could be a thousand

// PersonIn returns the id in a cell of the user column, or nil if it has none.
func PersonIn(cell []byte) []byte {
	id := spelling.Clean(cell)
	if spelling.IsMissing(id) || string(id) == "None" || !utf8.Valid(id) { // a person may have the same id in UTF-8 too
		return nil
	}
	// A whole number is one id, also where some file or part has it as a float.
	if last := len(id) - 1; id[last] == '0' && bytes.ContainsAny(id, ".,") {
		if parts := wholeAsFloat.FindSubmatch(id); parts != nil {
			return parts[1]
		}
	}
	return id
}

// WatchedLines is how far down a Watched field of some name is looked at. A large table
// should not be slowed by columns that are unlikely to be ids.
func WatchedLines(name string) int64 {
	if spelling.MayNameID(name) {
		return 10_000_000
	}
	return 100_000
}

// Watched returns the fields that may name people unnoticed: those that the schema does not
// list or give a type. The run stops if their cells repeat.
func Watched(binding *schema.Binding) (fields []int) {
	const most = 100
	for field := range binding.Header {
		j, listed := slices.BinarySearch(binding.Fields, field)
		if (!listed || binding.Schema.Columns[j].Type == "") && binding.UserField < 0 && !slices.Contains(binding.IDFields(), field) && !binding.Sealed && len(fields) < most {
			fields = append(fields, field)
		}
	}
	return fields
}
