package table

// These let a reader that keeps its own rows follow the same rules as a Coder.

// PersonIn returns the id in a cell of the user column, or nil if it has none.
func PersonIn(cell []byte) []byte { return idIn(cell) }

// WellFormed returns the number of records whose cells were read since the last Flush.
func (c *Coder) WellFormed() int64 { return c.Tally.wellFormed() }
