package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A Part is one file of a table.
type Part struct {
	// Name is for messages. It is empty if the file is the whole table.
	Name string
	// Keys are further columns, which have the same Values in all the part's rows.
	Keys, Values []string
	// Open returns the file's content, and a function that closes it.
	Open func() (*io.SectionReader, func(), error)
}

// Read passes a table of one or more parts to use. Rows are numbered from 1, through all parts.
// If sealed, no error says which part it is about.
func Read(parts []Part, request records.Request, use func(*records.Stream) error) error {
	r := &reader{parts: parts, sealed: request.IsSealed()}
	defer r.closePart()
	if err := r.nextPart(); err != nil {
		return err
	}
	binding, err := r.bind(request)
	if err != nil {
		return err
	}
	binding.KeepsEmptyRows = true // no row of such a file is a spacer
	r.used, r.styles = binding.UsedFields(), binding.Styles()
	opaque := map[int]bool{}
	if request.IsDraft() {
		for field, column := range r.file.leaves {
			r.used[field], opaque[field] = column.spell != nil, column.spell == nil
		}
	}
	if !r.sealed {
		r.watched = slices.DeleteFunc(records.Watched(binding), func(field int) bool { return r.used[field] })
	}
	if err := r.checkTypes(); err != nil {
		return err
	}
	origin := records.Origin{Layout: "Parquet, in " + message.Count(len(parts), "file")}
	return use(&records.Stream{Binding: binding, Origin: origin, Opaque: opaque, Stored: r.stored(), Feed: records.InBatches(r.load, (*batch).yield)})
}

func (r *reader) bind(request records.Request) (*schema.Binding, error) {
	if request.IsDraft() {
		return schema.Unbound(r.header), nil
	}
	s := request.Schema
	// Writers make a struct's fields from the keys that its rows happen to have.
	if s.ListsNothing() && slices.ContainsFunc(r.file.leaves, func(column leaf) bool { return column.nested }) {
		return nil, message.WithRemedy(errors.New("it has nested columns, whose names may come from the rows and would be published"),
			"Give a --schema that names the columns. `moraine schema` drafts one.")
	}
	if lacking := s.Unmatched(r.header); lacking != nil && r.sealed {
		return nil, s.ErrUnmatched(lacking)
	} else if lacking != nil {
		return nil, message.WithRemedy(s.ErrUnmatched(lacking), "The file has %s.", message.Names(r.header))
	}
	return s.At(1).Storing(r.stored()).Bind(r.header, false) // these names are no row, whatever they look like
}

// stored returns the declared type of each field, which is the first part's.
func (r *reader) stored() []codec.Stored {
	types := make([]codec.Stored, len(r.header))
	for field, column := range r.file.leaves {
		types[field] = storedAs(column.element)
	}
	return types
}

// A reader goes through the parts, their row groups and their pages.
type reader struct {
	parts  []Part // not yet opened
	sealed bool
	header []string

	used    []bool
	styles  []spelling.Style
	watched []int // fields that are read only down to records.WatchedLines

	part     Part
	file     *file
	close    func()
	cursors  []*cursor // by field; nil for one that is skipped
	rowsLeft int64     // in the row group
	rowsRead int64
}

func (r *reader) closePart() {
	if r.close != nil {
		r.close()
		r.close = nil
	}
}

// inPart puts the part's name before an error, unless the run is sealed.
func (r *reader) inPart(err error) error {
	if err == nil || r.sealed || r.part.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", r.part.Name, err)
}

// nextPart requires the same names in the same order. Any leniency would let the parts
// that happen to exist decide the header, which is published.
func (r *reader) nextPart() (err error) {
	r.closePart()
	r.part, r.parts = r.parts[0], r.parts[1:]
	var content *io.SectionReader
	content, r.close, err = r.part.Open()
	if err == nil {
		r.file, err = openFile(content)
	}
	if err != nil {
		return r.inPart(err)
	}
	header := r.file.header()
	for _, key := range records.CleanNames(r.part.Keys) {
		if slices.Contains(header[:len(r.file.leaves)], key) { // some writers store it in the file as well
			key = ""
		}
		header = append(header, key)
	}
	for len(header) > len(r.file.leaves) && header[len(header)-1] == "" {
		header = header[:len(header)-1]
	}
	if r.header == nil {
		r.header = header
	} else if !slices.Equal(header, r.header) {
		return r.inPart(message.WithRemedy(errors.New("the parts do not all have the same columns in the same order"),
			"Move out those that belong to another table, or merge them into one file."))
	}
	return nil
}

func (r *reader) checkTypes() error {
	for field, column := range r.file.leaves {
		if r.used[field] && column.spell == nil {
			return r.inPart(message.WithRemedy(fmt.Errorf("column %.60q holds lists, maps or another type that is not a single value", column.name),
				"Use a schema that does not list it, or export it as text."))
		}
	}
	return nil
}

// nextGroup reports false after the last one.
func (r *reader) nextGroup() (bool, error) {
	for len(r.file.groups) == 0 {
		if len(r.parts) == 0 {
			return false, nil
		}
		if err := r.nextPart(); err != nil {
			return false, err
		}
		if err := r.checkTypes(); err != nil {
			return false, err
		}
	}
	group := &r.file.groups[0]
	r.file.groups, r.rowsLeft, r.cursors = r.file.groups[1:], group.NumRows, make([]*cursor, len(r.file.leaves))
	for field := range r.cursors {
		column := &r.file.leaves[field]
		if column.spell != nil && (r.used[field] || slices.Contains(r.watched, field)) {
			r.cursors[field] = &cursor{stretch: stretch{column: column, style: r.styles[field]}, file: r.file, chunk: &group.Columns[field].MetaData}
		}
	}
	return true, nil
}

// cellsPerBatch keeps a batch's codes in a core's cache.
const cellsPerBatch = 1 << 14

// load takes rows up to the next end of a page in any column.
func (r *reader) load(b *batch) (bool, error) {
	for r.rowsLeft == 0 {
		if more, err := r.nextGroup(); !more {
			return false, err
		}
	}
	r.watched = slices.DeleteFunc(r.watched, func(field int) bool {
		isDone := r.rowsRead >= records.WatchedLines(r.header[field])
		if isDone && field < len(r.cursors) {
			r.cursors[field] = nil
		}
		return isDone
	})
	rows := int(min(r.rowsLeft, int64(1+cellsPerBatch/max(1, len(r.header)))))
	for _, c := range r.cursors {
		if c != nil {
			if err := c.fill(r.rowsLeft); err != nil {
				return false, r.inPart(err)
			}
			rows = min(rows, c.rows)
		}
	}
	b.rows, b.firstLine = rows, r.rowsRead+1
	b.columns, b.constants = b.columns[:0], r.part.Values[:len(r.header)-len(r.cursors)]
	for field, c := range r.cursors {
		b.columns = append(b.columns, stretch{})
		if c != nil {
			b.columns[field] = c.cut(rows)
		}
	}
	r.rowsLeft, r.rowsRead = r.rowsLeft-int64(rows), r.rowsRead+int64(rows)
	return true, nil
}
