package spelling

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The functions here take eight characters at once, as a word with the first in its lowest
// byte. A loop over digits would end at a place that the processor cannot predict.

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

// above9 sets the high bit of the first byte that is above 9, and of no earlier one. It
// may set it in a later byte that is not.
func above9(word uint64) uint64 { return (word + 0x76*eachByte | word) & (0x80 * eachByte) }

// shortDigits reads a cell of one to eight bytes: digits, and at most one decimal mark
// after the first. It needs a capacity of eight, and shifts out what is not the cell's.
func shortDigits(cell []byte, mark byte) (value int64, places int, ok bool) {
	word := (binary.LittleEndian.Uint64(cell[:8]) ^ zeros) << (uint(64-8*len(cell)) % 64)
	if odd := above9(word); odd != 0 {
		at := uint(bits.TrailingZeros64(odd)) & 56
		places = 7 - int(at/8)
		if byte(word>>at) != mark^'0' || places == len(cell)-1 {
			return 0, 0, false
		}
		before := uint64(1)<<at - 1
		word = word&before<<8 | word&^(before<<8|0xff)
		if above9(word) != 0 {
			return 0, 0, false
		}
	}
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32)), places, true
}

// eightDigits returns the digits of a number below 10^8, as bytes from 0 to 9.
func eightDigits(value uint32) uint64 {
	word := uint64(value/10000) | uint64(value%10000)<<32
	hundreds := word * 10486 >> 20 & 0x0000007f0000007f
	word = hundreds | (word-100*hundreds)<<16
	tens := word * 103 >> 10 & 0x000f000f000f000f
	return tens | (word-10*tens)<<8
}

// appendShort spells size × 10^-places, for a size below 10^8 and at most seven places. If
// trimmed, it leaves out the zeros at the end of the decimals.
func appendShort(dst []byte, size uint32, places int, trimmed bool) []byte {
	const room = 17
	start, digits := len(dst), eightDigits(size)
	dst = slices.Grow(dst, room)
	text := dst[start : start+room]
	skipped := min(bits.TrailingZeros64(digits)/8, 7-places)
	whole := 8 - places - skipped
	binary.LittleEndian.PutUint64(text, (digits|zeros)>>(8*uint(skipped)%64))
	text[whole] = '.'
	binary.LittleEndian.PutUint64(text[whole+1:], (digits|zeros)>>(8*uint(8-places)%64))
	if trimmed {
		places -= min(places, bits.LeadingZeros64(digits)/8)
	}
	return dst[:start+whole+min(places, 1)+places]
}
