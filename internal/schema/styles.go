package schema

import (
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
)

// Styles returns, for each field of the header, how to spell a typed value so that its
// column reads it rightly. They come from the schema alone.
func (b *Binding) Styles() []spelling.Style {
	styles, table := make([]spelling.Style, b.Width), b.Schema.Spec.Marks
	for j, spec := range b.Schema.Spec.Columns {
		style := &styles[b.Fields[j]]
		if spec.Type != codec.Category {
			style.DecimalComma = spec.NumberMarks(table).Decimal == ','
		}
		if layout, err := spelling.ParseLayout(spec.Format); err == nil {
			style.SignedYear = layout.ContradictsISO()
		}
	}
	return styles
}
