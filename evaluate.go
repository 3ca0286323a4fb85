package moraine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/query/target"
	"github.com/moraine/moraine/internal/sensitive/owner/distance"
	"github.com/moraine/moraine/internal/sensitive/owner/report"
)

// EvaluateOptions say how to compare two tables.
type EvaluateOptions struct {
	// Schema lists the columns to compare. It is required, and may be a draft.
	Schema *Schema
	// Distance, if it has a Name, is measured besides the usual figures. The schema may
	// then have no category or nullable column.
	Distance Distance
	// AllowDropped, Notes and Progress are as in [Options], for both tables.
	AllowDropped bool
	Notes        func(Note)
	Progress     func(Progress)
}

// Figures are distances from the real table: lower is closer. One that does not apply
// to the table's columns is nil. See docs/evaluation.md.
type Figures struct {
	// W1 is the Wasserstein distance, for up to three columns that are all ordered.
	// The true one is within W1Snapping of it, which is zero for small tables.
	W1         *float64 `json:"w1,omitempty"`
	W1Snapping *float64 `json:"w1_snapping,omitempty"`
	// SlicedW1 and Range, the mean relative error of counts in boxes, are over the
	// ordered columns.
	SlicedW1 *float64 `json:"sw1,omitempty"`
	Range    *float64 `json:"range,omitempty"`
	// TV1 to TV3 are the mean total variation of the 1-, 2- and 3-way marginals.
	TV1 *float64 `json:"tv1,omitempty"`
	TV2 *float64 `json:"tv2,omitempty"`
	TV3 *float64 `json:"tv3,omitempty"`
	// Correlation is the largest error in the correlation of two ordered columns.
	Correlation *float64 `json:"correlation,omitempty"`
	// Copied is the share of rows that equal a unique real row.
	Copied *float64 `json:"copied,omitempty"`
}

// An Evaluation says how far a synthetic table is from the real one. It comes from
// the real rows without noise, so it is not for publication. Its JSON is what
// `moraine eval --json` prints.
type Evaluation struct {
	Figures
	// Bootstrap holds the same figures for a resample of the real table, to show how
	// much chance alone would change.
	Bootstrap Figures `json:"bootstrap"`
	// Distance is set if the options named one.
	Distance      *MeasuredDistance `json:"distance,omitempty"`
	RealRows      int64             `json:"real_rows"`
	SyntheticRows int64             `json:"synthetic_rows"`
	// Verdict sums the figures up in plain words.
	Verdict string `json:"verdict"`

	comparison *report.Comparison
	inputs     []fs.FileInfo
}

// A MeasuredDistance is the figure for [EvaluateOptions.Distance]. W1 and Sliced are in the
// units of [Figures], and the others in the cube from -1 to 1.
type MeasuredDistance struct {
	// Target has all its parameters filled in.
	Target Distance `json:"target"`
	Value  float64  `json:"value"`
	// Bootstrap is the same for the resample of the real table.
	Bootstrap float64 `json:"bootstrap"`
	// How says in a few words how exact Value is.
	How string `json:"how"`
}

// Evaluate compares a synthetic table, made by any tool, with the real one. It spends
// no budget, because nothing that it returns may be published.
func Evaluate(ctx context.Context, real, synthetic Source, options EvaluateOptions) (*Evaluation, error) {
	if options.Schema == nil || options.Schema.schema == nil {
		return nil, errNoSchema
	}
	if err := options.Schema.schema.NeedComplete(); err != nil {
		return nil, fmt.Errorf("%s: %w", options.Schema.name, err)
	}
	c := &report.Comparison{Schema: options.Schema.schema}
	cube, err := options.checkDistance(c)
	if err != nil {
		return nil, err
	}
	if c.Real, err = options.load(reservingToCompare(ctx, 0), real, false); err != nil {
		return nil, err
	}
	if c.Synthetic, err = options.load(reservingToCompare(ctx, c.Real.Rows()), synthetic, true); err != nil {
		return nil, err
	}
	others := []*distance.Table{c.Synthetic, c.Real.Bootstrap()}
	figures, err := distance.Compare(ctx, c.Real, others, func(done, total int) {
		if options.Progress != nil {
			options.Progress(Progress{Comparing, int64(done), int64(total)})
		}
	})
	if err != nil {
		return nil, err
	}
	c.Figures, c.Bootstrap = figures[0], figures[1]
	var measured *MeasuredDistance
	if cube != nil {
		for i, other := range others {
			if c.Measured[i], err = distance.Between(ctx, c.Target, c.Real.Points(cube), other.Points(cube)); err != nil {
				return nil, err
			}
		}
		measured = &MeasuredDistance{publicDistance(c.Target), shortened(c.Measured[0].Value), shortened(c.Measured[1].Value), c.Measured[0].How}
	}
	verdict := c.Verdict()
	return &Evaluation{
		Distance: measured,
		Figures:  publicFigures(c.Figures), Bootstrap: publicFigures(c.Bootstrap), RealRows: int64(c.Real.Rows()), SyntheticRows: int64(c.Synthetic.Rows()),
		Verdict:    verdict.Headline + " " + strings.Join(verdict.Details, " "),
		comparison: c, inputs: []fs.FileInfo{real.file(), synthetic.file(), options.Schema.file},
	}, nil
}

// checkDistance puts the distance that was asked for, if any, in the comparison, and
// returns the columns that it is over.
func (o EvaluateOptions) checkDistance(c *report.Comparison) (cube []int, err error) {
	if o.Distance == (Distance{}) {
		return nil, nil
	}
	if o.Distance.Name == "" {
		return nil, message.BadOption(errors.New("a parameter was given without its distance"), "Add --distance.")
	}
	if c.Target, err = o.Distance.completed(); err != nil {
		return nil, err
	}
	if cube, err = target.Cube(c.Schema); err != nil {
		return nil, message.BadOption(fmt.Errorf("--distance is for complete numbers and dates, and %w", err), "Compare by a schema without that column, or leave out --distance.")
	}
	if err := distance.CheckTarget(c.Target, len(cube)); err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	return cube, nil
}

func (o EvaluateOptions) load(ctx context.Context, source Source, synthetic bool) (*distance.Table, error) {
	s, err := o.Schema.schema.Refined(synthetic)
	if err != nil {
		return nil, err
	}
	rows, tally, err := source.read(ctx, s, false, o.Progress)
	if err != nil {
		return nil, err
	}
	tellOwner(o.Notes, tally.Notes(), source.name+": ")
	if !o.AllowDropped {
		err = tally.Screen()
	}
	if err == nil && rows.Rows() == 0 {
		err = message.WithRemedy(errors.New("there are no rows to compare"), "A distance needs at least one row in each table.")
	}
	if err != nil {
		return nil, source.blame(err)
	}
	return distance.FromCoded(rows, s.PlacesIn(rows.Schema)), nil
}

// shortened keeps six digits, which hides the order in which the floats were added.
func shortened(value float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(math.Round(value*1e12)/1e12, 'g', 6, 64), 64)
	return short
}

func publicFigures(f distance.Figures) Figures {
	known := func(value float64) *float64 {
		if math.IsNaN(value) {
			return nil
		}
		return new(shortened(value))
	}
	return Figures{known(f.W1), known(f.Snapping), known(f.SlicedW1), known(f.Range),
		known(f.Marginal[0]), known(f.Marginal[1]), known(f.Marginal[2]), known(f.Correlation), known(f.Copied)}
}

var errNotEvaluated = message.BadOption(errors.New("this evaluation holds no tables"), "Use one that Evaluate returned.")

// WriteText writes the verdict and the figures, for a person to read.
func (e *Evaluation) WriteText(w io.Writer) error {
	if e.comparison == nil {
		return errNotEvaluated
	}
	table, verdict := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), e.comparison.Verdict()
	fmt.Fprintf(table, "%s\n  %s\n\n\t\tsynthetic\tresample\n", verdict.Headline, strings.Join(verdict.Details, "\n  "))
	for _, line := range e.comparison.Lines() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", line.Key, line.Meaning, report.Figure(line.Synthetic), report.Figure(line.Bootstrap))
	}
	return table.Flush()
}

// WriteHTML writes one page, which opens offline, with the two tables side by side.
func (e *Evaluation) WriteHTML(to Destination) error {
	if e.comparison == nil {
		return errNotEvaluated
	}
	out, err := output.Reserve(output.Destination(to), e.inputs...)
	if err != nil {
		return err
	}
	return out.Write(e.comparison.Write)
}
