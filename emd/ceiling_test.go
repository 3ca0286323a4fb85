package emd

import (
	"context"
	"errors"
	"regexp"
	"testing"
)

func releaseAtAnyLoss(ctx context.Context, people [][]Item, o Options) (*Result, error) {
	o.MaxEpsilon = "1e12"
	return Release(ctx, people, o)
}

func TestALargeWorstCaseStopsAndNamesWaysOn(t *testing.T) {
	country := must(Globe(At(24, -125), At(50, -66)))
	for name, o := range map[string]Options{
		"globe":    {Space: country, Statistic: Mean, Epsilon: "1", Radius: "500m"},
		"plane":    {Space: square, Statistic: HeatMap, Epsilon: "2", Radius: "0.01"},
		"discrete": {Space: square, Statistic: Mean, Epsilon: "1", Radius: "0.03", Form: Discrete},
	} {
		people := crowd(5, At(1, 1), At(30, -100))
		_, err := Release(t.Context(), people, o)
		if !errors.Is(err, ErrLimit) {
			t.Fatalf("%s: got %v", name, err)
		}
		ways := regexp.MustCompile(`--radius (\S+),.*--max-epsilon (\d+)`).FindStringSubmatch(err.Error())
		if ways == nil {
			t.Fatalf("%s: got %v", name, err)
		}
		wider, allowed := o, o
		wider.Radius, allowed.MaxEpsilon = Distance(ways[1]), Epsilon(ways[2])
		if worst := nearest(exact(must(Release(t.Context(), people, wider)).Guarantee.WorstEpsilon)); worst > 10 || worst < 7 {
			t.Errorf("%s: the radius %s has a worst case of %v", name, ways[1], worst)
		}
		must(Release(t.Context(), people, allowed))
	}
}
