package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/advice"
	"github.com/moraine/moraine/internal/demo"
	"github.com/moraine/moraine/internal/safefile"
	"github.com/moraine/moraine/internal/table/csv"
)

const demoRows = 50_000

func demoCommand() *cobra.Command {
	var epsilon, folder string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Release a simulated table, and show real beside synthetic",
		Long: `Demo simulates taxi pick-ups in a made-up city, releases them under differential
privacy, and draws the real and the synthetic table side by side. It needs no file
and writes none, unless you ask for the table to practise on with --save.`,
		Example: `  moraine demo
  moraine demo --epsilon 0.01       far more private, and it shows
  moraine demo --save demo          write demo/trips.csv and demo/trips.yaml`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runDemo(command.Context(), moraine.Epsilon(epsilon), folder)
		},
	}
	command.Flags().StringVar(&epsilon, "epsilon", "1", "the privacy budget `E`")
	command.Flags().StringVar(&folder, "save", "", "also write the simulated table and its schema into `FOLDER`")
	command.MarkFlagDirname("save")
	return command
}

func runDemo(ctx context.Context, epsilon moraine.Epsilon, folder string) error {
	schema, err := moraine.ParseSchema([]byte(demo.Schema))
	if err != nil {
		return err
	}
	rows := demo.Simulate(demoRows)
	release, err := moraine.Fit(ctx, moraine.FromRows(demo.Header, rows), moraine.Options{Schema: schema, Epsilon: epsilon})
	if err != nil {
		return err
	}
	var real, synthetic demo.Picture
	for _, row := range rows {
		real.Add(row[1:])
	}
	for row, err := range release.Rows(ctx, moraine.SampleOptions{}) {
		if err != nil {
			return err
		}
		synthetic.Add(row)
	}
	summary := release.Summary()
	fmt.Printf("Where and when %s taxi rides began, in a made-up city.\n\n", advice.Number(demoRows))
	demo.Draw(os.Stdout, &real, &synthetic)
	fmt.Printf("\nThe two maps agree on where %.1f%% of the rides began.\n", 100*(1-demo.Misplaced(&real, &synthetic)))
	printGuarantee(os.Stderr, summary)
	printBudget(os.Stderr, summary)
	printWarnings(os.Stderr, summary)
	if folder == "" {
		fmt.Fprintln(os.Stderr, "Next: try --epsilon 0.01, or --save demo to get this table to practise on.")
		return nil
	}
	return saveDemo(folder, rows)
}

func saveDemo(folder string, rows [][]string) error {
	table := csv.AppendRecord(nil, demo.Header)
	for _, row := range rows {
		table = csv.AppendRecord(table, row)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	tablePath, schemaPath := filepath.Join(folder, "trips.csv"), filepath.Join(folder, "trips.yaml")
	for _, file := range []struct{ path, content string }{{tablePath, string(table)}, {schemaPath, demo.Schema}} {
		if existing, _ := os.ReadFile(file.path); string(existing) == file.content {
			continue
		}
		if err := refuseExisting(file.path); err != nil {
			return err
		}
		if err := safefile.Write(file.path, []byte(file.content)); err != nil {
			return err
		}
	}
	fmt.Fprintf(os.Stderr, "Next: moraine synth %s --schema %s --epsilon 1 -o %s\n", tablePath, schemaPath, filepath.Join(folder, "synthetic.csv"))
	return nil
}
