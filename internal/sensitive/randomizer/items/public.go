package items

import (
	"context"
	"fmt"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// A PublicTable describes a space, by its clusters or its distances. It holds nobody's rows.
type PublicTable struct {
	Header []string
	// DecimalComma is set if the header makes the comma the decimal mark.
	DecimalComma bool
	// EachRow visits the cleaned cells of the rows that are not empty.
	EachRow func(visit func(cells []string) error) error
}

// ReadPublic passes a public table to use.
func ReadPublic(ctx context.Context, in source.Input, use func(PublicTable) error) error {
	return source.Records(ctx, in, records.Request{Audience: records.Owner}, nil, func(stream *records.Stream) error {
		width, row := stream.Binding.Width, 0
		eachRow := func(visit func([]string) error) error {
			return stream.Each(ctx, func(r records.Record) (err error) {
				row++
				switch {
				case !r.Malformed && records.IsSpacer(r.Fields, width):
				case len(r.Fields) != width:
					err = message.WithRemedy(fmt.Errorf("it has %s, and the header %d", message.Count(len(r.Fields), "field"), width), "Look there for a missing field, or a separator that needs quotes.")
				default:
					err = visit(records.CleanNames(r.Fields))
				}
				return message.In(fmt.Sprintf("row %d below the header", row), err)
			})
		}
		return use(PublicTable{Header: stream.Binding.Header, DecimalComma: stream.DecimalComma, EachRow: eachRow})
	})
}
