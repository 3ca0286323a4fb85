package draft

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moraine/moraine/internal/codec/spelling"
)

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

func (g *timeGuess) propose(p *proposal, rivals []*timeGuess) {
	kind, first, last := "date", "%04d-01-01", "%04d-12-31"
	if g.hasClock || g.form != nil && g.form.Layout.Unit() < spelling.Day {
		kind, first, last = "datetime", `"%04d-01-01 00:00:00"`, `"%04d-12-31 23:59:59"`
	}
	p.set("type", kind)
	p.set("min", fmt.Sprintf(first, max(0, g.first.Year())))
	p.set("max", fmt.Sprintf(last, min(9999, g.last.Year())))
	if g.form == nil {
		if g.hasT || g.hasZ || g.decimals > 0 {
			p.set("format", strconv.Quote(g.isoFormat()))
		}
		return
	}
	p.set("format", strconv.Quote(g.form.Format))
	for _, rival := range rivals {
		if rival.form != nil {
			p.comment("CHECK: every value also fits `format: %q`. Only you can tell which is right.", rival.form.Format)
		}
	}
	if g.form.Layout.HasShortYear() {
		p.comment("CHECK: two-digit years were taken as 1950 to 2049. The bounds decide the century.")
	}
}

// isoFormat returns the kind of ISO 8601 that the column was written in.
func (g *timeGuess) isoFormat() string {
	format := spelling.PlainISO
	if g.hasT {
		format = "YYYY-MM-DDTHH:mm:ss"
	}
	if g.decimals > 0 {
		format += "." + strings.Repeat("S", g.decimals)
	}
	if g.hasZ {
		format += "Z"
	}
	return format
}

// timeName matches names that usually head a date or a time.
var timeName = regexp.MustCompile(`(?i:date|timestamp|(^|[\s_.-])(time|day|at|on|ts|dob|born|birthday|created|updated|joined|seen)$)|[a-z](At|Time|Day)$`)

// The years within which a number is taken for a serial. Outside them it is more likely a
// count of days or seconds.
const firstExcelYear, firstUnixYear, lastSerialYear = 1910, 1975, 2099

// asTimes returns the dates that a column of numbers stands for, if its name and all its
// values suggest that it does. Its form then has a format but no layout.
func (s *survey) asTimes(g *numberGuess) *timeGuess {
	if !timeName.MatchString(s.name) {
		return nil
	}
	packed, _ := spelling.ParseLayout("YYYYMMDD")
	first, firstOK := packed.Parse([]byte(spellBound(g.low)))
	last, lastOK := packed.Parse([]byte(spellBound(g.high)))
	if firstOK && lastOK && last.Year() <= lastSerialYear {
		return &timeGuess{form: &spelling.Form{Format: "YYYYMMDD"}, first: first, last: last}
	}
	for _, serial := range []spelling.Serial{spelling.Excel, spelling.Unix, spelling.UnixMillis} {
		first, firstOK := serial.Moment(g.low)
		last, lastOK := serial.Moment(g.high)
		firstYear, inDays := firstUnixYear, serial == spelling.Excel
		if inDays {
			firstYear = firstExcelYear
		}
		if firstOK && lastOK && first.Year() >= firstYear && last.Year() <= lastSerialYear {
			return &timeGuess{form: &spelling.Form{Format: serial.Name}, first: first, last: last, hasClock: g.fractional || !inDays}
		}
	}
	return nil
}
