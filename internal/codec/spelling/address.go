package spelling

import "regexp"

var address = regexp.MustCompile(`\S@\S+\.\pL`)

// IsAddress reports whether text holds what looks like an e-mail address.
func IsAddress(text string) bool { return address.MatchString(text) }
