package draft

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/schema"
)

// A survey gathers, in one pass and bounded memory, what one column holds.
type survey struct {
	name            string
	missing, filled int
	unanswered      int             // of the filled, words such as None, which in a category are values
	values          map[string]*int // how many rows hold each, for the first maxTracked
	numbers         []*numberGuess
	times           []*timeGuess
	scratch         []byte
}

// maxTracked bounds the distinct values counted over all columns, and
// maxValueBytes the length of one that could be a category.
const (
	maxTracked    = schema.MaxTotalValues
	maxValueBytes = 200
)

func newSurvey(name string, decimalComma bool) *survey {
	s := &survey{name: name, values: map[string]*int{}, times: []*timeGuess{{}}}
	for _, marks := range spelling.CommonMarks {
		s.numbers = append(s.numbers, &numberGuess{marks: marks, low: math.Inf(1), high: math.Inf(-1)})
	}
	if decimalComma { // the first of equally good guesses wins
		s.numbers[0], s.numbers[1] = s.numbers[1], s.numbers[0]
	}
	for _, form := range spelling.CommonForms() {
		s.times = append(s.times, &timeGuess{form: &form})
	}
	s.times = append(s.times, &timeGuess{anyClear: true})
	return s
}

func (s *survey) add(cell []byte, trackedValues int) {
	cell = spelling.Clean(cell)
	if spelling.IsMissing(cell) {
		s.missing++
		return
	}
	s.filled++
	if count := s.values[string(cell)]; count != nil {
		*count++
	} else if len(s.values) < trackedValues && len(cell) <= maxValueBytes {
		s.values[string(cell)] = new(1)
	}
	if spelling.IsNoQuantity(cell) {
		s.unanswered++
		return
	}
	for _, guess := range s.numbers {
		s.scratch = guess.add(cell, s.scratch[:0])
	}
	for _, guess := range s.times {
		guess.add(cell)
	}
	// Dropping guesses that are far behind keeps a long table quick. The bar is
	// low, because in a sorted table the first rows can favour a wrong guess.
	if s.answered()%1000 == 0 {
		s.numbers = slices.DeleteFunc(s.numbers, func(g *numberGuess) bool { return g.matches < s.answered()/10 })
		s.times = slices.DeleteFunc(s.times, func(g *timeGuess) bool { return g.matches < s.answered()/10 })
	}
}

func (s *survey) answered() int { return s.filled - s.unanswered }

// A numberGuess tries to read a column as numbers with certain marks.
type numberGuess struct {
	marks        spelling.Marks
	matches      int
	low, high    float64
	decimals     int  // the most that a cell writes
	fractional   bool // some value is not whole
	leadingZeros bool // as in a postal code, which is text
}

func (g *numberGuess) add(cell, scratch []byte) []byte {
	number, ok := spelling.ParseDecimal(cell, g.marks, scratch)
	if !ok {
		return scratch
	}
	value := 0.0
	for i, digit := range number.Digits {
		value = value*10 + float64(digit-'0')
		g.fractional = g.fractional || digit != '0' && i >= len(number.Digits)+number.Exponent
	}
	value *= math.Pow10(number.Exponent)
	if number.Negative {
		value = -value
	}
	if math.Abs(value) < 1e300 {
		g.matches++
		g.low, g.high, g.decimals = min(g.low, value), max(g.high, value), max(g.decimals, -number.Exponent)
		g.leadingZeros = g.leadingZeros || len(cell) > 1 && cell[0] == '0' && '0' <= cell[1] && cell[1] <= '9'
	}
	return slices.Grow(scratch, len(cell))
}

// A timeGuess tries to read a column as dates or times in a certain form.
type timeGuess struct {
	form        *spelling.Form // nil for ISO 8601
	anyClear    bool           // with any other spelling that needs no format
	matches     int
	first, last spelling.Moment
	hasClock    bool
	hasT, hasZ  bool
	decimals    int // of a second
}

func (g *timeGuess) add(cell []byte) {
	var moment spelling.Moment
	var ok bool
	if g.form == nil {
		moment, ok = spelling.ParseISO(cell)
	} else {
		moment, ok = g.form.Layout.Parse(cell)
	}
	isISO := ok && g.form == nil
	if !ok && g.anyClear {
		moment, ok = spelling.ParseClear(cell)
		g.hasClock = g.hasClock || ok && bytes.Contains(cell, []byte(":"))
	}
	if !ok {
		return
	}
	g.matches++
	if g.matches == 1 {
		g.first, g.last = moment, moment
	} else if moment.Compare(g.first) < 0 {
		g.first = moment
	} else if moment.Compare(g.last) > 0 {
		g.last = moment
	}
	if dateLength := len(time.DateOnly); isISO && bytes.Contains(cell, []byte(":")) && len(cell) > dateLength {
		g.hasClock, g.hasT, g.hasZ = true, g.hasT || cell[dateLength] == 'T', g.hasZ || cell[len(cell)-1] == 'Z'
		for g.decimals < 6 && moment.Nanos%int32(math.Pow10(9-g.decimals)) != 0 {
			g.decimals += 3
		}
	}
}

// withISO adds the cells in ISO 8601, which a column reads whatever its format. A workbook
// often has both: dates, and text that was meant as dates.
func (s *survey) withISO(g *timeGuess) *timeGuess {
	if g == nil || g.form == nil || s.times[0].form != nil || s.times[0].matches == 0 || strings.HasPrefix(g.form.Format, "YYYY-MM-DD") {
		return g
	}
	both, iso := *g, s.times[0]
	both.matches += iso.matches
	both.first, both.last = slices.MinFunc([]spelling.Moment{g.first, iso.first}, spelling.Moment.Compare), slices.MaxFunc([]spelling.Moment{g.last, iso.last}, spelling.Moment.Compare)
	return &both
}
