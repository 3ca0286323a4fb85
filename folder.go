package moraine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/measure/linked"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/write"
)

// ToFolder is a folder for linked tables, which is written whole or not at all. Each table is a file of its name, in a format
// such as "parquet" or "csv.gz". An empty format is CSV. Any lookups are copied there too.
func ToFolder(path, format string) Destination { return Destination(output.ToFolder(path, format)) }

// needsFolder reports whether all of a schema's tables go to a folder. One long table may go to a file.
func needsFolder(s *schema.Schema, to output.Destination) bool {
	return s.IsLinked() && !to.IsZero() && (len(s.Files()) > 1 || to.IsFolder())
}

// synthesizeFolder is Synthesize, for rows that go to a folder.
func (j job) synthesizeFolder(ctx context.Context, rowsTo, releaseTo output.Destination, inputs []fs.FileInfo, options Options) (*Result, error) {
	folder, err := output.ReserveFolder(rowsTo, options.Rows, true, inputs...)
	if err != nil {
		return nil, unspent(err)
	}
	if folder.Takes(releaseTo) {
		return nil, errSamePlace
	}
	inside := filepath.Join(rowsTo.Path(), output.ReleaseName)
	goesInside := releaseTo.IsZero() || filepath.Clean(releaseTo.Path()) == inside || releaseTo.Overlaps(output.ToFile(inside))
	if goesInside { // it is saved before the rows are drawn, as it was paid for
		releaseTo = output.ToFile(folder.Spare())
	}
	releaseOut, err := output.ReserveRelease(releaseTo, inputs...)
	if err != nil {
		return nil, unspent(err)
	}
	defer releaseOut.Abandon()
	fitted, err := j.fit(ctx)
	if err != nil {
		return nil, err
	}
	result, encoded, extras := &Result{Release: fitted}, fitted.encoded(), map[string]func(io.Writer) error{}
	if err := result.saveTo(releaseOut, encoded); err != nil {
		return result, result.rescue(err)
	}
	if goesInside {
		extras[output.ReleaseName] = encoded
	}
	if err := fitted.writeFolder(ctx, folder, fitted.allRows(), SampleOptions{Seed: &fitted.release.Seed, Progress: options.Progress}, extras); err != nil {
		return result, result.howToResume(err)
	}
	if goesInside {
		os.Remove(releaseOut.Path())
		result.savedAs(&folder.Output)
		result.ReleasePath = inside
	}
	return result, nil
}

// writeFolder writes the tables, the lookups and any extra files.
func (r *Release) writeFolder(ctx context.Context, folder *output.Folder, roots measure.Sampler, options SampleOptions, extras map[string]func(io.Writer) error) error {
	s := r.release.Schema
	if err := output.CheckLookups(s); err != nil { // a stranger may have written the release
		return err
	}
	var names []string
	for _, t := range s.Files() {
		names = append(names, t.Spec.Name+folder.Extension)
	}
	for _, lookup := range s.Lookups {
		extras[lookup.Name] = output.Content(lookup.Content)
	}
	for name := range extras {
		names = append(names, name)
	}
	return folder.Write(names, func(outputs []io.Writer) error {
		for i := len(s.Files()); i < len(names); i++ {
			if err := extras[names[i]](outputs[i]); err != nil {
				return err
			}
		}
		return r.writeLinked(ctx, folder.Format, s.Files(), outputs, roots, options)
	})
}

func (r *Release) writeLinked(ctx context.Context, format write.Format, tables []*schema.Table, outputs []io.Writer, roots measure.Sampler, options SampleOptions) error {
	return format.WriteLinked(ctx, r.release.Schema, tables, outputs, r.rowsFor(options), func(visit func(*linked.Block) error) error {
		return r.drawFamilies(ctx, roots, options, visit)
	})
}

func (r *Release) drawFamilies(ctx context.Context, roots measure.Sampler, options SampleOptions, visit func(*linked.Block) error) error {
	progress, total := message.Listener(options.Progress), r.rowsFor(options)
	progress.Tell(Writing, 0, total)
	last := r.release.Schema.Tables[len(r.release.Schema.Tables)-1]
	return r.release.Measure.(*linked.Model).Families(ctx, roots, total, options.seed(), func(b *linked.Block) error {
		if b.Table == last && b.Len() > 0 {
			top, at := b.Above(b.Len()-1, 0)
			defer progress.Tell(Writing, top.Before+int64(at)+1, total)
		}
		return visit(b)
	})
}

// tableFor returns the one linked table that the options ask for, or nil if the release has none.
func (r *Release) tableFor(options SampleOptions) (*schema.Table, error) {
	tables := r.release.Schema.Files()
	var names []string
	for _, t := range tables {
		names = append(names, t.Spec.Name)
	}
	switch at := slices.Index(names, options.Table); {
	case at >= 0:
		return tables[at], nil
	case len(tables) == 0 && options.Table != "":
		return nil, message.BadOption(errors.New("the release is of one table, which has no name"), "Leave out Table.")
	case len(tables) == 0:
		return nil, nil
	case len(tables) == 1 && options.Table == "":
		return tables[0], nil
	}
	return nil, message.BadOption(fmt.Errorf("the release writes no table %.60q", options.Table), "Set Table to one of %s.", message.Names(names))
}

// Header returns the names of the cells that [Release.Rows] yields for a table. The name may be empty if there is only one.
func (r *Release) Header(table string) ([]string, error) {
	_, written, err := r.writtenFor(SampleOptions{Table: table})
	if err != nil {
		return nil, err
	}
	return written.Names(), nil
}

func (r *Release) writtenFor(options SampleOptions) (*schema.Table, *schema.Schema, error) {
	table, err := r.tableFor(options)
	if table == nil {
		return nil, r.written(), err
	}
	written, err := r.release.Schema.WrittenOf(table)
	return table, written, err
}
