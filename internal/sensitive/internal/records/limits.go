package records

import (
	"errors"
	"fmt"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/message"
)

// Limits that all formats share, far above real use.
const (
	MaxRecordBytes = 16 << 20
	// A compressed file may unpack to freeBytes, and maxRatio times its size on top.
	// A higher ratio would let in more tables of constants, and make a bomb slower to refuse.
	freeBytes = 32 << 20
	maxRatio  = 200
)

// ErrOverpacked is the refusal of a file that is absurdly compressed.
var ErrOverpacked = message.WithRemedy(
	fmt.Errorf("the file unpacks to more than %d MiB plus %d times its size", freeBytes>>20, maxRatio),
	"If it is a real table, save it as CSV without compression.")

// MaxUnpacked returns the most that so many compressed bytes may unpack to.
func MaxUnpacked(packed int64) int64 { return freeBytes + maxRatio*packed }

// RepeatCost is what each use of a stored text counts against that limit. A file that
// stores a text once could otherwise have a huge one read in each of a million rows.
func RepeatCost(text []byte) int64 { return int64(max(0, len(text)-codec.MaxTextBytes)) }

// ErrDamaged marks a file whose structure is broken.
var ErrDamaged = errors.New("damaged or cut short")

// Damaged returns the refusal of a broken file of the given kind. It takes no cause,
// because a library's error may quote a cell or say how far the rows go.
func Damaged(kind string) error {
	return message.WithRemedy(fmt.Errorf("the %s is %w", kind, ErrDamaged), "Copy or export it again.")
}
