package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/moraine/moraine"
)

func printGuarantee(w io.Writer, s moraine.Summary) {
	fmt.Fprintf(w, "Guarantee: differential privacy with ε = %s and δ = %s, for each %s.\n  %s\n", s.Epsilon, s.Delta, s.Unit, s.Guarantee)
	fmt.Fprintln(w, "  A person with several rows is protected less.")
}

// printBudget sums the spending up in one line.
func printBudget(w io.Writer, s moraine.Summary) {
	var steps []string
	shares := map[string]float64{}
	for _, charge := range s.Spending {
		step := charge.Step
		if charge.Column != "" {
			step = "single columns"
		}
		if _, seen := shares[step]; !seen {
			steps = append(steps, step)
		}
		shares[step] += charge.Share
	}
	for i, step := range steps {
		steps[i] = fmt.Sprintf("%.3g%% %s", 100*shares[step], step)
	}
	fmt.Fprintf(w, "Budget (method %s): %s.\n", s.Method, strings.Join(steps, ", "))
}

func printWarnings(w io.Writer, s moraine.Summary) {
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "Warning: %s.\n  %s\n", warning.Message, warning.Remedy)
	}
}
