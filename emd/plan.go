package emd

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// A Plan is the public agreement between a collector and people's devices on what to
// report. It is immutable, and safe for concurrent use.
//
// Its file holds no guarantee and no scale of noise. Whoever opens it works both out
// anew, so a plan cannot claim more privacy than it gives.
type Plan struct {
	file   planFile
	design *design
}

const (
	planKind   = "moraine emd plan"
	planFormat = 1
	// maxPlanBytes leaves room for 100,000 words of 100 dimensions.
	maxPlanBytes = 128 << 20
)

// A planFile is format 1. Its id is a hash of this struct in JSON, so neither the fields
// nor their order may change, and any new one must be left out when it is empty.
type planFile struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Nonce keeps apart the reports of two collections with the same options.
	Nonce      string    `json:"nonce"`
	Statistic  Statistic `json:"statistic"`
	Model      Model     `json:"model"`
	Form       Form      `json:"form"`
	Epsilon    Epsilon   `json:"epsilon"`
	Radius     Distance  `json:"radius,omitempty"`
	Delta      Delta     `json:"delta"`
	People     int64     `json:"people"`
	Items      int       `json:"items,omitempty"`
	Noise      Noise     `json:"noise,omitempty"`
	Resolution int       `json:"resolution,omitempty"`
	Columns    []string  `json:"columns,omitempty"`
	Query      querySpec `json:"query,omitzero"`
	Space      spaceSpec `json:"space"`
}

func (f planFile) id() (string, error) {
	const idBytes = 12
	f.ID = ""
	text, err := json.Marshal(f)
	if len(text) > maxPlanBytes-100 {
		err = errLongPlan
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:idBytes]), err
}

var errLongPlan = message.WithRemedy(fmt.Errorf("the plan is longer than %d MiB", maxPlanBytes>>20), "Plan for fewer words, with --max-words.")

// NewPlan plans a collection from so many people. In the local model that number only
// tunes the accuracy. In the shuffle model the guarantee rests on it, so give the number
// of honest people who are sure to take part.
func NewPlan(options Options, people int64) (*Plan, error) {
	options.Model, options.Columns = cmp.Or(options.Model, Local), slices.Clone(options.Columns)
	d, err := newPlanDesign(options, people, 0)
	if err != nil {
		return nil, err
	}
	p := &Plan{design: d, file: planFile{
		Kind: planKind, Format: planFormat, Nonce: rand.Text(), Statistic: d.Statistic, Model: d.Model, Form: d.Form,
		Epsilon: d.target.Epsilon.Text(), Radius: d.guarantee().Radius, Delta: d.target.Delta.Text(), People: people,
		Items: d.Items, Noise: d.Noise, Resolution: d.resolution, Columns: d.Columns, Query: d.Query.spec, Space: d.Space.spec,
	}}
	p.file.ID, err = p.file.id()
	if err != nil {
		return nil, err
	}
	return p, nil
}

// newPlanDesign is newDesign, for the options that make sense on devices.
func newPlanDesign(o Options, people int64, resolution int) (*design, error) {
	switch {
	case o.Model == Central:
		return nil, message.BadOption(errors.New("a plan is for devices, not for the central model"), "Use the local or the shuffle model.")
	case o.Statistic == Items:
		return nil, message.BadOption(errors.New("a plan's reports are summed, so it cannot list items"), "Plan a heat map or frequencies, with --items.")
	case o.Decoder != "":
		return nil, message.BadOption(errors.New("a plan has no decoder"), "Choose one when you aggregate.")
	}
	return newDesign(o, people, resolution)
}

// ReadPlan reads a plan that this or any earlier version of Moraine wrote. It need not be
// trusted: see [Plan.Guarantee] and [Limit].
func ReadPlan(r io.Reader) (*Plan, error) {
	text, err := io.ReadAll(io.LimitReader(spelling.Decode(r), maxPlanBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxPlanBytes {
		return nil, errLongPlan
	}
	var label struct {
		Kind   string
		Format int
	}
	if json.Unmarshal(text, &label) != nil || label.Kind != planKind {
		return nil, message.WithRemedy(errors.New("it is not a plan, or is cut short"), "Use the file that `moraine emd plan` wrote.")
	}
	if label.Format > planFormat {
		return nil, message.WithRemedy(fmt.Errorf("the plan is in format %d, and this version reads up to %d", label.Format, planFormat), "Upgrade Moraine.")
	}
	p := new(Plan)
	if err := p.open(text); err != nil {
		// The fault is the file's, so the cause is kept as text and ErrOption is dropped.
		return nil, message.WithRemedy(fmt.Errorf("the plan is damaged or invalid: %s", bytes.SplitN([]byte(err.Error()), []byte("\n"), 2)[0]), "Fetch it again. A plan cannot be edited.")
	}
	return p, nil
}

func (p *Plan) open(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p.file); err != nil {
		return err
	}
	f := p.file
	if id, err := f.id(); err != nil || id != f.ID || f.Format < 1 {
		return errors.New("its id does not match its contents")
	}
	space, err := newSpace(f.Space)
	if err != nil {
		return err
	}
	p.design, err = newPlanDesign(Options{Space: space, Statistic: f.Statistic, Epsilon: f.Epsilon, Radius: f.Radius, Delta: f.Delta, Query: Query{f.Query},
		Model: cmp.Or(f.Model, Central), Form: f.Form, Items: f.Items, Noise: f.Noise, Columns: f.Columns}, f.People, f.Resolution)
	if err == nil && (p.design.Noise != f.Noise || p.design.resolution != f.Resolution) {
		return errors.New("it leaves the mechanism open")
	}
	return err
}

// MarshalJSON returns the plan's file.
func (p *Plan) MarshalJSON() ([]byte, error) { return json.Marshal(p.file) }

// UnmarshalJSON is [ReadPlan], for a plan inside other JSON.
func (p *Plan) UnmarshalJSON(data []byte) error {
	read, err := ReadPlan(bytes.NewReader(data))
	if err == nil {
		*p = *read
	}
	return err
}

// ID identifies the plan. Every report carries it.
func (p *Plan) ID() string { return p.file.ID }

// Options returns what was planned, with the defaults filled in.
func (p *Plan) Options() Options {
	options := p.design.Options
	options.Columns = slices.Clone(options.Columns)
	return options
}

// People returns the number of people that was planned for.
func (p *Plan) People() int64 { return p.design.people }

// Mechanism describes the method, for a reader.
func (p *Plan) Mechanism() string { return p.design.describe() }

// Guarantee returns what one report promises. It is worked out here, not read from the file.
func (p *Plan) Guarantee() Guarantee { return p.design.guarantee() }
