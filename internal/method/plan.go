package method

import (
	"context"
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/certificate"
	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/fitting"
	"github.com/moraine/moraine/internal/method/linked"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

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

func (p Plan) tellLeftOut(found *release.Discovery) {
	if found == nil || p.LeftOut == nil {
		return
	}
	for _, loss := range found.Lost {
		if loss.Reason != release.MostlyMissing {
			p.LeftOut(loss)
		}
	}
}

// methodFor picks the method, unless the request names one.
func (r Request) methodFor(s *schema.Schema) (release.Method, Method, error) {
	if s.IsLinked() {
		return Linked, linked.Method{MaxCells: r.MaxCells}, r.checkLinked()
	}
	name, hasRules := r.Name, len(s.Rules)+len(s.Computed()) > 0
	switch {
	case hasRules && name != Auto && name != Marginals:
		return "", nil, message.BadOption(fmt.Errorf("the method %s cannot honour the schema's rules or computed columns", name), "Leave out --method, which then is marginals, or take them out of the schema.")
	case hasRules || len(r.Focus.Names()) > 0:
		name = Marginals
	case name == Auto:
		name = fitting.Auto(s)
	}
	method, err := r.named(name)
	return name, method, err
}

func (r Request) checkLinked() error {
	switch {
	case r.Name != Auto && r.Name != Marginals:
		return message.BadOption(fmt.Errorf("the method %s cannot model linked tables", r.Name), "Leave out --method.")
	case r.Certify:
		return message.BadOption(errors.New("linked tables have no certificate"), "Leave out --certify. `moraine eval` shows their owner how close they are.")
	case len(r.Focus.Names()) > 0:
		return message.BadOption(errors.New("linked tables have no outcomes or kept tables"), "Leave out --outcome and --keep.")
	}
	return nil
}

// Discover is the first step of Run, alone.
func (p Plan) Discover(ctx context.Context, c *curator.Curator) (*schema.Schema, error) {
	forModel, _ := c.Budgets()
	found, err := discover(ctx, c, forModel)
	p.tellLeftOut(found)
	return c.Schema(), err
}
