package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/files"
)

func evalCommand() *cobra.Command {
	var (
		options              moraine.EvaluateOptions
		schemaPath, htmlPath string
		asJSON               bool
		from                 tableFlags
	)
	command := &cobra.Command{
		Use:   "eval REAL SYNTHETIC --schema FILE",
		Short: "Measure how far a synthetic table is from the real one",
		Long: `Eval compares a synthetic table, made by any tool, with the real one. Beside each
figure it gives the same for a resample of the real table, to show what is good.
Its verdict goes by the worst finding: a wrong mean, a lost relation, a broken rule.
Linked tables get figures of their links, and their page draws tracks.

Its results come from the real rows without noise. They are for the table's owner,
and not for publication. For a bound that may be published, use synth --certify.

--distance adds one of the distances that --method moments can aim at.
` + distancesHelp,
		Example: `  moraine eval trips.csv synthetic.csv --schema trips.yaml
  moraine eval trips.csv synthetic.csv --schema trips.yaml --html report.html
  moraine eval visits.csv synthetic.csv --schema visits.yaml --model 'readmitted ~ age + ward'
  moraine eval survey/ synthetic/ --schema survey.yaml
  moraine eval trips.csv synthetic.csv --schema trips.yaml --distance gaussian --bandwidth 0.2`,
		Args: func(_ *cobra.Command, args []string) error {
			if from.tables == nil && len(args) != 2 {
				return errors.New("name the real table and the synthetic one")
			} else if from.tables != nil && len(args) != 1 {
				return errors.New("--table gives the real tables, so name only the synthetic ones")
			}
			if asJSON && htmlPath == standardStream {
				return errors.New("--json and --html cannot both go to standard output")
			}
			return from.checkTables(append([]string{schemaPath}, args...)...)
		},
		ValidArgsFunction: completeFiles(files.Extensions...),
		RunE: func(command *cobra.Command, args []string) (err error) {
			options.Schema, err = loadSchema(schemaPath)
			if err != nil {
				return err
			}
			bar := newProgressBar("") // results are printed after the bar is gone
			options.Progress, options.Notes = bar.update, notePrinter(bar)
			evaluation, err := moraine.Evaluate(command.Context(), from.source(args), source(args[len(args)-1]), options)
			bar.clear()
			if err != nil {
				return err
			}
			fmt.Fprintln(stderr, "These figures are for the table's owner, not for publication.")
			if asJSON {
				err = printJSON(evaluation)
			} else if htmlPath != standardStream {
				err = evaluation.WriteText(stdout)
			}
			if err == nil && htmlPath != "" {
				err = evaluation.WriteHTML(moraine.Destination(destination(htmlPath)))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&schemaPath, "schema", "", "the `FILE` that lists the columns to compare")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.StringVar(&htmlPath, "html", "", "also write a page to look at, to `FILE`")
	flags.Var(nameFlag{&options.User, "COLUMN"}, "user", "the real COLUMN that says whose row each is, so that chance is judged by people")
	flags.Var(countFlag[int]{&options.MaxRowsPerUser}, "max-rows-per-user", "compare with the N rows of each person that synth would keep")
	flags.Var(nameFlag{&options.Weight, "COLUMN"}, "weight", "weight the rows by COLUMN; the synthetic ones too, if the schema lists it")
	flags.Var(nameFlag{&options.Model, "FORMULA"}, "model", "set the coefficients of a FORMULA such as 'y ~ a + b' side by side")
	addDistanceFlags(command, &options.Distance, "distance", "also measure the distance `T`")
	from.addFileFlags(command)
	flags.BoolVar(&options.AllowDropped, "allow-dropped", false, "go on even if much of a table is unreadable")
	command.MarkFlagRequired("schema")
	command.MarkFlagFilename("schema", "yaml", "yml", "json")
	return command
}
