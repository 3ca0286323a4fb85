package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/advice"
)

func inspectCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "inspect RELEASE",
		Short: "Show a release's guarantee, and where its budget went",
		Long:  "Inspect describes a release. Everything that it prints may be published.",
		Example: `  moraine inspect synthetic.moraine
  moraine inspect synthetic.moraine --json`,
		Args:              oneArgument("the release to inspect"),
		ValidArgsFunction: completeFiles("moraine"),
		RunE: func(_ *cobra.Command, args []string) error {
			release, err := loadRelease(args[0])
			if err != nil {
				return err
			}
			if asJSON {
				encoder := json.NewEncoder(os.Stdout)
				encoder.SetIndent("", "  ")
				return encoder.Encode(release.Summary())
			}
			out := bufio.NewWriter(os.Stdout)
			printSummary(out, release.Summary())
			return out.Flush()
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printSummary(w io.Writer, s moraine.Summary) {
	fmt.Fprintf(w, "Release: format %d, method %s.\n", s.Format, s.Method)
	fmt.Fprintf(w, "Columns: %s.\n", advice.Names(s.Columns))
	fmt.Fprintf(w, "Rows: %s, with seed %d. The noisy count of the real table is %s.\n", advice.Number(s.Rows), s.Seed, advice.Number(s.EstimatedRows))
	printGuarantee(w, s)
	fmt.Fprintln(w, "Spending:")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, charge := range s.Spending {
		step := charge.Step
		if charge.Column != "" {
			step += fmt.Sprintf(" of %q", charge.Column)
		}
		fmt.Fprintf(table, "  %s\t%5.1f%%\tε = %s\n", step, 100*charge.Share, charge.Epsilon)
	}
	table.Flush()
	printWarnings(w, s)
}
