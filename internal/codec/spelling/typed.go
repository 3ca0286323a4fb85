package spelling

import (
	"bytes"
	"math"
	"strconv"
)

// A Style spells typed values, such as a Parquet double or a workbook's date, as the
// text that their column reads back unchanged. The zero Style is the plain one.
type Style struct {
	DecimalComma bool
	// SignedYear is for a column whose format would take 2026-03-04 for 3 April.
	// Every column reads +2026-03-04 as ISO 8601.
	SignedYear bool
}

// AppendDecimal respells a number that is written with a decimal point.
func (s Style) AppendDecimal(dst, number []byte) []byte {
	return s.mark(append(dst, number...), len(dst))
}

func (s Style) mark(dst []byte, start int) []byte {
	if s.DecimalComma {
		if at := bytes.IndexByte(dst[start:], '.'); at >= 0 {
			dst[start+at] = ','
		}
	}
	return dst
}

// AppendFloat spells the shortest decimal that rounds to a float of 32 or 64 bits.
func (s Style) AppendFloat(dst []byte, value float64, bits int) []byte {
	size, form := math.Abs(value), byte('f')
	if size != 0 && size < 1e-9 || size >= 1e21 {
		form = 'e'
	}
	if value == 0 {
		return append(dst, '0') // whatever its sign
	}
	// No two decimals of at most 15 digits are the same double, so one that gives it is the shortest.
	if units := int64(value*1e7 + math.Copysign(0.5, value)); bits == 64 && size < 1e8 && float64(units)/1e7 == value {
		return s.mark(AppendShortest(dst, units, -7), len(dst))
	}
	return s.mark(strconv.AppendFloat(dst, value, form, -1, bits), len(dst))
}

// The years 0 to 9999 are all that a schema can bound.
const FirstSecond, LastSecond = -62167219200, 253402300799

// AppendDate spells a moment's day.
func (s Style) AppendDate(dst []byte, at Moment) []byte {
	dst, finite := s.appendSeconds(dst, at)
	if finite {
		dst = dst[:len(dst)-len(" HH:mm:ss")]
	}
	return dst
}

// AppendMoment spells a moment, with as many decimals of a second as it needs.
func (s Style) AppendMoment(dst []byte, at Moment) []byte {
	dst, finite := s.appendSeconds(dst, at)
	if finite {
		dst = appendFraction(dst, at.Nanos)
	}
	return dst
}

// appendSeconds spells a time that no schema can hold as infinite, which is what
// databases mean by one.
func (s Style) appendSeconds(dst []byte, at Moment) (_ []byte, finite bool) {
	if at.Seconds < FirstSecond || at.Seconds > LastSecond {
		return append(dst, "infinity"...), false
	}
	if s.SignedYear {
		dst = append(dst, '+')
	}
	return appendPlainISO(dst, at), true
}

// AppendClock spells a time of day or a duration, given as a moment of 1970.
func AppendClock(dst []byte, since Moment) []byte {
	if since.Seconds < 0 {
		return append(dst, "-infinity"...)
	}
	if since.Seconds < 10*3600 {
		dst = append(dst, '0')
	}
	dst = append(strconv.AppendInt(dst, since.Seconds/3600, 10), ':')
	dst = append(appendPadded(dst, int(since.Seconds/60%60), 2), ':')
	return appendFraction(appendPadded(dst, int(since.Seconds%60), 2), since.Nanos)
}

func appendFraction(dst []byte, nanos int32) []byte {
	if nanos == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), int(nanos), 9), "0")
}
