package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/safefile"
	"github.com/moraine/moraine/internal/table/formats"
)

// An Output is a place that was found fit to write, before any budget was spent.
type Output struct {
	Path   string
	Format formats.Format // of a table
	// Existed is set if the output replaces a file.
	Existed bool
	stream  *safefile.File // a pipe or device stays open, or its reader would stop
}

// Reserve checks that a path can be written, and is none of the inputs.
func Reserve(path string, inputs []string) (*Output, error) {
	existing := identify(path, os.Stdout)
	for _, input := range inputs {
		if isAmong(existing, []fs.FileInfo{identify(input, os.Stdin)}) {
			return nil, message.BadOption(fmt.Errorf("%s is an input, and would be overwritten", input), "Choose another name for the output.")
		}
	}
	o := &Output{Path: path}
	switch {
	case path == Standard:
		return o, nil
	case path == "":
		return nil, message.BadOption(errors.New("no output was given"), "Name a file with -o, or use -o - for standard output.")
	case strings.EqualFold(filepath.Ext(path), ".moraine"):
		return nil, message.BadOption(fmt.Errorf("%s has the name of a release", path), "Choose another name for the output.")
	}
	file, err := safefile.Create(path)
	if err != nil {
		return nil, err
	}
	if safefile.IsStream(path) {
		o.stream = file
	} else {
		o.Existed = existing != nil
		file.Discard() // so that being killed meanwhile leaves nothing behind
	}
	return o, nil
}

// ReserveTable is Reserve for a table of at least so many rows, in the format that its name asks for.
func ReserveTable(path string, rows int64, inputs []string) (*Output, error) {
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".png" || extension == ".svg" {
		return nil, message.BadOption(fmt.Errorf("cannot write %s: this output is a table", path), "See --picture.")
	}
	output, err := Reserve(path, inputs)
	if err != nil {
		return nil, err
	}
	if output.Format, err = formats.ForOutput(path); err == nil {
		err = output.Format.CheckRows(rows)
	}
	if err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	return output, nil
}

func isAmong(file fs.FileInfo, files []fs.FileInfo) bool {
	return slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(file, other) })
}

// Name returns the output's name for messages.
func (o *Output) Name() string {
	if o.Path == Standard {
		return "standard output"
	}
	return o.Path
}

// Write writes a file whole, or not at all.
func (o *Output) Write(content func(io.Writer) error) (err error) {
	buffered := func(w io.Writer) error {
		buffer := bufio.NewWriter(w)
		if err := content(buffer); err != nil {
			return err
		}
		return buffer.Flush()
	}
	if o.Path == Standard {
		return buffered(os.Stdout)
	}
	file := o.stream
	if file == nil {
		if file, err = safefile.Create(o.Path); err != nil {
			return err
		}
	}
	defer file.Discard()
	if err := buffered(file); err != nil {
		return err
	}
	return file.Commit()
}
