// Package summary describes a release, in figures and in words.
package summary

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/release"
)

// A Summary describes a release. All of it may be published. Its JSON is what
// `moraine inspect --json` prints.
type Summary struct {
	// Format is the version of the release file.
	Format int            `json:"format"`
	Method release.Method `json:"method"`
	// Epsilon and Delta are the guarantee, and Unit is what it protects: "row", or
	// "user" for all the rows of one person.
	Epsilon privacy.EpsilonText `json:"epsilon"`
	Delta   privacy.DeltaText   `json:"delta"`
	Unit    string              `json:"unit"`
	// MaxRowsPerUser is the cap on each person's rows, if the unit is "user".
	MaxRowsPerUser int `json:"max_rows_per_user,omitempty"`
	// Guarantee says the same in plain words.
	Guarantee string `json:"guarantee"`
	// Rho is set if the method used Delta. It is what Delta, less any that Discovery set
	// aside, allows with the part of Epsilon that no charge spent as ε, and the charges in ρ add up to it.
	Rho privacy.RhoText `json:"rho,omitempty"`
	// Spending lists where the budget went, in order.
	Spending []Charge `json:"spending"`
	// Marginals lists the tables that the method Marginals chose to measure.
	Marginals []Marginal `json:"marginals,omitempty"`
	// Outcomes and Keep are the options of those names. Their tables are among the Marginals.
	Outcomes []string   `json:"outcomes,omitempty"`
	Keep     [][]string `json:"keep,omitempty"`
	// Rules are the schema's, which no synthetic row breaks. Computed names those of the Columns that are worked out from others.
	Rules    []string `json:"rules,omitempty"`
	Computed []string `json:"computed,omitempty"`
	// Discovery is set if the schema left anything out.
	Discovery *Discovery `json:"discovery,omitempty"`
	// Moments is set if the method is Moments.
	Moments *release.MomentFit `json:"moments,omitempty"`
	Columns []string           `json:"columns"`
	// Tables is set for linked tables. The numbers of rows are then the root's.
	Tables []Table `json:"tables,omitempty"`
	// Lookups name the public files that the release holds, as they are.
	Lookups []string `json:"lookups,omitempty"`
	// EstimatedRows is the noisy number of real rows.
	EstimatedRows int64 `json:"estimated_rows"`
	// Rows and Seed, as SampleOptions, give the rows that Synthesize wrote.
	Rows int64  `json:"rows"`
	Seed uint64 `json:"seed"`
	// Certificate is nil if the release has none.
	Certificate *Certificate `json:"certificate,omitempty"`
	Warnings    []Warning    `json:"warnings"`
}

// A Charge is what one step of a release spent.
type Charge struct {
	Step string `json:"step"`
	// Columns are those that the step read, if it did not read them all.
	Columns []string `json:"columns,omitempty"`
	// Epsilon or Rho is the cost.
	Epsilon privacy.EpsilonText `json:"epsilon,omitempty"`
	Rho     privacy.RhoText     `json:"rho,omitempty"`
	// Share is the step's part of the whole budget, from 0 to 1.
	Share float64 `json:"share"`
}

// A Marginal is a table of counts over a few columns.
type Marginal struct {
	Columns []string `json:"columns"`
	// Bins is the number of bins in each column.
	Bins []int `json:"bins"`
}

// Of describes a release.
func Of(r *release.Release) Summary {
	facts := r.Facts
	s := Summary{
		Format: r.Format, Method: facts.Method,
		Epsilon: facts.Epsilon.Text(), Delta: facts.Delta.Text(), Unit: facts.Unit, MaxRowsPerUser: facts.MaxRowsPerUser,
		Columns: r.Schema.Written().Names(), Computed: r.Schema.Computed(), EstimatedRows: facts.EstimatedRows, Rows: facts.Rows, Seed: facts.Seed,
	}
	for _, rule := range r.Schema.Rules {
		s.Rules = append(s.Rules, rule.String())
	}
	focus := facts.Within(s.Columns) // a copy
	s.Outcomes, s.Keep = focus.Outcomes, focus.Keep
	epsilon, unit := facts.Epsilon.Float64(), "row"
	if r.Schema.IsLinked() {
		unit = fmt.Sprintf("row of %.60q, with all the rows below it,", r.Schema.Tables[0].Spec.Name)
	} else if facts.MaxRowsPerUser > 0 {
		unit = "person, with all their rows,"
	}
	s.Guarantee = fmt.Sprintf("Adding or removing any one %s makes no output more than %s times as likely", unit, likelihoodFactor(epsilon))
	if !facts.Delta.IsZero() {
		s.Guarantee += fmt.Sprintf(", give or take a probability of %v", facts.Delta)
	}
	if !facts.Rho.IsZero() {
		s.Rho = facts.Rho.Text()
	}
	s.Guarantee += "."
	asRho := 1 - facts.Spent().Epsilon.Float64()/epsilon
	for _, charge := range facts.Spending {
		shown := Charge{Step: charge.Step, Columns: slices.Clone(charge.Columns)}
		if charge.IsPure() {
			shown.Epsilon, shown.Share = charge.Epsilon.Text(), charge.Epsilon.Float64()/epsilon
		} else {
			shown.Rho, shown.Share = charge.Rho.Text(), asRho*charge.Rho.Float64()/facts.Rho.Float64()
		}
		s.Spending = append(s.Spending, shown)
		if len(charge.Bins) > 0 {
			s.Marginals = append(s.Marginals, Marginal{Columns: shown.Columns, Bins: slices.Clone(charge.Bins)})
		}
	}
	if facts.Moments != nil {
		s.Moments = new(*facts.Moments)
	}
	s.Certificate = describeCertificate(r)
	s.Warnings = warnings(epsilon, facts.EstimatedRows, r.Schema.Columns, max(1, facts.MaxRowsPerUser))
	s.Warnings = append(s.Warnings, formulaWarnings(r.Schema.Written())...)
	s.describeDiscovery(facts.Discovery)
	if r.Schema.IsLinked() {
		s.describeTables(r)
	}
	return s
}

// likelihoodFactor spells e^ε, rounded up.
func likelihoodFactor(epsilon float64) string {
	if epsilon > 13 {
		return fmt.Sprintf("10^%.0f", math.Ceil(epsilon/math.Ln10))
	}
	places := max(0, 2-int(math.Floor(math.Log10(math.Expm1(epsilon)))))
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Ceil(math.Exp(epsilon)*scale)/scale, 'f', places, 64)
}

// A Discovery says what it cost to find what the schema left out. Release.Schema has the
// result, and the release's warnings tell of any column whose values were not found.
type Discovery struct {
	// Columns are those of which something was left out.
	Columns []string `json:"columns"`
	// Share is the part of the budget that it took, from 0 to 1.
	Share float64 `json:"share"`
	// Delta is the part of the release's δ that was set aside for finding categories.
	Delta privacy.DeltaText `json:"delta"`
}

// describeDiscovery adds a report to a summary that has its spending.
func (s *Summary) describeDiscovery(r *release.Discovery) {
	if r == nil {
		return
	}
	s.Discovery = &Discovery{Columns: slices.Clone(r.Columns), Delta: r.Delta.Text()}
	for _, charge := range s.Spending {
		if charge.Step == release.DiscoveryStep {
			s.Discovery.Share += charge.Share
		}
	}
	for _, loss := range r.Lost {
		if warning := OfLoss(loss); warning.Kind != "" {
			s.Warnings = append(s.Warnings, warning)
		}
	}
}
