package rule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/message"
)

// MaxTextBytes bounds a condition or a formula, and maxDepth its brackets and signs.
const MaxTextBytes, maxDepth = 1 << 16, 100

// A node is a piece of a condition or a formula. Its op is an operator or a word in capitals, or the kind of a leaf.
type node struct {
	op, text string
	place    int // of its first character, from 1
	args     []*node
}

// The kinds of tokens that are not their own op.
const (
	columnLeaf = "column"
	numberLeaf = "number"
	textLeaf   = "text"
	theEnd     = "end"
)

// fault returns an error that says where in the text it is.
func (n *node) fault(remedy, format string, args ...any) error {
	return message.WithRemedy(fmt.Errorf("at character %d: %s", n.place, fmt.Sprintf(format, args...)), "%s", remedy)
}

var (
	tokenPattern = regexp.MustCompile(`(?s)(?P<date>\d{4}-\d\d-\d\d\b)|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?)|(?P<word>[\pL_][\pL\pM\pN_.]*)|"(?:[^"]|"")*"|'(?:[^']|'')*'|<=|>=|<>|!=|==|\*\*|[^\s\p{Zs}]`)
	keywords     = []string{"AND", "OR", "NOT", "IN", "BETWEEN", "IS", "NULL"}
	otherNames   = map[string]string{"!=": "<>", "≠": "<>", "==": "=", "≤": "<=", "≥": ">=", "**": "^", "×": "*", "÷": "/", "−": "-"}
	// binding says how tightly each operator that follows a value holds it.
	binding = map[string]int{"OR": 1, "AND": 2, "=": comparing, "<>": comparing, "<": comparing, "<=": comparing, ">": comparing, ">=": comparing,
		"IS": comparing, "IN": comparing, "BETWEEN": comparing, "NOT": comparing, "+": 4, "-": 4, "*": 5, "/": 5, "^": signing + 1}
)

const comparing, signing = 3, 6

func tokensOf(text string) (tokens []*node) {
	read, place := 0, 1
	for _, match := range tokenPattern.FindAllStringSubmatchIndex(text, -1) {
		read, place = match[0], place+utf8.RuneCountInString(text[read:match[0]])
		word := text[match[0]:match[1]]
		token, isA := &node{op: word, text: word, place: place}, func(group string) bool { return match[2*tokenPattern.SubexpIndex(group)] >= 0 }
		switch upper := strings.ToUpper(word); {
		case isA("number"):
			token.op = numberLeaf
		case isA("date"):
			token.op = textLeaf
		case slices.Contains(keywords, upper):
			token.op = upper
		case isA("word"):
			token.op = columnLeaf
		case len(word) > 1 && (word[0] == '"' || word[0] == '\''):
			quote := word[:1]
			token.op, token.text = map[string]string{`"`: columnLeaf, "'": textLeaf}[quote], strings.ReplaceAll(word[1:len(word)-1], quote+quote, quote)
		case otherNames[word] != "":
			token.op = otherNames[word]
		}
		tokens = append(tokens, token)
	}
	return append(tokens, &node{op: theEnd, place: utf8.RuneCountInString(text) + 1})
}

// A parser keeps its first error, and from then on sees only the end.
type parser struct {
	tokens []*node
	depth  int
	err    error
}

func parse(text string) (*node, error) {
	if len(text) > MaxTextBytes {
		return nil, message.WithRemedy(fmt.Errorf("it is longer than %s bytes", message.Number(MaxTextBytes)), "Divide it, or list combinations under `allowed`.")
	}
	p := &parser{tokens: tokensOf(text)}
	root := p.expression(0)
	p.expect(theEnd, "an operator, AND or OR")
	return root, p.err
}

func (p *parser) next() *node {
	token := p.tokens[0]
	if token.op != theEnd {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *parser) takes(op string) bool {
	if p.tokens[0].op != op {
		return false
	}
	p.next()
	return true
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.tokens = err, p.tokens[len(p.tokens)-1:]
	}
}

func (p *parser) expect(op, what string) {
	if token := p.tokens[0]; !p.takes(op) {
		p.unexpected(token, what)
	}
}

func (p *parser) unexpected(token *node, what string) {
	const remedy = `Text goes in single quotes, a name with spaces or signs in double quotes, and a number has no commas or unit: "home town" = 'O''Hare' AND fee <= 2000. ` +
		"The operators are = <> < <= > >=, IN, BETWEEN, IS NULL, AND, OR and NOT. A rule's `if` and `then` are keys of their own: {if: age < 16, then: job IS NULL}."
	switch token.op {
	case theEnd:
		p.fail(token.fault("Complete it, or put a name that has spaces in double quotes.", "it ends where %s should follow", what))
	case `"`, "'":
		p.fail(token.fault(remedy, "this quote is never closed"))
	case "NULL":
		p.fail(token.fault("Write IS NULL or IS NOT NULL.", "nothing compares with NULL"))
	default:
		p.fail(token.fault(remedy, "%.40q stands where %s should", token.text, what))
	}
}

// expression reads as far as its operators bind more tightly than some level.
func (p *parser) expression(level int) *node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.fail(p.tokens[0].fault("Make it simpler.", "it is nested more than %d deep", maxDepth))
	}
	left := p.operand()
	for binding[p.tokens[0].op] > level {
		left = p.operation(left, p.next())
	}
	return left
}

func (p *parser) operand() *node {
	token := p.next()
	switch token.op {
	case numberLeaf, textLeaf:
	case columnLeaf:
		if word := strings.ToUpper(token.text); p.tokens[0].op == textLeaf && (word == "DATE" || word == "TIMESTAMP") {
			return p.next()
		} else if p.tokens[0].op == textLeaf && word == "INTERVAL" {
			token.op, token.text = word, p.next().text
		} else if p.tokens[0].op == "(" {
			p.fail(token.fault("Use only columns, constants and operators.", "there are no functions, such as %.40q", token.text))
		}
	case "(":
		token = p.expression(0)
		p.expect(")", "a closing bracket")
	case "NOT":
		token.args = []*node{p.expression(comparing - 1)}
	case "-", "+":
		token.args = []*node{{op: numberLeaf, text: "0", place: token.place}, p.expression(signing)}
	default:
		p.unexpected(token, "a column or a value")
	}
	return token
}

// operation spells IN, BETWEEN and IS NOT NULL out in the other operators.
func (p *parser) operation(left, operator *node) *node {
	join := func(op string, args ...*node) *node { return &node{op: op, place: left.place, args: args} }
	switch operator.op {
	case "NOT":
		if op := p.tokens[0].op; op != "IN" && op != "BETWEEN" {
			p.unexpected(p.tokens[0], "IN or BETWEEN")
			return left
		}
		return join("NOT", p.operation(left, p.next()))
	case "IS":
		isNot := p.takes("NOT")
		p.expect("NULL", "NULL")
		if isNot {
			return join("NOT", join("IS", left))
		}
		return join("IS", left)
	case "BETWEEN":
		low := p.expression(comparing)
		p.expect("AND", "AND")
		return join("AND", join(">=", left, low), join("<=", left, p.expression(comparing)))
	case "IN":
		choices := join("OR")
		p.expect("(", "a list in brackets")
		for more := true; more; more = p.takes(",") {
			choices.args = append(choices.args, join("=", left, p.expression(comparing)))
		}
		p.expect(")", "a comma or a closing bracket")
		return choices
	case "^": // it groups from the right, and its exponent may have a sign
		return join("^", left, p.expression(signing))
	}
	return join(operator.op, left, p.expression(binding[operator.op]))
}
