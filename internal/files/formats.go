package files

import (
	"path/filepath"
	"strings"
)

// A Kind is a way to store a table.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota
	CSV
	TSV
	JSONLines
	Parquet
	Workbook
)

// A Packing is a way to compress one.
type Packing uint8

// The packings.
const (
	Unpacked Packing = iota
	Gzip
	Zstd
)

// A Format is a kind of table, and the compression around it.
type Format struct {
	Kind    Kind
	Packing Packing
}

var (
	kindsByExtension = map[string]Kind{
		".csv": CSV, ".tsv": TSV, ".tab": TSV, ".jsonl": JSONLines, ".ndjson": JSONLines,
		".parquet": Parquet, ".pq": Parquet, ".parq": Parquet, ".xlsx": Workbook,
	}
	packingsByExtension = map[string]Packing{".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd}
)

// Extensions lists the usual endings of the files that can be read, without their dots.
var Extensions = []string{"csv", "tsv", "txt", "jsonl", "ndjson", "parquet", "xlsx", "gz", "zst"}

// SplitName returns a name without its extensions, the one that tells its kind, and
// the format that they claim.
func SplitName(name string) (stem, extension string, format Format) {
	cut := func() {
		extension = filepath.Ext(name)
		name, extension = strings.TrimSuffix(name, extension), strings.ToLower(extension)
	}
	cut()
	format.Packing = packingsByExtension[extension]
	if format.Packing != Unpacked {
		cut()
	}
	format.Kind = kindsByExtension[extension]
	return name, extension, format
}
