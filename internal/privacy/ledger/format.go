package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// Format is the version of the file. Every version must stay readable, and keeps a sample in testdata.
const Format = 2

// Magic starts every ledger.
const Magic = "moraine-ledger "

// maxBytes is room for over a hundred thousand charges.
const maxBytes = 16 << 20

var entryKeys = map[int][]string{1: {"date", "what", "epsilon", "delta"}, 2: {"date", "what", "output", "purpose", "epsilon", "delta", "rho", "reserve"}}

// lineIn spells a charge in a ledger's own format. The first has no keys for the output and the purpose.
func (e Entry) lineIn(format int) []byte {
	if format > 1 {
		return line(e)
	}
	return line(struct {
		Date string `json:"date"`
		What string `json:"what"`
		Amount
	}{e.Date, strings.Join(slices.DeleteFunc([]string{e.What, e.Output, e.Purpose}, func(text string) bool { return text == "" }), "; "), e.Amount})
}

func line(value any) []byte {
	text, _ := json.Marshal(value) // of plain structs
	return append(text, '\n')
}

func damaged(number int, cause error) error {
	first, _, _ := strings.Cut(cause.Error(), "\n")
	return message.WithRemedy(fmt.Errorf("line %d is damaged: %s", number, first), "Mend it, or restore the ledger from a copy. A new one would forget what was spent.")
}

// decode reads a line strictly, because a key that was passed over could be a charge forgotten.
func decode(text []byte, into any, keys ...string) error {
	var present map[string]json.RawMessage
	if err := json.Unmarshal(text, &present); err != nil {
		return err
	}
	for _, key := range keys {
		if len(present) != len(keys) || present[key] == nil || string(present[key]) == "null" {
			return fmt.Errorf("its keys must be %s", strings.Join(keys, ", "))
		}
	}
	return json.Unmarshal(text, into)
}

// versionIn reads a ledger's first line.
func versionIn(file io.Reader) (version string, isLedger bool) {
	line, _ := bufio.NewReader(io.LimitReader(spelling.Decode(file), maxBytes)).ReadString('\n')
	return strings.CutPrefix(line, Magic)
}

// isTorn reports whether an unfinished last line is one charge that a crash cut short, and not
// several that the disk has zeroed.
func isTorn(line []byte) bool {
	const shortestCharge = len(`{"date":"2026-12-31","what":"emd mean","epsilon":1,"delta":0}`)
	written, _, hasZeros := bytes.Cut(line, []byte{0})
	if hasZeros && len(line) >= 2*shortestCharge {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(written)).Decode(new(any))
	return err == io.ErrUnexpectedEOF || err == io.EOF
}

// parse also returns the length of the text that it took in. It leaves a last charge that was
// cut off as it was written: its run drew no noise, as that waits for the whole line to be on disk.
func parse(text []byte) (_ *Book, length int, _ error) {
	version, isLedger := versionIn(bytes.NewReader(text))
	if !isLedger || len(text) > maxBytes {
		return nil, 0, message.WithRemedy(errors.New("this is not a Moraine ledger"), "`moraine ledger init` makes one.")
	}
	format, err := strconv.Atoi(strings.TrimSpace(version))
	if err != nil || format < 1 {
		return nil, 0, damaged(1, errors.New("it has no format version"))
	} else if format > Format {
		return nil, 0, message.WithRemedy(fmt.Errorf("it has the newer format %d, and this version of Moraine reads up to %d", format, Format), "Upgrade Moraine.")
	}
	book, number := &Book{Format: format}, 0
	for line := range bytes.Lines(text) {
		var entry Entry
		number++
		switch {
		case number == 1 || len(bytes.TrimSpace(line)) == 0:
		case book.Unit == "":
			err = decode(line, &book.Terms, "epsilon", "delta", "unit")
			if err == nil {
				err = book.Terms.Check()
			}
		case line[len(line)-1] != '\n' && isTorn(line):
			return book, length, nil
		default:
			err = decode(line, &entry, entryKeys[format]...)
			book.Entries = append(book.Entries, entry)
		}
		length += len(line)
		if err != nil {
			return nil, 0, damaged(number, err)
		}
	}
	if book.Unit == "" {
		return nil, 0, damaged(2, errors.New("it has no budget"))
	}
	return book, length, nil
}
