package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy/ledger"
)

func heatmapCommand() *cobra.Command {
	return releaseCommand(emd.HeatMap, &cobra.Command{
		Use:   "heatmap INPUT --schema FILE --user COLUMN --epsilon E --radius R -o OUT",
		Short: "Map where people are, as synthetic points or a picture",
		Long: `Heatmap estimates where people's points lie, with every person weighing the same
however many rows they have. It writes synthetic points, which are not tracks.

A radius with a unit takes the columns for latitude and longitude. A bare radius is
in the columns' own units, on a plane. The map is more accurate with --delta.`,
		Example: `  moraine emd heatmap visits.csv --schema city.yaml --user person \
      --epsilon 1 --delta 1e-6 --radius 500m --rows 20000 -o points.csv --picture map.svg`,
	})
}

func meanCommand() *cobra.Command {
	return releaseCommand(emd.Mean, &cobra.Command{
		Use:   "mean INPUT --user COLUMN --epsilon E --radius R",
		Short: "Find a mean position, embedding, or distance to a place",
		Long: `Mean averages over each person's items, and then over people. By itself it gives
the mean position of points, or the mean vector of words. With --to it gives the
mean distance to a place, and with --within and --fade the share of items near it.`,
		Example: `  moraine emd mean visits.csv --schema city.yaml --user person --epsilon 1 --radius 5km
  moraine emd mean visits.csv --schema city.yaml --user person --epsilon 1 --radius 5km \
      --to 40.75,-73.99
  moraine emd mean notes.csv --embeddings vectors.txt --column note --text --user person \
      --epsilon 1 --radius 0.5`,
	})
}

func frequencyCommand() *cobra.Command {
	return releaseCommand(emd.Frequency, &cobra.Command{
		Use:   "frequency INPUT --column NAME --user COLUMN --epsilon E --radius R",
		Short: "Estimate the share of each value",
		Long: `Frequency estimates each value's share, with every person weighing the same. It
adds noise to the shares, or with --items to single items, and then decodes them.

Ordinary privacy is often as accurate here. Compare with --form user-level.`,
		Example: `  moraine emd frequency calls.csv --clusters teams.csv --column contact --user person \
      --epsilon 1 --radius 0.25`,
	})
}

func itemsCommand() *cobra.Command {
	return releaseCommand(emd.Items, &cobra.Command{
		Use:   "items INPUT --user COLUMN --epsilon E --radius R --items N -o OUT",
		Short: "Release noisy items, pooled over people",
		Long: `Items draws N items from each person, replaces each by a noisy one, and writes them
all in sorted order. With --delta, a large pool lets each item have less noise.

If everyone has exactly N items, and that is public, use --form bounded. The noise is
left in: to estimate a distribution, use heatmap or frequency.`,
		Example: `  moraine emd items calls.csv --clusters teams.csv --column contact --user person \
      --epsilon 1 --delta 1e-6 --radius 0.25 --items 5 -o contacts.csv`,
	})
}

// releaseCommand completes a command that spends its budget on a whole table.
func releaseCommand(statistic emd.Statistic, command *cobra.Command) *cobra.Command {
	var (
		request = emdRequest{options: emd.Options{Statistic: statistic}}
		how     emdReading
		outputs = emdOutputs{arePaidFor: true}
		// A release here pools the items itself, and so is its own shuffler.
		account = emdfiles.Account{Label: ledger.Label{What: "emd " + command.Name()}, Trust: emd.Trust{Shuffler: true}}
	)
	inputs := func(args []string) []string { return append(request.space.Paths(), args...) }
	command.Args = cobra.MatchAll(oneArgument("the table to read"), func(_ *cobra.Command, args []string) error { return oneStandardInput(inputs(args)...) })
	command.ValidArgsFunction = completeFiles(files.Extensions...)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		layout, err := request.load(command)
		if err != nil {
			return err
		}
		if _, err := request.options.Guarantee(1); err != nil { // checks the options
			return err
		}
		if err := cmp.Or(how.check(request.options), account.Ask()); err != nil {
			return err
		}
		if err := outputs.reserve(statistic, identify(append(inputs(args), account.Path)...)); err != nil {
			return err
		}
		people, err := layout.ReadPeople(ctx, emdfiles.Input(args[0]).Sheet(how.sheet).Encoded(how.encoding), how.Reading)
		if err != nil {
			return err
		}
		if statistic == emd.Items {
			if err := outputs.table.Format.CheckRows(int64(len(people)) * int64(request.options.Items)); err != nil {
				return message.WithRemedy(err, "No budget was spent.")
			}
		}
		account.Output = cmp.Or(outputs.tablePath, outputs.picturePath)
		if err := chargeFor(ctx, account, request.options, people); err != nil {
			return err
		}
		result, err := emd.Release(ctx, people, request.options)
		if err != nil {
			return err
		}
		return outputs.write(ctx, layout, result, result)
	}
	request.addFlags(command, emd.Central)
	if statistic == emd.Frequency {
		addDecoderFlag(command, &request.options.Decoder)
	}
	outputs.addFlags(command, statistic)
	how.addFlags(command, statistic)
	command.Flags().BoolVar(&how.AllowDropped, "allow-dropped", false, "go on even if much of the input is unreadable")
	command.Flags().StringVar((*string)(&request.options.MaxEpsilon), "max-epsilon", "", "allow a worst-case ε of up to `E` (default 10)")
	addLedgerFlags(command, &account.Path, &account.Purpose)
	if statistic != emd.Mean {
		command.Flags().Var(countFlag[int]{&account.PublicItems}, "public-items", "let a ledger take the bounded form: it is no secret that each person has N items")
	}
	command.MarkFlagRequired("user")
	command.MarkFlagRequired("epsilon")
	return command
}

// chargeFor charges nothing for a table without people, which the release refuses before any noise.
func chargeFor(ctx context.Context, account emdfiles.Account, options emd.Options, people [][]emd.Item) error {
	if account.Path == "" || len(people) == 0 {
		return nil
	}
	guarantee, err := options.Admit(int64(len(people)))
	if err != nil {
		return err
	}
	return account.Charge(ctx, guarantee, stderr)
}

func addDecoderFlag(command *cobra.Command, decoder *emd.Decoder) {
	command.Flags().StringVar((*string)(decoder), "decoder", "", "decode frequencies by `METHOD`: unbiased, projected or em (default: em if item-wise)")
	command.RegisterFlagCompletionFunc("decoder", completeWords([]string{"unbiased", "projected", "em"}))
}
