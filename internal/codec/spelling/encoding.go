package spelling

import (
	"cmp"
	"fmt"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/moraine/moraine/internal/message"
)

// Decoder returns what turns a named encoding into UTF-8. An empty name is UTF-8 itself.
//
// Privacy: an encoding with shifts is refused, as one row's shift would change the rows after it.
func Decoder(name string) (transform.Transformer, error) {
	encoding, err := htmlindex.Get(cmp.Or(name, "utf-8"))
	if err != nil {
		encoding, err = ianaindex.IANA.Encoding(name)
	}
	switch standard, _ := htmlindex.Name(encoding); {
	case err != nil || encoding == nil || standard == "iso-2022-jp" || standard == "replacement":
		return nil, message.BadOption(fmt.Errorf("%.40q is not an encoding that Moraine reads", name), "Give a name such as windows-1252, windows-1251, shift_jis or utf-16le, or save the file as UTF-8.")
	case standard == "utf-8": // whose faults must stay, to be found
		return transform.Nop, nil
	}
	return encoding.NewDecoder(), nil
}

// ErrNotUTF8 refuses text at some place.
func ErrNotUTF8(place string) error {
	return message.WithRemedy(fmt.Errorf("%s is not UTF-8", place), "Name the file's encoding, such as --encoding windows-1252, or save it as UTF-8.")
}
