package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/cmd/moraine/internal/picture"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/release"
)

// defaultPoints is a constant, because the real table's number of rows is private.
const defaultPoints = 10_000

// emdOutputs are the places to which a result goes.
type emdOutputs struct {
	tablePath, picturePath string
	rows                   int64
	asJSON, arePaidFor     bool

	table, picture *output.Output
}

func (o *emdOutputs) addFlags(command *cobra.Command, statistic emd.Statistic) {
	flags := command.Flags()
	flags.StringVarP(&o.tablePath, "output", "o", "", "write the table to `OUT`, or - for standard output, where means and shares go by default")
	if statistic == emd.HeatMap || statistic == anyStatistic {
		flags.Var(countFlag[int64]{&o.rows}, "rows", "write N points of a heat map; N is published (default 10000)")
		flags.StringVar(&o.picturePath, "picture", "", "draw a heat map in `FILE`: .svg with its guarantee, or a bare .png")
	}
	flags.BoolVar(&o.asJSON, "json", false, "print the guarantee, and any mean or shares, as JSON")
}

// reserve checks that every output can be written.
func (o *emdOutputs) reserve(statistic emd.Statistic, inputs []fs.FileInfo) (err error) {
	isSmall := statistic == emd.Mean || statistic == emd.Frequency
	if isSmall && !o.asJSON {
		o.tablePath = cmp.Or(o.tablePath, standardStream)
	}
	switch {
	case statistic != emd.HeatMap && (o.picturePath != "" || o.rows != 0):
		return message.BadOption(errors.New("only a heat map has points and a picture"), "Leave out --rows and --picture.")
	case o.rows > release.MaxRows:
		return message.BadOption(fmt.Errorf("%d is not a number of points from 1 to %s", o.rows, message.Number(int64(release.MaxRows))), "Ask for fewer.")
	case o.picturePath != "" && !isPicture(o.picturePath):
		return message.BadOption(errors.New("a picture is SVG or PNG"), "Give it a name that ends in .svg or .png.")
	case isPicture(o.tablePath):
		return message.BadOption(fmt.Errorf("cannot write %s: this output is a table", o.tablePath), "See --picture.")
	case o.asJSON && o.tablePath == standardStream, o.picturePath != "" && o.tablePath != "" && destination(o.picturePath).Overlaps(destination(o.tablePath)):
		return message.BadOption(errors.New("two outputs would go to the same place"), "Name another file with -o.")
	}
	if o.asJSON {
		_, err = output.Reserve(destination(standardStream), inputs...)
	}
	if err == nil && o.picturePath != "" {
		o.picture, err = output.Reserve(destination(o.picturePath), inputs...)
	}
	if err == nil && (o.tablePath != "" || !isSmall && o.picture == nil) {
		o.table, err = output.ReserveTable(destination(o.tablePath), o.rows, inputs...)
	}
	return err
}

func isPicture(path string) bool {
	return slices.Contains([]string{".svg", ".png"}, strings.ToLower(filepath.Ext(path)))
}

// write tries every output, since the budget is spent, and then states the guarantee.
func (o *emdOutputs) write(ctx context.Context, layout *emdfiles.Layout, result *emd.Result, summary any) error {
	var failures []error
	put := func(out *output.Output, what string, content func(io.Writer) error) {
		if out == nil {
			return
		}
		out.Keeps = o.arePaidFor
		if err := out.Write(content); err != nil {
			failures = append(failures, err)
		} else if out.Path() != "" {
			fmt.Fprintf(stderr, "Wrote %s to %s.\n", what, out.Name())
			tellKept(out, budgetsAddUp)
		}
	}
	rows := cmp.Or(o.rows, defaultPoints)
	what := map[emd.Statistic]string{emd.HeatMap: message.Count(rows, "synthetic point"), emd.Mean: "the mean",
		emd.Frequency: message.Count(len(result.Shares), "share"), emd.Items: message.Count(len(result.Items), "noisy item")}
	put(o.table, what[result.Statistic], func(w io.Writer) error { return layout.WriteResult(ctx, w, o.table.Format, result, rows) })
	put(o.picture, "the picture", func(w io.Writer) error { return o.draw(w, layout, result) })
	if o.asJSON {
		failures = append(failures, printJSON(summary))
	}

	fmt.Fprintf(stderr, "People: %s.\nMethod: %s.\n", message.Number(result.People), result.Mechanism)
	if result.Statistic == emd.Mean {
		fmt.Fprintf(stderr, "Noise: a standard deviation of %.3g%s in each number.\n", result.Deviation, result.Unit)
	}
	printEMDGuarantee(result.Guarantee)
	return errors.Join(failures...)
}

func (o *emdOutputs) draw(w io.Writer, layout *emdfiles.Layout, result *emd.Result) error {
	low, high := layout.Space.Bounds()
	left, bottom := low.Coordinates()
	right, top := high.Coordinates()
	directions := [2]string{" (across)", " (up)"}
	if layout.Space.IsGlobe() {
		directions = [2]string{" (up)", " (across)"}
	}
	drawing := picture.Map{Cells: result.Map.Cells(), Title: "Private heat map. People: " + message.Number(result.People),
		Notes: fmt.Sprintf("%s%s from %v to %v, and %s%s from %v to %v. Small features may be noise.\n%s",
			layout.Columns[0], directions[0], left, right, layout.Columns[1], directions[1], bottom, top, result.Guarantee)}
	if strings.EqualFold(filepath.Ext(o.picturePath), ".png") {
		return drawing.PNG(w)
	}
	return drawing.SVG(w)
}

// tellKept says where an earlier file is, if the output has kept one.
func tellKept(out *output.Output, why string) {
	if out.Kept != nil {
		fmt.Fprintf(stderr, "The earlier %s is kept as %s.\n  %s\n", out.Path(), out.Kept[len(out.Kept)-1], why)
	}
}

const budgetsAddUp = "If both are of the same people and anyone sees both, their ε add up."

func printEMDGuarantee(g emd.Guarantee) {
	fmt.Fprintln(stderr, "Guarantee:", strings.ReplaceAll(g.String(), "\n", "\n  "))
}
