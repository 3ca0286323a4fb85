package region

// Moved returns the term for rows that hold its columns in other places.
func (t *Term) Moved(place func(column int) int) (moved Term) {
	for _, part := range t.Parts {
		moved.Parts = append(moved.Parts, Part{Column: place(part.Column), Codes: part.Codes})
	}
	for _, gap := range t.Gaps {
		gap.A, gap.B = place(gap.A), place(gap.B)
		moved.Gaps = append(moved.Gaps, gap)
	}
	for _, list := range t.Lists {
		combinations := *list.Combinations
		combinations.Columns = nil
		for _, j := range list.Columns {
			combinations.Columns = append(combinations.Columns, place(j))
		}
		moved.Lists = append(moved.Lists, List{Combinations: &combinations, Excludes: list.Excludes})
	}
	return moved
}
