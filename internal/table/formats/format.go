// Package formats opens a table in whichever format it is, and writes one in the format
// that its name asks for.
//
// The choice rests on a file's name and on its first bytes, which belong to its header
// or its container. JSON Lines starts with a row, so only its name decides for it in a
// sealed run.
package formats

import (
	"bytes"
	"regexp"

	"github.com/moraine/moraine/internal/files"
)

// startBytes is enough to tell any format. No signature holds a line end, so none can
// reach past a CSV file's header into its first row.
const startBytes = 64

func packingOf(start []byte) files.Packing {
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return files.Gzip
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(start, []byte("P*M\x18")): // or a frame to skip
		return files.Zstd
	}
	return files.Unpacked
}

// containerOf recognises the formats that are not text. A header may well start with
// PAR1 or PK, so it takes the control character after those too.
func containerOf(start []byte, named files.Kind) files.Kind {
	switch {
	case bytes.HasPrefix(start, []byte("PAR1\x15")), named == files.Parquet && (bytes.HasPrefix(start, []byte("PAR1")) || bytes.HasPrefix(start, []byte("PARE"))):
		return files.Parquet
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return files.Workbook
	}
	return files.Unknown
}

var (
	// Neither looks past the first line.
	objectStart = regexp.MustCompile(`^\x{feff}?[ \t]*\{[ \t]*["}]`)
	arrayStart  = regexp.MustCompile(`^\x{feff}?[ \t]*(\[[ \t]*(\{|\r|\n)|\{[ \t]*[\r\n])`)
)
