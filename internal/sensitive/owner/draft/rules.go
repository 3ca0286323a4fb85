package draft

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/owner/mining"
)

// A reservoir keeps a random sample of records, to look for rules in once their columns are drafted.
type reservoir struct {
	records [][]string
	seen    int
	random  *rand.Rand
}

func (r *reservoir) add(fields [][]byte) {
	const mostCells = 1_000_000
	r.seen++
	place := len(r.records)
	if place < min(mining.MostRows, mostCells/len(fields)) {
		r.records = append(r.records, make([]string, len(fields)))
	} else {
		place = r.random.IntN(r.seen)
	}
	for j := 0; j < len(fields) && place < len(r.records); j++ {
		r.records[place][j] = string(fields[j][:min(len(fields[j]), maxValueBytes+1)])
	}
}

const rulesPreamble = `
# Nearly all of the rows keep these rules. With a rule in the schema no synthetic row breaks it,
# and a real row that does is left out. Rules are published too: keep only those that hold by
# definition, and remove the "# " before them and before "rules:".
# rules:
`

// proposeRules appends them to a draft, as comments.
func (r *reservoir) proposeRules(ctx context.Context, yaml *bytes.Buffer, header []string) {
	drafted, err := schema.Parse(bytes.ReplaceAll(yaml.Bytes(), []byte("\n    steps: true"), nil)) // as one table
	if err != nil {                                                                                // it lists no column
		return
	}
	rows := make([][]uint64, len(r.records))
	for _, column := range drafted.Columns {
		field := slices.Index(header, column.Name)
		for i, record := range r.records {
			code, _ := column.Encode([]byte(record[field]))
			rows[i] = append(rows[i], code)
		}
	}
	for i, found := range mining.Rules(ctx, drafted.Columns, rows) {
		if i == 0 {
			yaml.WriteString(rulesPreamble)
		}
		switch {
		case found.Holds != "":
			fmt.Fprintf(yaml, "#   - %q\n", found.Holds)
		case found.If != "":
			fmt.Fprintf(yaml, "#   - if: %q\n#     then: %q\n", found.If, found.Then)
		default:
			var tuples []string
			for _, tuple := range found.Allowed {
				tuples = append(tuples, quoted(tuple))
			}
			fmt.Fprintf(yaml, "#   - columns: %s\n#     allowed: %s\n", quoted(found.Columns), strings.ReplaceAll(list(tuples), "\n", "\n# "))
		}
	}
}

func quoted(texts []string) string {
	var items []string
	for _, text := range texts {
		items = append(items, strconv.Quote(text))
	}
	return "[" + strings.Join(items, ", ") + "]"
}
