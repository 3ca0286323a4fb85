package draft

import (
	"fmt"
	"maps"
	"slices"

	"github.com/moraine/moraine/internal/codec/spelling"
)

// qualified returns the rows that hold numbers such as <0.5 or 80 kg, and one of their signs or units.
// It finds none among so few values that they are a category.
func (s *survey) qualified() (rows int, example string) {
	if len(s.values) <= longestScale {
		return 0, ""
	}
	for _, value := range slices.Sorted(maps.Keys(s.values)) {
		if qualifier := spelling.Qualifier([]byte(value)); qualifier != "" {
			rows, example = rows+*s.values[value], qualifier
		}
	}
	return rows, example
}

// proposeText drafts a column that no type reads. Numbers of which some are qualified get no type, so that synth stops for them.
func (s *survey) proposeText(p *proposal, number *numberGuess) (isDrafted bool) {
	rows, example := s.qualified()
	if number != nil && !number.leadingZeros && rows < number.matches && rows > 0 && s.mostly(number.matches+rows) {
		p.comment("CHECK: some of its numbers have a sign or unit such as %q. Write each as a plain number, all in one unit, and draft again.", example)
		return false
	}
	s.proposeCategory(p)
	if p.leftOut != "" && 2*rows > s.filled {
		p.leftOut = fmt.Sprintf("its numbers have a sign or unit such as %q. Write each as a plain number, all in one unit", example)
	}
	return true
}
