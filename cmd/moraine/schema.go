package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/output"
)

func schemaCommand() *cobra.Command {
	var outputPath, user string
	var file fileFlags
	command := &cobra.Command{
		Use:   "schema INPUT",
		Short: "Draft a schema for the table's owner to review",
		Long: `Schema guesses each column's type, rounded bounds and common values from the real
rows. The draft is not private. Synth refuses it until you have checked that all
it says may be published, and changed "reviewed: false" to "reviewed: true".

If INPUT is a folder of several tables, it also guesses their keys and links.`,
		Example: `  moraine schema trips.csv -o trips.yaml
  moraine schema survey/ -o survey.yaml
  moraine schema orders.csv --user customer | less`,
		Args:              oneArgument("the table to read"),
		ValidArgsFunction: completeFiles(files.Extensions...),
		RunE: func(command *cobra.Command, args []string) error {
			out, err := output.ReserveNew(destination(outputPath))
			if err != nil {
				return err
			}
			bar := newProgressBar("") // the draft is printed after the bar is gone
			yaml, err := moraine.DraftSchema(command.Context(), file.applied(source(args[0])), moraine.DraftOptions{User: user, Progress: bar.update})
			bar.clear()
			if err != nil {
				return err
			}
			out.Private = true
			err = out.Put(yaml)
			if err == nil {
				fmt.Fprintln(stderr, "The draft comes from the real rows and is not for publication. Review it as its comments say.")
			}
			return err
		},
	}
	command.Flags().StringVarP(&outputPath, "output", "o", standardStream, "write the draft to a new `FILE`")
	command.Flags().Var(nameFlag{&user, "COLUMN"}, "user", "draft a linked schema for one long table, in which COLUMN says whose row each is")
	file.add(command)
	return command
}
