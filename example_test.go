package moraine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/moraine/moraine"
)

// This is the whole job, from a CSV file to a synthetic one and its release.
func ExampleSynthesize() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	schema, err := moraine.LoadSchema("testdata/members.yaml")
	if err != nil {
		log.Fatal(err)
	}
	result, err := moraine.Synthesize(context.Background(),
		moraine.FromFile("testdata/members.csv"),
		moraine.Outputs{Rows: moraine.ToFile(filepath.Join(folder, "synthetic.csv"))},
		moraine.Options{Schema: schema, Epsilon: "1"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(filepath.Base(result.ReleasePath))
	fmt.Println(result.Release.Summary().Guarantee)
	// Output:
	// synthetic.moraine
	// Adding or removing any one row makes no output more than 2.72 times as likely.
}

// Rows can come from memory, and go back to it.
func ExampleFit() {
	schema, err := moraine.ParseSchema([]byte(`
columns:
  - {name: age, type: integer, min: 0, max: 110}
  - {name: plan, type: category, values: [basic, plus]}
`))
	if err != nil {
		log.Fatal(err)
	}
	var rows [][]string
	for i := range 40_000 {
		rows = append(rows, []string{strconv.Itoa(20 + i%50), []string{"basic", "basic", "basic", "plus"}[i%4]})
	}

	ctx := context.Background()
	release, err := moraine.Fit(ctx, moraine.FromRows([]string{"age", "plan"}, rows), moraine.Options{Schema: schema, Epsilon: "2"})
	if err != nil {
		log.Fatal(err)
	}
	plus := 0.0
	for row, err := range release.Rows(ctx, moraine.SampleOptions{Rows: 10_000}) {
		if err != nil {
			log.Fatal(err)
		}
		if row[1] == "plus" {
			plus++
		}
	}
	fmt.Printf("%.0f%% are on the plus plan\n", plus/100)
	// Output: 25% are on the plus plan
}

// A saved release gives more rows at no cost in privacy.
func ExampleLoadRelease() {
	release, err := moraine.LoadRelease("testdata/format-1/tree.moraine")
	if err != nil {
		log.Fatal(err)
	}
	summary := release.Summary()
	fmt.Println(summary.Method, summary.Epsilon, summary.Columns)

	err = release.Sample(context.Background(), moraine.ToFile(os.DevNull), moraine.SampleOptions{Rows: 1000, Seed: new(uint64(7))})
	if err != nil {
		log.Fatal(err)
	}
	// Output: tree 2 [latitude age plan joined seen]
}

// Linked tables keep who has what. Tables that are drawn with one seed join.
func ExampleFromTables() {
	schema, err := moraine.ParseSchema([]byte(`
tables:
  - {name: owners, key: owner, columns: [{name: home, values: [flat, farm]}]}
  - {name: pets, parent: owners, max_rows: 10, columns: [{name: kind, values: [cat, goat]}]}
`))
	if err != nil {
		log.Fatal(err)
	}
	var owners, pets [][]string
	for i := range 2000 {
		owners = append(owners, []string{strconv.Itoa(i), []string{"flat", "farm"}[i%2]})
		pets = append(pets, []string{strconv.Itoa(i), []string{"cat", "goat"}[i%2]})
	}
	ctx, source := context.Background(), moraine.FromTables(map[string]moraine.Source{
		"owners": moraine.FromRows([]string{"owner", "home"}, owners),
		"pets":   moraine.FromRows([]string{"owner", "kind"}, pets),
	})
	release, err := moraine.Fit(ctx, source, moraine.Options{Schema: schema, Epsilon: "100"})
	if err != nil {
		log.Fatal(err)
	}
	seed, byOwner := uint64(1), map[string]string{}
	for _, table := range schema.Tables() {
		for row, err := range release.Rows(ctx, moraine.SampleOptions{Table: table, Seed: &seed}) {
			if err != nil {
				log.Fatal(err)
			}
			byOwner[row[0]] += row[1] + " "
		}
	}
	goatsOnFarms := 0.0
	for _, has := range byOwner {
		if has == "farm goat " {
			goatsOnFarms++
		}
	}
	fmt.Printf("%.1f of the owners have a goat on a farm\n", goatsOnFarms/float64(len(byOwner)))
	// Output: 0.5 of the owners have a goat on a farm
}
