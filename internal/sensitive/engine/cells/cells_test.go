package cells_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/cells"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/read"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/testkit/enginetest"
	"github.com/moraine/moraine/internal/testkit/sqltest"
)

const rows = 6000

// A trial compares SQL with Go on each row of a table, whose first column numbers them.
type trial struct {
	session sql.Session
	texts   [][]string // by column, as the Parquet reader spells them
}

func numbered(columns ...enginetest.Column) []enginetest.Column {
	numbers := enginetest.Column{Name: "#"}
	for i := range columns[0].Values {
		numbers.Values = append(numbers.Values, int64(i))
	}
	return append([]enginetest.Column{numbers}, columns...)
}

func newTrial(t *testing.T, in enginetest.Table) trial {
	tr := trial{session: sqltest.Open(t, in.Open)}
	err := read.File{Name: in.File}.Read(t.Context(), records.Request{Audience: records.Owner}, func(stream *records.Stream) error {
		tr.texts = make([][]string, stream.Binding.Width)
		return stream.Each(t.Context(), func(r records.Record) error {
			for j, field := range r.Fields {
				tr.texts[j] = append(tr.texts[j], string(field))
			}
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

// compare takes an expression of text, and what it should be for each cell.
func (tr trial) compare(t *testing.T, what string, field int, inSQL func(*cells.Cell) sql.Expr, inGo func(cell []byte) string) {
	t.Helper()
	source := tr.session.Table()
	b := &sql.Builder{Dialect: source.Dialect}
	value := b.Name(inSQL(cells.Of(b, source.Columns[field], spelling.Style{})))
	seen, wrong := 0, 0
	statement := b.Select(sql.Named(source.Relation), "SELECT $1 FROM {rows} ORDER BY $2", b.Hex(b.F("COALESCE($1, 'NULL')", value)), b.Column("#"))
	err := tr.session.Texts(t.Context(), statement, func(digits string) {
		got, _ := hex.DecodeString(digits)
		cell := tr.texts[field][seen]
		if want := inGo([]byte(cell)); string(got) != want {
			if wrong++; wrong <= 4 {
				t.Errorf("%s, of the %s %.60q: got %.60q, want %.60q", what, source.Columns[field].Name, cell, got, want)
			}
		}
		seen++
	})
	if err != nil || seen != len(tr.texts[field]) {
		t.Errorf("%s, of the %s: %d rows, %v", what, source.Columns[field].Name, seen, err)
	}
}

func (tr trial) compareCodes(t *testing.T, field int, specs ...string) {
	t.Helper()
	for _, spec := range specs {
		s, err := schema.Parse([]byte("columns: [{name: x, " + spec + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		column := s.Columns[0]
		tr.compare(t, spec[:min(len(spec), 90)], field, func(c *cells.Cell) sql.Expr {
			code, reading := c.Encode(column)
			if column.Open {
				code = c.F("0")
			}
			return c.Barred([]sql.Expr{c.Text(code), c.Text(reading)})
		}, func(cell []byte) string {
			code, reading := column.Encode(cell)
			if column.Open {
				code = 0
			} else if reading >= codec.Empty {
				code = column.Last()
			}
			return fmt.Sprintf("%d|%d", column.Signed(code), reading)
		})
	}
}

var (
	numberSpecs = []string{
		"type: integer, min: -1000, max: 50000",
		"type: integer, min: -9223372036854775808, max: 9223372036854775807, nullable: true",
		"type: integer, min: 0, max: 9223372036854775807, nullable: true",
		"type: integer, min: -9223372036854775808, max: -2, nullable: true",
		"type: number, min: -9999999, max: 9999999, decimals: 2, nullable: true",
		"type: number, min: 0, max: 0.001",
		"type: integer, min: -100, max: 100, missing: [-99, N, 0]",
		"type: number, min: -9e12, max: 9e12, decimals: 6",
		"type: number, min: -1e30, max: 1e30",
	}
	markSpecs = []string{
		`type: number, min: -1e7, max: 1e7, decimals: 3, decimal_mark: ","`,
		`type: number, min: -1e7, max: 1e7, decimals: 3, thousands_mark: ","`,
		`type: integer, min: -1e7, max: 1e7, thousands_mark: "."`,
		"type: number", "nullable: false",
	}
	categorySpecs = []string{
		`type: category, values: [basic, Café, Straße, New York, σοφός, 한국, "it's", 'back\slash', "${x}", "x\u2028y", "nul\0", 😀, "12", Nan, k], other: other`,
		`type: category, values: ["true", "false"], nullable: true`,
		`type: category, values: [basic, BASIC, " 12", "-12", "0.1", "2024-03-10 05:30:00"], other: rest, nullable: true`,
	}
	isoSpecs = []string{"type: date, min: 1965-01-01, max: 2030-12-31", "type: datetime, min: 0000-01-01, max: 9999-12-31, nullable: true", "format: 'HH:mm', min: '01:00', max: '23:00'"}
)

func formatSpec(format string) string {
	return fmt.Sprintf("min: 1960-01-01, max: 2040-12-31, format: %q", format)
}

func manyValues() string {
	values := make([]string, 5000)
	for i := range values {
		values[i] = fmt.Sprintf(`"%d"`, 3*i-1000)
	}
	return "type: category, values: [" + strings.Join(values, ", ") + "]"
}

func (tr trial) compareText(t *testing.T, field int) {
	tr.compare(t, "the open text", field, (*cells.Cell).Open, func(cell []byte) string {
		if cell = spelling.Clean(cell); len(cell) > codec.MaxTextBytes {
			return codec.Overlong
		}
		return string(cell)
	})
}

func (tr trial) compareEverything(t *testing.T) {
	specs := slices.Concat(numberSpecs, markSpecs, categorySpecs, isoSpecs, []string{manyValues()})
	for _, format := range slices.Concat(formats[1:], []string{"excel", "excel-1904", "unix", "unix-ms"}) {
		specs = append(specs, formatSpec(format))
	}
	tr.compareCodes(t, 1, specs...)
	tr.compareText(t, 1)
	tr.compare(t, "the person", 1, func(c *cells.Cell) sql.Expr { return c.F("left($1, 50)", c.Person()) }, func(cell []byte) string {
		if id := records.PersonIn(cell); len(id) > 4*codec.MaxTextBytes {
			return codec.Overlong[:50]
		} else if id != nil && tr.session.Table().Dialect.Bytewise {
			return string(id[:min(len(id), 50)])
		} else if id != nil {
			return fmt.Sprintf("%.50s", id)
		}
		return "NULL"
	})
	point, comma := spelling.Marks{Decimal: '.'}, spelling.Marks{Decimal: ',', Thousands: '.'}
	pooled := kind.Rule{By: kind.Value, Marks: point}
	pooled.Pools = slices.Repeat([]int64{2, 0, 1}, pooled.Classes())[:pooled.Classes()]
	for _, rule := range []kind.Rule{pooled, {Marks: point}, {Marks: comma}, {By: kind.Size, Marks: point}, {By: kind.Size, Marks: comma},
		{By: kind.Value, Marks: point}, {By: kind.Listing, Values: []string{"Café", "NA", "1"}}, {By: kind.Year, Format: "YYYY-MM"}, {By: kind.Year, Format: "HH:mm"},
		{By: kind.Year}, {By: kind.Year, Format: "MM/DD/YY", Century: 1931}, {By: kind.Year, Format: "YYYY-DD-MM"}, {By: kind.Year, Format: "excel"}} {
		tr.compare(t, fmt.Sprint("the class by ", rule), 1, func(c *cells.Cell) sql.Expr { return c.Text(c.Class(rule)) },
			func(cell []byte) string { return fmt.Sprint(rule.Of(spelling.Clean(cell))) })
	}
}

func TestEnginesReadTextAsGoDoes(t *testing.T) {
	columns := numbered(enginetest.Column{Name: "text", Values: texts(rand.New(rand.NewPCG(1, 1)), rows)})
	enginetest.Each(t, columns, func(t *testing.T, in enginetest.Table) { newTrial(t, in).compareEverything(t) })
}

// A database in SQL_ASCII cannot compose characters, and is otherwise the same.
func TestEnginesReadTextAsBytes(t *testing.T) {
	values := texts(rand.New(rand.NewPCG(2, 2)), rows/3)
	for i, value := range values {
		if text, ok := value.(string); ok && len(spelling.Clean([]byte(text))) > 0 && !strings.Contains(text, string(spelling.Clean([]byte(text)))) {
			values[i] = string(spelling.Clean([]byte(text)))
		}
	}
	newTrial(t, enginetest.InPostgres(t, "SQL_ASCII", numbered(enginetest.Column{Name: "text", Values: values}))).compareEverything(t)
}

func TestEnginesReadTextThatIsNotUTF8(t *testing.T) {
	tr := newTrial(t, enginetest.InSpark(t, numbered(enginetest.Column{Name: "text", Values: []any{"Caf\xe9", "CAF\xc9\xa0", "1\xa0234", "\x96", "\x80\x81", " a\x81 ", "a\x8d", "\x8d\xe9", "nul\x00"}})))
	tr.compareCodes(t, 1, categorySpecs[0], numberSpecs[0])
	tr.compare(t, "the person", 1, (*cells.Cell).Person, func(cell []byte) string { return cmp.Or(string(records.PersonIn(cell)), "NULL") })
}

func TestEnginesKeepLongIDsApart(t *testing.T) {
	long := strings.Repeat("\x01", 20_000)
	digest := sha256.Sum256([]byte(long))
	ids := []string{long, long + "\x02", "\x01", "\x01\x02", codec.Overlong + hex.EncodeToString(digest[:])}
	columns := []enginetest.Column{{Name: "bytes"}, {Name: "text"}}
	for _, id := range ids {
		columns[0].Values, columns[1].Values = append(columns[0].Values, []byte(id)), append(columns[1].Values, id)
	}
	enginetest.Each(t, columns, func(t *testing.T, in enginetest.Table) {
		session := sqltest.Open(t, in.Open)
		for _, column := range session.Table().Columns {
			b, people := &sql.Builder{Dialect: session.Table().Dialect}, int64(0)
			statement := b.Select(sql.Named(session.Table().Relation), "SELECT count(DISTINCT $1) FROM {rows}", cells.Of(b, column, spelling.Style{}).Person())
			if err := session.Numbers(t.Context(), statement, func(row []int64) { people = row[0] }); err != nil || people != int64(len(ids)) {
				t.Errorf("%d people in the %s, %v", people, column.Name, err)
			}
		}
	})
}

func TestEnginesReadTypedValuesAsParquetDoes(t *testing.T) {
	columns := numbered(typedColumns(rand.New(rand.NewPCG(3, 3)), rows)...)
	enginetest.Each(t, columns, func(t *testing.T, in enginetest.Table) {
		tr := newTrial(t, in)
		for field := 1; field < len(columns); field++ {
			tr.compareText(t, field)
			switch tr.session.Table().Columns[field].Type {
			case sql.Date, sql.Timestamp:
				tr.compareCodes(t, field, isoSpecs[0], isoSpecs[1], formatSpec(formats[7]), formatSpec(formats[11]), numberSpecs[0])
			case sql.Boolean:
				tr.compareCodes(t, field, categorySpecs[1], numberSpecs[0])
			default:
				tr.compareCodes(t, field, append(numberSpecs, categorySpecs[2], formatSpec("unix"))...)
			}
		}
	})
}
