package moraine

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/moraine/moraine/internal/schema/rule"
)

func drawnWhere(t *testing.T, release *Release, condition string, count int64) (rows [][]string, group Group, err error) {
	for row, err := range release.Rows(t.Context(), SampleOptions{Rows: count, Seed: new(uint64(2)), Where: condition, Group: func(g Group) { group = g }}) {
		if err != nil {
			return nil, group, err
		}
		rows = append(rows, row)
	}
	return rows, group, nil
}

func meeting(t *testing.T, release *Release, condition string, rows [][]string) [][]string {
	columns := release.written().Columns
	where, err := rule.Where(condition, columns)
	if err != nil {
		t.Fatal(err)
	}
	codes := make([]uint64, len(columns))
	return slices.DeleteFunc(slices.Clone(rows), func(row []string) bool {
		for j, column := range columns {
			codes[j], _ = column.Encode([]byte(row[j]))
		}
		return !where.Has(codes)
	})
}

// The releases and the seeds are fixed, so this cannot fail by chance.
func TestWhereGivesWhatFilteringWould(t *testing.T) {
	t.Parallel()
	for path, conditions := range map[string][]string{
		"format-1/tree":       {"age >= 60 AND plan = 'basic'", "age < 25 OR latitude > 40.74 OR joined IS NULL"},
		"format-1/privtree":   {"seen > joined + 1500"},
		"format-1/marginals":  {"age BETWEEN 30 AND 45", "plan <> 'basic' AND (age < 30 OR latitude < 40.7)"},
		"format-2/laplace":    {"joined < '2022-01-01'"},
		"format-2/polynomial": {"latitude > 40.74"},
		"format-3/views":      {"a = 7 OR d = 0", "fare > 50", `"end" > start + INTERVAL '45 minutes' AND b < 4`, "x > 2.8"},
		"format-3/rules":      {"married = 'yes' AND county = 'b'", "minutes > 560", "years > age - 19"},
	} {
		release, err := LoadRelease("testdata/" + path + ".moraine")
		if err != nil {
			t.Fatal(err)
		}
		all := sampled(t, release, 100_000)
		for _, condition := range conditions {
			want := meeting(t, release, condition, all)
			got, group, err := drawnWhere(t, release, condition, 10_000)
			if err != nil || len(meeting(t, release, condition, got)) != 10_000 {
				t.Fatalf("%s, %s: not every row meets it: %v", path, condition, err)
			}
			share, tolerance := float64(len(want))/float64(len(all)), 2.5*math.Sqrt(1e-4+1/float64(len(want))) // five deviations
			gap := floats.Distance(sharesBelow(release, want, got), sharesBelow(release, want, want), math.Inf(1))
			if gap > tolerance || math.Abs(group.Share/share-1) > 0.08 {
				t.Errorf("%s, %s: a share is off by %.3f, and the group's is %.4f, not %.4f", path, condition, gap, group.Share, share)
			}
		}
	}
}

func TestWhereReachesRareGroupsAndRefusesEmptyOnes(t *testing.T) {
	release, err := LoadRelease("testdata/format-3/rules.moraine")
	if err != nil {
		t.Fatal(err)
	}
	// Filtering would have to draw 10^11 rows.
	rows, group, err := drawnWhere(t, release, "came BETWEEN '2026-07-01 12:00:00' AND '2026-07-01 12:00:09' AND town = 'b1'", 5000)
	if err != nil || len(rows) != 5000 || group.Share > 1e-6 || len(group.Warnings) != 1 || slices.ContainsFunc(rows, func(row []string) bool { return !isPossible(row) }) {
		t.Errorf("%d rows, %+v, %v", len(rows), group, err)
	}
	if _, group, _ := drawnWhere(t, release, "age > 40", 1); len(group.Warnings) > 0 {
		t.Errorf("a large group: %+v", group)
	}
	for condition, want := range map[string]error{"age > 100": ErrNoRows, "age < 18 AND married = 'yes'": ErrNoRows, "county = 'a' AND town = 'c1'": ErrNoRows, "age >": ErrOption} {
		if _, _, err := drawnWhere(t, release, condition, 1); !errors.Is(err, want) {
			t.Errorf("%s: got %v", strconv.Quote(condition), err)
		}
	}
}
