// Package message attaches a remedy to an error, and holds the small pieces of
// wording that messages share.
package message

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

type advised struct {
	cause  error
	remedy string
}

// WithRemedy returns err followed, on an indented second line, by what to do about
// it. A further remedy continues that line.
func WithRemedy(err error, format string, args ...any) error {
	return &advised{err, fmt.Sprintf(format, args...)}
}

func (a *advised) Error() string {
	if _, has := errors.AsType[*advised](a.cause); has {
		return a.cause.Error() + " " + a.remedy
	}
	return a.cause.Error() + "\n  " + a.remedy
}

func (a *advised) Unwrap() error { return a.cause }

type marked struct {
	error
	kind error
}

// Mark returns err with its text unchanged, but matching kind in errors.Is.
func Mark(err, kind error) error { return marked{err, kind} }

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// In puts the name of a file or a table before an error, if there is one.
func In(name string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// ErrOption marks options that are wrong whatever the table holds.
var ErrOption = errors.New("invalid option")

// BadOption is WithRemedy, for an error that is marked as ErrOption.
func BadOption(cause error, format string, args ...any) error {
	return Mark(WithRemedy(cause, format, args...), ErrOption)
}

// Number spells a count with commas between the thousands.
func Number[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Count spells a count with its noun: "1 row", "1,200 rows".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Names lists names in quotes, and shortens a list too long to read.
func Names(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += " and " + Number(len(names)-most) + " more"
	}
	return list
}

// FirstOn says where the first of some rows is. A table in an engine has no lines, which is zero.
func FirstOn(line int64) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" (first on line %d)", line)
}

// ShellWord quotes a text, if need be, for a command that is to be pasted into a POSIX shell.
func ShellWord(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
