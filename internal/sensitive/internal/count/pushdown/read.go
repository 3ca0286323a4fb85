package pushdown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/cells"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// Bind matches a schema to the columns of a session's table. It reads no row.
func Bind(session sql.Session, s *schema.Schema) (*schema.Binding, error) {
	columns := session.Table().Columns
	var names []string
	var stored []codec.Stored
	for _, column := range columns {
		names, stored = append(names, column.Name), append(stored, storedAs(column))
	}
	header := records.CleanNames(names)
	if lacking := s.Unmatched(header); lacking != nil {
		return nil, message.WithRemedy(s.ErrUnmatched(lacking), "The table has %s.", message.Names(header))
	}
	binding, err := s.At(1).Storing(stored).Bind(header, false)
	if err != nil {
		return nil, err
	}
	for field, used := range binding.UsedFields() {
		if used && columns[field].Type == sql.Unsupported {
			return nil, message.WithRemedy(fmt.Errorf("the column %.60q is of the type %.60s, which Moraine cannot read", header[field], columns[field].TypeName),
				"Leave it out of the schema, or cast it in a view.")
		}
	}
	for _, field := range binding.IDFields() {
		if columns[field].Collated {
			return nil, message.WithRemedy(fmt.Errorf("the user column or key %.60q has a collation that calls different texts equal", header[field]),
				"Make a view with one spelling for each person, such as dense_rank() OVER (ORDER BY the column).")
		}
	}
	return binding, nil
}

// storedAs gives what a Parquet file of the table would declare.
func storedAs(column sql.Column) codec.Stored {
	if column.Type == sql.Timestamp && !strings.Contains(column.TypeName, "without") && !strings.Contains(strings.ToLower(column.TypeName), "ntz") {
		return codec.StoredZoned
	}
	return map[sql.Type]codec.Stored{sql.Text: codec.StoredText, sql.Boolean: codec.StoredBoolean, sql.Integer: codec.StoredInteger, sql.Timestamp: codec.StoredTimestamp,
		sql.Decimal: codec.StoredFraction, sql.Float32: codec.StoredFraction, sql.Float64: codec.StoredFraction}[column.Type]
}

// A Cap keeps at most Limit rows of each person, chosen by the salt. A zero Limit keeps all.
type Cap struct {
	Limit int
	Salt  uint64
}

// Read codes and freezes the table, and surveys it in one pass. It is the engine's rows.Read
// and Table.Capped.
//
// Privacy: a row's codes and fate depend on that row alone, but for the cap, which looks at one
// person's rows alone.
func Read(ctx context.Context, session sql.Session, binding *schema.Binding, limit Cap) (*Counter, *rows.Tally, error) {
	source, c := session.Table(), newCounter(session, binding.Schema)
	b, styles := c.builder(), binding.Styles()
	r, costly := &row{Builder: b, schema: c.Schema}, binding.UserField >= 0
	for j, field := range binding.Fields {
		column := source.Columns[field]
		r.add(cells.Of(b, column, styles[field]), c.Schema.Columns[j])
		costly = costly || c.Schema.Columns[j].Open || slices.Contains([]sql.Type{sql.Text, sql.Binary, sql.Decimal}, column.Type)
	}
	fate, person := r.fate(), b.F("''")
	if binding.UserField >= 0 {
		id := cells.PersonIn(b, source.Columns[binding.UserField])
		fate = b.Let("CASE WHEN $1 IS NULL THEN $2 ELSE $3 END", id, withoutUser, fate)
		// What an engine writes to its disks, to sort or to freeze, holds this and no id.
		salted := b.Name(b.Barred([]sql.Expr{b.F("$1", rows.SpellSalt(limit.Salt)), b.Digest(id)}))
		person = b.Name(b.Digest(salted))
		if limit.Limit > 0 {
			fate, person = r.capped(fate, person, salted, limit), b.F("''")
		}
	}
	tally, err := c.freeze(ctx, r.statement(sql.Named(source.Relation), fate, person), costly, binding)
	if err == nil {
		tally.Origin.Layout = layoutIn(b.Engine)
	}
	return c, tally, err
}

// Settle is Table.Settle: it codes the rows that count by the schema that was discovered for them.
func (c *Counter) Settle(ctx context.Context, s *schema.Schema) (*Counter, *rows.Tally, error) {
	settled, b := newCounter(c.session, s), c.builder()
	r := &row{Builder: b, schema: s}
	for _, column := range s.Columns {
		j := slices.Index(c.Schema.Names(), column.Name)
		if held := b.Column(cellColumn(j)); c.Schema.Columns[j].Open {
			r.add(cells.OfOpen(b, held), column)
		} else {
			r.cells, r.readings = append(r.cells, held), append(r.readings, b.F("$1", int(codec.Kept)))
		}
	}
	const costly = true // open columns are text, which is slow to code on every pass
	tally, err := settled.freeze(ctx, r.statement(c.rows(b), r.fate(), b.F("''")), costly, &schema.Binding{Schema: s})
	return settled, tally, err
}

func newCounter(session sql.Session, s *schema.Schema) *Counter {
	return &Counter{Schema: s, session: session, histograms: map[int]count.Histogram{}, maxEdges: 4 * partition.MaxLeaves}
}

// A row is the expressions of a frozen row.
type row struct {
	*sql.Builder
	schema          *schema.Schema
	cells, readings []sql.Expr
}

func (r *row) add(cell *cells.Cell, column *codec.Column) {
	held, reading := cell.Encode(column)
	if column.Open {
		held = cell.Answered(column).Open()
	}
	r.cells, r.readings = append(r.cells, held), append(r.readings, reading)
}

func (r *row) fate() sql.Expr {
	var usable []sql.Expr
	for j, column := range r.schema.Columns {
		if !column.Nullable {
			usable = append(usable, r.F("$1 < $2", r.readings[j], int(codec.Empty)))
		}
	}
	fate := r.Case().When(r.F("NOT $1", r.All(usable)), unusable)
	if len(r.schema.Broken) > 0 {
		r.InlinesLists = true // only a text can be frozen
		fate.When(isIn(r.Builder, r.schema, r.schema.Broken, r.cells), breaksRule)
	}
	return r.Name(fate.Else(counted))
}

// capped draws the lots of Table.Capped. Rows with one lot are equal, so it does not matter
// which of them an engine numbers first.
func (r *row) capped(fate, person, salted sql.Expr, limit Cap) sql.Expr {
	parts := []sql.Expr{salted}
	for j, held := range r.cells {
		if r.schema.Columns[j].Open {
			held = r.Digest(held)
		}
		parts = append(parts, r.Text(held))
	}
	// A person's unusable rows are ranked apart, and take none of the places.
	digest := r.Name(r.Digest(r.Barred(parts)))
	copies := r.Let("row_number() OVER (PARTITION BY $1, $2, $3 ORDER BY $3)", person, fate, digest)
	lot := r.Name(r.Digest(r.Barred([]sql.Expr{digest, r.Text(copies)})))
	return r.Let("CASE WHEN $1 = $2 AND row_number() OVER (PARTITION BY $3, $1 ORDER BY $4) > $5 THEN $6 ELSE $1 END", fate, counted, person, lot, limit.Limit, overCap)
}

func (r *row) statement(from sql.Relation, fate, person sql.Expr, more ...sql.Expr) sql.Statement {
	columns := append(more, r.As(fate, "fate"), r.As(r.Text(person), "person"))
	for j := range r.cells {
		columns = append(columns, r.As(r.cells[j], cellColumn(j)))
	}
	for j := range r.cells { // together, as each would be padded between two codes
		columns = append(columns, r.As(r.F("CAST($1 AS SMALLINT)", r.readings[j]), readingColumn(j)))
	}
	return r.Select(from, "SELECT $1 FROM {rows}", columns)
}

// maxListedCodes bounds the ordered columns whose every code is counted unasked. A category's
// values are in any model anyway.
const maxListedCodes = 1 << 12

func isListed(column *codec.Column) bool {
	return !column.Open && (!column.Ordered || column.Last() < maxListedCodes)
}

// checkWidth refuses what PostgreSQL would: a query of over 1,664 columns, or a row of over 8,160 bytes. An open
// column counts as the widest that it may become, so that nothing fails once discovery is paid for.
//
// Privacy: a row that is too wide would fail, where an empty table would not.
func (c *Counter) checkWidth(query sql.Statement) error {
	const mostInQuery, mostColumns, perOpen = 1664, 750, 16
	width, columns := query.Width, len(c.Schema.Columns)
	for _, column := range c.Schema.Columns {
		if column.Open {
			width, columns = width+perOpen-2, columns+2
		}
	}
	if c.session.Table().Dialect.Engine == sql.Postgres && (width > mostInQuery || columns > mostColumns) {
		return message.WithRemedy(errors.New("the columns are too many for PostgreSQL"),
			"It takes %d stored as numbers or times, about 550 categories, or about 100 that are other text or left to discovery. List fewer, or export the table to a file.", mostColumns)
	}
	return nil
}

// freeze fixes the rows, and counts their fates, their readings and the listed columns' codes.
func (c *Counter) freeze(ctx context.Context, query sql.Statement, costly bool, binding *schema.Binding) (_ *rows.Tally, err error) {
	if err := c.checkWidth(query); err != nil {
		return nil, err
	}
	c.frozen, err = c.session.Freeze(ctx, query.Text, costly)
	if err != nil {
		return nil, err
	}
	const readings = int(codec.Readings)
	b := c.builder()
	fate := b.Column("fate")
	asked := []tally{{fate, fates}}
	for j, column := range c.Schema.Columns {
		t := tally{b.Column(readingColumn(j)), readings}
		if isListed(column) { // rows that do not count come before the first code
			t = tally{b.F("CASE WHEN $1 = $2 THEN $3 + 1 ELSE 0 END * $4 + $5", fate, counted, b.Column(cellColumn(j)), readings, t.value), int(column.Last()+2) * readings}
		}
		asked = append(asked, t)
	}
	counts, err := c.tallies(ctx, b, sql.Named(c.frozen), append(asked, c.brokenRules(b, fate)...))
	if err != nil {
		return nil, err
	}
	byFate, survey := counts[0], rows.NewTally(binding)
	for j, column := range c.Schema.Columns {
		byCode := make([]int64, len(counts[j+1])/readings)
		for i, n := range counts[j+1] {
			byCode[i/readings] += n
			if reading := codec.Reading(i % readings); reading != codec.Kept {
				survey.Cells[j][reading].Count += n
			}
		}
		byCode[0] = 0
		if isListed(column) {
			c.histograms[j] = count.Accumulate(byCode)
		}
	}
	for i, broken := range counts[len(asked):] {
		survey.Broken[i].Count = broken[1]
	}
	c.Rows = byFate[counted]
	if c.Rows > count.MaxRows {
		return nil, message.WithRemedy(fmt.Errorf("the table has more than %s", message.Count(int64(count.MaxRows), "row")), "Release a part of it.")
	}
	survey.LeftOut, survey.NoUser.Count = byFate[unusable]+byFate[breaksRule]+byFate[withoutUser], byFate[withoutUser]
	survey.Records = c.Rows + byFate[overCap] + survey.LeftOut
	return survey, nil
}

// People returns how many people have each number of rows. The rows must have been read with
// a user column and no cap.
func (c *Counter) People(ctx context.Context) (map[int64]int64, error) {
	b, people := c.builder(), map[int64]int64{}
	statement := b.Select(c.rows(b), "SELECT size, count(*) FROM (SELECT count(*) AS size FROM {rows} GROUP BY $1) AS sizes GROUP BY size", b.Column("person"))
	return people, c.session.Numbers(ctx, statement, func(row []int64) { people[row[0]] = row[1] })
}
