package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/cmd/moraine/internal/demo"
	"github.com/moraine/moraine/internal/message"
)

const demoPatients = 20_000

func clinicSource(patients, visits [][]string) moraine.Source {
	return moraine.FromTables(map[string]moraine.Source{"patients": moraine.FromRows(demo.PatientsHeader, patients), "visits": moraine.FromRows(demo.VisitsHeader, visits)})
}

func runLinkedDemo(ctx context.Context, epsilon moraine.Epsilon, folder, htmlPath string) error {
	schema, err := moraine.ParseSchema([]byte(demo.ClinicSchema))
	if err != nil {
		return err
	}
	patients, visits := demo.SimulateClinic(demoPatients)
	release, err := moraine.Fit(ctx, clinicSource(patients, visits), moraine.Options{Schema: schema, Epsilon: epsilon, Delta: "1e-9"})
	if err != nil {
		return err
	}
	summary, made := release.Summary(), map[string][][]string{}
	for _, table := range schema.Tables() {
		for row, err := range release.Rows(ctx, moraine.SampleOptions{Table: table, Seed: &summary.Seed}) {
			if err != nil {
				return err
			}
			made[table] = append(made[table], row)
		}
	}
	fmt.Printf("%s patients of a made-up clinic, with their %s visits.\n\n", message.Number(demoPatients), message.Number(len(visits)))
	demo.CompareHistories(os.Stdout, demo.HistoriesOf(len(patients), visits), demo.HistoriesOf(len(made["patients"]), made["visits"]))
	fmt.Println()
	printGuarantee(stderr, summary)
	printWarnings(stderr, summary.Warnings)
	if err := reportDemo(ctx, clinicSource(patients, visits), clinicSource(made["patients"], made["visits"]), schema, htmlPath); err != nil {
		return err
	}
	if folder == "" {
		fmt.Fprintln(stderr, "Next: add --save clinic to get these tables to practise on.")
		return nil
	}
	err = saveDemo(folder, map[string]string{"patients.csv": asCSV(demo.PatientsHeader, patients), "visits.csv": asCSV(demo.VisitsHeader, visits), "clinic.yaml": demo.ClinicSchema})
	if err == nil {
		fmt.Fprintf(stderr, "Next: moraine synth %s --schema %s --epsilon 1 --delta 1e-9 -o %s\n", folder, filepath.Join(folder, "clinic.yaml"), filepath.Join(folder, "synthetic"))
	}
	return err
}
