package summary

import "testing"

func TestLikelihoodFactorRoundsUp(t *testing.T) {
	for epsilon, want := range map[float64]string{0.0001: "1.000101", 0.1: "1.106", 1: "2.72", 5: "149", 1000: "10^435"} {
		if got := likelihoodFactor(epsilon); got != want {
			t.Errorf("ε=%v: got %s, want %s", epsilon, got, want)
		}
	}
}
