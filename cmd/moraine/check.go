package main

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/advice"
)

func checkCommand() *cobra.Command {
	var (
		options    moraine.CheckOptions
		schemaPath string
	)
	command := &cobra.Command{
		Use:   "check INPUT --schema FILE",
		Short: "See what reading a table would change, without spending",
		Long: `Check reads a table as synth would, and says what would be changed or left out.
With --user it also shows what share of the rows each --max-rows-per-user keeps.

It spends no budget. Its counts are exact, and not for publication.`,
		Example: `  moraine check trips.csv --schema trips.yaml
  moraine check trips.csv --schema trips.yaml --user rider`,
		Args:              tableArgument(&schemaPath),
		ValidArgsFunction: completeFiles("csv", "tsv", "txt"),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.Schema, err = loadSchema(schemaPath); err != nil {
				return err
			}
			bar := newProgressBar("") // results are printed after the bar is gone
			options.Progress = bar.update
			checkup, err := moraine.Check(command.Context(), source(args[0]), options)
			if bar.clear(); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "These counts are for the table's owner, not for publication.")
			return printCheckup(os.Stdout, checkup)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&schemaPath, "schema", "", "the `FILE` that lists the columns and their public bounds")
	flags.Var(nameFlag{&options.User, "COLUMN"}, "user", "the COLUMN that says whose row each is")
	command.MarkFlagRequired("schema")
	command.MarkFlagFilename("schema", "yaml", "yml", "json")
	return command
}

func printCheckup(w io.Writer, c *moraine.Checkup) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%s can be used, and %s would be left out.\n", advice.Count(c.Rows, "row"), advice.Number(c.LeftOut))
	for _, note := range c.Notes {
		printNote(table, note)
	}
	if len(c.Caps) > 0 {
		fmt.Fprintf(table, "\nThey belong to %s.\n--max-rows-per-user\trows kept\tshare\tusers cut\t\n", advice.Count(c.Users, "user"))
		for _, limit := range c.Caps {
			fmt.Fprintf(table, "%d\t%s\t%.1f%%\t%s\t\n", limit.MaxRowsPerUser, advice.Number(limit.RowsKept),
				100*float64(limit.RowsKept)/float64(c.Rows), advice.Number(limit.UsersCut))
		}
		fmt.Fprintln(table, "The noise grows in proportion to the cap, so the best one is often well below the highest.")
		fmt.Fprintln(table, "The cap is published: choose it by the bulk of the users, not to fit the largest.")
	}
	return table.Flush()
}
