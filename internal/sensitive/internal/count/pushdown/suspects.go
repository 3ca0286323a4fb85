package pushdown

import (
	"context"
	"fmt"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/cells"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// Watch counts how the cells of a tally's suspects repeat, near the top of the table. It is for
// the owner alone, and takes one pass for the columns that are named like ids and one for other text.
// In a long table it counts as rows.Keyed.CountSuspectsByPerson does.
func Watch(ctx context.Context, session sql.Session, tally *rows.Tally, salt uint64, isLong bool) error {
	var person *sql.Column
	if keys := tally.Binding.Keys; isLong {
		person = &session.Table().Columns[keys[len(keys)-1].Field]
	}
	byLines := map[int64][]*rows.Suspect{}
	for i := range tally.Suspects {
		s := &tally.Suspects[i]
		column := session.Table().Columns[s.Field]
		if !column.Denied && (column.Type == sql.Text || column.Type != sql.Unsupported && spelling.MayNameID(tally.Binding.Header[s.Field])) {
			s.BySize, byLines[s.Lines] = map[int64]int64{}, append(byLines[s.Lines], s)
		}
	}
	for lines, suspects := range byLines {
		if err := watch(ctx, session, suspects, lines, salt, person); err != nil {
			return err
		}
	}
	return nil
}

func watch(ctx context.Context, session sql.Session, suspects []*rows.Suspect, lines int64, salt uint64, person *sql.Column) error {
	table := session.Table()
	b := &sql.Builder{Dialect: table.Dialect}
	// A key is three digits for the suspect, one for the cell's shape, and a digest: no id reaches a disk.
	var keys []sql.Expr
	for i, s := range suspects {
		text, isShaped := cells.Of(b, table.Columns[s.Field], spelling.Style{}).PossibleID()
		digest := b.Digest(b.Barred([]sql.Expr{b.F("$1", rows.SpellSalt(salt)), text}))
		keys = append(keys, b.Name(b.Text(b.F("$1 || CASE WHEN $2 THEN '1' ELSE '0' END || $3", fmt.Sprintf("%03d", i), isShaped, digest))))
	}
	statement := b.Select(sql.Named(table.Relation), `SELECT CAST(substr(k, 1, 4) AS BIGINT), size, count(*) FROM (
		SELECT k, count(*) AS size FROM (SELECT $1 AS k FROM {rows} LIMIT $2) AS keyed WHERE k IS NOT NULL GROUP BY k) AS sizes GROUP BY 1, 2`,
		b.Each(keys), int(lines)*len(keys))
	varying := map[int64]bool{}
	if person != nil {
		holder := b.Name(b.Digest(b.Barred([]sql.Expr{b.F("$1", rows.SpellSalt(salt)), b.Digest(cells.PersonIn(b, *person))})))
		const pairs = "(SELECT DISTINCT k, p FROM (SELECT $1 AS k, $2 AS p FROM {rows} LIMIT $3) AS keyed WHERE k IS NOT NULL AND p IS NOT NULL) AS pairs"
		arguments := []any{b.Each(keys, holder), holder, int(lines) * len(keys)}
		statement = b.Select(sql.Named(table.Relation), "SELECT CAST(substr(k, 1, 4) AS BIGINT), size, count(*) FROM (SELECT k, count(*) AS size FROM "+pairs+" GROUP BY k) AS sizes GROUP BY 1, 2", arguments...)
		people := b.Select(sql.Named(table.Relation), `SELECT suspect, count(CASE WHEN held > 1 THEN 1 END), count(*) FROM (
			SELECT CAST(substr(k, 1, 3) AS BIGINT) AS suspect, count(*) AS held FROM `+pairs+" GROUP BY 1, p) AS people GROUP BY 1", arguments...)
		if err := session.Numbers(ctx, people, func(row []int64) { varying[row[0]] = rows.VariesWithinPeople(row[1], row[2]) }); err != nil {
			return err
		}
	}
	return session.Numbers(ctx, statement, func(row []int64) {
		if s, isShaped, size, values := suspects[row[0]/10], row[0]%10, row[1], row[2]; !varying[row[0]/10] {
			s.BySize[size] += values
			s.Shaped += isShaped * size * values
		}
	})
}
