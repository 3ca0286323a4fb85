package demo

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// ClinicSchema describes the simulated linked tables.
const ClinicSchema = `# Patients of a simulated clinic, and their visits.
tables:
  - name: patients
    key: patient
    columns:
      - {name: age, type: integer, min: 0, max: 100}
      - {name: condition, type: category, values: [asthma, diabetes, heart]}
  - name: visits
    parent: patients
    max_rows: 50
    order: date
    columns:
      - {name: date, type: date, min: 2025-01-01, max: 2026-12-31}
      - {name: kind, type: category, values: [checkup, emergency]}
      - {name: pressure, type: integer, min: 60, max: 220}
`

// The headers of the simulated linked tables.
var (
	PatientsHeader = []string{"patient", "age", "condition"}
	VisitsHeader   = []string{"patient", "date", "kind", "pressure"}
)

// SimulateClinic returns the same made-up patients every time. The old come more often, each has a blood pressure
// of their own, and an emergency is often soon followed by another.
func SimulateClinic(people int) (patients, visits [][]string) {
	const days = 730
	random, opening := rand.New(rand.NewPCG(20, 27)), time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	for i := range people {
		id, age, condition := "p"+strconv.Itoa(100000+i), 18+random.IntN(75), "asthma"
		if risk := float64(age) + 15*random.NormFloat64(); risk > 70 {
			condition = "heart"
		} else if risk > 45 {
			condition = "diabetes"
		}
		patients = append(patients, []string{id, strconv.Itoa(age), condition})
		usualGap, usualPressure, risk := 9000/float64(age), 105+0.4*float64(age)+12*random.NormFloat64(), 0.1
		for day := usualGap * random.ExpFloat64(); day < days; {
			kind, gap := "checkup", usualGap*(0.5+random.Float64())
			if random.Float64() < risk {
				kind, gap, risk = "emergency", 2+20*random.ExpFloat64(), 0.45
			} else {
				risk = 0.1
			}
			pressure := strconv.Itoa(int(math.Round(usualPressure + 5*random.NormFloat64())))
			visits = append(visits, []string{id, opening.AddDate(0, 0, int(day)).Format(time.DateOnly), kind, pressure})
			day += gap
		}
	}
	return patients, visits
}

// Histories are figures that only linked tables can give.
type Histories struct {
	patients, visits float64
	// These count the visits that have a next one, by whether they are emergencies.
	followed, byEmergency, withinAMonth [2]float64
}

// HistoriesOf takes the number of patients, and their visits in order.
func HistoriesOf(patients int, visits [][]string) Histories {
	h := Histories{patients: float64(patients), visits: float64(len(visits))}
	dayOf := func(visit []string) int64 {
		date, _ := time.Parse(time.DateOnly, visit[1]) // spelled by this program
		return date.Unix() / (24 * 60 * 60)
	}
	for i := 1; i < len(visits); i++ {
		if visits[i][0] != visits[i-1][0] {
			continue
		}
		kind := 0
		if visits[i-1][2] == "emergency" {
			kind = 1
		}
		h.followed[kind]++
		if visits[i][2] == "emergency" {
			h.byEmergency[kind]++
		}
		if dayOf(visits[i])-dayOf(visits[i-1]) <= 30 {
			h.withinAMonth[kind]++
		}
	}
	return h
}

// CompareHistories prints two sets of figures side by side.
func CompareHistories(w io.Writer, real, synthetic Histories) {
	fmt.Fprintf(w, "%-52s%8s%11s\n%-52s%8.2f%11.2f\n", "", "Real", "Synthetic", "Visits for each patient", real.visits/real.patients, synthetic.visits/synthetic.patients)
	for kind, after := range []string{"After a checkup", "After an emergency"} {
		line := func(what string, ofReal, ofSynthetic float64) {
			fmt.Fprintf(w, "%-52s%7.0f%%%10.0f%%\n", after+what, 100*ofReal/real.followed[kind], 100*ofSynthetic/max(1, synthetic.followed[kind]))
		}
		line(", the next is an emergency", real.byEmergency[kind], synthetic.byEmergency[kind])
		line(", the next is within 30 days", real.withinAMonth[kind], synthetic.withinAMonth[kind])
	}
}
