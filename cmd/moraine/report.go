package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/message"
)

func printGuarantee(w io.Writer, s moraine.Summary) {
	unit, caveat := "row", "A person with several rows is protected less, unless --user is given."
	if s.MaxRowsPerUser > 0 {
		unit, caveat = "person", fmt.Sprintf("Each user was cut to %s at most. It takes each person to have one id, and each id one person.", message.Count(s.MaxRowsPerUser, "row"))
	}
	fmt.Fprintf(w, "Guarantee: differential privacy with ε = %s and δ = %s, for each %s.\n  %s\n  %s\n", s.Epsilon, s.Delta, unit, s.Guarantee, caveat)
}

func printNote(w io.Writer, note moraine.Note) {
	fmt.Fprintf(w, "  %s.\n", note.Message)
	if note.Remedy != "" {
		fmt.Fprintf(w, "    %s\n", note.Remedy)
	}
}

// A heading is a group of charges.
type heading struct {
	name  string
	share float64
}

// groupSpending adds up the charges that have the same name, in order.
func groupSpending(s moraine.Summary, name func(moraine.Charge) string) (headings []heading) {
	places := map[string]int{}
	for _, charge := range s.Spending {
		if _, seen := places[name(charge)]; !seen {
			places[name(charge)], headings = len(headings), append(headings, heading{name: name(charge)})
		}
		headings[places[name(charge)]].share += charge.Share
	}
	return headings
}

// readsOneColumn reports whether a charge went to learning a column on its own.
func readsOneColumn(charge moraine.Charge) bool {
	return len(charge.Columns) == 1 && charge.Step != "marginals" && charge.Step != "discovery"
}

// printBudget sums the spending up in one line.
func printBudget(w io.Writer, s moraine.Summary) {
	var parts []string
	for _, h := range groupSpending(s, func(charge moraine.Charge) string {
		if readsOneColumn(charge) {
			return "single columns"
		}
		return charge.Step
	}) {
		parts = append(parts, fmt.Sprintf("%.3g%% %s", 100*h.share, h.name))
	}
	fmt.Fprintf(w, "Budget: %s.\n", strings.Join(parts, ", "))
}

func printMoments(w io.Writer, s moraine.Summary) {
	if m := s.Moments; m != nil {
		fmt.Fprintf(w, "Moments: %s, as %s, for the target %v.\n", message.Number(m.Count), m.Family, m.Target)
		fmt.Fprintf(w, "  The residual is %.3g, where noise alone would give about %.3g.\n", m.Residual, m.Noise)
		fmt.Fprintf(w, "  The optimisation gap is at most %.3g: no longer search could lower the residual by more.\n", m.Gap)
	}
}

func printCertificate(w io.Writer, s moraine.Summary) {
	c := s.Certificate
	if c == nil {
		return
	}
	fmt.Fprintf(w, "Certificate: %s\n", strings.ReplaceAll(c.Statement, ". ", ".\n  "))
	if c.OfDistribution {
		fmt.Fprintln(w, "  It does not cover the rows: drawing them, or one point of each cell, adds an error of its own.")
	} else {
		fmt.Fprintf(w, "  It covers the release's own %s; a later sample is another draw.\n", message.Count(s.Rows, "row"))
	}
	if !c.Paid {
		fmt.Fprintln(w, "  This bound was free, and is loose. --certify buys a closer one, on W1 or for a wide table on its marginals.")
	}
}

func printWarnings(w io.Writer, s moraine.Summary) {
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "Warning: %s.\n  %s\n", warning.Message, warning.Remedy)
	}
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
