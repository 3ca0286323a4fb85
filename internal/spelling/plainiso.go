package spelling

import "encoding/binary"

// PlainISO is the format that most large tables use for times. Reading and writing
// it without a Layout or package time is about three times as fast.
const PlainISO = "YYYY-MM-DD HH:mm:ss"

// The day arithmetic counts from 1 March of the year -400. That puts leap days at
// the ends of years, and keeps every year of four digits positive.
const (
	daysIn400Years = 146097
	daysBefore1970 = 719468 + daysIn400Years
	secondsInDay   = 86400
)

// parsePlainISO declines anything unusual, which ParseISO then looks at.
func parsePlainISO(cell []byte) (Moment, bool) {
	if len(cell) != len(PlainISO) || cell[4] != '-' || cell[7] != '-' || cell[10] != ' ' && cell[10] != 'T' || cell[13] != ':' || cell[16] != ':' {
		return Moment{}, false
	}
	var notDigits uint32
	pair := func(at int) uint32 {
		tens, ones := uint32(cell[at]-'0'), uint32(cell[at+1]-'0')
		notDigits |= (9 - tens) | (9 - ones)
		return tens*10 + ones
	}
	y, mo, d, h, mi, s := pair(0)*100+pair(2), pair(5), pair(8), pair(11), pair(14), pair(17)
	if notDigits>>31 != 0 || mo-1 > 11 || d-1 >= uint32(daysInMonth[mo-1]) || h > 23 || mi > 59 || s > 59 {
		return Moment{}, false
	}
	if y, mo = y+399, mo+9; mo >= 12 {
		y, mo = y+1, mo-12
	}
	days := int64(365*y+y/4-y/100+y/400+(153*mo+2)/5+d-1) - daysBefore1970
	return Moment{Seconds: days*secondsInDay + int64(h*3600+mi*60+s)}, true
}

var daysInMonth = [12]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func appendPlainISO(dst []byte, at Moment) []byte {
	since := uint64(at.Seconds + daysBefore1970*secondsInDay)
	days, clock := uint32(since/secondsInDay), uint32(since%secondsInDay)
	century, inCentury := (4*days+3)/daysIn400Years, (4*days+3)%daysIn400Years|3
	y, inYear := 100*century+inCentury/1461-400, inCentury%1461/4
	mo := (5*inYear + 2) / 153
	d := inYear - (153*mo+2)/5 + 1
	if mo += 3; mo > 12 {
		y, mo = y+1, mo-12
	}
	dst = append(dst, "0000-00-00 00:00:00"...)
	text := (*[len(PlainISO)]byte)(dst[len(dst)-len(PlainISO):])
	put := func(at int, value uint32) {
		binary.LittleEndian.PutUint16(text[at:], uint16(0x3030+value/10+value%10<<8))
	}
	put(0, y/100)
	put(2, y%100)
	put(5, mo)
	put(8, d)
	put(11, clock/3600)
	put(14, clock/60%60)
	put(17, clock%60)
	return dst
}
