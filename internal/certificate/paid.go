package certificate

import (
	"context"
	"errors"
	"slices"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/measure"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/query/anchors"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/sensitive/curator"
)

// Limits on what can be certified. The work grows with the square of the columns.
const (
	MaxRows    = curator.MaxSampleRows
	MaxColumns = 200
)

const (
	// The number of rows needs little budget and little of the 5% that may fail,
	// because only its relative error matters.
	sizePercent, sizeFailure, distanceFailure = 10, 0.01, 0.04
	// More cells give a tighter bound on W1, and a slower transport.
	maxCells = 4096
	// previewRows of the synthetic rows decide the cells or bins.
	previewRows = 200_000
)

// A Sample is the rows that a release will write.
type Sample struct {
	Measure measure.Sampler
	Rows    int64
	Seed    uint64
}

// Paid measures the distance from the real rows to the sample, with noise, and adds
// a margin for the noise. On a wide table W1 says little, so there it bounds the
// error of the marginals.
func Paid(ctx context.Context, c *curator.Curator, s anchors.Space, sample Sample, budget privacy.Budget) (*release.Certificate, error) {
	parts := budget.Split(sizePercent, 100-sizePercent)
	size, err := c.Size(ctx, privacy.Charge{Step: release.CertificateStep, Budget: parts[0]})
	if err != nil {
		return nil, err
	}
	preview, err := sample.preview(ctx, len(s))
	if err != nil {
		return nil, err
	}
	charge, distance := privacy.Charge{Step: release.CertificateStep, Budget: parts[1]}, release.W1
	var fixed float64
	var total curator.Estimate
	if IsOnMarginals(s) {
		distance = release.TV2
		if len(s) == 1 {
			distance = release.TV1
		}
		total, err = misplaced(ctx, c, s, sample, preview, charge)
	} else {
		fixed, total, err = transported(ctx, c, s.Around(preview, maxCells), sample, charge)
	}
	if err != nil {
		return nil, err
	}
	paid := newCertificate(s, distance, fixed, total.Value+total.Margin(distanceFailure), size.Value-size.Margin(sizeFailure))
	paid.Paid = true
	return paid, nil
}

// IsOnMarginals reports whether Paid would bound the marginals' error, and not W1.
func IsOnMarginals(s anchors.Space) bool {
	return len(s) > 3 || slices.ContainsFunc(s, func(d codec.Domain) bool { return !d.Ordered })
}

// preview returns the first rows of the sample, which are a fair part of it.
func (s Sample) preview(ctx context.Context, columns int) (rows [][]uint64, err error) {
	errEnough := errors.New("enough rows")
	err = s.Measure.Sample(ctx, s.Rows, s.Seed, func(codes []uint64) error {
		wanted := codes[:min(len(codes), (previewRows-len(rows))*columns)]
		rows = slices.AppendSeq(rows, slices.Chunk(slices.Clone(wanted), columns))
		if len(rows) < previewRows {
			return nil
		}
		return errEnough
	})
	if err == errEnough {
		err = nil
	}
	return rows, err
}

// transported returns the sample's mean distance from its anchors, and the real rows'
// total distance to the same anchors in the same shares.
func transported(ctx context.Context, c *curator.Curator, cells *anchors.Cells, sample Sample, charge privacy.Charge) (float64, curator.Estimate, error) {
	counts, toAnchors := make([]int64, cells.Len()), int64(0)
	err := sample.Measure.Sample(ctx, sample.Rows, sample.Seed, func(codes []uint64) error {
		for row := range slices.Chunk(codes, len(cells.Space)) {
			cell, distance := cells.Locate(row)
			counts[cell]++
			toAnchors += distance
		}
		return nil
	})
	if err != nil {
		return 0, curator.Estimate{}, err
	}
	total, err := c.Transport(ctx, cells, counts, charge)
	return float64(toAnchors) / anchors.Unit / float64(sample.Rows), total, err
}
