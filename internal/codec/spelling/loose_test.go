package spelling

import (
	"math"
	"strconv"
	"testing"
	"time"
)

// However it is spelled, a date that needs no format is the one that ISO 8601 would be.
func FuzzClearDates(f *testing.F) {
	f.Add("2026-03-04T05:06:07.5+01:00", int64(1772600767))
	f.Add("Wed, 4 March 2026 at 5:06 p.m.", int64(-1))
	f.Fuzz(func(t *testing.T, cell string, seconds int64) {
		iso, isISO := ParseISO([]byte(cell))
		if clear, isClear := ParseClear([]byte(cell)); isISO && isClear && iso != clear {
			t.Errorf("%q is %v and %v", cell, iso, clear)
		}
		layout, _ := ParseLayout("DD/MM/YYYY HH:mm")
		strict, isStrict := layout.Parse([]byte(cell))
		if loose, isLoose := layout.ParseLoosely([]byte(cell)); isStrict && (!isLoose || loose != strict) {
			t.Errorf("%q is %v and %v", cell, strict, loose)
		}
		want := Moment{Seconds: seconds % -FirstSecond}
		for _, form := range []string{time.RFC1123, "January 2, 2006 3:04:05 PM", "2006.01.02 15:04:05", "02-Jan-2006T15:04:05Z"} {
			text := time.Unix(want.Seconds, 0).UTC().Format(form)
			if got, ok := ParseClear([]byte(text)); !ok || got != want {
				t.Errorf("%q is read as %v", text, got)
			}
		}
	})
}

func FuzzTypedValuesAreReadBack(f *testing.F) {
	f.Add(1234.5, int64(1772600767250), true)
	f.Add(-1e-30, int64(-1), false)
	f.Fuzz(func(t *testing.T, float float64, millis int64, odd bool) {
		style, marks := Style{DecimalComma: odd, SignedYear: odd}, Marks{'.', ','}
		if odd {
			marks = Marks{',', '.'}
		}
		number, ok := ParseDecimal(style.AppendFloat(nil, float, 64), marks, nil)
		size, _ := strconv.ParseFloat("0"+string(number.Digits)+"e"+strconv.Itoa(number.Exponent), 64)
		if finite := math.Abs(float) <= math.MaxFloat64; ok != finite || ok && (size != math.Abs(float) || number.Negative != (float < 0)) {
			t.Errorf("%v is read as %+v", float, number)
		}
		at := MomentAt(millis, time.Millisecond)
		back, ok := ParseISO(style.AppendMoment(nil, at))
		if ok != (FirstSecond <= at.Seconds && at.Seconds <= LastSecond) || ok && back != at {
			t.Errorf("%v is read as %v", at, back)
		}
		if days := Excel.Number(at); ok && days >= FirstExcelDay {
			if back, _ := Excel.Parse(style.AppendFloat(nil, days, 64)); back != at {
				t.Errorf("%v is %v days, which are read as %v", at, days, back)
			}
		}
	})
}

func TestFormulas(t *testing.T) {
	for text, want := range map[string]bool{
		"=1+1": true, "+A1": true, "-2+3": true, "@SUM(1)": true, "\t=1": true, "＝1": true,
		"+ve": false, "-VE result": false, "++": false, "-5 kg": false, "+cmd|' /C calc'!A0": true, "-SUM(A1)": true, "-1": false, "+1.5": false, "-": false, "a=b": false, "": false,
	} {
		if IsFormula(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestNamesOfPeople(t *testing.T) {
	for name, want := range map[string]bool{
		"id": true, "rider_id": true, "customerId": true, "E-mail": true, "home phone": true, "PatientNo": true, "full_name": true, "Name": true, "FirstName": true, "surname": true, "patient name": true,
		"paid": false, "valid": false, "country_name": false, "member": false, "device": false, "phone_type": false, "zip": false,
	} {
		if NamesPerson(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
