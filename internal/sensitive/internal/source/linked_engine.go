package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/sensitive/internal/count/pushdown"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// A place says where a table is in an engine. Either part may hold a password, so neither can be printed.
type place struct {
	server [sha256.Size]byte
	table  func() string
}

// At returns the input in an engine, marked with its address and its table. Linked tables must have one address.
func (in Input) At(address, table string) Input {
	in.place = &place{server: sha256.Sum256([]byte(address)), table: func() string { return table }}
	return in
}

// within returns the table of some name in the input, which is a schema, a database or a folder.
func (in Input) within(name string) Input {
	outer := in.place.table()
	table := outer + "." + name
	if strings.Contains(outer, "/") {
		table = strings.TrimRight(outer, "/") + "/" + name + ".parquet"
	}
	in.name, in.place = sql.WithoutCredentials(table), &place{server: in.place.server, table: func() string { return table }}
	return in
}

func (r Reading) joinInEngine(ctx context.Context, parts []Input) (*Linked, error) {
	var names []string
	for _, part := range parts {
		if !part.InEngine() || !parts[0].InEngine() || part.place.server != parts[0].place.server {
			return nil, message.BadOption(errors.New("linked tables must all be in files, or all at one engine's address"), "Move or export some of them.")
		} else if part.sheet != "" || r.Schema.HeaderLine > 1 {
			return nil, errNoSheets
		}
		names = append(names, part.place.table())
	}
	if at := slices.IndexFunc(r.Schema.Tables, func(t *schema.Table) bool { return t.View.IsSequence() && t.View.Order == nil }); at >= 0 {
		return nil, message.BadOption(fmt.Errorf("the table %.60q has steps, and in an engine its rows have no order", r.Schema.Tables[at].Spec.Name), "Give it an `order`.")
	}
	session, err := parts[0].engine(ctx, names...)
	if err != nil {
		return nil, err
	}
	linked, err := r.joinIn(ctx, session, parts)
	if err != nil {
		session.Close()
	}
	return linked, err
}

func (r Reading) joinIn(ctx context.Context, session sql.Session, parts []Input) (*Linked, error) {
	var bindings []*schema.Binding
	for i, t := range r.Schema.Files() {
		binding, err := pushdown.Bind(pushdown.Only(session, i), t.File)
		if err == nil {
			err = r.checkRootKey(t, binding)
		}
		if err != nil {
			return nil, message.In(parts[i].name, err)
		}
		bindings = append(bindings, binding)
	}
	forest, err := pushdown.Join(ctx, session, r.Schema, bindings, r.Salt)
	holder := slices.IndexFunc(r.Schema.Files(), func(t *schema.Table) bool { return t.Parent == nil || t.IsLong() })
	if err == nil && r.Audience == records.Owner {
		err = pushdown.Watch(ctx, pushdown.Only(session, holder), forest.Facts[0].Tally, r.Salt, r.Schema.Tables[0].File == nil)
	}
	if err != nil {
		return nil, err
	}
	return &Linked{Facts: forest.Facts, views: forest.Views, Close: session.Close}, nil
}
