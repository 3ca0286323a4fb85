package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/privacy/ledger"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

func randomizeCommand() *cobra.Command {
	var (
		limit                emd.Limit
		columns              []string
		account              = emdfiles.Account{Label: ledger.Label{What: "emd randomize"}}
		planPath, outputPath string
	)
	// Whether a report comes must tell the plan's author nothing. So unlisted items do not stop
	// the run, and the header is not searched for: a plan could name a private cell as its column.
	how := emdReading{Reading: items.Reading{AllowDropped: true, HeaderLine: 1}}
	command := &cobra.Command{
		Use:   "randomize INPUT --plan PLAN --max-epsilon E",
		Short: "Turn one person's items into a private report",
		Long: `Randomize reads one person's items from a table, and writes a report that is safe to
send to the plan's collector. With --user it does so for everyone in the table, and
sorts the reports.

Whoever wrote the plan is not trusted. Its guarantee is worked out here, and nothing
is read unless the worst-case ε is within --max-epsilon and the δ within --max-delta.
A report is written even if no item can be read, because silence would be telling.
Unless --column names the columns, each line of the table is taken for one row.
Every run spends the budget anew: to retry, send the same report.`,
		Example: `  moraine emd randomize my-visits.csv --plan plan.json --max-epsilon 10 -o report.jsonl`,
		Args:    tableArgument(&planPath),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			plan, err := emdfiles.ReadPlan(ctx, planPath)
			if err != nil {
				return err
			}
			printEMDGuarantee(plan.Guarantee())
			if limit.WorstEpsilon == "" {
				return message.BadOption(errors.New("there is no limit on what the report may reveal"), "If you accept the guarantee above, give its worst-case ε or more as --max-epsilon, and any δ as --max-delta.")
			}
			device, err := plan.Accept(limit)
			if err != nil {
				return err
			}
			options := plan.Options()
			if err := cmp.Or(how.check(options), account.Ask()); err != nil {
				return err
			}
			how.ColumnsUntrusted = len(columns) == 0
			if how.ColumnsUntrusted {
				if options.Form == emd.Bounded {
					return message.BadOption(errors.New("a bounded plan may not choose the columns: the run stops if the number of items is wrong, and that would be telling"),
						"Name them with --column. The plan asks for %s.", message.Names(options.Columns))
				}
				columns = options.Columns
			}
			layout, err := emdfiles.NewLayout(options.Space, columns)
			if err != nil {
				return err
			}
			out, err := output.Reserve(destination(outputPath), identify(args[0], planPath, account.Path)...)
			if err != nil {
				return err
			}
			people, err := layout.ReadPeople(ctx, emdfiles.Input(args[0]).Sheet(how.sheet).Encoded(how.encoding), how.Reading)
			if err != nil {
				return err
			}
			account.PublicItems, account.Shuffler = limit.PublicItems, limit.ShuffledPeople >= plan.Guarantee().ShuffledPeople
			account.Output, out.Keeps = out.Name(), true
			if err := account.Charge(ctx, plan.Guarantee(), stderr); err != nil {
				return err
			}
			if err := writeReports(ctx, out, device, people); err != nil {
				return err
			}
			fmt.Fprintf(stderr, "Wrote %s on %s to %s.\n", message.Count(len(people), "report"), message.Names(layout.Columns), out.Name())
			tellKept(out, budgetsAddUp)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&planPath, "plan", "", "the collector's `PLAN`")
	flags.StringVar((*string)(&limit.WorstEpsilon), "max-epsilon", "", "refuse a plan whose worst-case ε is above `E` (required)")
	flags.StringVar((*string)(&limit.Delta), "max-delta", "", "allow a δ of up to `D`")
	flags.StringVar((*string)(&limit.Epsilon), "epsilon", "", "also refuse a plan whose loss at --radius is above `E`")
	flags.StringVar((*string)(&limit.Radius), "radius", "", "the distance `R` for --epsilon")
	flags.Var(countFlag[int]{&limit.PublicItems}, "public-items", "accept a bounded plan: it is no secret that each person has exactly N items")
	flags.Var(countFlag[int64]{&limit.ShuffledPeople}, "trust-shuffler", "trust a shuffler to mix N honest people on this plan, and apply the limits to what then holds")
	flags.StringSliceVar(&columns, "column", nil, "read the columns `NAMES` in place of those that the plan names, in its order")
	flags.StringVar(&how.DecimalMark, "decimal-mark", "", "read numbers with this `MARK`, as a schema's decimal_mark would")
	flags.StringVarP(&outputPath, "output", "o", standardStream, "write the report to `OUT`")
	how.addFlags(command, anyStatistic)
	addLedgerFlags(command, &account.Path, &account.Purpose)
	command.MarkFlagRequired("plan")
	command.MarkFlagsRequiredTogether("epsilon", "radius")
	return command
}

// writeReports sorts the lines, because the order of people in a table may follow their items.
func writeReports(ctx context.Context, out *output.Output, device *emd.Device, people [][]emd.Item) error {
	reports, failures := make([][]byte, len(people)), make([]error, len(people))
	parallel.Each(len(people), func(i int) {
		failures[i] = ctx.Err()
		if failures[i] == nil {
			reports[i], failures[i] = device.Randomize(people[i])
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	var lines [][]byte
	for _, report := range reports {
		lines = slices.AppendSeq(lines, bytes.Lines(report))
	}
	slices.SortFunc(lines, bytes.Compare)
	return out.Write(func(w io.Writer) error {
		for _, line := range lines {
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
}
