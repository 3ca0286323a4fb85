package rows

// keepsRules reports whether a readable row breaks none of the schema's rules, and notes each that it does.
//
// Privacy: it looks at that row's codes alone. A rule on an open column has no region until
// the column is discovered, so the numbers of texts, which depend on other rows, play no part.
func (t *Tally) keepsRules(row []uint64, line int64) bool {
	keeps, rules := true, t.Binding.Schema.Rules
	for i := range rules {
		if rules[i].Broken.Has(row) {
			t.Broken[i].add(line, nil)
			keeps = false
		}
	}
	return keeps
}
