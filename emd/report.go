package emd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

const reportFormat = 1

// The reasons for which an [Aggregator] skips a report.
var (
	ErrMalformed  = errors.New("the report is malformed")
	ErrOtherPlan  = errors.New("the report is for another plan")
	ErrOutOfRange = errors.New("the report is out of range")
)

func appendReportStart(dst []byte, plan string) []byte {
	return fmt.Appendf(dst, `{"format":%d,"plan":"%s","values":[`, reportFormat, plan)
}

func appendReport(dst []byte, plan string, values []int64) []byte {
	dst = appendReportStart(dst, plan)
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(dst, value, 10)
	}
	return append(dst, "]}\n"...)
}

// parseReport appends a report's numbers to dst. A line that is just as a device wrote it
// skips the JSON decoder, which would take most of the time.
func parseReport(dst []int64, line []byte, plan string) ([]int64, error) {
	list, usualStart := bytes.CutPrefix(line, appendReportStart(nil, plan))
	if list, usualEnd := bytes.CutSuffix(bytes.TrimSuffix(list, []byte("\n")), []byte("]}")); usualStart && usualEnd {
		if values, err := parseIntegers(dst, list); err == nil {
			return values, nil
		}
	}
	return parseAnyReport(dst, line, plan)
}

// parseAnyReport takes any spelling of the JSON, since a queue or a database on the way
// may have rewritten it.
func parseAnyReport(dst []int64, line []byte, plan string) ([]int64, error) {
	var report struct {
		Format int
		Plan   string
		// Decoding into integers would read null as 0.
		Values json.RawMessage
	}
	if json.Unmarshal(line, &report) != nil || report.Format < 1 || report.Plan == "" {
		return dst, ErrMalformed
	}
	if report.Plan != plan {
		return dst, ErrOtherPlan
	}
	list, isList := bytes.CutPrefix(report.Values, []byte("["))
	if !isList || report.Format != reportFormat {
		return dst, ErrMalformed
	}
	return parseIntegers(dst, list[:len(list)-1])
}

// parseIntegers appends the whole numbers of a list that has commas between them.
func parseIntegers(dst []int64, list []byte) ([]int64, error) {
	if len(bytes.TrimSpace(list)) == 0 {
		return dst, nil
	}
	for field := range bytes.SplitSeq(list, []byte(",")) {
		value, err := strconv.ParseInt(string(bytes.TrimSpace(field)), 10, 64)
		if errors.Is(err, strconv.ErrRange) {
			return dst, ErrOutOfRange
		} else if err != nil {
			return dst, ErrMalformed
		}
		dst = append(dst, value)
	}
	return dst, nil
}
