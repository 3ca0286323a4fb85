package draft

import (
	"regexp"

	"github.com/moraine/moraine/internal/codec/spelling"
)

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
