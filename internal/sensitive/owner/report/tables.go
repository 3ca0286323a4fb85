package report

import "github.com/moraine/moraine/internal/message"

// The same rows of text make a table on the page and on the terminal. The first is the heading.

// ColumnRows sets each real column beside the synthetic one.
func (f *Findings) ColumnRows() [][]string {
	rows := [][]string{{"Column", "Table", "Mean", "Deviation", "Median", "Missing"}}
	for _, c := range f.Columns {
		real, synthetic := c.Cells(c.Real), c.Cells(c.Synthetic)
		rows = append(rows, append([]string{c.Name, "real"}, real[:]...), append([]string{"", "synthetic"}, synthetic[:]...))
	}
	return rows
}

// ModelRows sets the coefficients side by side. It returns nil without a model.
func (f *Findings) ModelRows() [][]string {
	if f.Model == nil {
		return nil
	}
	title := "Linear model " + f.Model.Formula
	if f.Model.Kind == "logistic" {
		title = "Log odds of " + f.Model.Event + " in " + f.Model.Formula
	}
	rows := [][]string{{title, "Real", "Its error", "Synthetic"}}
	for _, c := range f.Model.Coefficients {
		row := []string{c.Term}
		for _, value := range []*float64{c.Real, c.StandardError, c.Synthetic} {
			row = append(row, "none")
			if value != nil {
				row[len(row)-1] = message.Short(*value, 4)
			}
		}
		rows = append(rows, row)
	}
	return rows
}
