package rule

import (
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/query/region"
)

// A sum is columns that are added or taken away, and a constant. Times count in days since 1970.
type sum struct {
	added, taken []int
	constant     big.Rat
	// dates is the number of dates that are added, less those taken away. A difference of two has none.
	dates int
	// isUntyped is set if a column's type is still to be discovered.
	isUntyped bool
}

const sumRemedy = "Each side may be a constant, or a column plus or minus a constant. For a range, write age BETWEEN 10 AND 90."

// collect adds a node to a sum, or with a sign of -1 takes it away.
func (c *compiler) collect(s *sum, n *node, sign int) error {
	switch n.op {
	case "+", "-":
		if err := c.collect(s, n.args[0], sign); err != nil {
			return err
		}
		if n.op == "-" {
			sign = -sign
		}
		return c.collect(s, n.args[1], sign)
	case columnLeaf:
		j, err := c.column(n)
		if err != nil {
			return err
		}
		if c.columns[j].Type == codec.Category {
			return n.fault("If its values are numbers, give it the type integer.", "%.60q is a category, and no number or date", n.text)
		}
		if sign > 0 {
			s.added = append(s.added, j)
		} else {
			s.taken = append(s.taken, j)
		}
		if c.columns[j].IsTime() {
			s.dates += sign
		}
		s.isUntyped = s.isUntyped || c.columns[j].Type == ""
		return nil
	}
	value, dates, err := constantOf(n)
	if err == nil {
		s.constant.Add(&s.constant, value.Mul(value, big.NewRat(int64(sign), 1)))
		s.dates += sign * dates
	}
	return err
}

var (
	intervalPattern = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*(second|minute|hour|day|week)s?\s*$`)
	secondsIn       = map[string]int64{"second": 1, "minute": 60, "hour": 3600, "day": spelling.SecondsInDay, "week": 7 * spelling.SecondsInDay}
)

// constantOf returns a constant, and 1 if it is a date.
func constantOf(n *node) (value *big.Rat, dates int, err error) {
	switch n.op {
	case numberLeaf:
		value, _ = new(big.Rat).SetString(n.text) // its pattern is that of a number
		return value, 0, nil
	case textLeaf:
		moment, ok := spelling.ParseISO([]byte(n.text))
		if !ok {
			return nil, 0, n.fault("Write a number without quotes, a column's name in double quotes, and a date like '2026-12-31' or '2026-12-31 23:59:59', whatever its column's format.",
				"%.60q is text, where a number, a column or a date as YYYY-MM-DD should be", n.text)
		}
		micros, _ := moment.Units(time.Microsecond)
		return big.NewRat(micros, int64(spelling.Day/time.Microsecond)), 1, nil
	case "INTERVAL":
		parts := intervalPattern.FindStringSubmatch(strings.ToLower(n.text))
		if parts == nil {
			return nil, 0, n.fault("Write it like INTERVAL '90 minutes', in seconds, minutes, hours, days or weeks.", "%.60q is not a length of time", n.text)
		}
		value, _ = new(big.Rat).SetString(parts[1])
		return value.Mul(value, big.NewRat(secondsIn[parts[2]], spelling.SecondsInDay)), 0, nil
	}
	return nil, 0, n.fault(sumRemedy, "a comparison cannot hold %s", n.op)
}

// amounts compares numbers or times exactly.
func (c *compiler) amounts(n *node, op string) (region.Region, error) {
	var s sum // the left side less the right, to compare with zero
	for side, sign := range [2]int{1, -1} {
		if err := c.collect(&s, n.args[side], sign); err != nil {
			return nil, err
		}
	}
	isPair := len(s.added) == 1 && len(s.taken) == 1
	switch {
	case isPair && s.added[0] == s.taken[0] || !isPair && len(s.added)+len(s.taken) != 1:
		return nil, n.fault(sumRemedy, "a comparison is of a column with a constant, or with one other column")
	case !s.isUntyped && (s.dates != 0 || isPair && c.columns[s.added[0]].IsTime() != c.columns[s.taken[0]].IsTime()):
		return nil, n.fault("Write a date like '2026-12-31'. A number that is added to a date counts days.", "a date is compared with a number")
	case c.Pending:
		return nil, nil
	}
	var rows region.Region
	for _, simple := range map[string][]string{"=": {"<=", ">="}, "<>": {"<", ">"}, "<": {"<"}, "<=": {"<="}, ">": {">"}, ">=": {">="}}[op] {
		low, high, limit := s.added, s.taken, new(big.Rat).Neg(&s.constant)
		if simple[0] == '>' {
			low, high, limit = high, low, &s.constant
		}
		part, ok := c.below(low, high, limit, len(simple) == 1)
		switch {
		case !ok:
			return nil, n.fault("Narrow their bounds, or keep fewer decimals.", "these columns have more than 18 digits between them")
		case op == "=" && simple == ">=":
			return rows.And(part)
		}
		rows, _ = rows.Or(part) // two terms at most
	}
	return rows, nil
}

// stepOf returns the value of a column's unit.
func stepOf(column *codec.Column) *big.Rat {
	if times, ok := column.Rule().(codec.TimeRule); ok {
		return big.NewRat(int64(times.Unit), int64(spelling.Day))
	}
	return codec.PowerOfTen(column.Rule().(codec.NumberRule).Exponent)
}

func valueOf(column *codec.Column, code uint64) *big.Rat {
	step := stepOf(column)
	return step.Mul(step, big.NewRat(column.Units(code), 1))
}

// below returns the rows in which one column, less another, is at most a limit, or strictly below it. Either may be absent.
func (c *compiler) below(added, taken []int, limit *big.Rat, isStrict bool) (_ region.Region, ok bool) {
	switch {
	case len(taken) == 0:
		return c.in(added[0], c.upTo(added[0], limit, isStrict)), true
	case len(added) == 0:
		return c.in(taken[0], c.present(taken[0]).Without(c.upTo(taken[0], new(big.Rat).Neg(limit), !isStrict))), true
	}
	a, b := c.columns[added[0]], c.columns[taken[0]]
	unit := stepOf(a)
	if stepOf(b).Cmp(unit) < 0 {
		unit = stepOf(b)
	}
	// Steps are powers of ten, or units of time, so the finer divides the other.
	perA, perB := new(big.Rat).Quo(stepOf(a), unit).Num(), new(big.Rat).Quo(stepOf(b), unit).Num()
	for column, per := range map[*codec.Column]*big.Int{a: perA, b: perB} {
		if !per.IsInt64() || column.Last() >= uint64(region.MaxProduct/per.Int64()) {
			return nil, false
		}
	}
	room := new(big.Rat).Sub(limit, valueOf(a, 0))
	room.Add(room, valueOf(b, 0)).Quo(room, unit)
	most := new(big.Int).Div(room.Num(), room.Denom())
	if isStrict && room.IsInt() {
		most.Sub(most, big.NewInt(1))
	}
	if most.CmpAbs(big.NewInt(region.MaxProduct)) > 0 {
		most.SetInt64(int64(most.Sign()) * region.MaxProduct)
	}
	gap := region.Gap{A: added[0], B: taken[0], PerA: perA.Int64(), PerB: perB.Int64(), Most: most.Int64()}
	return region.Region{c.withValues(region.Term{Gaps: []region.Gap{gap}}, gap.A, gap.B)}, true
}

// upTo returns a column's codes whose values are at most a limit, or strictly below it.
func (c *compiler) upTo(j int, limit *big.Rat, isStrict bool) region.Set {
	isIn := func(code uint64) bool {
		order := valueOf(c.columns[j], code).Cmp(limit)
		return order < 0 || order == 0 && !isStrict
	}
	if !isIn(0) {
		return nil
	}
	low, high := uint64(0), c.columns[j].Top
	for low < high {
		if middle := high - (high-low)/2; isIn(middle) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return region.Between(0, low)
}
