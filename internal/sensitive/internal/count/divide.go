package count

import (
	"math/bits"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// zerosFirst moves the keys whose given bit is zero to the front, and counts them. Rows,
// unless empty, move with their keys.
//
// It gathers the bits of 64 keys at each end, and then swaps those that are on the wrong
// side. A branch on each key could not be predicted.
func zerosFirst(keys []uint64, rows []uint32, bit uint) int {
	// swap pairs off the places marked in two words, until one has none left.
	swap := func(firstAt int, first uint64, secondAt int, second uint64) (_, _ uint64) {
		for ; first != 0 && second != 0; first, second = first&(first-1), second&(second-1) {
			i, j := firstAt+bits.TrailingZeros64(first), secondAt+bits.TrailingZeros64(second)
			keys[i], keys[j] = keys[j], keys[i]
			if len(rows) > 0 {
				rows[i], rows[j] = rows[j], rows[i]
			}
		}
		return first, second
	}
	low, high := 0, len(keys) // the keys before low have zeros, and those from high on ones
	for ones, zeros := uint64(0), uint64(0); high-low >= 128; {
		if ones == 0 {
			ones = vector.Bits(keys[low:low+64], bit)
		}
		if zeros == 0 {
			zeros = ^vector.Bits(keys[high-64:high], bit)
		}
		ones, zeros = swap(low, ones, high-64, zeros)
		if ones == 0 {
			low += 64
		}
		if zeros == 0 {
			high -= 64
		}
	}

	// The rest fit in two words, and counting them shows where the sides meet.
	lowest := func(n int) uint64 { return 1<<uint(max(n, 0)) - 1 }
	left, middle := high-low, min(low+64, high)
	early, late := vector.Bits(keys[low:middle], bit), uint64(0)
	if middle < high {
		late = vector.Bits(keys[middle:high], bit)
	}
	front := left - bits.OnesCount64(early) - bits.OnesCount64(late)
	ones, _ := swap(low, early&lowest(front), low, ^early&lowest(left)&^lowest(front))
	_, zeros := swap(low, ones, middle, ^late&lowest(left-64)&^lowest(front-64))
	swap(middle, late&lowest(front-64), middle, zeros)
	return low + front
}
