package emd

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/sensitive/randomizer"
)

// A Statistic is what is released. In each, every person weighs the same.
type Statistic string

const (
	// HeatMap is the distribution of points.
	HeatMap Statistic = "heatmap"
	// Mean is the mean of a [Query].
	Mean Statistic = "mean"
	// Frequency is the share of each listed value.
	Frequency Statistic = "frequency"
	// Items is noisy items, a fixed number from each person, pooled.
	Items Statistic = "items"
)

// A Model says who is trusted with real items.
type Model string

const (
	// Central trusts whoever calls [Release].
	Central Model = "central"
	// Local trusts nobody: each person's report is private on its own.
	Local Model = "local"
	// Shuffle trusts a shuffler to mix everyone's noisy items before anyone sees them.
	Shuffle Model = "shuffle"
)

// A Form is a kind of guarantee.
type Form string

const (
	// Unbounded is a loss in proportion to the move, whatever number of items each person has.
	Unbounded Form = "unbounded"
	// Bounded is the same for people who all have exactly Options.Items items, as a public
	// fact. It spares item-wise release the cost of sampling.
	Bounded Form = "bounded"
	// Discrete is a loss of ε for any move up to the radius, and no less for a small one.
	// It may need less noise.
	Discrete Form = "discrete"
	// UserLevel is ordinary differential privacy for replacing one person's items: a loss
	// of ε for any move at all. It is there to compare with, and ignores the radius.
	UserLevel Form = "user-level"
)

// Noise is the law of the noise on a linear query.
type Noise string

const (
	// Laplace noise is independent in each coordinate. It needs no δ.
	Laplace Noise = "laplace"
	// KNorm noise falls off with its Euclidean length. It needs no δ.
	KNorm Noise = "k-norm"
	// Gaussian noise needs a δ, and is the least when there are many coordinates.
	Gaussian Noise = "gaussian"
)

// A Decoder turns noisy answers into frequencies. It has no effect on privacy.
type Decoder string

const (
	// Unbiased estimates are right on average. Some may be negative.
	Unbiased Decoder = "unbiased"
	// Projected estimates are the nearest to those that are shares. It is the default for
	// a linear query.
	Projected Decoder = "projected"
	// EM is expectation–maximisation. It is for item-wise release, and its default.
	EM Decoder = "em"
)

// Options say what to release, and under which guarantee. All of them are public.
type Options struct {
	// Space, Statistic, Epsilon and Radius are required.
	Space     *Space
	Statistic Statistic
	// Epsilon is the loss when all of a person's items move by Radius.
	Epsilon Epsilon
	Radius  Distance
	// MaxEpsilon is the largest worst-case ε that [Release] accepts, which is 10 by default. Above
	// that it returns [ErrLimit]. A plan leaves this to each person's [Limit].
	MaxEpsilon Epsilon
	// Delta allows Gaussian noise and amplification. It is spent only if it helps.
	Delta Delta
	// Query is what a Mean is of.
	Query Query
	// Model is Central by default, and Local for a plan.
	Model Model
	// Form is Unbounded by default.
	Form Form
	// Items, if set, asks for item-wise release of so many items from each person, instead
	// of a linear query. They are drawn at random, unless the form is Bounded.
	Items int
	// Noise is by default the one that is expected to give the least error.
	Noise Noise
	// Decoder applies to Frequency. Plans leave it to the aggregator.
	Decoder Decoder
	// Columns, if set, names a point's two coordinates or the value, for programs that read
	// items from tables. A plan carries it. This package makes no other use of it.
	Columns []string
}

const (
	maxItems  = 100_000
	maxPeople = 10_000_000_000
	// The loss of a move across the whole space must be from 1/maxSpan to maxSpan. Beyond
	// that it is no protection, or no information, and exact noise runs out of digits.
	maxSpan = 1_000_000
)

var (
	forms  = map[Form]randomizer.Form{Unbounded: randomizer.Unbounded, Bounded: randomizer.Bounded, Discrete: randomizer.Discrete, UserLevel: randomizer.UserLevel}
	noises = map[Noise]randomizer.Noise{Laplace: randomizer.Laplace, KNorm: randomizer.KNorm, Gaussian: randomizer.Gaussian}
)

// Guarantee returns what [Release] would promise for so many people. It spends nothing,
// so it can be checked, or charged to an account, beforehand.
func (o Options) Guarantee(people int64) (Guarantee, error) {
	d, err := newDesign(o, people, 0)
	if err != nil {
		return Guarantee{}, err
	}
	return d.guarantee(), nil
}

func oneOf[Word ~string](word Word, what string, known ...Word) error {
	if slices.Contains(known, word) {
		return nil
	}
	return message.BadOption(fmt.Errorf("%.40q is not %s", word, what), "Use one of %q.", known)
}

// fillAndCheck fills in the defaults, and refuses options that do not go together.
func (o *Options) fillAndCheck() error {
	o.Model, o.Form = cmp.Or(o.Model, Central), cmp.Or(o.Form, Unbounded)
	if err := cmp.Or(
		oneOf(o.Statistic, "a statistic", HeatMap, Mean, Frequency, Items),
		oneOf(o.Model, "a model", Central, Local, Shuffle),
		oneOf(o.Form, "a form of guarantee", Unbounded, Bounded, Discrete, UserLevel),
		oneOf(cmp.Or(o.Noise, Laplace), "a kind of noise", Laplace, KNorm, Gaussian),
		oneOf(cmp.Or(o.Decoder, EM), "a decoder", Unbiased, Projected, EM),
	); err != nil {
		return err
	}
	if o.Space == nil || o.Space.metric == nil {
		return message.BadOption(errors.New("no space was given"), "Say what the items are, and how far apart.")
	}
	itemwise, points := o.Items != 0, o.Space.plane != nil
	for _, rule := range []struct {
		broken        bool
		cause, remedy string
	}{
		{o.Items < 0 || o.Items > maxItems, "the number of items is not from 1 to " + message.Number(maxItems), "Choose about as many as a typical person has, or fewer."},
		{o.Statistic == HeatMap && !points, "a heat map needs points", "For listed values, ask for frequencies."},
		{o.Statistic == Frequency && points, "frequencies need listed values: a region with a sharp edge is not a Lipschitz query", "For points, ask for a heat map."},
		{o.Statistic != Mean && o.Query.spec.Kind != "", "only a mean has a query", "Leave it out."},
		{o.Statistic != Frequency && o.Decoder != "", "only frequencies have a choice of decoder", "Leave out --decoder."},
		{o.Statistic == Mean && (itemwise || o.Model == Shuffle || o.Form == Bounded), "a mean is a linear query, which uses all of each person's items", "Leave out --items, the shuffle model and the bounded form."},
		{!itemwise && (o.Statistic == Items || o.Model == Shuffle || o.Form == Bounded), "this needs item-wise release", "Say with --items how many items each person gives."},
		{!itemwise && o.Decoder == EM, "em decodes item-wise release only", "Add --items, or choose another decoder."},
		{itemwise && o.Form == UserLevel, "item-wise release has no user-level form", "Leave out --items."},
		{o.Noise != "" && (itemwise || o.isUnary()), "only a linear query has a choice of noise", "Leave out --noise."},
		{len(o.Columns) > 0 && (points && len(o.Columns) != 2 || !points && len(o.Columns) != 1), "the columns do not match the space", "Name two for points, and one for values."},
	} {
		if rule.broken {
			return message.BadOption(errors.New(rule.cause), "%s", rule.remedy)
		}
	}
	return nil
}

// isUnary reports whether the options ask for the user-level baseline of the local model.
func (o *Options) isUnary() bool {
	return o.Form == UserLevel && o.Model == Local && o.Statistic != Mean
}

// target reads the guarantee that is asked for.
func (o *Options) target() (t randomizer.Target, err error) {
	t.Form, t.Scale = forms[o.Form], o.Space.metric.Scale()
	t.Epsilon, err = privacy.ParseEpsilon(string(o.Epsilon))
	if err != nil {
		return t, err
	}
	t.Delta, err = privacy.ParseDelta(string(o.Delta))
	if err != nil {
		return t, err
	}
	if o.Noise == Gaussian && t.Delta.IsZero() {
		return t, message.BadOption(errors.New("there is no δ for Gaussian noise"), "Add --delta, such as 1e-9, or choose other noise.")
	}
	t.Radius = new(big.Rat).SetUint64(t.Scale.Diameter)
	if o.Form == UserLevel {
		return t, nil
	}
	const remedy = "Give the distance within which a person's items should be hard to tell apart."
	if o.Radius == "" {
		return t, message.BadOption(errors.New("no radius was given"), remedy)
	}
	t.Radius, err = o.Radius.in(o.Space, "radius")
	if err != nil {
		return t, err
	}
	if t.Radius.Sign() == 0 {
		return t, message.BadOption(errors.New("a radius of zero protects nothing"), remedy)
	}
	if span := t.Epsilon.Float64() * float64(t.Scale.Diameter) / nearest(t.Radius); span > maxSpan || span < 1.0/maxSpan {
		return t, message.BadOption(fmt.Errorf("at this ε and radius, a move across the whole space has a loss of %.3g", span),
			"It must be from 0.000001 to %s. Check the radius and its unit.", message.Number(maxSpan))
	}
	return t, nil
}
