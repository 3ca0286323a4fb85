package pushdown

import (
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/moraine/moraine/internal/codec/kind"
	"github.com/moraine/moraine/internal/sensitive/engine/cells"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count"
)

// texts returns the relation of an open column's distinct cells, as word and size. One pass
// gathers those of all the columns, and they stay in the engine.
func (c *Counter) texts(ctx context.Context, b *sql.Builder, column int) (_ sql.Relation, err error) {
	if !c.Schema.Columns[column].Open {
		return sql.Relation{}, count.ErrNotOpen
	}
	if c.vocabulary == "" {
		c.vocabulary, err = c.session.Freeze(ctx, c.vocabularyStatement(), true)
	}
	return b.Where(sql.Named(c.vocabulary), "field = $1", column), err
}

func (c *Counter) vocabularyStatement() string {
	b := c.builder()
	var fields, texts []sql.Expr
	for j, column := range c.Schema.Columns {
		if column.Open {
			fields, texts = append(fields, b.F("$1", j)), append(texts, b.Column(cellColumn(j)))
		}
	}
	field, word := b.Each(fields, texts...), b.Case()
	for i := range fields {
		word.When(b.F("$1 = $2", field, fields[i]), texts[i])
	}
	return b.Select(c.rows(b), "SELECT $1 AS field, $2 AS word, count(*) AS size FROM {rows} GROUP BY 1, 2", field, b.Name(word.End())).Text
}

// Classes implements count.Counter.
func (c *Counter) Classes(ctx context.Context, column int, rule kind.Rule) ([]int64, error) {
	b := c.builder()
	from, err := c.texts(ctx, b, column)
	if err != nil {
		return nil, err
	}
	class := b.Let("CAST($1 AS BIGINT)", cells.OfOpen(b, b.Column("word")).Class(rule))
	return c.totals(ctx, b.Select(from, "SELECT $1, CAST(sum($2) AS BIGINT) FROM {rows} GROUP BY 1", class, b.Column("size")), rule.Classes())
}

// Values implements count.Counter. It fetches how many texts have each count, which is at most
// √(2·rows) numbers, and then only the texts that were picked, by their ranks.
func (c *Counter) Values(ctx context.Context, column, floor int, pick func([]int64) []int) (values []string, err error) {
	b, holding := c.builder(), map[int64]int64{}
	from, err := c.texts(ctx, b, column)
	if err == nil {
		err = c.session.Numbers(ctx, b.Select(from, "SELECT size, count(*) FROM {rows} GROUP BY size HAVING size > $1", floor), func(row []int64) { holding[row[0]] = row[1] })
	}
	if err != nil {
		return nil, err
	}
	const batchTexts = 1 << 16
	ranks, passed := []int64{0}, int64(0) // no text has rank 0: it starts the search
	for _, size := range slices.Backward(slices.Sorted(maps.Keys(holding))) {
		for left := holding[size]; left > 0 && ctx.Err() == nil; left -= batchTexts {
			batch := min(left, batchTexts)
			for _, place := range pick(slices.Repeat([]int64{size}, int(batch))) {
				ranks = append(ranks, passed+int64(place)+1)
			}
			passed += batch
		}
	}
	if len(ranks) == 1 || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if last := ranks[len(ranks)-1]; last <= math.MaxInt32 { // which spares the engine a sort of all
		from = sql.Named("(" + b.Select(from, "SELECT word, size FROM {rows} ORDER BY size DESC, word LIMIT $1", int(last)).Text + ")")
	}
	word := b.Column("word")
	rank := b.Let("CAST(row_number() OVER (ORDER BY $1 DESC, $2) AS BIGINT)", b.Column("size"), word)
	var stray error
	err = c.session.Texts(ctx, b.Select(from, "SELECT $1 FROM {rows} WHERE $2 = $3 ORDER BY $2", b.Hex(word), rank, b.Element(ranks, b.Search(ranks, rank))), func(digits string) {
		text, err := hex.DecodeString(digits)
		values = append(values, string(text))
		if err != nil {
			stray = errEngine
		}
	})
	if err == nil && len(values) != len(ranks)-1 {
		err = errEngine
	}
	return values, errors.Join(err, stray)
}
