package table

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
)

const (
	// Even in a shuffled table of ten million people, some repeat within this many lines.
	suspectLines = 20_000
	maxSuspects  = 100
	// A column with fewer values than this is more likely a category, whatever they look like.
	fewestShapedIDs = 20
)

// A suspect is a column that the schema does not list or give a type, and that may name people.
type suspect struct {
	name   string
	field  int
	hashes []uint64 // of its first cells that are not missing
	shaped int      // how many of those look like an id
}

var (
	suspectSeed = maphash.MakeSeed()
	idName      = regexp.MustCompile(`(^|[\W_])(?i:(g|u|uu)?id|ssn|imei|msisdn|ip)($|[\W_])|[a-z]I[Dd]$|` +
		`(?i:^(user|customer|client|patient|person|member|account|subject|participant|student|employee|driver|rider|device|household|e.?mail|phone|login)` +
		`.?(id|key|no|nr|num|number|name|code|hash|address)?$)`)
)

func suspectsIn(binding *schema.Binding) (suspects []suspect) {
	for field, name := range binding.Header {
		j, listed := slices.BinarySearch(binding.Fields, field)
		if (!listed || binding.Schema.Columns[j].Type == "") && binding.UserField < 0 && len(suspects) < maxSuspects {
			suspects = append(suspects, suspect{name: name, field: field})
		}
	}
	return suspects
}

func (t *Tally) watch(fields [][]byte) {
	for i := range t.suspects {
		s := &t.suspects[i]
		if cell := spelling.Clean(fields[s.field]); !spelling.IsMissing(cell) {
			if s.hashes = append(s.hashes, maphash.Bytes(suspectSeed, cell)); looksLikeID(cell) {
				s.shaped++
			}
		}
	}
}

// looksLikeID reports whether a cell is one word of letters and digits, or an address.
func looksLikeID(cell []byte) bool {
	if bytes.ContainsAny(cell, " :") {
		return false
	}
	return bytes.Contains(cell, []byte("@")) || bytes.ContainsFunc(cell, unicode.IsLetter) && bytes.ContainsFunc(cell, unicode.IsDigit)
}

func (s *suspect) absorb(later *suspect) {
	s.hashes, s.shaped = append(s.hashes, later.hashes...), s.shaped+later.shaped
	later.hashes, later.shaped = nil, 0
}

// RepeatedIDs warns of unlisted columns that look like people's ids, by name or by
// their cells, and that repeat near the top of the table.
func (t *Tally) RepeatedIDs() (notes []Note) {
	for _, s := range t.suspects {
		distinct := len(slices.Compact(slices.Sorted(slices.Values(s.hashes))))
		shaped := distinct >= fewestShapedIDs && 10*s.shaped >= 9*len(s.hashes)
		if distinct < len(s.hashes) && (shaped || idName.MatchString(s.name)) {
			notes = append(notes, Note{Kind: "repeated_id", Column: s.name, Count: int64(len(s.hashes) - distinct),
				Problem: fmt.Sprintf("column %.60q looks like an id, and its first %s hold only %s", s.name,
					message.Count(len(s.hashes), "cell"), message.Count(distinct, "value")),
				Outcome: idOutcome, Remedy: idRemedy})
		}
	}
	return notes
}

// NamedLikePeople is RepeatedIDs for a table whose cells are not seen. It goes by the names alone,
// and spares a plain "id", which is mostly the row's own.
func (t *Tally) NamedLikePeople() (notes []Note) {
	for _, s := range t.suspects {
		if idName.MatchString(s.name) && !strings.EqualFold(s.name, "id") {
			notes = append(notes, Note{Kind: "person_id", Column: s.name, Problem: fmt.Sprintf("column %.60q is named like an id", s.name),
				Outcome: idOutcome, Remedy: idRemedy})
		}
	}
	return notes
}

const (
	idOutcome = "each row is protected, but not each person"
	idRemedy  = "If it names people, give it as --user, with --max-rows-per-user."
)
