package vector

import "encoding/binary"

// Bits gathers one bit of each of at most 64 words, the first word's lowest.
func Bits(words []uint64, bit uint) uint64 {
	if hasAVX2 {
		return bitsWide(words, uint64(bit%64))
	}
	return bitsPlainly(words, bit)
}

func bitsPlainly(words []uint64, bit uint) (gathered uint64) {
	for i := len(words) - 1; i >= 0; i-- {
		gathered = gathered<<1 | words[i]>>(bit%64)&1
	}
	return gathered
}

// Matches has a bit for each byte of a block that is a or b, the first byte's lowest.
func Matches(block *[64]byte, a, b byte) uint64 {
	if hasAVX2 {
		return matchesWide(block, a, b)
	}
	return matchesByWords(block, a, b)
}

func matchesByWords(block *[64]byte, a, b byte) (marks uint64) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for i := 0; i < len(block); i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		x, y := word^ones*uint64(a), word^ones*uint64(b)
		highs := ^((x&lows+lows|x)&(y&lows+lows|y) | lows)
		marks = marks>>8 | highs*0x0002040810204081&(0xff<<56) // the product lines them up in its top byte
	}
	return marks
}
