package owner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/sensitive/internal/families"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
	"github.com/moraine/moraine/internal/sensitive/internal/rows"
	"github.com/moraine/moraine/internal/sensitive/internal/source"
)

// ReviewLinked is Review for linked tables.
func (o *Owner) ReviewLinked(s *schema.Schema, tables []*families.Facts) error {
	o.Tell("", lookupNotes(s)...)
	for _, t := range tables {
		o.Tell(prefixOf(t), linkedNotes(t)...)
	}
	if root := tables[0]; o.Rows > 0 && (o.Rows == root.Joined || root.File != nil && o.Rows == root.Tally.Records) {
		return errTrueCount(o.Rows)
	}
	return o.screenLinked(tables)
}

func lookupNotes(s *schema.Schema) (notes []Note) {
	for _, lookup := range s.Lookups {
		notes = append(notes, Note{Kind: "lookup", Message: fmt.Sprintf("the lookup %s is published as it is, with all its rows and columns", lookup.Path)})
	}
	return notes
}

func prefixOf(t *families.Facts) string { return fmt.Sprintf("table %.60q: ", t.Spec.Name) }

func (o *Owner) screenLinked(tables []*families.Facts) error {
	for _, t := range tables {
		err := screenShared(t)
		if err == nil && t.Parent == nil && !o.RowsAreTheUnit {
			err = screenRootIDs(t.Tally)
		}
		if err == nil && !o.AllowDropped {
			err = screenLosses(t)
		}
		if err != nil {
			return fmt.Errorf("%s%w", prefixOf(t), err)
		}
	}
	return nil
}

// ErrSharedKey marks linked tables in which a row could belong to either of two people.
var ErrSharedKey = families.ErrShared

func screenShared(t *families.Facts) error {
	shared := t.Losses.Shared
	if shared.Count == 0 {
		return nil
	}
	return message.Mark(message.WithRemedy(fmt.Errorf("its rows could belong to several of %.60q: in %.60q, a key that is used under another is used again by %s%s",
		t.Lineage()[len(t.Lineage())-1].Spec.Name, t.Parent.Spec.Name, message.Count(shared.Count, "row"), message.FirstOn(shared.FirstLine)),
		"Give every row of this table the column %.60q too, or make %.60q unique.", t.RootLink(), t.Parent.Spec.Key), ErrSharedKey)
}

// screenRootIDs stops if several rows of the root seem to be one person's.
func screenRootIDs(t *rows.Tally) error {
	c, found := repeatingID(t)
	if !found {
		return nil
	}
	return message.Mark(message.WithRemedy(fmt.Errorf("%v: the guarantee would cover each row of this table, but not whoever has several", c),
		"If it names people, add a root above this table, with that column as its `key`. If it does not, add --unit user."), ErrRepeatedID)
}

// screenLosses is Screen, with what joining left out. A root without a file loses people where their rows are orphans.
func screenLosses(t *families.Facts) error {
	if t.File == nil {
		return nil
	}
	lost := t.Tally.LeftOut + t.Losses.Rows
	if err := Screen(t.Tally); err != nil || 100*lost <= maxLeftOutPercent*t.Tally.Records {
		return err
	}
	worst := slices.MaxFunc(linkFindings(t), func(a, b finding) int { return cmp.Compare(droppedBy(a), droppedBy(b)) })
	return message.Mark(message.WithRemedy(fmt.Errorf("%s; %s would be left out, which is over %d%%", worst.problem, message.Count(lost, "row"), maxLeftOutPercent),
		"%s To go on without them, add --allow-dropped.", worst.Remedy), ErrDropped)
}

func droppedBy(f finding) int64 {
	if f.dropsRows {
		return f.Count
	}
	return 0
}

func linkFindings(t *families.Facts) (found findingList) {
	l, total := &t.Losses, t.Tally.Records
	if t.File == nil {
		total = t.Joined + l.Rows
	}
	leftOut := func(count rows.Finding, kind, what, remedy string) {
		found.add(count, total, "row", what, finding{Kind: kind, outcome: "left out", dropsRows: true, Remedy: remedy})
	}
	leftOut(l.BlankKey, "blank_key", "without a key", strings.TrimSpace(fmt.Sprintf("Fill in %s. A blank, or a word such as NULL, is none. %s", message.Names(keyNames(t.File)), t.Tally.Origin.Missing)))
	leftOut(l.Repeated, "repeated_key", fmt.Sprintf("a repeat of another's %.60q", t.Spec.Key), "One row of each key stays, by lots, and has all the children. Check that `key` names the right column. A key of two columns must be joined in one.")
	if t.IsLong() {
		leftOut(l.Orphans, "orphan", fmt.Sprintf("of people who have no usable values for %.60q", t.Parent.Spec.Name), "Each needs a row that has all of that table's columns, and keeps its rules.")
		found.add(l.Differing, total, "row", fmt.Sprintf("unlike their person's first in a column of %.60q", t.Parent.Spec.Name),
			finding{Kind: "differing", outcome: "the first row's values are used", Remedy: fmt.Sprintf("List a column that changes under %.60q instead.", t.Spec.Name)})
	} else if t.Parent != nil {
		leftOut(l.Orphans, "orphan", fmt.Sprintf("orphans, with no usable row in %.60q", t.Parent.Spec.Name),
			fmt.Sprintf("They are joined on %s. Check that `link` names the right column, that keys have the same case and leading zeros in both files, and that their parents are not left out.", keysJoinedOn(t)))
		leftOut(l.Ambiguous, "ambiguous_key", fmt.Sprintf("below a key that several rows of %.60q have", t.Parent.Spec.Name), "Give this table the keys of all its ancestors.")
	}
	for i, broken := range l.Broken {
		leftOut(broken, "broken_rule", "against "+t.Rules[i].Name(), brokenRemedy)
	}
	if t.Parent != nil {
		if cut, parents := cutBy(t.BySize, t.Spec.MaxRows); cut > 0 {
			found = append(found, finding{Kind: "capped", Count: cut, outcome: "cut, with all below them",
				problem: fmt.Sprintf("%s of %s, under %s of %.60q, are beyond `max_rows`", message.Number(cut), message.Count(t.Joined, "row"), message.Number(parents), t.Parent.Spec.Name),
				Remedy:  "A higher `max_rows` costs no noise. It is published, so choose a round one."})
		}
	}
	return found
}

func keysJoinedOn(t *families.Facts) string {
	var names []string
	for _, key := range t.Tally.Binding.Keys {
		if key.Table != t.Index {
			names = append(names, key.Name)
		}
	}
	return message.Names(names)
}

// keyNames returns none for a root that has no file.
func keyNames(file *schema.Schema) []string {
	if file == nil {
		return nil
	}
	return file.Wanted()[len(file.Columns):]
}

func linkedNotes(t *families.Facts) (notes []Note) {
	if t.File != nil {
		notes = Notes(t.Tally)
	}
	return append(notes, linkFindings(t).notes()...)
}

func cutBy(bySize map[int64]int64, maxRows int) (rows, parents int64) {
	for size, count := range bySize {
		if size > int64(maxRows) {
			rows, parents = rows+count*(size-int64(maxRows)), parents+count
		}
	}
	return rows, parents
}

// A TableCheckup says how one of several linked tables would be read. A root that has no file of its own has no Layout or Columns.
type TableCheckup struct {
	Name   string `json:"name"`
	Parent string `json:"parent"`
	Checkup
	// Orphans have no usable parent. Of the rows with one key, all but one are RepeatedKeys.
	Orphans      Cells `json:"orphans"`
	BlankKeys    Cells `json:"blank_keys"`
	RepeatedKeys Cells `json:"repeated_keys"`
	// MaxRows cuts RowsCut rows, of ParentsCut parents. They count among the Rows.
	MaxRows    int   `json:"max_rows"`
	RowsCut    int64 `json:"rows_cut"`
	ParentsCut int64 `json:"parents_cut"`
	// Sizes tell of the parents' numbers of rows.
	Sizes Sizes `json:"sizes"`
}

// Sizes are the numbers of rows that half, nine tenths and all of the parents keep within, and the number of parents with none.
type Sizes struct {
	Median     int64 `json:"median"`
	NineTenths int64 `json:"nine_tenths"`
	Largest    int64 `json:"largest"`
	Childless  int64 `json:"childless"`
}

func checkLinked(ctx context.Context, in source.Input, by *schema.Schema, progress message.Listener) (*Checkup, error) {
	linked, err := source.LoadLinked(ctx, in, source.Reading{Schema: by, Audience: records.Owner, Salt: source.TapOf(in).Salt, Progress: progress})
	if err != nil {
		return nil, err
	}
	defer linked.Close()
	tables := linked.Facts
	all := &Checkup{Stop: new(Owner).screenLinked(tables), Notes: lookupNotes(by), Users: tables[0].Joined}
	for _, t := range tables {
		l := &t.Losses
		c := TableCheckup{Name: t.Spec.Name, Parent: t.Spec.Parent, MaxRows: t.Spec.MaxRows, Orphans: cellsOf(l.Orphans), BlankKeys: cellsOf(l.BlankKey), RepeatedKeys: cellsOf(l.Repeated)}
		c.Rows, c.LeftOut, c.Notes = t.Joined, l.Rows, linkedNotes(t)
		if lacking := l.NoRootKey; lacking.Count > 0 {
			c.Notes = append(c.Notes, Note{Kind: "no_root_key", Count: lacking.Count, FirstLine: lacking.FirstLine,
				Message: fmt.Sprintf("--sealed would leave out, or refuse, %s without %.60q%s", message.Count(lacking.Count, "row"), t.RootLink(), message.FirstOn(lacking.FirstLine))})
		}
		if t.File != nil {
			c.LeftOut += t.Tally.LeftOut
			c.describe(t.Tally)
			all.Rows, all.LeftOut = all.Rows+c.Rows, all.LeftOut+c.LeftOut
		}
		for i, r := range t.Rules {
			c.Rules = append(c.Rules, RuleCheckup{Rule: r.Name(), Broken: cellsOf(l.Broken[i])})
		}
		if bySize := t.BySize; t.Parent != nil && tables[t.Parent.Index].Joined > 0 {
			sizes := id{bySize: bySize, values: tables[t.Parent.Index].Joined}
			c.RowsCut, c.ParentsCut = cutBy(bySize, t.Spec.MaxRows)
			c.Sizes = Sizes{Median: sizes.sizeAt(0.5), NineTenths: sizes.sizeAt(0.9), Largest: slices.Max(slices.Collect(maps.Keys(bySize))), Childless: bySize[0]}
		}
		all.Tables = append(all.Tables, c)
	}
	return all, nil
}

// LookupKeys returns the distinct values in one column of a public file.
func LookupKeys(ctx context.Context, name string, content []byte, column string) (keys []string, err error) {
	request := records.Request{Schema: &schema.Schema{Keys: []schema.Key{{Name: column}}}, Audience: records.Owner}
	err = source.Records(ctx, source.Stream(name, bytes.NewReader(content)), request, nil, func(stream *records.Stream) error {
		file, err := rows.ReadKeyed(ctx, stream, rows.Room{})
		keys = slices.DeleteFunc(firstTexts(&file.Keys[0].IDs, rows.MaxRows), func(key string) bool { return key == "" })
		if err == nil && len(keys) == 0 {
			return message.WithRemedy(errors.New("it lists no key"), "Check that this is the right file.")
		}
		return cmp.Or(err, Screen(file.Tally))
	})
	return keys, err
}
