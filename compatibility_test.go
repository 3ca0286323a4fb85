package moraine

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// Each folder testdata/format-N holds releases as that version wrote them, with their summaries,
// some rows, and the sharesBelow those rows of a million more. They are a promise to users: never regenerate them.
func TestStoredReleasesStillOpen(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format-*/*.moraine")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range paths {
		release, err := LoadRelease(path)
		if err != nil {
			t.Fatal(err)
		}
		beside := func(extension string) []byte {
			data, err := os.ReadFile(strings.TrimSuffix(path, ".moraine") + extension)
			if err != nil {
				t.Fatal(err)
			}
			return data
		}

		// Keys may be added, and sentences reworded.
		summary := release.Summary()
		var was, is map[string]any
		now, _ := json.Marshal(summary)
		json.Unmarshal(now, &is)
		if err := json.Unmarshal(beside(".json"), &was); err != nil {
			t.Fatal(err)
		}
		for _, summary := range []map[string]any{was, is} {
			if certificate, ok := summary["certificate"].(map[string]any); ok {
				delete(certificate, "statement")
			}
		}
		for key, value := range was {
			if prose := key == "guarantee" || key == "warnings"; is[key] == nil || !prose && !reflect.DeepEqual(is[key], value) {
				t.Errorf("%s: %s is %v, and was %v", path, key, is[key], value)
			}
		}

		var want []float64
		if err := json.Unmarshal(beside(".shares.json"), &want); err != nil {
			t.Fatal(err)
		}
		corners, _ := csv.NewReader(bytes.NewReader(beside(".csv"))).ReadAll()
		rows := sampled(t, release, 50_000)
		if gap := floats.Distance(sharesBelow(release, corners[1:], rows), want, math.Inf(1)); gap > sharesTolerance {
			t.Errorf("%s gives another distribution than it did: a share is off by %.3f", path, gap)
		}
		for i := 0; i < len(rows); i += 20 {
			rows[i] = corners[1]
		}
		if floats.Distance(sharesBelow(release, corners[1:], rows), want, math.Inf(1)) <= sharesTolerance {
			t.Errorf("%s: a twentieth of the rows were moved, unnoticed", path)
		}
	}
}

// sharesTolerance is over six deviations of a share of 50,000 independent rows.
const sharesTolerance = 0.015

// sharesBelow returns, for each pair of columns and each of some rows, the share of the other rows
// whose codes are at most that one's in both.
func sharesBelow(release *Release, corners, rows [][]string) (shares []float64) {
	codesOf := func(rows [][]string) (codes [][]uint64) {
		for _, row := range rows {
			codes = append(codes, make([]uint64, len(row)))
			for j, column := range release.written().Columns {
				codes[len(codes)-1][j], _ = column.Encode([]byte(row[j]))
			}
		}
		return codes
	}
	coded := codesOf(rows)
	for _, corner := range codesOf(corners[:10]) {
		for i := range corner {
			for j := range i + 1 {
				below := 0.0
				for _, row := range coded {
					if row[i] <= corner[i] && row[j] <= corner[j] {
						below++
					}
				}
				shares = append(shares, math.Round(1e4*below/float64(len(rows)))/1e4)
			}
		}
	}
	return shares
}

// linkedMeans returns, for each table and each of its columns of digits, the mean, and that of its product with the row before.
func linkedMeans(t *testing.T, release *Release, roots int64) (means []float64) {
	for _, table := range release.Schema().Tables() {
		header, _ := release.Header(SampleOptions{Table: table})
		rows := rowsOf(t, release, SampleOptions{Rows: roots, Table: table, Seed: new(uint64(1))})
		means = append(means, float64(len(rows))/float64(roots)/10)
		for j, name := range header {
			var sum, withPrevious float64
			for i := 1; i < len(rows) && strings.HasPrefix(name, "digit"); i++ {
				sum, withPrevious = sum+float64(number(rows[i][j]))/9, withPrevious+float64(number(rows[i][j])*number(rows[i-1][j]))/81
			}
			means = append(means, sum/float64(len(rows)), withPrevious/float64(len(rows)))
		}
	}
	return means
}

// The sample has three levels, sorted siblings, anchors, a rule and a lookup. Its means are of 300,000 roots.
func TestStoredLinkedReleaseStillOpens(t *testing.T) {
	release, err := LoadRelease("testdata/format-3/linked/release.moraine")
	if err != nil {
		t.Fatal(err)
	}
	var want []float64
	stored, _ := os.ReadFile("testdata/format-3/linked/means.json")
	json.Unmarshal(stored, &want)
	if got := linkedMeans(t, release, 10_000); !floats.EqualApprox(got, want, sharesTolerance) {
		t.Errorf("the means are %.3f, and were %.3f", got, want)
	}
	folder := filepath.Join(t.TempDir(), "out")
	err = release.Sample(t.Context(), ToFolder(folder, ""), SampleOptions{Rows: 1})
	if lookup, _ := os.ReadFile(filepath.Join(folder, "digits.csv")); err != nil || string(lookup) != "code,name\n0,none\n9,nine\n" {
		t.Errorf("the lookup is %q: %v", lookup, err)
	}
}
