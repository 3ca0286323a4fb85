package owner

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// A column with fewer values than this is more likely a category, whatever they look like.
const fewestShapedIDs = 20

const (
	idOutcome = "each row is protected, but not each person"
	idRemedy  = "If it names people, give it as --user, with --max-rows-per-user."
)

// An id is a watched column that looks like people's ids, by its name or by its cells.
type id struct {
	name          string
	cells, values int64
	bySize        map[int64]int64 // how many values fill each number of cells
}

func idsIn(t *rows.Tally) (ids []id) {
	for _, s := range t.Suspects {
		c := id{name: t.Binding.Header[s.Field], bySize: s.BySize}
		isNamed := spelling.MayNameID(c.name)
		if c.bySize == nil && (isNamed || s.Shaped > 0) {
			c.bySize = sizesOf(s.Hashes)
		}
		for size, values := range c.bySize {
			c.cells, c.values = c.cells+size*values, c.values+values
		}
		_, isClearDate := spelling.ParseClear(s.Example)
		looksLikeID := isNamed || 10*s.Shaped >= 9*c.cells && !isClearDate && !spelling.IsDate(s.Example)
		if looksLikeID && c.values < c.cells && (c.values >= fewestShapedIDs || c.values > 2 && spelling.NamesID(c.name)) {
			ids = append(ids, c)
		}
	}
	return ids
}

func sizesOf(hashes []uint64) map[int64]int64 {
	slices.Sort(hashes)
	bySize, start := map[int64]int64{}, 0
	for i, hash := range hashes {
		if i == len(hashes)-1 || hashes[i+1] != hash {
			bySize[int64(i+1-start)]++
			start = i + 1
		}
	}
	return bySize
}

// sizeAt returns the number of cells that the given share of the values keep within.
func (c id) sizeAt(share float64) (size int64) {
	var values int64
	for _, size = range slices.Sorted(maps.Keys(c.bySize)) {
		values += c.bySize[size]
		if float64(values) > share*float64(c.values) {
			break
		}
	}
	return size
}

func (c id) String() string {
	return fmt.Sprintf("column %.60q looks like an id, and its first %s hold only %s", c.name, message.Count(c.cells, "cell"), message.Count(c.values, "value"))
}

// RepeatedIDs warns of unlisted or untyped columns that look like ids, and repeat.
func RepeatedIDs(t *rows.Tally, outcome, remedy string) (notes []Note) {
	for _, c := range idsIn(t) {
		notes = append(notes, Note{Kind: "repeated_id", Column: c.name, Count: c.cells - c.values, Message: fmt.Sprintf("%v: %s", c, outcome), Remedy: remedy})
	}
	return notes
}

// ErrRepeatedID marks a table in which people seem to have several rows.
var ErrRepeatedID = errors.New("people seem to have several rows")

// repeatingID returns an id that repeats more than ids that were drawn at random would.
func repeatingID(t *rows.Tally) (id, bool) {
	const chanceRows, chancePercent = 10, 10
	for _, c := range idsIn(t) {
		if c.sizeAt(1) >= chanceRows || 100*(c.cells-c.values) >= chancePercent*c.cells {
			return c, true
		}
	}
	return id{}, false
}

func screenIDs(t *rows.Tally) error {
	c, found := repeatingID(t)
	if !found {
		return nil
	}
	caps := capsFor(map[int64]int64{c.sizeAt(0.9): 1}) // the last is the first round one that is enough
	return message.Mark(message.WithRemedy(fmt.Errorf("%v: a person with %s could show in the output", c, message.Count(c.sizeAt(1), "row")),
		"To protect whole people, add --user %[1]s --max-rows-per-user %[2]d. To protect single rows only, add --unit row.\n"+
			"  To protect people and keep each one's history, use a linked schema: `moraine schema FILE --user %[1]s` drafts one. See docs/guide/people.md.",
		message.ShellWord(c.name), caps[len(caps)-1].MaxRowsPerUser), ErrRepeatedID)
}

// namedLikePeople warns of the columns in an engine that were not watched, as those that the role
// may not read. It goes by the names alone, and spares a plain "id", which is mostly the row's own.
func namedLikePeople(t *rows.Tally) (notes []Note) {
	for _, s := range t.Suspects {
		if name := t.Binding.Header[s.Field]; s.BySize == nil && spelling.MayNameID(name) && !strings.EqualFold(name, "id") {
			notes = append(notes, Note{Kind: "person_id", Column: name, Message: fmt.Sprintf("column %.60q is named like an id: %s", name, idOutcome), Remedy: idRemedy})
		}
	}
	return notes
}

// warnOfIDs returns what is to be said of columns that may name people.
func warnOfIDs(s *source.Survey) []Note {
	if s.Table == nil {
		return append(RepeatedIDs(s.Tally, idOutcome, idRemedy), namedLikePeople(s.Tally)...)
	}
	return append(RepeatedIDs(s.Tally, idOutcome, idRemedy), numbersLikeIDs(s.Table)...)
}

// numbersLikeIDs warns of columns without a type that would be released as numbers, and that
// seem only to name rows or people.
func numbersLikeIDs(t *rows.Table) (notes []Note) {
	for j, texts := range untyped(t) {
		name := t.Schema.Columns[j].Name
		if numbers := idNumbers(texts, t.Rows(), spelling.MayNameID(name)); numbers > 0 {
			notes = append(notes, Note{Kind: "id_like", Column: name, Count: int64(numbers),
				Message: fmt.Sprintf("column %.60q holds numbers that look like ids: it will be imitated like any number", name),
				Remedy:  "A made-up id can match a real one by chance, and it costs accuracy. Leave it out with --drop."})
		}
	}
	return notes
}

// idNumbers counts a column's distinct whole numbers. It returns zero if they do not look like ids.
func idNumbers(texts *rows.Texts, tableRows int, isNamedID bool) (numbers int) {
	low, high := math.Inf(1), 0.0
	for i := range texts.Len() {
		if number, err := strconv.ParseInt(string(texts.At(i)), 10, 64); err == nil && number >= 0 {
			numbers, low, high = numbers+1, min(low, float64(number)), max(high, float64(number))
		}
		// Row numbers fill their range, and account numbers all have one length.
		hasShape := high-low < 2*float64(tableRows) || low >= 1e5 && high < 10*low
		if others := i + 1 - numbers; 10*others > texts.Len() || !hasShape && !isNamedID {
			return 0
		}
	}
	if numbers < fewestShapedIDs || numbers < 99*tableRows/100 && !isNamedID {
		return 0
	}
	return numbers
}
