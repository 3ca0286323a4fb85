package cells

import (
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// category tries the text as it is, then cleaned, then folded. Each try sees NULL if an
// earlier one succeeded, and so costs the usual cell next to nothing.
func (c *Cell) category(rule codec.CategoryRule, nullable bool) (code, reading sql.Expr) {
	asItIs := c.Name(c.Lookup(c.text(), rule.Listed))
	cleaned := c.clean(c.Let("CASE WHEN $1 IS NULL THEN $2 END", asItIs, c.text()))
	listed := c.Let("COALESCE($1, $2)", asItIs, c.Lookup(cleaned, rule.Listed))
	missing := c.Name(c.isOneOf(cleaned, spelling.MissingWords...))
	folded := c.folded(c.Let("CASE WHEN $1 IS NULL AND NOT $2 THEN $3 END", listed, missing, cleaned), rule.Folded)
	found := c.Let("COALESCE($1, $2)", listed, c.Lookup(folded, rule.Folded))

	empty, unlisted := missing, codec.Unreadable
	if rule.Pools {
		unlisted = codec.Pooled
		if !nullable {
			empty = c.F("COALESCE($1, '') = ''", cleaned)
		}
	}
	reading = c.Name(c.Case().When(c.F("$1 IS NOT NULL", found), int(codec.Kept)).When(empty, int(codec.Empty)).Else(int(unlisted)))
	return c.F("CASE WHEN $1 = $2 THEN $3 ELSE $4 END", reading, int(codec.Pooled), int64(rule.Other), found), reading
}

// folded is spelling.FoldValue, for any text that folds to one of the keys. So it need only
// change the characters that turn into theirs, and the engine's idea of case plays no part.
func (c *Cell) folded(cleaned sql.Expr, keys map[string]uint64) sql.Expr {
	wanted := map[rune]bool{' ': true, '.': true, '0': true}
	for key := range keys {
		for _, r := range key {
			wanted[r] = true
		}
	}
	changes := map[rune]string{}
	for r, image := range spelling.Foldings() {
		if !strings.ContainsFunc(image, func(r rune) bool { return !wanted[r] }) {
			changes[r] = image
		}
	}
	text := c.Name(c.Respelled(cleaned, changes))
	return c.Let("CASE WHEN $1 THEN split_part($2, '.', 1) ELSE $3 END", c.Matches(text, "-?[0-9]+[.]0+"), text, c.Replaced(text, " +", " "))
}
