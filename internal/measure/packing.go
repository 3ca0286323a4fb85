package measure

import (
	"math/bits"

	"github.com/moraine/moraine/internal/numeric/vector"
)

// A packing fits a row's codes into few words. Shuffling a block is a cache miss for each
// row, unless the whole block is small.
type packing struct {
	fields []field // by column
	words  int     // in a row
}

type field struct {
	word  int
	shift uint
	mask  uint64
}

// newPacking takes each column's last code.
func newPacking(lasts []uint64) (p packing) {
	used := 64
	for _, last := range lasts {
		width := max(1, bits.Len64(last))
		if used+width > 64 {
			p.words, used = p.words+1, 0
		}
		p.fields = append(p.fields, field{p.words - 1, uint(used), 1<<width - 1})
		used += width
	}
	return p
}

// scatter puts a part's rows in their places in a block.
func (p packing) scatter(block []uint64, places []uint32, from *part) {
	words := p.words
	from.packed = vector.Resize(from.packed, len(places)*words)
	packed := from.packed
	clear(packed)
	for j, f := range p.fields {
		for i, code := range from.codes[j*len(from.points):][:len(places)] {
			packed[i*words+f.word] |= code << (f.shift % 64)
		}
	}
	// In a loop of its own, its cache misses overlap.
	for i, place := range places {
		for k := range words {
			block[int(place)*words+k] = packed[i*words+k]
		}
	}
}

// unpack returns packed rows as one row's codes after another's, in the space of codes.
func (p packing) unpack(codes, packed []uint64) []uint64 {
	codes = vector.Resize(codes, len(packed)/p.words*len(p.fields))
	for rest := codes; len(packed) > 0; rest, packed = rest[len(p.fields):], packed[p.words:] {
		for j, f := range p.fields {
			rest[j] = packed[f.word] >> (f.shift % 64) & f.mask
		}
	}
	return codes
}
