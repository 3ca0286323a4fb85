package rule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec"
)

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// QuoteName spells a column's name as a condition would.
func QuoteName(name string) string {
	if plainName.MatchString(name) && !slices.Contains(keywords, strings.ToUpper(name)) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteValue spells one of a column's values as a condition would.
func QuoteValue(column *codec.Column, code uint64) string {
	text := string(column.AppendTyped(nil, code))
	if column.Ordered && !column.IsTime() {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
