package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
	"github.com/moraine/moraine/internal/sensitive/randomizer/items"
)

func emdCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "emd",
		Short: "Release places, words or contacts under earth mover's privacy",
		Long: `These commands are for people who each have many rows. You ask for "ε at this
radius": moving all of one person's items that far changes the probability of any
result by at most the factor exp(ε). Shorter moves are hidden better, and longer
ones worse.

This is not ordinary differential privacy, and it does not hide who took part.
Every result comes with its guarantee in words, and with its worst-case ε.
Every run spends its budget anew, and --ledger keeps count.`,
		Example: `  moraine emd heatmap visits.csv --schema city.yaml --user person \
      --epsilon 1 --delta 1e-6 --radius 500m -o points.csv --picture map.svg`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(heatmapCommand(), meanCommand(), frequencyCommand(), itemsCommand(), planCommand(), randomizeCommand(), aggregateCommand())
	return command
}

// An emdRequest is the flags that say what to release, and under which guarantee.
type emdRequest struct {
	options      emd.Options
	space        emdfiles.SpaceFile
	to           string
	within, fade emd.Distance
}

// anyStatistic is that of a command which learns it from a plan or an argument, and so has all flags.
const anyStatistic emd.Statistic = ""

// addFlags adds those that apply to the statistic.
func (r *emdRequest) addFlags(command *cobra.Command, model emd.Model) {
	flags, o := command.Flags(), &r.options
	flags.StringVar((*string)(&o.Epsilon), "epsilon", "", "the loss `E` when all of a person's items move by the radius")
	flags.StringVar((*string)(&o.Radius), "radius", "", "that distance `R`: bare in the space's own units, or as 500m, 2km, 1mi or 300ft")
	flags.StringVar((*string)(&o.Delta), "delta", "", "allow a δ of `D`, such as 1e-6, for Gaussian noise or amplification")
	if o.Statistic != emd.Frequency {
		flags.StringVar(&r.space.Schema, "schema", "", "the items are points, with columns and public bounds as in `FILE`")
	}
	if o.Statistic != emd.HeatMap {
		flags.StringVar(&r.space.Embeddings, "embeddings", "", "the items are words, with vectors in the GloVe or word2vec text `FILE`")
		flags.Var(countFlag[int]{&r.space.MaxWords}, "max-words", "keep only the first N words of the embeddings")
		flags.StringVar(&r.space.Clusters, "clusters", "", "the items are values, grouped by the table `FILE` of value,cluster")
		flags.Float64Var(&r.space.ClusterDistance, "cluster-distance", 0.25, "the distance `D` within a cluster; across clusters it is 1")
		flags.StringVar(&r.space.Distances, "distances", "", "the items are values, with the square table of distances in `FILE`")
	}
	flags.StringSliceVar(&r.space.Columns, "column", nil, "the `NAME` of the column of values, or X,Y to pick two of a schema's")
	if o.Statistic == emd.Mean || o.Statistic == anyStatistic {
		flags.StringVar(&r.to, "to", "", "average the distance to a `PLACE`: a value, or a point such as 40.75,-73.99")
		flags.StringVar((*string)(&r.within), "within", "", "find instead the share of items within `R` of that place")
		flags.StringVar((*string)(&r.fade), "fade", "", "let that region's edge fade over a further `R`")
	}
	flags.StringVar((*string)(&o.Model), "model", string(model), "the `MODEL` of trust: central, local or shuffle")
	flags.StringVar((*string)(&o.Form), "form", string(emd.Unbounded), "the guarantee's `FORM`: unbounded, bounded, discrete, or user-level to compare")
	if o.Statistic != emd.Mean {
		flags.Var(countFlag[int]{&o.Items}, "items", "release item-wise, N items from each person")
	}
	if o.Statistic != emd.Items {
		flags.StringVar((*string)(&o.Noise), "noise", "", "the `KIND` of noise: laplace, k-norm or gaussian (default: the most accurate)")
	}
	command.RegisterFlagCompletionFunc("model", completeWords([]emd.Model{emd.Central, emd.Local, emd.Shuffle}))
	command.RegisterFlagCompletionFunc("form", completeWords([]emd.Form{emd.Unbounded, emd.Bounded, emd.Discrete, emd.UserLevel}))
	command.RegisterFlagCompletionFunc("noise", completeWords([]emd.Noise{emd.Laplace, emd.KNorm, emd.Gaussian}))
}

// load reads the space, which is public, and completes the options.
func (r *emdRequest) load(command *cobra.Command) (layout *emdfiles.Layout, err error) {
	if r.options.Radius != "" {
		radius, hasUnit, err := metric.ParseLength(string(r.options.Radius), "distance")
		if err != nil {
			return nil, err
		}
		r.space.Globe = hasUnit
		r.space.Radius, _ = radius.Float64()
	}
	switch given := command.Flags().Changed; {
	case given("max-words") && !given("embeddings"), given("cluster-distance") && !given("clusters"):
		return nil, message.BadOption(errors.New("a flag is for another kind of space"), "Use --max-words with --embeddings, and --cluster-distance with --clusters.")
	case r.to == "" && cmp.Or(r.within, r.fade) != "":
		return nil, message.BadOption(errors.New("the region has no centre"), "Give it with --to.")
	}
	layout, err = r.space.Load(command.Context())
	if err != nil {
		return nil, err
	}
	r.options.Space, r.options.Columns = layout.Space, layout.Columns
	if r.to == "" {
		return layout, nil
	}
	place, err := layout.ParseItem(r.to)
	r.options.Query = emd.DistanceTo(place)
	if cmp.Or(r.within, r.fade) != "" {
		r.options.Query = emd.Near(place, r.within, r.fade)
	}
	return layout, err
}

// An emdReading is the flags that say how to read a table of real items.
type emdReading struct {
	items.Reading
	fileFlags
}

func (how *emdReading) addFlags(command *cobra.Command, statistic emd.Statistic) {
	flags := command.Flags()
	flags.Var(nameFlag{&how.User, "COLUMN"}, "user", "the COLUMN that says whose row each is")
	if statistic != emd.HeatMap {
		flags.BoolVar(&how.Text, "text", false, "split each cell into words")
	}
	flags.Var(countFlag[int64]{&how.HeaderLine}, "header-line", "the header is on line N")
	how.fileFlags.add(command)
	flags.BoolVar(&how.Sealed, "sealed", false, "keep exact facts out of messages and the exit status")
	how.Notes = notePrinter(new(progressBar))
}

func (how *emdReading) check(options emd.Options) error {
	switch {
	case how.Sealed && options.Form == emd.Bounded:
		return message.BadOption(errors.New("the bounded form cannot be sealed: one broken line would change a person's size, and stop the run"), "Use the unbounded or the discrete form.")
	case how.Text && options.Space.Values() == nil:
		return message.BadOption(errors.New("points cannot be split into words"), "Leave out --text.")
	}
	return nil
}
