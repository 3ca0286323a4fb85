package moraine

import (
	"errors"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/method/moments"
)

// A MomentFit says how well the method [Moments] matched its moments. It may be published.
type MomentFit struct {
	// Target has all its parameters filled in.
	Target   Distance `json:"target"`
	Adaptive bool     `json:"adaptive,omitempty"`
	// Family names the kind of moments, for a person to read, and Count is their number.
	Family string `json:"family"`
	Count  int    `json:"count"`
	// Residual is the distance from the fitted moments to the noisy ones, in the family's
	// own norm. Noise is what the true moments' is expected to be.
	Residual float64 `json:"residual"`
	Noise    float64 `json:"noise"`
	// Gap bounds how much lower a longer search could have brought the Residual.
	Gap float64 `json:"gap"`
}

func describeMoments(r *moments.Report) *MomentFit {
	if r == nil {
		return nil
	}
	return &MomentFit{publicDistance(r.Target), r.Adaptive, r.Family, r.Count, r.Residual, r.Noise, r.Gap}
}

// parseMoments checks the options of the method Moments, as far as no schema is needed.
func (p plan) parseMoments() (request moments.Request, err error) {
	switch {
	case p.Method != Moments && p.Target == Distance{} && !p.Adaptive:
		return request, nil
	case p.Method != Moments:
		return request, message.BadOption(errors.New("only the method moments has a target"), "Add --method moments, or leave out --target and its parameters.")
	case p.delta.IsZero():
		return request, message.BadOption(errors.New("the method moments needs a δ"), "Add --delta, such as 1e-9. For pure ε, use --method tree, or marginals for a wide table.")
	case p.Target.Name == "":
		return request, message.BadOption(errors.New("the method moments needs a target"), "Add --target with one of %q. For general use, take laplace.", DistanceNames())
	case p.Adaptive && p.Target.Name != ReLU:
		return request, message.BadOption(errors.New("only the target relu has an adaptive estimator"), "Leave out --adaptive.")
	}
	request.Adaptive = p.Adaptive
	request.Target, err = p.Target.completed()
	return request, err
}
