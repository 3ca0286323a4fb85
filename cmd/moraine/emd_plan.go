package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
)

func planCommand() *cobra.Command {
	var (
		request              emdRequest
		people               int64
		outputPath, showPath string
		asJSON               bool
	)
	command := &cobra.Command{
		Use:   "plan heatmap|mean|frequency --people N --epsilon E --radius R -o PLAN",
		Short: "Plan a collection from people's devices, and predict its error",
		Long: `Plan writes the public file that tells devices what to report. It reads no private
data and spends nothing. It predicts the error beside that of ordinary user-level
privacy, so that you can choose before anything is collected. Without -o it only
predicts. With --show it describes a plan that exists.

In the shuffle model the guarantee rests on --people: give the number of honest
people who are sure to take part.`,
		Example: `  moraine emd plan heatmap --schema city.yaml --people 20000 --epsilon 1 --radius 500m -o plan.json
  moraine emd plan --show plan.json`,
		ValidArgs: []string{string(emd.HeatMap), string(emd.Mean), string(emd.Frequency)},
		Args: func(command *cobra.Command, args []string) error {
			switch given := command.Flags().Changed; {
			case showPath == "" && len(args) == 1 && !(given("people") && given("epsilon")):
				return errors.New("a plan needs --people and --epsilon")
			case showPath == "":
				return oneArgument("what to collect: heatmap, mean or frequency")(command, args)
			case len(args) > 0 || command.Flags().NFlag() > 2 || command.Flags().NFlag() == 2 && !given("json"):
				return errors.New("--show takes no other argument but --json")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			if asJSON && outputPath == standardStream {
				return message.BadOption(errors.New("two outputs would go to the same place"), "Name a file with -o.")
			}
			var plan *emd.Plan
			if showPath != "" {
				plan, err = emdfiles.ReadPlan(command.Context(), showPath)
			} else {
				if _, err := request.load(command); err != nil {
					return err
				}
				request.options.Statistic = emd.Statistic(args[0])
				plan, err = emd.NewPlan(request.options, people)
			}
			var out *output.Output
			if err == nil && outputPath != "" {
				out, err = output.Reserve(destination(outputPath), identify(request.space.Paths()...)...)
			}
			if err != nil {
				return err
			}
			return presentPlan(command.Context(), plan, out, asJSON)
		},
	}
	request.addFlags(command, emd.Local)
	flags := command.Flags()
	flags.Var(countFlag[int64]{&people}, "people", "expect reports from N people")
	flags.StringVarP(&outputPath, "output", "o", "", "write the plan to `PLAN`, or - for standard output")
	flags.StringVar(&showPath, "show", "", "describe the existing `PLAN`")
	flags.BoolVar(&asJSON, "json", false, "print the guarantee and the prediction as JSON")
	return command
}

func presentPlan(ctx context.Context, plan *emd.Plan, out *output.Output, asJSON bool) error {
	prediction, err := plan.Predict(ctx)
	if err != nil {
		return err
	}
	if out != nil {
		out.Keeps = true
		if err := out.Write(func(w io.Writer) error { return json.NewEncoder(w).Encode(plan) }); err != nil {
			return err
		}
		fmt.Fprintf(stderr, "Wrote plan %s to %s.\n", plan.ID(), out.Name())
		defer tellKept(out, "Reports fit only the plan that they were made for.")
	}
	g := plan.Guarantee()
	fmt.Fprintf(stderr, "Method: %s.\n", plan.Mechanism())
	printEMDGuarantee(g)
	fmt.Fprintf(stderr, "Predicted error from %s people (%s):\n", message.Number(plan.People()), prediction.Measure)
	fmt.Fprintf(stderr, "  %10.4g  this plan\n", prediction.Error)
	fmt.Fprintf(stderr, "  %10.4g  local user-level privacy at ε = %s\n", prediction.UserLevel, g.Epsilon)
	fmt.Fprintf(stderr, "  %10.4g  local user-level privacy at this plan's worst-case ε\n", prediction.UserLevelAtWorst)
	if g.Form != emd.UserLevel && prediction.UserLevel <= prediction.Error {
		fmt.Fprintln(stderr, "At the same ε, user-level privacy is at least as accurate and hides long moves better. Consider --form user-level.")
	}
	if !asJSON {
		return nil
	}
	return printJSON(map[string]any{"plan": plan.ID(), "statistic": plan.Options().Statistic, "people": plan.People(),
		"mechanism": plan.Mechanism(), "guarantee": g, "prediction": prediction})
}
