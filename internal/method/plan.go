package method

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
)

// A Plan is a Request, settled for a schema.
type Plan struct {
	Request
	// Guarantee is what to spend. It has no δ that would go unused.
	Guarantee privacy.Guarantee
	schema    *schema.Schema
	method    Method
}

// For settles the method and the use of δ. They follow from the schema, or without one from the
// header, and never from what is discovered. A schema without columns is checked as far as can be.
func (r Request) For(s *schema.Schema) (Plan, error) {
	p := Plan{Request: r, Guarantee: privacy.Guarantee{Epsilon: r.Epsilon, Delta: r.Delta, Certify: r.Certify}, schema: s}
	if r.Name == Auto {
		p.Name = fitting.Auto(s)
	}
	var err error
	p.method, err = r.named(p.Name)
	if err != nil {
		return Plan{}, err
	}
	switch needsValues := s.MayNeedValues() > 0; {
	case needsValues && p.method.UsesDelta():
		p.Guarantee.ForValues = r.Delta.Split(1, 1)[0]
	case needsValues:
		p.Guarantee.ForValues = r.Delta
	case !p.method.UsesDelta() || len(s.Columns) == 0: // until the header is read, only ε is sure to be spent
		p.Guarantee.Delta = privacy.Delta{}
	}
	return p, cmp.Or(p.method.Check(s, r.InEngine), p.checkValues(), p.checkCertificate())
}

func (p Plan) checkValues() error {
	var unlisted []string
	for _, column := range p.schema.Columns {
		if column.Open && column.Type == codec.Category {
			unlisted = append(unlisted, column.Name)
		}
	}
	if unlisted != nil && p.Delta.IsZero() {
		return message.Mark(schema.ErrNeedValues(unlisted), message.ErrOption)
	}
	return nil
}

func (p Plan) checkCertificate() error {
	var stated []codec.Domain // discovery may leave the others out
	for _, column := range p.schema.Columns {
		if !column.Open || column.Ordered {
			stated = append(stated, column.Domain)
		}
	}
	switch {
	case !p.Certify:
	case p.Rows > certificate.MaxRows || len(p.schema.Columns) > certificate.MaxColumns:
		return message.BadOption(fmt.Errorf("a certificate covers at most %s and %d columns", message.Count(certificate.MaxRows, "row"), certificate.MaxColumns),
			"Release fewer, or leave out --certify.")
	case p.InEngine && len(p.schema.Columns) > 0 && !certificate.IsOnMarginals(stated):
		return message.BadOption(errors.New("an engine cannot measure the Wasserstein distance that --certify would bound"),
			"Leave it out: tree and privtree give a looser bound for free. With --engine it needs a schema that lists a category's values, or the types of over 3 columns.")
	}
	return nil
}

// Footprint foresees the memory of the whole run. A larger cap means more noise, and so a smaller model.
func (p Plan) Footprint(maxRowsPerUser int) memory.Footprint {
	footprint := p.method.Footprint(p.schema, p.Epsilon.Float64()/float64(max(1, maxRowsPerUser)))
	if p.Certify {
		footprint = append(footprint, memory.Part{PerRow: 300, Most: 60 << 20})
	}
	return footprint
}
