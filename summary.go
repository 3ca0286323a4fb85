package moraine

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/message"
)

// A Summary describes a release. All of it may be published. Its JSON is what
// `moraine inspect --json` prints.
type Summary struct {
	// Format is the version of the release file.
	Format int    `json:"format"`
	Method Method `json:"method"`
	// Epsilon and Delta are the guarantee, and Unit is what it protects: "row", or
	// "user" for all the rows of one person.
	Epsilon Epsilon `json:"epsilon"`
	Delta   Delta   `json:"delta"`
	Unit    string  `json:"unit"`
	// MaxRowsPerUser is the cap on each person's rows, if the unit is "user".
	MaxRowsPerUser int `json:"max_rows_per_user,omitempty"`
	// Guarantee says the same in plain words.
	Guarantee string `json:"guarantee"`
	// Rho is set if the method used Delta. It is what Delta, less any that Discovery set
	// aside, allows with the part of Epsilon that no charge spent as ε, and the charges in ρ add up to it.
	Rho Rho `json:"rho,omitempty"`
	// Spending lists where the budget went, in order.
	Spending []Charge `json:"spending"`
	// Marginals lists the tables that the method Marginals chose to measure.
	Marginals []Marginal `json:"marginals,omitempty"`
	// Discovery is set if the schema left anything out.
	Discovery *Discovery `json:"discovery,omitempty"`
	// Moments is set if the method is Moments.
	Moments *MomentFit `json:"moments,omitempty"`
	Columns []string   `json:"columns"`
	// EstimatedRows is the noisy number of real rows.
	EstimatedRows int64 `json:"estimated_rows"`
	// Rows and Seed, as [SampleOptions], give the rows that [Synthesize] wrote.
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
	Epsilon Epsilon `json:"epsilon,omitempty"`
	Rho     Rho     `json:"rho,omitempty"`
	// Share is the step's part of the whole budget, from 0 to 1.
	Share float64 `json:"share"`
}

// A Marginal is a table of counts over a few columns.
type Marginal struct {
	Columns []string `json:"columns"`
	// Bins is the number of bins in each column.
	Bins []int `json:"bins"`
}

// A Warning is a reason to think twice before using a release.
type Warning struct {
	// Kind is "mostly_noise", "large_epsilon", "formula", "column_left_out" or "values_not_found".
	// Later versions may add more.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

// Summary describes the release.
func (r *Release) Summary() Summary {
	facts := r.release.Facts
	s := Summary{
		Format: r.release.Format, Method: Method(facts.Method),
		Epsilon: facts.Epsilon.Text(), Delta: facts.Delta.Text(), Unit: facts.Unit, MaxRowsPerUser: facts.MaxRowsPerUser,
		Columns: r.release.Schema.Names(), EstimatedRows: facts.EstimatedRows, Rows: facts.Rows, Seed: facts.Seed,
	}
	epsilon, unit := facts.Epsilon.Float64(), "row"
	if facts.MaxRowsPerUser > 0 {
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
		if s.Spending = append(s.Spending, shown); len(charge.Bins) > 0 {
			s.Marginals = append(s.Marginals, Marginal{shown.Columns, slices.Clone(charge.Bins)})
		}
	}
	s.Moments, s.Certificate = describeMoments(facts.Moments), describeCertificate(r.release)
	s.Warnings = warnings(epsilon, facts.EstimatedRows, len(s.Columns), max(1, facts.MaxRowsPerUser))
	s.Warnings = append(s.Warnings, formulaWarnings(r.release.Schema)...)
	s.describeDiscovery(facts.Discovery)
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

const (
	// Below this many rows × ε for each column, even single columns come out
	// badly wrong. See docs/measurements.md.
	leastSignalPerColumn = 50
	// Above this ε, e^ε is too large to promise much.
	largeEpsilon = 10
)

func warnings(epsilon float64, estimatedRows int64, columns, rowsPerUnit int) []Warning {
	list := []Warning{}
	signal, needed := epsilon*float64(estimatedRows), float64(leastSignalPerColumn*columns)*float64(rowsPerUnit)
	if signal < needed {
		remedy := fmt.Sprintf("It would help to have more rows (%s at the least), a larger ε", message.Number(int64(math.Ceil(needed/epsilon))))
		if rowsPerUnit > 1 {
			remedy += ", a lower cap on each person's rows"
		}
		if columns > 1 {
			remedy += ", fewer columns"
		}
		list = append(list, Warning{"mostly_noise",
			fmt.Sprintf("the output is mostly noise: the noisy count, %s, is too few for %s at this ε",
				message.Count(estimatedRows, "row"), message.Count(columns, "column")),
			remedy + ", or tighter bounds and fewer categories."})
	}
	if epsilon > largeEpsilon {
		list = append(list, Warning{"large_epsilon", "an ε above 10 gives little protection: real rows may show in the output",
			"Use a smaller ε for anything that will be published."})
	}
	return list
}
