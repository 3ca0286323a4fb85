package summary

import (
	"fmt"
	"math"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/release"
)

// A Group describes the rows that meet a condition. It comes from the release alone.
type Group struct {
	// Share is their part of the table, from 0 to 1, and EstimatedRows the number of real rows that they stand for.
	Share         float64 `json:"share"`
	EstimatedRows float64 `json:"estimated_rows"`
	// Warnings has one of the kind "mostly_noise" if those are too few.
	Warnings []Warning `json:"warnings"`
}

// OfGroup describes a share of a release's rows.
func OfGroup(r *release.Release, share float64) Group {
	const leastSignalPerColumn = 50 // rows × ε, below which even single columns come out badly wrong
	g := Group{Share: share, EstimatedRows: share * float64(r.EstimatedRows), Warnings: []Warning{}}
	needed := float64(leastSignalPerColumn*len(r.Schema.Columns)*max(1, r.MaxRowsPerUser)) / r.Epsilon.Float64()
	if g.EstimatedRows < needed {
		g.Warnings = append(g.Warnings, Warning{Kind: "mostly_noise",
			Message: fmt.Sprintf("these rows are mostly noise: at this ε, a group needs about %s to show patterns of its own", message.Count(int64(math.Ceil(needed)), "real row")),
			Remedy:  "Use them as test data, or widen the condition. Drawing more of them adds no information."})
	}
	return g
}
