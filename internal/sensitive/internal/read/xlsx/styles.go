package xlsx

import (
	"regexp"
	"strings"
)

// A numberFormat is what a cell's style says of its number's meaning.
type numberFormat struct {
	date, clock, elapsed bool
	// digits is the width to which zeros pad it, as they do a postal code.
	digits int
}

// builtInFormat covers the formats that a workbook need not spell out.
func builtInFormat(id int) numberFormat {
	within := func(first, last int) bool { return first <= id && id <= last }
	return numberFormat{
		date:    within(14, 17) || id == 22 || within(27, 31) || within(34, 36) || within(50, 58) || within(71, 74) || id == 77 || id == 81,
		clock:   within(18, 22) || within(32, 33) || within(45, 47) || within(75, 80),
		elapsed: id == 46,
	}
}

var (
	// ornament matches what a format only shows: text, padding, colours and locales.
	ornament = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p`)
	// unseen matches a locale, a colour and padding.
	unseen  = regexp.MustCompile(`(?i)\[\$-[^\]]*\]|\[[a-z]{3,}\d*\]|_.`)
	elapsed = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func parseFormat(code string) numberFormat {
	const mostDigits = 20
	if zeros, _, _ := strings.Cut(unseen.ReplaceAllString(code, ""), ";"); len(zeros) <= mostDigits && strings.Trim(zeros, "0") == "" {
		return numberFormat{digits: len(zeros)}
	}
	code = strings.ToLower(code)
	if elapsed.MatchString(code) {
		return numberFormat{clock: true, elapsed: true}
	}
	code, _, _ = strings.Cut(ornament.ReplaceAllString(code, ""), ";")
	if strings.Contains(code, "#") {
		return numberFormat{}
	}
	clock := strings.ContainsAny(code, "hs")
	return numberFormat{date: strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m"), clock: clock}
}

func (b *workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := b.unmarshal(part, &styles); err != nil {
		return err
	}
	custom := map[int]numberFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = parseFormat(f.Code)
	}
	for _, style := range styles.Cells {
		f, isCustom := custom[style.ID]
		if !isCustom {
			f = builtInFormat(style.ID)
		}
		b.formats = append(b.formats, f)
	}
	return nil
}
