package read

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/read/parquet"
)

// partsIn lists the Parquet files in and below a folder, in the order of their paths.
func partsIn(folder string, read *meter) (parts []parquet.Part, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		base := path.Base(name)
		switch {
		case err != nil:
			return errUnreadable(err)
		case name == ".":
			return nil
		case base == "_delta_log" || base == ".hoodie" || !entry.IsDir() && strings.HasSuffix(base, ".metadata.json"): // a folder's name can be a cell
			// Reading them all would count a person once for each version of their row.
			return message.WithRemedy(errors.New("the folder is a Delta Lake, Hudi or Iceberg table, whose files hold old and deleted rows too"),
				"Export its current rows to Parquet.")
		case base[0] == '.' || base[0] == '_' && !strings.Contains(base, "="): // marks, checksums and unfinished work
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return nil
		}
		file := filepath.Join(folder, filepath.FromSlash(name))
		if !isPart(base) {
			return nil
		}
		info, err := os.Stat(file)
		if err != nil {
			return errUnreadable(err)
		}
		if !info.Mode().IsRegular() {
			return message.WithRemedy(errors.New("the folder holds a link to a folder, or something else that is not a file"), "Copy the parts into one folder.")
		}
		read.total += info.Size()
		parts = append(parts, newPart(name, file, info.Size(), read))
		return nil
	})
	if err == nil && len(parts) == 0 {
		err = message.WithRemedy(errors.New("it is a folder without Parquet files"), "Name a file, or a folder of Parquet parts. Linked tables need a --schema with `tables`, which `moraine schema FOLDER` drafts.")
	}
	return parts, err
}

// isPart takes files without an extension too, as Hive writes them, and names such as
// part.parquet.gzip, which tell of the compression inside.
func isPart(name string) bool {
	_, extension, format := files.SplitName(name)
	return format.Kind == files.Parquet || extension == "" && format.Packing == files.Unpacked
}

// errUnreadable leaves out the path, in which a folder may be named after a cell.
func errUnreadable(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return message.WithRemedy(fmt.Errorf("cannot read all that is in the folder: %w", err), "Check that you may.")
}

// newPart takes further columns from folders named key=value, as Hive and Spark write them.
func newPart(name, file string, size int64, read *meter) parquet.Part {
	part := parquet.Part{Open: func() (*io.SectionReader, func(), error) {
		opened, err := os.Open(file)
		if err != nil {
			return nil, nil, errUnreadable(err)
		}
		return io.NewSectionReader(meteredFile{read, opened}, 0, size), func() { opened.Close() }, nil
	}}
	steps := strings.Split(name, "/")
	for i, step := range steps[:len(steps)-1] {
		if key, value, isKeyed := strings.Cut(step, "="); isKeyed {
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			part.Keys, part.Values, steps[i] = append(part.Keys, unescape(key)), append(part.Values, unescape(value)), key+"=*"
		}
	}
	part.Name = strings.Join(steps, "/")
	return part
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
