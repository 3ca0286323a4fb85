package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Builder writes one statement. Text from outside the program can enter it only as a
// quoted value or name: a template must be a constant.
type Builder struct {
	Dialect
	// InlinesLists keeps even long lists in the text, for a statement that is sent without any.
	InlinesLists bool
	steps        int
	lists        [][]int64
}

// An Expr is a piece of SQL that is safe to put anywhere.
type Expr struct {
	text string
	uses []*step
}

// A step is a value that is worked out once for each row, in a layer of subqueries above all
// that it uses. Both engines would otherwise copy an expression to every place that names it.
type step struct {
	number, layer int
	value         Expr
}

func (s *step) name() string { return "v" + strconv.Itoa(s.number) }

// template is unexported so that no variable of another package converts to it.
type template string

// F fills in a template's $1 to $9. An argument is an Expr, a list of them to part by commas,
// or a value: a string, an int as INTEGER, an int64 as BIGINT or a float64 as DOUBLE.
func (b *Builder) F(format template, args ...any) Expr {
	e := b.fill(format, args)
	e.text = "(" + e.text + ")"
	return e
}

func (b *Builder) fill(format template, args []any) (e Expr) {
	var text strings.Builder
	for rest := string(format); ; rest = rest[1:] {
		before, after, found := strings.Cut(rest, "$")
		text.WriteString(before)
		if !found {
			e.text = text.String()
			return e
		}
		arg := b.expr(args[after[0]-'1'])
		text.WriteString(arg.text)
		rest, e.uses = after, append(e.uses, arg.uses...)
	}
}

// either is F, with a template for each engine.
func (b *Builder) either(postgres, spark template, args ...any) Expr {
	if b.Engine == Spark {
		return b.F(spark, args...)
	}
	return b.F(postgres, args...)
}

func (b *Builder) expr(arg any) Expr {
	switch arg := arg.(type) {
	case Expr:
		return arg
	case []Expr:
		return join(arg, ", ")
	case string:
		return Expr{text: b.quoteText(arg)}
	case int:
		return Expr{text: "(" + strconv.Itoa(arg) + ")"}
	case int64:
		return b.either("CAST($1 AS BIGINT)", "$1L", Expr{text: strconv.FormatInt(arg, 10)})
	case float64:
		return b.Double(b.expr(strconv.FormatFloat(arg, 'g', -1, 64)))
	}
	panic(fmt.Sprintf("sql: an argument of type %T", arg))
}

func join(parts []Expr, separator string) (e Expr) {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i], e.uses = part.text, append(e.uses, part.uses...)
	}
	e.text = strings.Join(texts, separator)
	return e
}

// Values returns constants as expressions.
func Values[Value string | int64](b *Builder, values ...Value) []Expr {
	list := make([]Expr, len(values))
	for i, value := range values {
		list[i] = b.expr(value)
	}
	return list
}

// Sum adds terms, in a balanced tree: the engines' parsers recurse on a long chain.
func (b *Builder) Sum(terms []Expr) Expr { return b.fold("$1 + $2", b.expr(int64(0)), terms) }

// Barred joins texts with bars.
func (b *Builder) Barred(texts []Expr) Expr { return b.fold("$1 || '|' || $2", b.expr(""), texts) }

// All is true if every condition is.
func (b *Builder) All(conditions []Expr) Expr { return b.fold("$1 AND $2", b.F("TRUE"), conditions) }

// Any is true if some condition is.
func (b *Builder) Any(conditions []Expr) Expr { return b.fold("$1 OR $2", b.F("FALSE"), conditions) }

func (b *Builder) fold(operation template, empty Expr, terms []Expr) Expr {
	switch len(terms) {
	case 0:
		return empty
	case 1:
		return terms[0]
	}
	return b.F(operation, b.fold(operation, empty, terms[:len(terms)/2]), b.fold(operation, empty, terms[len(terms)/2:]))
}

// A Case is a CASE expression in the making.
type Case struct {
	b        *Builder
	branches []Expr
}

// Case starts a CASE expression.
func (b *Builder) Case() *Case { return &Case{b: b} }

// When adds a branch, whose result is as an argument of F.
func (c *Case) When(condition Expr, result any) *Case {
	c.branches = append(c.branches, c.b.fill("WHEN $1 THEN $2", []any{condition, result}))
	return c
}

// Else ends the expression, with a result for all other rows.
func (c *Case) Else(result any) Expr {
	if len(c.branches) == 0 {
		return c.b.expr(result)
	}
	return c.b.F("CASE $1 ELSE $2 END", join(c.branches, " "), result)
}

// End ends the expression, with NULL if no branch applies.
func (c *Case) End() Expr { return c.Else(Expr{text: "NULL"}) }

// Column reads a column of the relation that the statement selects from.
func (b *Builder) Column(name string) Expr { return b.Name(Expr{text: b.quoteName(name)}) }

// Let is F, for a value that is worked out once however often it is used.
func (b *Builder) Let(format template, args ...any) Expr { return b.Name(b.F(format, args...)) }

// Name is Let, for a finished expression.
func (b *Builder) Name(value Expr) Expr {
	b.steps++
	s := &step{number: b.steps, value: value}
	for _, used := range value.uses {
		s.layer = max(s.layer, used.layer+1)
	}
	return Expr{s.name(), []*step{s}}
}

// Each turns a row into one row for each of the values, which have one type. What else is
// needed of the row must be given as after, or it might be worked out for every copy.
func (b *Builder) Each(values []Expr, after ...Expr) Expr {
	each := b.F("$1", values[0])
	if len(values) > 1 {
		each = b.either("unnest(ARRAY[$1])", "explode(array($1))", values)
	}
	each.uses = append(each.uses, join(after, "").uses...)
	return b.Name(each)
}

// A Relation is what a statement selects from.
type Relation struct{ text string }

// Named returns the relation with a name that a Session gave.
func Named(relation string) Relation { return Relation{relation + " AS r"} }

// Where keeps the rows that meet a condition on the relation's own columns.
func (b *Builder) Where(from Relation, condition template, args ...any) Relation {
	return Relation{from.text + " WHERE " + b.fill(condition, args).text}
}

// As gives a selected value the name of a column.
func (b *Builder) As(value Expr, name string) Expr {
	return b.fill("$1 AS $2", []any{value, Expr{text: b.quoteName(name)}})
}

// Select writes a statement. Its template has {rows} where the relation goes.
func (b *Builder) Select(from Relation, format template, args ...any) Statement {
	before, after, _ := strings.Cut(string(format), "{rows}")
	head, tail := b.fill(template(before), args), b.fill(template(after), args)
	layers, relation := layered(append(head.uses, tail.uses...)), from.text
	with, width := []string(nil), 0
	for i, layer := range layers {
		width = max(width, len(layer))
		query := "SELECT " + strings.Join(layer, ", ") + " FROM " + relation
		if name := "layer" + strconv.Itoa(i); b.Engine == Spark {
			with, relation = append(with, name+" AS ("+query+")"), name
		} else { // an offset keeps the planner from merging the layers, and one of its own type allows parallel plans
			relation = "(" + query + " OFFSET BIGINT '0') AS " + name
		}
	}
	text := head.text + relation + tail.text
	if with != nil {
		text = "WITH " + strings.Join(with, ",\n") + "\n" + text
	}
	return Statement{Text: text, Lists: b.lists, Width: width}
}

// layered returns each layer's columns: its own steps, and those that it passes on.
func layered(results []*step) [][]string {
	top := 0
	for _, s := range results {
		top = max(top, s.layer+1)
	}
	layers := make([][]string, top)
	for live := results; top > 0; top-- {
		slices.SortFunc(live, func(a, b *step) int { return a.number - b.number })
		var below []*step
		for _, s := range slices.Compact(live) {
			if s.layer == top-1 {
				layers[top-1], below = append(layers[top-1], s.value.text+" AS "+s.name()), append(below, s.value.uses...)
			} else {
				layers[top-1], below = append(layers[top-1], s.name()), append(below, s)
			}
		}
		live = below
	}
	return layers
}
