package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/cmd/moraine/internal/demo"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
	"github.com/moraine/moraine/internal/write/csv"
)

const demoRows = 50_000

func demoCommand() *cobra.Command {
	var epsilon, folder, htmlPath string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Release a simulated table, and show real beside synthetic",
		Long: `Demo simulates taxi pick-ups in a made-up city, releases them under differential
privacy, and draws the real and the synthetic table side by side. It needs no file.
It writes a report to look at, and with --save the table to practise on.`,
		Example: `  moraine demo
  moraine demo --epsilon 0.01       far more private, and it shows
  moraine demo --save demo          write demo/trips.csv and demo/trips.yaml`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runDemo(command.Context(), moraine.Epsilon(epsilon), folder, htmlPath)
		},
	}
	command.Flags().StringVar(&epsilon, "epsilon", "1", "the privacy budget `E`")
	command.Flags().StringVar(&folder, "save", "", "also write the simulated table and its schema into `FOLDER`")
	command.Flags().StringVar(&htmlPath, "html", "moraine-demo.html", "write the report to `FILE`, or nowhere if empty")
	command.MarkFlagDirname("save")
	return command
}

func runDemo(ctx context.Context, epsilon moraine.Epsilon, folder, htmlPath string) error {
	schema, err := moraine.ParseSchema([]byte(demo.Schema))
	if err != nil {
		return err
	}
	rows := demo.Simulate(demoRows)
	release, err := moraine.Fit(ctx, moraine.FromRows(demo.Header, rows), moraine.Options{Schema: schema, Epsilon: epsilon, Certify: true})
	if err != nil {
		return err
	}
	var real, synthetic demo.Picture
	for _, row := range rows {
		real.Add(row[1:])
	}
	summary := release.Summary()
	var made [][]string
	for row, err := range release.Rows(ctx, moraine.SampleOptions{Seed: &summary.Seed}) {
		if err != nil {
			return err
		}
		synthetic.Add(row)
		made = append(made, row)
	}
	fmt.Printf("Where and when %s taxi rides began, in a made-up city.\n\n", message.Number(demoRows))
	demo.Draw(os.Stdout, &real, &synthetic)
	fmt.Printf("\nThe two maps agree on where %.1f%% of the rides began.\n", 100*(1-demo.Misplaced(&real, &synthetic)))
	printGuarantee(stderr, summary)
	printBudget(stderr, summary)
	printCertificate(stderr, summary)
	printWarnings(stderr, summary.Warnings)
	if htmlPath != "" {
		evaluation, err := moraine.Evaluate(ctx, moraine.FromRows(demo.Header, rows), moraine.FromRows(summary.Columns, made), moraine.EvaluateOptions{Schema: schema})
		if err != nil {
			return err
		}
		// The demo has shown itself already, so a folder that cannot be written is no failure.
		if err := writeDemoReport(evaluation, htmlPath); err != nil {
			fmt.Fprintln(stderr, "No report was written:", err)
		} else {
			fmt.Fprintf(stderr, "Open %s for a closer look.\n", htmlPath)
		}
	}
	if folder == "" {
		fmt.Fprintln(stderr, "Next: try --epsilon 0.01, or --save demo to get this table to practise on.")
		return nil
	}
	return saveDemo(folder, rows)
}

// writeDemoReport replaces an earlier report, and no other file.
func writeDemoReport(evaluation *moraine.Evaluation, path string) error {
	if _, err := output.ReserveNew(output.ToFile(path)); err != nil {
		if existing, _ := os.ReadFile(path); !strings.Contains(string(existing), report.Marker) {
			return err
		}
	}
	return evaluation.WriteHTML(moraine.ToFile(path))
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
		out, err := output.ReserveNew(output.ToFile(file.path))
		if err != nil {
			return err
		}
		if err := out.Put([]byte(file.content)); err != nil {
			return err
		}
	}
	fmt.Fprintf(stderr, "Next: moraine synth %s --schema %s --epsilon 1 -o %s\n", tablePath, schemaPath, filepath.Join(folder, "synthetic.csv"))
	return nil
}
