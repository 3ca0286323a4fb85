package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
)

func checkCommand() *cobra.Command {
	var (
		options    moraine.CheckOptions
		schemaPath string
		from       tableFlags
		asJSON     bool
	)
	command := &cobra.Command{
		Use:   "check INPUT [--schema FILE]",
		Short: "See how each column will be read, without spending",
		Long: `Check reads a table as synth would, and shows how each column is read, what would
be changed or left out, and whether synth would stop.
Without a schema, or where that leaves something out, it tries discovery once at
--epsilon and --delta, and shows what that is likely to find, lose or leave out.
With --user it also shows what share of the rows each --max-rows-per-user keeps.
Of linked tables it shows orphans, repeated keys, sizes, and what max_rows cuts.

It spends no budget. Its counts are exact, and not for publication.`,
		Example: `  moraine check trips.csv --schema trips.yaml
  moraine check trips.csv --schema trips.yaml --user rider`,
		Args:              from.arguments(&schemaPath),
		ValidArgsFunction: completeFiles(files.Extensions...),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if schemaPath != "" {
				options.Schema, err = loadSchema(schemaPath)
			}
			if err != nil {
				return err
			}
			bar := newProgressBar("") // results are printed after the bar is gone
			options.Progress = bar.update
			checkup, err := moraine.Check(command.Context(), from.source(args), options)
			bar.clear()
			if err != nil {
				return err
			}
			fmt.Fprintln(stderr, "These counts are for the table's owner, not for publication.")
			value := struct {
				*moraine.Checkup
				Stop *stop `json:"stop"`
			}{checkup, stopOf(checkup.Stop)}
			return result{value, func(w io.Writer) error { return printCheckup(w, checkup) }}.show(asJSON)
		},
	}
	flags := command.Flags()
	flags.StringVar(&schemaPath, "schema", "", "the `FILE` that lists the columns and their public bounds")
	flags.Var(nameFlag{&options.User, "COLUMN"}, "user", "the COLUMN that says whose row each is")
	from.addFlags(command)
	flags.Var(countFlag[int64]{&options.HeaderLine}, "header-line", "the header is on line N (default: found by the schema's names)")
	flags.StringVar((*string)(&options.Epsilon), "epsilon", "1", "the budget `E` at which to try discovery")
	flags.StringVar((*string)(&options.Delta), "delta", "1e-9", "the δ of `D` at which to try discovery")
	addDropFlag(command, &options.Drop)
	addFormatFlag(command, &from.format, "standard input")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	command.MarkFlagFilename("schema", "yaml", "yml", "json")
	return command
}

func printCheckup(output io.Writer, c *moraine.Checkup) error {
	w := new(bytes.Buffer)
	if c.Tables == nil {
		printReading(w, c)
	}
	for i := 0; i < len(c.Notes) && c.Tables != nil; i++ {
		fmt.Fprintf(w, "Note: %s.\n", c.Notes[i].Message)
	}
	for i, t := range c.Tables {
		if i+len(c.Notes) > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "== Table %q\n", t.Name)
		printReading(w, &t.Checkup)
		printLinks(w, t)
	}
	if c.Stop != nil {
		fmt.Fprintf(w, "\nSynth would stop, and spend nothing: %v\n", c.Stop)
	} else if slices.ContainsFunc(c.Notes, func(note moraine.Note) bool { return note.Kind == "discovery_fails" }) {
		fmt.Fprintln(w, "\nSynth is likely to fail as this trial did, after it has spent part of its budget.")
	} else {
		fmt.Fprintln(w, "\nNothing here would stop synth.")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	if len(c.Caps) > 0 {
		fmt.Fprintf(table, "\nThey belong to %s.\n--max-rows-per-user\trows kept\tshare\tusers cut\t\n", message.Count(c.Users, "user"))
		for _, limit := range c.Caps {
			fmt.Fprintf(table, "%d\t%s\t%.1f%%\t%s\t\n", limit.MaxRowsPerUser, message.Number(limit.RowsKept),
				100*float64(limit.RowsKept)/float64(c.Rows), message.Number(limit.UsersCut))
		}
		fmt.Fprintln(table, "The noise grows in proportion to the cap, so the best one is often well below the highest.")
		fmt.Fprintln(table, "The cap is published: choose it by the bulk of the users, not to fit the largest.")
	}
	table.Flush()
	_, err := w.WriteTo(output)
	return err
}

func printReading(w io.Writer, c *moraine.Checkup) {
	if c.Layout != "" {
		fmt.Fprintf(w, "Read as %s.\n\n", c.Layout)
	}
	printColumns(w, c.Columns)
	if c.Computed != nil {
		fmt.Fprintf(w, "Computed from the others, and never read: %s.\n", message.Names(c.Computed))
	}
	for _, r := range c.Rules {
		if r.Untried {
			fmt.Fprintf(w, "%s: cannot be tried until the schema states its columns' values or bounds\n", r.Rule)
		} else if r.Pending {
			fmt.Fprintf(w, "%s: likely to be broken by %s, once its columns are discovered\n", r.Rule, message.Count(r.Broken.Count, "row"))
		} else {
			fmt.Fprintf(w, "%s: broken by %s%s\n", r.Rule, message.Count(r.Broken.Count, "row"), message.FirstOn(r.Broken.FirstLine))
		}
	}
	if c.Ignored != nil {
		fmt.Fprintf(w, "Not in the schema, and never written: %s.\n", message.Names(c.Ignored))
	}
	fmt.Fprintf(w, "\n%s can be used, and %s would be left out.\n", message.Count(c.Rows, "row"), message.Number(c.LeftOut))
	for _, note := range c.Notes {
		printNote(w, note)
	}
}

func printLinks(w io.Writer, t moraine.TableCheckup) {
	fmt.Fprintf(w, "Keys: %s, %s repeated, %s blank.\n", message.Count(t.Orphans.Count, "orphan"), message.Number(t.RepeatedKeys.Count), message.Number(t.BlankKeys.Count))
	if t.Parent == "" {
		return
	}
	fmt.Fprintf(w, "Rows for each of %q: half have up to %s, nine tenths up to %s, and the most is %s. %s have none.\n", t.Parent,
		message.Number(t.Sizes.Median), message.Number(t.Sizes.NineTenths), message.Number(t.Sizes.Largest), message.Number(t.Sizes.Childless))
	fmt.Fprintf(w, "max_rows: %d cuts %s, of %s.\n", t.MaxRows, message.Count(t.RowsCut, "row"), message.Count(t.ParentsCut, "parent"))
}

func printColumns(w io.Writer, columns []moraine.ColumnCheckup) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range columns {
		counts := message.Number(c.Kept) + " kept"
		add := func(cells moraine.Cells, what string) {
			if cells.Count > 0 {
				counts += fmt.Sprintf(", %s %s%s", message.Number(cells.Count), what, message.FirstOn(cells.FirstLine))
			}
		}
		add(c.Missing, "missing")
		add(c.Rounded, "rounded")
		add(c.Clamped, "clamped")
		add(c.Pooled, "pooled")
		add(c.Unreadable, "unreadable")
		if c.Likely != "" {
			counts = "likely: " + c.Likely // nothing is changed before discovery, and the notes say what the trial changed
		}
		fmt.Fprintf(table, "%.60q\t%s\n\t  %s\n", c.Name, c.ReadAs, counts)
	}
	table.Flush()
}
