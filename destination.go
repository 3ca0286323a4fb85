package moraine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/safefile"
	"github.com/moraine/moraine/internal/table/formats"
)

// A Destination is where rows, a release or a report are written.
type Destination struct {
	path   string
	writer io.Writer
}

// ToFile is a file. It is written beside its place and renamed into it, so a
// failure leaves no partial file, and any earlier file as it was.
//
// Rows take the format that its name ends in: .tsv, .jsonl, .parquet, .xlsx or else
// CSV. After a format of text, .gz or .zst compresses it. See docs/files.md.
func ToFile(path string) Destination { return Destination{path: path} }

// ToWriter is a stream. Rows go to it as CSV.
func ToWriter(w io.Writer) Destination { return Destination{writer: w} }

func (d Destination) isZero() bool { return d.path == "" && d.writer == nil }

func (d Destination) name() string {
	if d.path == "" {
		return "the output stream"
	}
	return d.path
}

// file identifies the regular file that the destination would change, if any.
func (d Destination) file() fs.FileInfo { return fileAtOr(d.path, d.writer) }

// holdsRelease reports whether there is a release at the destination now.
func (d Destination) holdsRelease() bool {
	if d.path == "" || safefile.IsStream(d.path) {
		return false
	}
	file, err := os.Open(d.path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(release.Magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == release.Magic
}

// reserveForRows is reserve, for a destination of synthetic rows. Their number is zero
// if it is not known yet.
func (d Destination) reserveForRows(rows int64, inputs ...fs.FileInfo) (*output, error) {
	format, err := formats.ForOutput(d.path)
	if err == nil {
		err = format.CheckRows(rows)
	}
	if err != nil && !d.isOneOf(inputs) {
		return nil, message.Mark(err, message.ErrOption)
	}
	out, err := d.reserveSparingReleases(inputs...)
	if err == nil {
		out.format = format
	}
	return out, err
}

// reserveSparingReleases is reserve, for anything but a release.
func (d Destination) reserveSparingReleases(inputs ...fs.FileInfo) (*output, error) {
	if d.holdsRelease() {
		return nil, message.BadOption(fmt.Errorf("%s is a release, and would be lost", d.path), "Choose another name for the output.")
	}
	return d.reserve(inputs...)
}

func (d Destination) isOneOf(files []fs.FileInfo) bool {
	existing := d.file()
	return slices.ContainsFunc(files, func(file fs.FileInfo) bool { return os.SameFile(file, existing) })
}

// isBelowOneOf reports whether the destination lies in one of the folders, at any depth.
func (d Destination) isBelowOneOf(folders []fs.FileInfo) bool {
	path, err := filepath.Abs(d.path)
	if real, linkErr := filepath.EvalSymlinks(path); linkErr == nil {
		path = real
	}
	for ; d.path != "" && err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		parent, _ := os.Stat(filepath.Dir(path))
		if slices.ContainsFunc(folders, func(folder fs.FileInfo) bool { return os.SameFile(folder, parent) }) {
			return true
		}
	}
	return false
}

// reserve checks that the destination can be written, and is none of the inputs.
func (d Destination) reserve(inputs ...fs.FileInfo) (*output, error) {
	switch {
	case d.isZero():
		return nil, message.BadOption(errors.New("no output was given"), "Name a file with -o, or use -o - for standard output.")
	case d.isOneOf(inputs):
		return nil, message.BadOption(fmt.Errorf("%s is an input, and would be overwritten", d.name()), "Choose another name for the output.")
	case d.isBelowOneOf(inputs):
		return nil, message.BadOption(fmt.Errorf("%s would lie among the real table's parts", d.path), "Write it outside that folder.")
	case d.writer != nil:
		return &output{Destination: d}, nil
	}
	file, err := safefile.Create(d.path)
	if err != nil {
		return nil, err
	}
	if safefile.IsStream(d.path) { // closing a pipe would tell its reader that we are done
		return &output{Destination: d, opened: file}, nil
	}
	file.Discard() // so that being killed meanwhile leaves nothing behind
	return &output{Destination: d}, nil
}

// An output is a destination that was found fit to write.
type output struct {
	Destination
	opened *safefile.File
	format formats.Format // of rows
}

func (o *output) write(content func(io.Writer) error) (err error) {
	if o.writer != nil {
		return content(o.writer)
	}
	if o.opened == nil {
		if o.opened, err = safefile.Create(o.path); err != nil {
			return err
		}
	}
	defer o.abandon()
	if err := content(o.opened); err != nil {
		return err
	}
	return o.opened.Commit()
}

// abandon cleans up after an output that was not finished.
func (o *output) abandon() {
	if o.opened != nil {
		o.opened.Discard()
	}
}
