package rows

import (
	"context"
	"hash/maphash"

	"github.com/moraine/moraine/internal/memory"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Keyed is the file of a linked table. It keeps the keys of every record that has all its fields, even one
// that gives no row: the rows below that record must not be taken for someone else's.
type Keyed struct {
	Table *Table
	Tally *Tally
	// Keys has each record's cell for each of the binding's keys. A blank one is the empty id.
	Keys []*People
	// Lines holds each record's line, and Rows its row in the table, or NoRow.
	Lines []int64
	Rows  []int32
	// holders has, for each cell of each of the tally's suspects, a hash of its record's last key.
	holders [][]uint64
}

// NoRow stands for a record that is left out.
const NoRow = -1

// ReadKeyed is Read for a file with keys.
func ReadKeyed(ctx context.Context, stream *records.Stream, room Room) (*Keyed, error) {
	const perRecord, perKey = 96, 128 // at most, here and in joining
	binding, guard, usable := stream.Binding, new(memory.Guard), int32(0)
	k := &Keyed{Table: New(binding.Schema), Tally: NewTally(binding)}
	k.Tally.Origin = stream.Origin
	k.holders = make([][]uint64, len(k.Tally.Suspects))
	for range binding.Keys {
		k.Keys = append(k.Keys, new(People))
	}
	err := stream.Feed(ctx, func() records.Sink {
		c, keys := newCoder(binding), make([]textList, len(binding.Keys))
		var lines []int64
		var gaveRow []bool
		holders := make([][]uint64, len(k.holders))
		record := func(r records.Record) {
			if leftOut := c.tally.LeftOut; c.add(r) {
				lines, gaveRow = append(lines, r.Line), append(gaveRow, c.tally.LeftOut == leftOut)
				for i, key := range binding.Keys {
					c.tally.checkText(r.Line, r.Fields[key.Field])
					keys[i].add(records.PersonIn(r.Fields[key.Field]))
				}
				for i, s := range c.tally.Suspects {
					if len(holders[i]) < len(s.Hashes) {
						holders[i] = append(holders[i], maphash.Bytes(suspectSeed, records.PersonIn(r.Fields[binding.Keys[len(keys)-1].Field])))
					}
				}
			}
		}
		return records.Sink{Record: record, Flush: func() error {
			taken := 8*len(c.codes) + perRecord*len(lines)
			for i := range keys {
				taken += len(keys[i].text) + perKey*len(lines)
				k.Keys[i].take(&keys[i])
			}
			for i := range holders {
				k.holders[i], holders[i] = append(k.holders[i], holders[i]...), holders[i][:0]
			}
			for _, gave := range gaveRow {
				k.Rows = append(k.Rows, NoRow)
				if gave {
					k.Rows[len(k.Rows)-1], usable = usable, usable+1
				}
			}
			k.Lines, lines, gaveRow = append(k.Lines, lines...), lines[:0], gaveRow[:0]
			return k.admit(c, guard, room, int64(taken), float64(perRecord+perKey*len(keys))/2)
		}}
	})
	return k, err
}

// admit flushes a coder, and asks whether there is room for the work ahead.
func (k *Keyed) admit(c *coder, guard *memory.Guard, room Room, taken int64, toJoinRecord float64) error {
	if len(k.Lines) > MaxRows {
		return errTooManyRows
	}
	if len(k.Table.Columns) == 0 {
		k.Tally.absorb(c.tally)
	} else if err := c.flush(k.Table, k.Tally); err != nil {
		return err
	}
	people := float64(k.Keys[len(k.Keys)-1].IDs.Len())
	if err := guard.Admit("the table", taken, int64(toJoinRecord*float64(len(k.Lines))+room.Work.Bytes(people))); err != nil {
		return message.WithRemedy(err, "%s", room.Remedy)
	}
	return nil
}

// CountSuspectsByPerson is for a long file, whose last key names people. It keeps each person's value of a suspect once, and
// drops the suspects that vary within people, as those name something else.
func (k *Keyed) CountSuspectsByPerson() {
	nobody := maphash.Bytes(suspectSeed, nil)
	for i := range k.Tally.Suspects {
		s, pairs, values, varying := &k.Tally.Suspects[i], map[[2]uint64]bool{}, map[uint64]int{}, int64(0)
		cells := s.Hashes
		s.Hashes = nil
		for at, cell := range cells {
			if pair := [2]uint64{k.holders[i][at], cell}; !pairs[pair] && pair[0] != nobody {
				s.Hashes, pairs[pair] = append(s.Hashes, cell), true
				values[pair[0]]++
				if values[pair[0]] == 2 {
					varying++
				}
			}
		}
		if VariesWithinPeople(varying, int64(len(values))) {
			s.Hashes = nil
		}
		s.Shaped = s.Shaped * int64(len(s.Hashes)) / int64(max(1, len(cells)))
	}
}

// VariesWithinPeople takes the number of people with several values of a column, and with any.
func VariesWithinPeople(several, people int64) bool { return 100*several > 5*people }
