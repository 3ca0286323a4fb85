package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
)

// categories codes a value by its place in the schema's list.
type categories struct {
	values   []string
	codes    map[string]uint64 // by each value as listed, and as cleaned
	folded   map[string]uint64 // by spelling.FoldValue, where that names one value
	likely   []uint32          // by slot, the code to try before the map
	glances  []glance          // by code
	other    uint64
	pools    bool // unlisted values count as other
	nullable bool
}

func newCategories(spec Spec) (coding, uint64, error) {
	if len(spec.Values) == 0 {
		return nil, 0, message.WithRemedy(errors.New("it needs a list of values"),
			"Add `values: [...]` from what is publicly known. `other: other` pools any that you leave out.")
	}
	if len(spec.Values) > MaxValues {
		return nil, 0, message.WithRemedy(fmt.Errorf("too many values: the limit is %s in a column", message.Number(MaxValues)),
			"List the common ones, and pool the rest with `other`.")
	}
	c := &categories{values: spec.Values, codes: map[string]uint64{}, pools: spec.Other != "", nullable: spec.Nullable}
	if c.pools && !slices.Contains(c.values, spec.Other) {
		c.values = append(slices.Clip(c.values), spec.Other)
	}
	for code, value := range c.values {
		if spelling.IsBlank([]byte(value)) {
			return nil, 0, ErrBlankValue
		}
		if _, listed := c.codes[value]; listed {
			return nil, 0, message.WithRemedy(fmt.Errorf("the value %.60q is listed twice", value), "Remove one of the two.")
		}
		c.codes[value] = uint64(code)
	}
	for code, value := range c.values {
		cleaned := string(spelling.Clean([]byte(value)))
		if _, taken := c.codes[cleaned]; !taken {
			c.codes[cleaned] = uint64(code)
		}
	}
	c.other = c.codes[spec.Other]
	c.fold()
	c.likely = make([]uint32, 1<<min(bits.Len(uint(len(c.values)))+4, 18))
	for code, value := range c.values {
		c.glances = append(c.glances, glanceAt([]byte(value)))
		c.likely[c.slot(c.glances[code])] = uint32(code)
	}
	return c, uint64(len(c.values) - 1), nil
}

// fold lets a value be spelled in other ways, unless the list tells those apart.
func (c *categories) fold() {
	c.folded = map[string]uint64{}
	truths := map[bool]uint64{}
	var shared []string
	answers := 0
	for code, value := range c.values {
		folded := spelling.FoldValue(spelling.Clean([]byte(value)))
		if _, taken := c.folded[folded]; taken {
			shared = append(shared, folded)
		}
		c.folded[folded] = uint64(code)
		if c.pools && uint64(code) == c.other {
			continue
		}
		if truth, ok := spelling.Truth(folded); ok {
			truths[truth] = uint64(code)
		}
		answers++
	}
	for _, folded := range shared {
		delete(c.folded, folded)
	}
	if answers != 2 || len(truths) != 2 { // in a longer list, F or 1 may mean anything
		return
	}
	for truth, code := range truths {
		for _, word := range spelling.Truths[truth] {
			if _, taken := c.folded[word]; !taken {
				c.folded[word] = code
			}
		}
	}
}

// ErrBlankValue refuses a listed value that could not be told from a missing one.
var ErrBlankValue = message.WithRemedy(errors.New("a value is empty or null"),
	"For missing values use `nullable: true`. For the word null, put it in quotes.")

// A glance is a cell's length and ends, which is all of a short cell.
type glance struct {
	ends   uint64
	length int
}

func glanceAt(cell []byte) glance {
	switch n := len(cell); {
	case n >= 8:
		return glance{binary.LittleEndian.Uint64(cell) ^ bits.RotateLeft64(binary.LittleEndian.Uint64(cell[n-8:]), 29), n}
	case n >= 4:
		return glance{uint64(binary.LittleEndian.Uint32(cell)) | uint64(binary.LittleEndian.Uint32(cell[n-4:]))<<32, n}
	case n > 0:
		return glance{uint64(cell[0])<<8 | uint64(cell[n/2])<<16 | uint64(cell[n-1])<<24, n}
	}
	return glance{}
}

func (c *categories) slot(g glance) uint64 {
	slot, _ := bits.Mul64((g.ends+uint64(g.length))*0x9e3779b97f4a7c15, uint64(len(c.likely)))
	return slot
}

// guess tries the one value that a cell is likely to be. A collision just sends the
// cell on to the map, which is three times as slow.
func (c *categories) guess(cell []byte) (code uint64, right bool) {
	g := glanceAt(cell)
	code = uint64(c.likely[c.slot(g)])
	return code, c.glances[code] == g && (len(cell) < 8 || c.values[code] == string(cell))
}

func (c *categories) encode(cell []byte) (uint64, Reading) {
	if code, right := c.guess(cell); right {
		return code, Kept
	}
	if code, listed := c.codes[string(cell)]; listed {
		return code, Kept
	}
	cell = spelling.Clean(cell)
	if code, listed := c.codes[string(cell)]; listed {
		return code, Kept
	}
	if !spelling.IsMissing(cell) { // NaN is not the province of Nan
		if code, listed := c.folded[spelling.FoldValue(cell)]; listed {
			return code, Kept
		}
	} else if len(cell) == 0 || c.nullable || !c.pools { // else pooling "NA" at least keeps its row
		return 0, Empty
	}
	if c.pools {
		return c.other, Pooled
	}
	return 0, Unreadable
}

func (c *categories) appendValue(dst []byte, code uint64) []byte {
	return append(dst, c.values[code]...)
}

func (c *categories) explain(cell []byte) string {
	text := string(cell)
	if slices.ContainsFunc(c.values, func(value string) bool { return strings.EqualFold(value, text) }) {
		return "They differ only in upper and lower case from more than one listed value, or from a word for missing. Add them to `values`."
	}
	if c.pools {
		return ""
	}
	return "Add them to `values`, or pool them with `other: other`."
}
