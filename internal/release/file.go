package release

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy"
)

// Format is the version of the file that is written. Every version must stay readable, and
// keeps samples in testdata.
const Format = 3

// Magic starts every release file.
const Magic = "moraine-release "

// MaxBytes is far above the largest release that the limits on models allow.
const MaxBytes = 1 << 30

// Encode returns the file's three lines: the format, the JSON and a checksum.
func (r *Release) Encode() ([]byte, error) {
	b, err := r.body()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(b)
	return frame(Format, text), err
}

func frame(format int, text []byte) []byte {
	file := append(fmt.Appendf(nil, "%s%d\n", Magic, format), text...)
	return fmt.Appendf(file, "\n%s\n", checksumLine(format, text))
}

func checksumLine(format int, text []byte) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s%d\n", Magic, format)
	hash.Write(text)
	hash.Write([]byte("\n"))
	return fmt.Sprintf("sha256 %x", hash.Sum(nil))
}

// ErrInvalid marks a file that is not a release that this version can read.
var ErrInvalid = errors.New("not a readable release")

// ErrTooLarge refuses a file of over MaxBytes.
var ErrTooLarge = refuse(errors.New("the file is larger than a release can be, which is 1 GiB"), "Check that it is the right file.")

func refuse(cause error, remedy string) error {
	return message.Mark(message.WithRemedy(cause, "%s", remedy), ErrInvalid)
}

func damaged(cause error) error {
	return refuse(fmt.Errorf("the release is damaged: %w", cause), "Restore it from a copy. Making a new one spends more privacy budget.")
}

// Read reads and checks a release file. It allows for line ends that were changed
// to CRLF on the way.
func Read(input io.Reader) (*Release, error) {
	buffered := bufio.NewReader(input)
	format, err := readFormat(buffered)
	if err != nil {
		return nil, err
	}
	rest, err := io.ReadAll(memory.Guarded(io.LimitReader(buffered, MaxBytes+1), "the release"))
	if err != nil {
		return nil, err
	} else if len(rest) > MaxBytes {
		return nil, ErrTooLarge
	}
	text, checksum, _ := bytes.Cut(rest, []byte("\n"))
	text = bytes.TrimSuffix(text, []byte("\r"))
	if got, want := string(bytes.TrimSpace(checksum)), checksumLine(format, text); len(got) < len(want) {
		return nil, damaged(errors.New("it is cut short"))
	} else if got != want {
		return nil, damaged(errors.New("its checksum does not match"))
	}
	var b body
	if err := json.Unmarshal(text, &b); err != nil {
		return nil, damaged(err)
	}
	r, err := b.release(format)
	if err != nil {
		return nil, damaged(err)
	}
	return r, nil
}

func readFormat(input *bufio.Reader) (int, error) {
	line, err := input.ReadSlice('\n')
	if err != nil && err != io.EOF && err != bufio.ErrBufferFull {
		return 0, err
	}
	version, isRelease := strings.CutPrefix(string(line), Magic)
	if !isRelease {
		return 0, refuse(errors.New("this is not a Moraine release"), "Use the .moraine file that `moraine synth` saved.")
	}
	format, err := strconv.Atoi(strings.TrimSpace(version))
	if err != nil || format < 1 {
		return 0, damaged(errors.New("it has no format version"))
	}
	if format > Format {
		return 0, refuse(fmt.Errorf("the release has the newer format %d, and this version of Moraine reads up to %d", format, Format), "Upgrade Moraine.")
	}
	return format, nil
}

// ReadEpsilon reads no more of a release than its ε, and checks nothing else.
func ReadEpsilon(input io.Reader) (epsilon privacy.Epsilon, err error) {
	buffered := bufio.NewReader(input)
	if _, err := readFormat(buffered); err != nil {
		return epsilon, err
	}
	decoder := json.NewDecoder(buffered)
	for token := json.Token(nil); token != "epsilon" && err == nil; { // only the method comes before it
		token, err = decoder.Token()
	}
	err = cmp.Or(err, decoder.Decode(&epsilon))
	return epsilon, err
}
