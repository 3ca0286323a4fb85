package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
)

func aggregateCommand() *cobra.Command {
	var (
		options  emd.AggregatorOptions
		outputs  emdOutputs
		planPath string
	)
	command := &cobra.Command{
		Use:   "aggregate REPORTS... --plan PLAN",
		Short: "Merge devices' reports into an estimate",
		Long: `Aggregate streams files of reports, one to a line, and estimates what the plan asked
for. It spends nothing, so it may be run again as more reports arrive. A report that
is malformed, out of range or for another plan is counted and skipped.`,
		Example: `  moraine emd aggregate reports/*.jsonl --plan plan.json -o points.csv --picture map.svg`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the files of reports")
			}
			return oneStandardInput(append([]string{planPath}, args...)...)
		},
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			plan, err := emdfiles.ReadPlan(ctx, planPath)
			if err != nil {
				return err
			}
			planned := plan.Options()
			layout, err := emdfiles.NewLayout(planned.Space, planned.Columns)
			if err != nil {
				return err
			}
			aggregator, err := plan.NewAggregator(options)
			if err != nil {
				return err
			}
			if err := outputs.reserve(planned.Statistic, append(identify(planPath), identify(args...)...)); err != nil {
				return err
			}
			if err := emdfiles.Aggregate(ctx, aggregator, args); err != nil {
				return err
			}
			counts := aggregator.Counts()
			fmt.Fprintf(stderr, "Reports: %s accepted. Skipped: %s malformed, %s out of range, %s for another plan.\n",
				message.Number(counts.Accepted), message.Number(counts.Malformed), message.Number(counts.OutOfRange), message.Number(counts.OtherPlan))
			result, err := aggregator.Result(ctx)
			if err != nil {
				return err
			}
			if result.Guarantee != plan.Guarantee() {
				defer fmt.Fprintf(stderr, "Warning: the plan counted on shuffling the items of %s people, and fewer arrived.\n  Only the weaker guarantee above holds.\n", message.Number(plan.People()))
			}
			return outputs.write(ctx, layout, result, struct {
				*emd.Result
				Reports emd.Counts `json:"reports"`
			}{result, counts})
		},
	}
	command.Flags().StringVar(&planPath, "plan", "", "the `PLAN` that the reports were made with")
	outputs.addFlags(command, anyStatistic)
	addDecoderFlag(command, &options.Decoder)
	command.MarkFlagRequired("plan")
	return command
}
