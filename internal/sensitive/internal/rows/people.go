package rows

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/moraine/moraine/internal/parallel"
)

// People says whose each row of a table is. Ids are compared whole, not by a hash:
// two people taken for one would share a cap, and so change each other's rows.
type People struct {
	// IDs lists the people that have a row, in the order of their first.
	IDs Distinct
	// Of holds each row's place in IDs.
	Of []uint32
}

// take empties a list of the next rows' ids.
func (p *People) take(ids *textList) {
	for _, person := range p.IDs.number(ids) {
		p.Of = append(p.Of, person)
	}
}

// BySize returns how many people have each number of rows.
func (p *People) BySize() map[int64]int64 {
	people := map[int64]int64{}
	for _, size := range p.sizes() {
		people[int64(size)]++
	}
	return people
}

// sizes returns each person's number of rows.
func (p *People) sizes() []int {
	sizes := make([]int, p.IDs.Len())
	for _, person := range p.Of {
		sizes[person]++
	}
	return sizes
}

// Rows returns each person's rows, in order.
func (p *People) Rows() [][]uint32 {
	all, rows := make([]uint32, len(p.Of)), make([][]uint32, p.IDs.Len())
	for person, size := range p.sizes() {
		rows[person], all = all[:0:size], all[size:]
	}
	for row, person := range p.Of {
		rows[person] = append(rows[person], uint32(row))
	}
	return rows
}

// Capped returns a table with at most limit rows of each person, chosen at random by
// the salt, and without their ids.
//
// Privacy: which of a person's rows stay depends on that person's id and rows alone.
// So adding a person adds at most limit rows, and changes no other.
// See docs/design/privacy.md#people.
func (t *Table) Capped(limit int, salt uint64) *Table {
	const peoplePerJob = 256
	byPerson, dropped := t.People.Rows(), make([]bool, t.rows)
	parallel.Stretches(len(byPerson), peoplePerJob, func(first, end int) {
		var lots []lot
		for person := first; person < end; person++ {
			if len(byPerson[person]) > limit {
				lots = t.drawLots(lots[:0], t.People.IDs.At(person), byPerson[person], salt)
				for _, loser := range lots[limit:] {
					dropped[loser.row] = true
				}
			}
		}
	})
	capped := New(t.Schema)
	capped.Texts = t.Texts
	var codes []uint64
	for row := range t.rows {
		for j := 0; j < len(t.Columns) && !dropped[row]; j++ {
			codes = append(codes, t.Columns[j].At(uint32(row)))
		}
		if (row+1)%BatchRows == 0 || row+1 == t.rows {
			capped.Append(codes) // cannot fail: it has no more rows than t
			codes = codes[:0]
		}
	}
	return capped
}

type lot struct {
	digest [sha256.Size]byte
	row    uint32
}

// SpellSalt returns a salt as it enters the lots.
func SpellSalt(salt uint64) string { return strconv.FormatUint(salt, 16) }

// drawLots orders one person's rows by a digest of their codes, so that the order of the file
// does not matter. Equal rows are numbered, or they would stay or go together. The digest is of text,
// because an engine must draw the same lots. It must not collide: other rows could sway a tie.
func (t *Table) drawLots(lots []lot, id []byte, rows []uint32, salt uint64) []lot {
	appendDigest := func(dst, text []byte) []byte {
		digest := sha256.Sum256(text)
		return hex.AppendEncode(dst, digest[:])
	}
	text := appendDigest([]byte(SpellSalt(salt)+"|"), id)
	start := len(text)
	for _, row := range rows {
		text = text[:start]
		for j := range t.Columns {
			if code := t.Columns[j].At(row); t.Texts[j] == nil {
				text = strconv.AppendInt(append(text, '|'), t.Schema.Columns[j].Signed(code), 10)
			} else { // a text's number depends on other people's rows
				text = appendDigest(append(text, '|'), t.Texts[j].At(int(code)))
			}
		}
		lots = append(lots, lot{sha256.Sum256(text), row})
	}
	byDigest := func(a, b lot) int { return bytes.Compare(a.digest[:], b.digest[:]) }
	slices.SortFunc(lots, byDigest)
	var previous [sha256.Size]byte
	var copies int64
	for i := range lots {
		copies++
		if lots[i].digest != previous {
			previous, copies = lots[i].digest, 1
		}
		text = strconv.AppendInt(append(hex.AppendEncode(text[:0], previous[:]), '|'), copies, 10)
		lots[i].digest = sha256.Sum256(text)
	}
	slices.SortFunc(lots, byDigest)
	return lots
}
