package moraine

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moraine/moraine/internal/sensitive/curator"
	"github.com/moraine/moraine/internal/sensitive/privacytest"
)

const heightColumn = "{name: height, type: number, min: 100, max: 250, decimals: 3}"

// claims are zero in a share of the rows, and missing in one of fifty.
func claims(rows int, zeros float64) string {
	random := rand.New(rand.NewPCG(8, 8))
	return tableOf("claim,height,age", rows, func(int) string {
		claim := fmt.Sprint(int(1 + math.Exp(7+random.NormFloat64())))
		if draw := random.Float64(); draw < zeros {
			claim = "0"
		} else if draw > 0.98 {
			claim = ""
		}
		return fmt.Sprintf("%s,%.3f,%d", claim, 170+10*random.NormFloat64(), 18+random.IntN(70))
	})
}

func countsZeros(r *Release) bool {
	return slices.ContainsFunc(r.Summary().Spending, func(c Charge) bool { return c.Step == "zeros" })
}

// The margin is 1,200 rows, or over thirty scales of the noise in the count of zeros.
func TestATreeKeepsAPileOfZeros(t *testing.T) {
	t.Parallel()
	for _, claim := range []string{"type: integer, min: 0, max: 1000000", "type: number, min: -900000, max: 1000000, decimals: 2", "type: number, min: 0, max: 1000000"} {
		columns := []string{"{name: claim, nullable: true, " + claim + "}", heightColumn, "{name: age, type: integer, min: 18, max: 110}"}
		for _, zeros := range []float64{0.3, 0.92} {
			for count := 2; count <= 3; count++ {
				r := fitWith(t, claims(20_000, zeros), Options{Schema: mustSchema(t, columns[:count]...), Epsilon: "1"}, curator.ExactNoise(), noFault)
				rows := ownRows(t, r)
				if got := shareOf(rows, func(row []string) bool { return row[0] == "0" || row[0] == "0.00" }); math.Abs(got-zeros) > 0.06 {
					t.Errorf("%s, of %d columns: %v are zero, not %v", claim, count, got, zeros)
				}
			}
		}
	}
}

func TestATreePaysForNoZerosWhereNoRowsAreNear(t *testing.T) {
	t.Parallel()
	options := Options{Schema: mustSchema(t, heightColumn, "{name: age, type: integer, min: 0, max: 110}"), Epsilon: "1"}
	if countsZeros(fitWith(t, claims(20_000, 0), options, silence{curator.ExactNoise()}, noFault)) {
		t.Error("it counted the zeros of age")
	}
}

func TestReplayOfZeros(t *testing.T) {
	inBothModes(t, func(t *testing.T, sealed bool) {
		text := claims(600, 0.9)
		options := Options{Schema: mustSchema(t, "{name: claim, type: integer, min: -9, max: 1000000, nullable: true}", heightColumn), Epsilon: "3", Sealed: sealed}
		asked := func(r *Release) {
			if !countsZeros(r) {
				t.Error("no zeros were counted")
			}
		}
		for _, claim := range []string{"0", "-1", "1", ""} {
			for planted, want := range map[fault]error{noFault: nil, halfNoise: privacytest.ErrLoss} {
				if err := replay(t, text, text+claim+",170,30\n", options, planted, asked); !errors.Is(err, want) {
					t.Errorf("a claim of %q, with %v: got %v", claim, planted, err)
				}
			}
		}
	})
}

// lopsided raises every other fine count of a tree, and lowers the rest, so that empty leaves gain rows.
type lopsided struct{ silence }

func (lopsided) Add(query curator.Query, values []int64) {
	for i := 0; i < len(values) && len(values) > 5000; i++ {
		values[i] += int64(i%2*6 - 3)
	}
}

func TestRowsThatLeakFromAPileAreNotTakenBackFromLargeValues(t *testing.T) {
	t.Parallel()
	text := claims(100_000, 0.95)
	options := Options{Schema: mustSchema(t, "{name: claim, type: integer, min: 0, max: 100000, nullable: true}", heightColumn), Epsilon: "1"}
	rows := ownRows(t, fitWith(t, text, options, lopsided{silence{curator.ExactNoise()}}, noFault))
	zeros, large := shareOf(rows, func(row []string) bool { return row[0] == "0" }), shareOf(rows, func(row []string) bool { return number(row[0]) > 1097 })
	if math.Abs(zeros-0.95) > 0.005 || math.Abs(large-0.015) > 0.002 {
		t.Errorf("%v are zero, not 0.95, and %v are over the median claim, not 0.015", zeros, large)
	}
}
