package owner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
)

// A column with fewer values than this is more likely a category, whatever they look like.
const fewestShapedIDs = 20

var idName = regexp.MustCompile(`(^|[\W_])(?i:(g|u|uu)?id|ssn|imei|msisdn|ip)($|[\W_])|[a-z]I[Dd]$|` +
	`(?i:^(user|customer|client|patient|person|member|account|subject|participant|student|employee|driver|rider|device|household|e.?mail|phone|login)` +
	`.?(id|key|no|nr|num|number|name|code|hash|address)?$)`)

const (
	idOutcome = "each row is protected, but not each person"
	idRemedy  = "If it names people, give it as --user, with --max-rows-per-user."
)

// RepeatedIDs warns of unlisted columns that look like people's ids, by name or by
// their cells, and that repeat near the top of the table.
func RepeatedIDs(t *rows.Tally, outcome, remedy string) (notes []Note) {
	for _, s := range t.Suspects {
		name, distinct := t.Binding.Header[s.Field], len(slices.Compact(slices.Sorted(slices.Values(s.Hashes))))
		shaped := distinct >= fewestShapedIDs && 10*s.Shaped >= 9*len(s.Hashes)
		if distinct < len(s.Hashes) && (shaped || idName.MatchString(name)) {
			notes = append(notes, Note{Kind: "repeated_id", Column: name, Count: int64(len(s.Hashes) - distinct), Remedy: remedy,
				Message: fmt.Sprintf("column %.60q looks like an id, and its first %s hold only %s: %s", name,
					message.Count(len(s.Hashes), "cell"), message.Count(distinct, "value"), outcome)})
		}
	}
	return notes
}

// namedLikePeople is RepeatedIDs for a table whose cells are not seen. It goes by the names alone,
// and spares a plain "id", which is mostly the row's own.
func namedLikePeople(t *rows.Tally) (notes []Note) {
	for _, s := range t.Suspects {
		if name := t.Binding.Header[s.Field]; idName.MatchString(name) && !strings.EqualFold(name, "id") {
			notes = append(notes, Note{Kind: "person_id", Column: name, Message: fmt.Sprintf("column %.60q is named like an id: %s", name, idOutcome), Remedy: idRemedy})
		}
	}
	return notes
}
