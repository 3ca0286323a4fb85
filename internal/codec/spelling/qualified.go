package spelling

import "regexp"

// A number that is only a limit, or that has a unit of measure, is never read: 5+ is not 5, and kg are not lbs.
var qualified = regexp.MustCompile(`(?i)^(?:([<>≤≥~]=?) ?-?[0-9][0-9.,]*|-?[0-9][0-9.,]* ?(\+|(?:[kmµ]?g|mcg|lbs?|oz|[kcm]?m|mi|in|ft|[md]?l|°[cf]?|m[2²]|sq ?ft|` +
	`ms|s|secs?|mins?|h|hrs?|hours?|days?|weeks?|months?|yrs?|years?|mph|bpm|mmhg|kcal|kwh?|mmol|[kmg]b)(?:/[a-z]{1,3}[2²]?)?))$`)

// Qualifier returns the sign or the unit of measure that keeps a cleaned cell from being a number, or else "".
func Qualifier(cell []byte) string {
	if len(cell) > LongestAmount {
		return ""
	} else if parts := qualified.FindSubmatch(cell); parts != nil {
		return string(parts[1]) + string(parts[2])
	}
	return ""
}
