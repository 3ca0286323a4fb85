package spelling

import (
	"math"
	"strconv"
	"time"
)

// A Serial is a way to write a time as a plain number.
type Serial struct {
	Name  string
	Unit  time.Duration
	Epoch int64 // the second that zero stands for
}

// The serials of spreadsheets count days, from one of two epochs.
var (
	Excel     = Serial{"excel", Day, -2209161600}      // 30 December 1899
	Excel1904 = Serial{"excel-1904", Day, -2082844800} // 1 January 1904
)

// Those of programs count from 1970.
var (
	Unix       = Serial{"unix", time.Second, 0}
	UnixMillis = Serial{"unix-ms", time.Millisecond, 0}
)

// SerialNamed returns the serial that a column's format names, or nil.
func SerialNamed(format string) *Serial {
	for _, serial := range []Serial{Excel, Excel1904, Unix, UnixMillis} {
		if serial.Name == format {
			return &serial
		}
	}
	return nil
}

// FirstExcelDay is 1 March 1900. Excel counts a 29 February before it, which never
// was, and other programs do not.
const FirstExcelDay = 61

// Moment returns the time that a number stands for, to the nearest millisecond: a
// float's last digits would turn many a midnight into the day before.
func (s Serial) Moment(number float64) (Moment, bool) {
	if s == Excel && 1 <= number && number < FirstExcelDay-1 {
		number++
	}
	millis := math.Round(number*float64(s.Unit/time.Millisecond)) + 1000*float64(s.Epoch)
	if !(1000*FirstSecond <= millis && millis <= 1000*LastSecond+999) {
		return Moment{}, false
	}
	return MomentAt(int64(millis), time.Millisecond), true
}

// Parse reads a cleaned cell, with either decimal mark.
func (s Serial) Parse(cell []byte) (Moment, bool) {
	var scratch [32]byte
	number, ok := ParseDecimal(cell, Marks{Decimal: '.'}, scratch[:0])
	if !ok {
		number, ok = ParseDecimal(cell, Marks{Decimal: ','}, scratch[:0])
		if !ok {
			return Moment{}, false
		}
	}
	value, _ := strconv.ParseFloat("0"+string(number.Digits)+"e"+strconv.Itoa(number.Exponent), 64)
	if number.Negative {
		value = -value
	}
	return s.Moment(value)
}

// Number is the inverse of Moment, from FirstExcelDay on.
func (s Serial) Number(at Moment) float64 {
	return (float64(at.Seconds-s.Epoch) + float64(at.Nanos)/1e9) / s.Unit.Seconds()
}
