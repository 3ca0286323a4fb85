package table

import "github.com/moraine/moraine/internal/codec"

// An Origin is what a reader tells the owner of the file that it read.
type Origin struct {
	// Layout says how the file was taken, such as "CSV with commas".
	Layout string
	// Malformed and Missing are the likely causes, in this format, of a row that is no
	// record and of a column without any value.
	Malformed, Missing string
}

// Cells returns how many of a column's cells had a reading, and the line of the first.
// Those that were kept are counted, but have no line.
func (t *Tally) Cells(column int, reading codec.Reading) (count, firstLine int64) {
	if reading != codec.Kept {
		return t.cells[column][reading].count, t.cells[column][reading].firstLine
	}
	count = t.wellFormed()
	for _, f := range t.cells[column] {
		count -= f.count
	}
	return count, 0
}

// Ignored returns the names in the header that no row is made from.
func (t *Tally) Ignored() (names []string) {
	for field, used := range UsedFields(t.binding) {
		if name := t.binding.Header[field]; !used && name != "" {
			names = append(names, name)
		}
	}
	return names
}
