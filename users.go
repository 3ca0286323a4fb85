package moraine

import (
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/table"
)

var leastEpsilon, _ = privacy.ParseEpsilon(privacy.MinEpsilon)

// checkUser checks the options that make a person the unit of privacy.
func (p plan) checkUser() error {
	switch {
	case p.User == "" && p.MaxRowsPerUser == 0:
		return nil
	case p.User == "":
		return message.BadOption(errors.New("a cap on each person's rows needs the column that names them"), "Add --user COLUMN.")
	case p.MaxRowsPerUser < 1:
		return message.BadOption(errors.New("--user needs a cap of at least 1 on each person's rows"),
			"Add --max-rows-per-user. `moraine check` with --user shows what each cap would keep, and spends nothing.")
	case privacy.Budget{Epsilon: p.epsilon}.PerRow(p.MaxRowsPerUser).Epsilon.Cmp(leastEpsilon) < 0:
		return message.BadOption(fmt.Errorf("ε = %v over %s leaves each less than %s", p.epsilon, message.Count(p.MaxRowsPerUser, "row"), privacy.MinEpsilon),
			"Lower --max-rows-per-user: the noise grows in proportion to it.")
	}
	return nil
}

// rowsPerUnit is the most rows in which neighbouring tables differ.
func (p plan) rowsPerUnit() int { return max(1, p.MaxRowsPerUser) }

// groupedBy returns the schema to read by, with the user column if there is one.
func (s *Schema) groupedBy(user string) (*schema.Schema, error) {
	if user == "" {
		return s.schema, nil
	}
	grouped, err := s.schema.Grouped(user)
	if err != nil {
		return nil, message.Mark(err, message.ErrOption)
	}
	return grouped, nil
}

func (p plan) capRows(rows *table.Table, salt uint64) *table.Table {
	if p.User == "" {
		return rows
	}
	return rows.Capped(p.MaxRowsPerUser, salt)
}

// capNote tells the owner what the cap took.
func (p plan) capNote(usable, kept int64) Note {
	return Note{Kind: "capped", Column: p.User, Count: usable - kept,
		Message: fmt.Sprintf("the cap of %s for each person keeps %s of %s", message.Count(p.MaxRowsPerUser, "row"), message.Number(kept), message.Count(usable, "row")),
		Remedy:  "The output imitates the rows that are kept. A higher cap keeps more, and needs more noise."}
}
