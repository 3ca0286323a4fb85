package moraine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/privacytest"
)

const auditEpsilon = 3

// An auditCase is a pair of neighbours on which a method comes near its bound.
// Domains are tiny, so that all the noisy answers bear on the one added row.
type auditCase struct {
	name    string
	method  Method
	columns []string
	rows    int    // in the smaller table
	row     string // that all of them are, and the added one
	// tight is set if the loss is near enough to ε for half the noise to pass it.
	tight bool
	// coarse, if set, replaces the release's bytes as the outcome, where those
	// would hardly ever repeat.
	coarse func(*testing.T, *Release) string
}

var auditCases = []auditCase{
	{name: "tree, one value", method: Tree, columns: []string{"{name: a, type: category, values: [x]}"}, rows: 3, row: "x", tight: true},
	{name: "tree, empty", method: Tree, columns: []string{"{name: a, type: integer, min: 0, max: 1}"}, row: "1", coarse: rowsAndMatches("1")},
	{name: "tree, profiles", method: Tree, rows: 2, row: "1,x,", coarse: rowsAndMatches("1,x,"), columns: []string{
		"{name: a, type: integer, min: 1, max: 1}", "{name: b, type: category, values: [x]}", "{name: c, type: integer, min: 0, max: 0, nullable: true}"}},
	{name: "privtree, empty", method: PrivTree, columns: []string{"{name: a, type: integer, min: 0, max: 1}"}, row: "1", tight: true},
	{name: "privtree, deep", method: PrivTree, columns: []string{"{name: a, type: integer, min: 0, max: 7}"}, rows: 2, row: "7", coarse: rowsAndMatches("7")},
}

// rowsAndMatches observes the number of rows, and the share that equal a given one.
func rowsAndMatches(row string) func(*testing.T, *Release) string {
	return func(t *testing.T, release *Release) string {
		matches := 0
		for cells := range release.Rows(t.Context(), SampleOptions{Rows: 4}) {
			if strings.Join(cells, ",") == row {
				matches++
			}
		}
		return fmt.Sprint(release.release.Rows, matches)
	}
}

func (c auditCase) bound(t *testing.T, runs int, planted fault) float64 {
	if testing.Short() {
		t.Skip("the audit runs the pipeline hundreds of thousands of times")
	}
	options := Options{Schema: mustSchema(t, c.columns...), Epsilon: Epsilon(fmt.Sprint(auditEpsilon)), Method: c.method}
	smaller := strings.Join(options.Schema.Columns(), ",") + "\n" + strings.Repeat(c.row+"\n", c.rows)
	tables := [2]string{smaller, smaller + c.row + "\n"}
	return privacytest.Audit(runs, 0, func(table int) string {
		release := fitWith(t, tables[table], options, freshApparatus(), planted)
		if c.coarse != nil {
			return c.coarse(t, release)
		}
		file, _ := release.release.Encode()
		return string(file)
	})
}

// A private pipeline fails each case with probability at most 1e-8.
func TestAuditFindsNoMoreThanEpsilon(t *testing.T) {
	for _, c := range auditCases {
		bound := c.bound(t, 30_000, noFault)
		t.Logf("%s: ε ≥ %.2f, of %d", c.name, bound, auditEpsilon)
		// Too low a bound would mean that the audit is blind.
		if bound > auditEpsilon || bound < 0.15*auditEpsilon {
			t.Errorf("%s: the audit bounds ε below by %.2f, and it should be %d", c.name, bound, auditEpsilon)
		}
	}
}

// Each bound is expected more than six of its standard deviations above ε.
func TestAuditCatchesPlantedFaults(t *testing.T) {
	for _, c := range auditCases {
		runs := map[fault]int{trueRowCount: 3000}
		if c.tight {
			runs[halfNoise] = 45_000
		}
		if c.rows == 0 {
			runs[skippedEmptyCell] = 6000
		}
		for planted, n := range runs {
			bound := c.bound(t, n, planted)
			t.Logf("%s, with %v: ε ≥ %.2f", c.name, planted, bound)
			if bound <= auditEpsilon {
				t.Errorf("%s: the audit missed %v: ε ≥ %.2f", c.name, planted, bound)
			}
		}
	}
}
