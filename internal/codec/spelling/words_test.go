package spelling

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestShortDigitsMatchTheLoop(t *testing.T) {
	for _, text := range []string{"12345678", "1.345678", "123.5678", "1234567."} {
		for length := 1; length <= len(text); length++ {
			for at := range len(text) {
				for c := range 256 {
					cell := []byte(text)
					cell[at] = byte(c)
					value, places, ok := shortDigits(cell[:length], '.')
					if wantValue, wantPlaces, want := longDigits(cell[:length], '.'); value != wantValue || places != wantPlaces || ok != want {
						t.Fatalf("%q: got %d, %d, %v", cell[:length], value, places, ok)
					}
				}
			}
		}
	}
}

func TestShortNumbersAreSpelledAsTheLibrariesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		units, places := (random.Int64N(powersOfTen[random.IntN(17)]+1)-random.Int64N(10))*powersOfTen[random.IntN(3)], random.IntN(10)
		want := big.NewRat(units, powersOfTen[places]).FloatString(places)
		if got := AppendFixed([]byte("x"), units, places); string(got) != "x"+want {
			t.Fatalf("got %s, want x%s", got, want)
		}
		if places > 0 {
			want = strings.TrimSuffix(strings.TrimRight(want, "0"), ".")
		}
		if got := AppendShortest(nil, units, -places); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		value, _ := strconv.ParseFloat(want, 64)
		for _, value := range []float64{value, math.Nextafter(value, 0)} {
			got, want := Style{}.AppendFloat(nil, value, 64), strconv.FormatFloat(value, 'f', -1, 64)
			if string(got) != want && math.Abs(value) >= 1e-9 {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}
