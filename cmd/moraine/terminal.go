package main

import (
	"io"
	"os"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Words for people go through these. Rows, drafts and JSON go to os.Stdout as they are.
var stdout, stderr io.Writer = escaper{os.Stdout}, escaper{os.Stderr}

// An escaper keeps a file's name or text from steering the terminal. Each write must hold whole characters.
type escaper struct{ to io.Writer }

func (e escaper) Write(text []byte) (int, error) {
	var safe []byte
	for rest := text; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 || unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t' {
			quoted := strconv.Quote(string(rest[:size]))
			safe = append(safe, quoted[1:len(quoted)-1]...)
		} else {
			safe = append(safe, rest[:size]...)
		}
		rest = rest[size:]
	}
	_, err := e.to.Write(safe)
	return len(text), err
}
