package moraine

import (
	"io"

	"github.com/moraine/moraine/internal/output"
)

// A Destination is where rows, a release or a report are written.
type Destination output.Destination

// ToFile is a file. It is written beside its place and renamed into it, so a
// failure leaves no partial file, and any earlier file as it was.
//
// Rows take the format that its name ends in: .tsv, .jsonl, .parquet, .xlsx or else
// CSV. After a format of text, .gz or .zst compresses it. See docs/files.md.
func ToFile(path string) Destination { return Destination(output.ToFile(path)) }

// ToWriter is a stream. Rows go to it as CSV.
func ToWriter(w io.Writer) Destination { return Destination(output.ToWriter(w)) }
