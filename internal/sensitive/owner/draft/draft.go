// Package draft guesses a schema from a table's rows, for its owner to review.
//
// Nothing here is private. That is why a draft is marked as unreviewed, and why
// no release uses this package.
package draft

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

const preamble = `# A draft schema, taken from the real rows. It is NOT private yet.
#
# A release publishes everything that its schema says. Before you use this one:
#   1. Remove the columns that the release does not need. The rest get more accurate.
#   2. Replace each min and max with a limit that is public knowledge. These are
#      rounded, and ignore the outermost rows, but still come from the table.
#   3. Make each list of values the public list of what is possible, and set
#      "nullable" by whether a value may be missing, not by whether one is.
#   4. Settle every line marked CHECK. Then change false to true below.
reviewed: false
`

// Write surveys a table and returns its draft schema, as YAML. Text is quoted as in Go,
// whose escapes are all valid in YAML.
func Write(ctx context.Context, text *records.Stream) ([]byte, error) {
	if len(text.Binding.Header) > schema.MaxColumns {
		return nil, message.WithRemedy(fmt.Errorf("the table has %s, and a draft can cover %s", message.Count(len(text.Binding.Header), "column"), message.Number(schema.MaxColumns)),
			"Write a schema by hand that lists those you need.")
	}
	sampled := &reservoir{random: rand.New(rand.NewPCG(0, 0))}
	surveys, ragged, err := surveyAll(ctx, text, sampled)
	if err != nil {
		return nil, err
	}
	yaml := bytes.NewBufferString(preamble)
	if ragged > 0 {
		fmt.Fprintf(yaml, "\n# CHECK: %s could not be read, or did not have as many fields as the header, and will be left out.\n", message.Count(ragged, "row"))
	}
	yaml.WriteString("\ncolumns:")
	listed := 0
	for i, s := range surveys {
		p := s.propose(text.DecimalComma)
		if text.Opaque[i] {
			p.leftOut = "it holds lists, maps or another type that is not a single value"
		} else if i < len(text.Hidden) && text.Hidden[i] {
			p.leftOut = "it is hidden"
		} else if s.name == "" || len(s.name) > codec.MaxTextBytes {
			p.leftOut = "it has no usable name"
		} else if slices.Index(text.Binding.Header, s.name) != i || slices.Contains(text.Binding.Header[i+1:], s.name) {
			p.leftOut = "the header names it twice"
		}
		if p.leftOut != "" {
			fmt.Fprintf(yaml, "\n  # Left out %.80q: %s.\n", s.name, p.leftOut)
			continue
		}
		listed++
		fmt.Fprintf(yaml, "\n  - name: %s\n", strconv.Quote(s.name))
		for _, key := range p.keys {
			fmt.Fprintf(yaml, "    %s\n", key)
		}
		for _, comment := range p.comments {
			fmt.Fprintf(yaml, "    # %s\n", comment)
		}
	}
	if listed == 0 {
		yaml.WriteString("\n  # No column could be drafted. List them by hand.\n  []\n")
	}
	sampled.proposeRules(ctx, yaml, text.Binding.Header)
	return yaml.Bytes(), ctx.Err()
}

func surveyAll(ctx context.Context, text *records.Stream, sampled *reservoir) (surveys []*survey, ragged int, err error) {
	for _, name := range text.Binding.Header {
		surveys = append(surveys, newSurvey(name, text.DecimalComma))
	}
	tracked := min(codec.MaxValues, maxTracked/max(1, len(surveys)))
	err = text.Each(ctx, func(r records.Record) error {
		switch {
		case !r.Malformed && records.IsSpacer(r.Fields, len(surveys)):
		case r.Malformed || len(r.Fields) != len(surveys):
			ragged++
		default:
			sampled.add(r.Fields)
			for j, s := range surveys {
				s.add(r.Fields[j], tracked)
			}
		}
		return nil
	})
	return surveys, ragged, err
}

// list lays out a YAML list, over several lines if it is long.
func list(items []string) string {
	const lineWidth = 90
	if line := "[" + strings.Join(items, ", ") + "]"; len(line) <= lineWidth {
		return line
	}
	var text strings.Builder
	used := lineWidth
	for _, item := range items {
		used += len(item) + 2
		if used > lineWidth {
			text.WriteString("\n     ")
			used = len(item) + 2
		}
		text.WriteString(" " + item + ",")
	}
	return "[" + text.String() + "\n    ]"
}
