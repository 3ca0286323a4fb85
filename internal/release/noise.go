package release

import "math"

// CertificateStep names the charges for a certificate.
const CertificateStep = "certificate"

// ModelEpsilon returns the ε that would buy the same model again, with no discovery and no certificate.
func (f Facts) ModelEpsilon() float64 {
	var epsilon, rho float64
	for _, charge := range f.Spending {
		if charge.Step != DiscoveryStep && charge.Step != CertificateStep {
			epsilon, rho = epsilon+charge.Epsilon.Float64(), rho+charge.Rho.Float64()
		}
	}
	if rho == 0 {
		return epsilon
	}
	return (f.Epsilon.Float64() - f.Spent().Epsilon.Float64()) * math.Sqrt(rho/f.Rho.Float64())
}

// NoiseShare returns about the noise in a count, as a share of the rows, if the budget is spread over a table for each of some columns.
func (f Facts) NoiseShare(columns int) float64 {
	deviation := math.Sqrt2 * float64(columns) / f.Epsilon.Float64()
	if !f.Rho.IsZero() {
		deviation = math.Sqrt(float64(columns) / 2 / f.Rho.Float64())
	}
	return deviation * float64(max(1, f.MaxRowsPerUser)) / float64(f.EstimatedRows)
}
