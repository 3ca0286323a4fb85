package measure

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/moraine/moraine/internal/codec"
)

func TestStoredBoxesAreChecked(t *testing.T) {
	domains, sides := []codec.Domain{{Top: 9, Ordered: true}}, [][]byte{{0, 4, 5, 4}}
	heavy := append(binary.AppendUvarint(nil, 1<<62), 0)
	for name, stored := range map[string]StoredBoxes{
		"no sides": {nil, []byte{1, 0}}, "an empty column": {[][]byte{{}}, []byte{1, 0}}, "a side past the top": {[][]byte{{5, 5}}, []byte{1, 0}},
		"half a side": {[][]byte{{5}}, []byte{1, 0}}, "a pick past the sides": {sides, []byte{1, 2}}, "half a box": {sides, []byte{1}},
		"no weight": {sides, []byte{0, 0}}, "weights that wrap": {sides, bytes.Repeat(heavy, 5)},
	} {
		if _, err := stored.Load(domains); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
	boxes, err := (&StoredBoxes{sides, []byte{1, 0, 3, 1}}).Load(domains)
	if err != nil {
		t.Fatal(err)
	}
	var counts [10]int
	boxes.Sample(t.Context(), 200, 1, func(codes []uint64) error {
		for _, code := range codes {
			counts[code]++
		}
		return nil
	})
	if counts != [10]int{10, 10, 10, 10, 10, 30, 30, 30, 30, 30} {
		t.Errorf("the codes were drawn %v times", counts)
	}
}
