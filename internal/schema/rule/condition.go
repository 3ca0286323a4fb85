package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/region"
)

// A compiler turns conditions into regions, and notes what they name.
type compiler struct {
	columns   []*codec.Column
	computed  []string // names that are in the schema, but not among the columns
	qualified []string // other names of the columns, if they are of linked tables
	work      int      // pairs of terms that have been compared
	Uses
}

// maxWork keeps the time to compile one rule well under a second.
const maxWork = 100 * region.MaxTerms * region.MaxTerms

// Uses are what a rule needs of the columns.
type Uses struct {
	Columns []int
	// Pending is set if one of them is still to be discovered. The rule then has no region yet.
	Pending bool
	// Values holds the texts that it names for each such column. They make that a category.
	Values map[int][]string
}

// Where returns the rows of which a condition is true. The columns may have qualified names too.
func Where(text string, columns []*codec.Column, qualified ...string) (region.Region, error) {
	return (&compiler{columns: columns, qualified: qualified}).condition(text, true)
}

// condition returns the rows of which a text has some truth. With a missing value, a comparison has neither.
func (c *compiler) condition(text string, truth bool) (region.Region, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	rows, err := c.rows(root, truth)
	return rows, explainTerms(err)
}

func explainTerms(err error) error {
	if !errors.Is(err, region.ErrTerms) {
		return err
	}
	return message.WithRemedy(fmt.Errorf("spelled out, it has more than %d alternatives, or one with over %d comparisons of two columns", region.MaxTerms, region.MaxLinks), "Use IN for one column's values. Divide a rule in several, or list combinations under `allowed`.")
}

func (c *compiler) rows(n *node, truth bool) (region.Region, error) {
	switch n.op {
	case "NOT":
		return c.rows(n.args[0], !truth)
	case "AND", "OR":
		joined, join := region.Region(nil), region.Region.Or
		if truth == (n.op == "AND") {
			joined, join = region.Region{{}}, region.Region.And
		}
		for _, arg := range n.args {
			rows, err := c.rows(arg, truth)
			c.work += len(joined) * (len(joined) + len(rows))
			if err == nil && c.work > maxWork {
				err = region.ErrTerms
			} else if err == nil {
				joined, err = join(joined, rows)
			}
			if err != nil {
				return nil, err
			}
		}
		return joined, nil
	case "IS":
		return c.missing(n.args[0], truth)
	case "=", "<>", "<", "<=", ">", ">=":
		if truth {
			return c.comparison(n, n.op)
		}
		return c.comparison(n, opposites[n.op])
	}
	return nil, n.fault("Compare it with something, as in age >= 18 or smoker = 'yes'.", "a value stands where a condition should")
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

// Find returns the place of a name, or failing that of one that differs in case or spacing, or -1.
func Find(names []string, name string) int {
	if exact := slices.Index(names, name); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(names, func(other string) bool { return spelling.FoldName(other) == spelling.FoldName(name) })
}

func namesOf(columns []*codec.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// use returns the column of some name, and notes that it is used.
func (c *compiler) use(name string) (int, error) {
	j := Find(namesOf(c.columns), name)
	if j < 0 {
		j = Find(c.qualified, name)
	}
	if j < 0 && Find(c.computed, name) >= 0 {
		return 0, message.WithRemedy(fmt.Errorf("%.60q is computed, and a rule cannot name such a column", name), "State the rule on the columns that it is computed from, or leave it to that column's `min` and `max`, which clamp it.")
	} else if j < 0 {
		return 0, message.WithRemedy(fmt.Errorf("%.60q is not a column", name), "The columns are %s. Text goes in single quotes.", message.Names(namesOf(c.columns)))
	}
	if !slices.Contains(c.Columns, j) {
		c.Columns = append(c.Columns, j)
	}
	c.Pending = c.Pending || c.columns[j].Open
	return j, nil
}

func (c *compiler) column(n *node) (int, error) {
	j, err := c.use(n.text)
	if err != nil {
		return 0, fmt.Errorf("at character %d: %w", n.place, err)
	}
	return j, nil
}

func (c *compiler) in(j int, codes region.Set) region.Region {
	return region.In(j, c.columns[j].Domain, codes)
}

func (c *compiler) present(j int) region.Set { return region.Between(0, c.columns[j].Top) }

// withValues returns the rows of a term that have a value in each of some columns.
func (c *compiler) withValues(term region.Term, columns ...int) region.Term {
	for _, j := range columns {
		if c.columns[j].Nullable {
			term.Parts = append(term.Parts, region.Part{Column: j, Codes: c.present(j)})
		}
	}
	return term
}

func (c *compiler) missing(n *node, truth bool) (region.Region, error) {
	if n.op != columnLeaf {
		return nil, n.fault("Put a column's name before IS.", "only a column can be NULL")
	}
	j, err := c.column(n)
	if err != nil {
		return nil, err
	}
	if truth {
		return c.in(j, region.Between(0, c.columns[j].Last()).Without(c.present(j))), nil
	}
	return c.in(j, c.present(j)), nil
}

// comparison goes by the side that is a category, if one is.
func (c *compiler) comparison(n *node, op string) (region.Region, error) {
	for side, arg := range n.args {
		j, other := Find(namesOf(c.columns), arg.text), n.args[1-side]
		if arg.op != columnLeaf || j < 0 {
			continue
		}
		_, isDate := spelling.ParseISO([]byte(other.text))
		if kind := c.columns[j].Type; kind == codec.Category || kind == "" && other.op == textLeaf && !isDate && (op == "=" || op == "<>") {
			return c.categories(arg, other, op)
		}
	}
	return c.amounts(n, op)
}

func (c *compiler) categories(column, other *node, op string) (region.Region, error) {
	j, _ := c.column(column)
	if op != "=" && op != "<>" {
		return nil, column.fault("Use =, <> or IN. If its values are numbers, give it the type integer.", "%.60q is a category, which has no order", column.text)
	}
	isTruth := (strings.EqualFold(other.text, "true") || strings.EqualFold(other.text, "false")) && Find(namesOf(c.columns), other.text) < 0
	if other.op == columnLeaf && !isTruth {
		return c.twoCategories(j, other, op)
	}
	if len(other.args) > 0 {
		return nil, other.fault("Put its value in single quotes.", "%.60q is a category, and this is no text", column.text)
	}
	code, err := c.codeOf(j, other.text)
	if err != nil {
		return nil, fmt.Errorf("at character %d: %w", other.place, err)
	}
	if op == "=" {
		return c.in(j, region.Only(code)), nil
	}
	return c.in(j, c.present(j).Without(region.Only(code))), nil
}

// codeOf reads a value as the column would read a cell.
func (c *compiler) codeOf(j int, value string) (uint64, error) {
	column := c.columns[j]
	if column.Open && !spelling.IsBlank([]byte(value)) && len(value) <= codec.MaxTextBytes {
		if !column.Ordered {
			c.Values[j] = append(c.Values[j], value)
		}
		return 0, nil
	}
	code, reading := column.Encode([]byte(value))
	if reading != codec.Kept || column.Open {
		return 0, message.WithRemedy(fmt.Errorf("%.60q is not a value of the column %.60q", value, column.Name), "Correct it, or add it to that column in the schema. For a missing value, write IS NULL.")
	}
	return code, nil
}

// twoCategories compares them by the texts of their values.
func (c *compiler) twoCategories(a int, other *node, op string) (region.Region, error) {
	b, err := c.column(other)
	switch {
	case err != nil:
		return nil, err
	case c.columns[b].Ordered || a == b:
		return nil, other.fault("Compare a category with text in single quotes, or with another category.", "%.60q cannot be compared with the category %.60q", other.text, c.columns[a].Name)
	case c.Pending:
		return nil, nil
	}
	var tuples [][]uint64
	for code := range c.columns[a].Top + 1 {
		if same, listed := c.columns[b].Rule().(codec.CategoryRule).Listed[string(c.columns[a].Append(nil, code))]; listed {
			tuples = append(tuples, []uint64{code, same})
		}
	}
	return c.listed([]int{a, b}, tuples, op == "<>")
}

func (c *compiler) listed(columns []int, tuples [][]uint64, excludes bool) (region.Region, error) {
	combinations, ok := region.NewCombinations(columns, domainsOf(c.columns), tuples)
	if !ok {
		return nil, message.WithRemedy(errors.New("its columns can be combined in more than 2^61 ways"), "List fewer columns, or narrow their bounds.")
	}
	return region.Region{c.withValues(region.Term{Lists: []region.List{{Combinations: combinations, Excludes: excludes}}}, columns...)}, nil
}
