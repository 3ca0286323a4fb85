package rows

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/moraine/moraine/internal/memory"
)

// A textList holds cells end to end, so that adding one allocates nothing.
type textList struct {
	text []byte
	ends []int
}

func (l *textList) add(cell []byte) {
	l.text = append(l.text, cell...)
	l.ends = append(l.ends, len(l.text))
}

func (l *textList) at(i int) []byte {
	start := 0
	if i > 0 {
		start = l.ends[i-1]
	}
	return slices.Clip(l.text[start:l.ends[i]]) // or appending to one cell would change the next
}

// Distinct numbers texts in the order in which they first come. They are compared whole.
// It has pages and a hash table of its own, as a map of millions of strings takes several times as long.
type Distinct struct {
	pages []textList // of PageRows texts each
	// A slot is zero, or 32 bits of a text's hash above its number from 1.
	slots   []uint64
	count   int
	fetched uint64 // keeps the compiler from dropping the loads that fetch slots ahead
}

var distinctSeed = maphash.MakeSeed()

// Len returns how many texts there are.
func (d *Distinct) Len() int { return d.count }

// At returns the text of a number. It must not be changed.
func (d *Distinct) At(number int) []byte { return d.pages[number/PageRows].at(number % PageRows) }

// number yields the place of each of a list's cells with its number, and empties the list.
func (d *Distinct) number(cells *textList) iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		var hashes [64]uint64
		for first := 0; first < len(cells.ends); first += len(hashes) {
			batch := hashes[:min(len(hashes), len(cells.ends)-first)]
			d.makeRoom(len(batch))
			for i := range batch {
				batch[i] = maphash.Bytes(distinctSeed, cells.at(first+i)) >> 32
			}
			for _, hash := range batch { // so that the waits for memory overlap
				d.fetched += d.slots[hash*uint64(len(d.slots))>>32]
			}
			for i, hash := range batch {
				yield(first+i, d.numberOf(cells.at(first+i), hash))
			}
		}
		cells.text, cells.ends = cells.text[:0], cells.ends[:0]
	}
}

func (d *Distinct) numberOf(text []byte, hash uint64) uint32 {
	at := hash * uint64(len(d.slots)) >> 32
	for ; d.slots[at] != 0; at = (at + 1) & uint64(len(d.slots)-1) {
		if number := uint32(d.slots[at]) - 1; d.slots[at]>>32 == hash && bytes.Equal(d.At(int(number)), text) {
			return number
		}
	}
	if d.count == 0 {
		d.pages = []textList{{}}
	} else if d.count%PageRows == 0 { // the next page is likely as full as the last
		size := len(d.pages[len(d.pages)-1].text)
		d.pages = append(d.pages, textList{make([]byte, 0, size+size/32), make([]int, 0, PageRows)})
	}
	d.pages[len(d.pages)-1].add(text)
	d.count++
	d.slots[at] = hash<<32 | uint64(d.count)
	return uint32(d.count - 1)
}

// makeRoom keeps a quarter of the slots free, after up to 64 more texts.
func (d *Distinct) makeRoom(more int) {
	if old := d.slots; d.count+more > len(old)/4*3 {
		d.slots = memory.Make[uint64](max(128, 2*len(old)))
		for _, slot := range slices.DeleteFunc(old, func(slot uint64) bool { return slot == 0 }) {
			at := slot >> 32 * uint64(len(d.slots)) >> 32
			for d.slots[at] != 0 {
				at = (at + 1) & uint64(len(d.slots)-1)
			}
			d.slots[at] = slot
		}
	}
}
