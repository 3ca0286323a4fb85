package moraine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/moraine/moraine/internal/sensitive/engine/postgres"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
	"github.com/moraine/moraine/internal/testkit/enginetest"
)

func columnOf(name string, rows int, cell func(i int) any) enginetest.Column {
	column := enginetest.Column{Name: name}
	for i := range rows {
		column.Values = append(column.Values, cell(i))
	}
	return column
}

func TestEnginesStopAtARepeatedID(t *testing.T) {
	const rows = 2500
	harmless := []enginetest.Column{
		columnOf("a", rows, func(int) any { return int32(1) }),
		columnOf("day", rows, func(i int) any { return fmt.Sprintf("%02d-May-14", 1+i%28) }),
		columnOf("group_id", rows, func(i int) any { return int32(i % 2) }),
		columnOf("id", rows, func(i int) any { return []any{int64(i), nil}[i%2] }),
	}
	for flags, column := range map[string]enginetest.Column{
		"":                                       columnOf("town", rows, func(i int) any { return fmt.Sprint("Ward ", i%30) }),
		"--user label --max-rows-per-user 1.":    columnOf("label", rows, func(i int) any { return fmt.Sprint("r", min(i, 2000)) }),
		"--user rider_id --max-rows-per-user 5.": columnOf("rider_id", rows, func(i int) any { return int64(i / 4) }),
	} {
		enginetest.Each(t, append(harmless[:4:4], column), func(t *testing.T, table enginetest.Table) {
			options := Options{Schema: mustSchema(t, twoBits[0]), Epsilon: "1"}
			_, err := Fit(t.Context(), inEngine(table.Name, table.Open), options)
			if errors.Is(err, ErrRepeatedID) != (flags != "") || flags == "" && err != nil || !strings.Contains(fmt.Sprint(err), flags) {
				t.Errorf("%s: got %v", column.Name, err)
			}
		})
	}
}

func TestEnginesFreezeNoID(t *testing.T) {
	enginetest.Each(t, messyTable(200), func(t *testing.T, table enginetest.Table) {
		var people []string
		open := func(ctx context.Context, _ ...string) (sql.Session, error) {
			session, err := table.Open(ctx)
			return frozenPeople{session, &people}, err
		}
		for range 2 {
			if _, err := Check(t.Context(), inEngine(table.Name, open), CheckOptions{Schema: mustSchema(t, engineColumns[0]), User: "user_id"}); err != nil {
				t.Fatal(err)
			}
		}
		first, second := people[:len(people)/2], people[len(people)/2:]
		if len(first) == 0 || slices.ContainsFunc(first, func(person string) bool { return len(person) != 64 || slices.Contains(second, person) }) {
			t.Errorf("the copies hold %q", people)
		}
	})
}

// frozenPeople lists what each frozen copy holds in place of ids.
type frozenPeople struct {
	sql.Session
	people *[]string
}

func (f frozenPeople) Freeze(ctx context.Context, query string, costly bool) (string, error) {
	relation, err := f.Session.Freeze(ctx, query, costly)
	if err == nil {
		err = f.Texts(ctx, sql.Statement{Text: "SELECT DISTINCT person FROM " + relation + " AS r WHERE person IS NOT NULL"}, func(text string) { *f.people = append(*f.people, text) })
	}
	return relation, err
}

func TestEnginesTakeIDsThatTheirTypeCallsEqualForOnePerson(t *testing.T) {
	table := enginetest.InPostgres(t, "UTF8", []enginetest.Column{{Name: "a", Values: []any{int32(1)}}})
	owner, err := pgx.Connect(t.Context(), table.Address)
	if err != nil {
		t.Fatal(err)
	}
	defer owner.Close(t.Context())
	role := "reader_" + strings.ToLower(rand.Text())
	if _, err := owner.Exec(t.Context(), `CREATE EXTENSION citext;
		CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
		CREATE TABLE ids (a int, name citext, number numeric, loose text COLLATE loose, rider_id int);
		INSERT INTO ids VALUES (1, 'Ann', 7, 'a'), (1, 'ANN', 7.000, 'A'), (1, 'Bo', 70, 'b'), (1, 'bO', 70.0, 'B'), (1, 'Cy', 7.5, 'c'), (1, 'cy', 7.50, 'C');
		CREATE ROLE `+role+` LOGIN PASSWORD 'secret'; GRANT SELECT (a) ON ids TO `+role); err != nil {
		t.Fatal(err)
	}
	check := func(address, user string) (*Checkup, error) {
		return Check(t.Context(), inEngine("ids", postgres.Opener(address, "ids")), CheckOptions{Schema: mustSchema(t, twoBits[0]), User: user})
	}
	for _, user := range []string{"name", "number"} {
		if checkup, err := check(table.Address, user); err != nil || checkup.Users != 3 {
			t.Errorf("%s: got %+v, %v", user, checkup, err)
		}
	}
	if _, err := check(table.Address, "loose"); !strings.Contains(fmt.Sprint(err), "collation") {
		t.Errorf("got %v", err)
	}
	asReader, _ := url.Parse(table.Address)
	asReader.User = url.UserPassword(role, "secret")
	if checkup, err := check(asReader.String(), ""); err != nil || len(checkup.Notes) != 1 || checkup.Notes[0].Kind != "person_id" {
		t.Errorf("with a right to one column: got %+v, %v", checkup, err)
	}
}

func TestEnginesRefuseTooManyColumnsBeforeSpending(t *testing.T) {
	for _, c := range []struct {
		columns int
		keys    string
		cell    any
		fits    bool
	}{
		{100, ", type: date, min: 2020-01-01, max: 2020-12-31", "2020-03-04", true}, {200, ", type: date, min: 2020-01-01, max: 2020-12-31", "2020-03-04", false},
		{550, ", values: [a]", "a", true}, {600, ", values: [a]", "a", false}, {120, "", "a", false},
		{750, ", type: integer, min: 0, max: 1", int32(1), true}, {751, ", type: integer, min: 0, max: 1", int32(1), false},
	} {
		var columns []enginetest.Column
		var specs []string
		for j := range c.columns {
			columns, specs = append(columns, enginetest.Column{Name: fmt.Sprintf("c%03d", j), Values: []any{c.cell}}), append(specs, fmt.Sprintf("{name: c%03d%s}", j, c.keys))
		}
		table := enginetest.InPostgres(t, "UTF8", columns)
		_, err := Check(t.Context(), inEngine(table.Name, table.Open), CheckOptions{Schema: mustSchema(t, specs...)})
		if c.fits && err != nil || !c.fits && !strings.Contains(fmt.Sprint(err), "too many for PostgreSQL") {
			t.Errorf("%d columns%s: got %v", c.columns, c.keys, err)
		}
	}
}
