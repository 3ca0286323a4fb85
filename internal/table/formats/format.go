// Package formats opens a table in whichever format it is, and writes one in the format
// that its name asks for.
//
// The choice rests on a file's name and on its first bytes, which belong to its header
// or its container. JSON Lines starts with a row, so only its name decides for it in a
// sealed run.
package formats

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"
)

type kind uint8

const (
	unknown kind = iota
	commaSeparated
	tabSeparated
	jsonLines
	parquetFile
	workbook
)

type packing uint8

const (
	unpacked packing = iota
	gzipped
	zstandard
)

// A Format is a kind of table, and the compression around it. The zero Format is CSV.
type Format struct {
	kind    kind
	packing packing
}

var (
	kindsByExtension = map[string]kind{
		".csv": commaSeparated, ".tsv": tabSeparated, ".tab": tabSeparated, ".jsonl": jsonLines, ".ndjson": jsonLines,
		".parquet": parquetFile, ".pq": parquetFile, ".parq": parquetFile, ".xlsx": workbook,
	}
	packingsByExtension = map[string]packing{".gz": gzipped, ".gzip": gzipped, ".zst": zstandard, ".zstd": zstandard}
)

// Extensions lists the usual endings of the files that can be read, without their dots.
var Extensions = []string{"csv", "tsv", "txt", "jsonl", "ndjson", "parquet", "xlsx", "gz", "zst"}

// splitName returns a name without its extensions, the one that tells its kind, and
// the format that they claim.
func splitName(name string) (stem, extension string, format Format) {
	cut := func() {
		extension = filepath.Ext(name)
		name, extension = strings.TrimSuffix(name, extension), strings.ToLower(extension)
	}
	cut()
	if format.packing = packingsByExtension[extension]; format.packing != unpacked {
		cut()
	}
	format.kind = kindsByExtension[extension]
	return name, extension, format
}

// Stem returns a path without its extension, or both of them as in out.csv.gz.
func Stem(path string) string {
	stem, _, _ := splitName(path)
	return stem
}

// startBytes is enough to tell any format. No signature holds a line end, so none can
// reach past a CSV file's header into its first row.
const startBytes = 64

func packingOf(start []byte) packing {
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzipped
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(start, []byte("P*M\x18")): // or a frame to skip
		return zstandard
	}
	return unpacked
}

// containerOf recognises the formats that are not text. A header may well start with
// PAR1 or PK, so it takes the control character after those too.
func containerOf(start []byte, named kind) kind {
	switch {
	case bytes.HasPrefix(start, []byte("PAR1\x15")), named == parquetFile && (bytes.HasPrefix(start, []byte("PAR1")) || bytes.HasPrefix(start, []byte("PARE"))):
		return parquetFile
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return workbook
	}
	return unknown
}

var (
	// Neither looks past the first line.
	objectStart = regexp.MustCompile(`^\x{feff}?[ \t]*\{[ \t]*["}]`)
	arrayStart  = regexp.MustCompile(`^\x{feff}?[ \t]*(\[[ \t]*(\{|\r|\n)|\{[ \t]*[\r\n])`)
)
