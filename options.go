package moraine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/marginals"
	"github.com/moraine/moraine/internal/method/moments"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

// Options say what to release, and at what cost in privacy.
type Options struct {
	// Schema lists the columns to release. A type, bounds or values that it leaves out
	// are discovered privately, with up to a quarter of the budget. Without one, so is
	// every column of the header, whose names are taken as public. See docs/discovery.md.
	Schema *Schema
	// HeaderLine is the line that the header is on, from 1 to 50. Zero is the first that
	// names the schema's columns, or without a schema the first. Sealed then requires it.
	HeaderLine int64
	// Epsilon is the privacy budget. It has no default.
	Epsilon Epsilon
	// Delta is the δ that a method, and the discovery of categories, may use. A release
	// that needs none spends none, and says so.
	Delta Delta
	// Ledger, if set, is charged before any noise is drawn. If it has no room, that is [ErrLedger].
	Ledger *Ledger
	// Method is how the table is modelled. Empty is Auto.
	Method Method
	// MaxCells caps the size of a Marginals model, and so its memory, from 1,000
	// to 50,000,000. Zero is a cap that suits the table, of 2,000,000 at most.
	// Other methods ignore it.
	MaxCells int
	// Shift moves PrivTree's cuts at random, which helps when the data lies on the
	// midpoints of many columns' bounds. Other methods refuse it.
	Shift bool
	// Target is the distance that Moments keeps small. It needs one, and other methods
	// refuse it.
	Target Distance
	// Adaptive lets the data choose the directions for the target ReLU, in up to three
	// columns. It was not clearly more accurate on any table that we measured.
	Adaptive bool
	// Certify spends 5% of Epsilon on a closer [Certificate], for any method. It takes
	// up to 200 columns and 2,147,483,647 synthetic rows.
	Certify bool
	// User names the column that says whose row each is, and makes the guarantee cover
	// all of a person's rows. The schema must not list it, and it is never written.
	User string
	// MaxRowsPerUser is required with User, and is published. A person with more rows
	// keeps that many, at random. The noise grows in proportion to it. [Check] shows
	// what each cap would keep.
	MaxRowsPerUser int
	// Rows is the number of synthetic rows. It is published, so it must not come
	// from the data. Zero means about as many as the table has, by a noisy count.
	Rows int64

	// AllowDropped goes on even if most of a column is unreadable, or over 5% of
	// the rows would be left out. Without it, that is [ErrDropped]: an error that
	// depends on exact counts, and is for the table's owner alone.
	AllowDropped bool
	// Sealed is for jobs whose logs or outcome others can see. Errors and progress
	// then depend on public and noisy values only, and there are no notes. A CSV
	// record must be one line; a malformed line is left out.
	Sealed bool

	// Notes, if set, is told what reading changed or left out: before any budget
	// is spent, and again for columns that were discovered. Notes are not private: show them to the table's owner alone.
	Notes func(Note)
	// Progress, if set, is told how far the work has come, one call at a time.
	Progress func(Progress)
}

// A Note tells a table's owner of something that reading changed or left out. It
// holds exact counts, and is not for publication.
type Note struct {
	// Kind is "ragged", "malformed", "trailing", "multiline", "missing", "unreadable", "clamped",
	// "rounded", "pooled", "no_user", "capped", "repeated_id", "person_id", "id_like" or "true_row_count".
	// Later versions may add more.
	Kind string
	// Column is empty if the note is not about one column.
	Column string
	// Count is the number of rows concerned, and FirstLine the line of the first, or zero
	// if there is none, as in an engine.
	Count, FirstLine int64
	// Message says what happened, and Remedy, if not empty, what to do about it.
	Message, Remedy string
}

// Progress is how far one stage of the work has come.
type Progress struct {
	Stage Stage
	// Done counts up to Total, in a unit of the stage's own. Total is zero if it
	// is not known.
	Done, Total int64
}

// A Stage is a part of the work.
type Stage string

// The stages. A release is read, fitted and written; an evaluation reads and compares.
const (
	Reading   Stage = "reading"
	Fitting   Stage = "fitting"
	Writing   Stage = "writing"
	Comparing Stage = "comparing"
)

// A plan is Options, checked.
type plan struct {
	Options
	epsilon privacy.Epsilon
	delta   privacy.Delta
	// forValues is the part of delta that discovery may use to find categories.
	forValues privacy.Delta
	moments   moments.Request
	reading   *schema.Schema // Schema, with the user column
}

var errNoSchema = message.BadOption(errors.New("no schema was given"), "Set --schema. `moraine schema` drafts one.")

var errTooLargeToCertify = message.BadOption(fmt.Errorf("a certificate covers at most %s and %d columns", message.Count(certificate.MaxRows, "row"), certificate.MaxColumns),
	"Release fewer, or leave out --certify.")

// Check reports the first option that [Fit] would refuse, but for one that
// does not suit the schema.
func (o Options) Check() error {
	_, err := o.parse()
	return err
}

func (o Options) parse() (p plan, err error) {
	p.Options = o
	if o.Epsilon == "" {
		return p, message.BadOption(errors.New("no privacy budget was given"), "Set --epsilon. Smaller is more private and less accurate; 1 is a common choice.")
	}
	if p.epsilon, err = privacy.ParseEpsilon(string(o.Epsilon)); err != nil {
		return p, message.Mark(err, message.ErrOption)
	}
	if p.delta, err = privacy.ParseDelta(string(o.Delta)); err != nil {
		return p, message.Mark(err, message.ErrOption)
	}
	if p.Method = cmp.Or(o.Method, Auto); !slices.Contains(Methods(), p.Method) {
		return p, message.BadOption(fmt.Errorf("%.40q is not a method", o.Method), "Use one of %q.", Methods())
	}
	if o.Shift && p.Method != PrivTree {
		return p, message.BadOption(errors.New("only privtree can be shifted"), "Add --method privtree, or leave out --shift.")
	}
	if p.moments, err = p.parseMoments(); err != nil {
		return p, err
	}
	if o.Certify && (o.Rows > certificate.MaxRows || o.Schema != nil && o.Schema.schema != nil && len(o.Schema.schema.Columns) > certificate.MaxColumns) {
		return p, errTooLargeToCertify
	}
	if err := checkHeaderLine(o.HeaderLine); err != nil {
		return p, err
	}
	if o.MaxCells != 0 && (o.MaxCells < marginals.LeastMaxCells || o.MaxCells > marginals.MostMaxCells) {
		return p, message.BadOption(fmt.Errorf("%d is not a number of cells from %s to %s", o.MaxCells,
			message.Number(marginals.LeastMaxCells), message.Number(marginals.MostMaxCells)), "Leave out --max-cells for a cap that suits the table.")
	}
	return p, cmp.Or(p.checkUser(), checkRows(o.Rows))
}

// planFor is plan, with what the source rules out.
func (o Options) planFor(source Source) (plan, error) {
	if source.engine == nil {
		return o.plan()
	}
	o.HeaderLine = cmp.Or(o.HeaderLine, 1) // a catalogue's names are no row
	p, err := o.plan()
	if err != nil {
		return p, err
	}
	return p, p.suitsEngine(p.reading)
}

func (o Options) plan() (plan, error) {
	p, err := o.parse()
	stated := cmp.Or(o.Schema, &Schema{schema: schema.Everything()})
	switch {
	case err != nil:
		return p, err
	case stated.schema == nil:
		return p, errNoSchema
	case stated.schema.IsDraft():
		return p, stated.checkReviewed()
	case o.Schema == nil && o.Sealed && o.HeaderLine == 0:
		return p, message.BadOption(errors.New("without a schema, a sealed run cannot tell a header from a row"), "Say where the header is, such as --header-line 1. That line is published.")
	}
	if p.Method == Moments {
		if err := p.moments.Check(stated.schema, string(Auto.resolve(stated.schema))); err != nil {
			return p, message.Mark(err, message.ErrOption)
		}
	}
	if p.reading, err = stated.groupedBy(o.User); err != nil {
		return p, err
	}
	if p.reading = p.reading.At(o.HeaderLine); o.Schema == nil {
		return p, nil
	}
	return p.forColumns(stated.schema)
}

// forColumns settles the method and the use of δ. They follow from the schema, or without
// one from the header, and never from what is discovered.
func (p plan) forColumns(s *schema.Schema) (plan, error) {
	if p.Certify && len(s.Columns) > certificate.MaxColumns {
		return p, errTooLargeToCertify
	}
	var unlisted []string
	for _, column := range s.Columns {
		if column.Open && column.Type == codec.Category {
			unlisted = append(unlisted, column.Name)
		}
	}
	if unlisted != nil && p.delta.IsZero() {
		return p, message.Mark(errNeedValues(unlisted), ErrOption)
	}
	switch p.Method = p.Method.resolve(s); {
	case s.MayNeedValues() > 0 && p.Method.usesDelta():
		p.forValues = p.delta.Split(1, 1)[0]
	case s.MayNeedValues() > 0:
		p.forValues = p.delta
	case !p.Method.usesDelta():
		p.delta = privacy.Delta{}
	}
	return p, nil
}

func checkHeaderLine(line int64) error {
	if line < 0 || line > table.MaxHeaderLines {
		return message.BadOption(fmt.Errorf("the header must be on one of the first %d lines", table.MaxHeaderLines), "Remove what is above it.")
	}
	return nil
}

func (s *Schema) checkReviewed() error {
	if !s.schema.IsDraft() {
		return nil
	}
	return message.Mark(message.WithRemedy(fmt.Errorf("%s is a draft, taken from the real rows", s.name),
		"Check that every name, bound and value in it may be published, then set `reviewed: true`."), ErrUnreviewed)
}

func checkRows(rows int64) error {
	if rows < 0 || rows > release.MaxRows {
		return message.BadOption(fmt.Errorf("%d is not a number of rows from 1 to %s", rows, message.Number(int64(release.MaxRows))),
			"Leave it out for about as many rows as the table has.")
	}
	return nil
}
