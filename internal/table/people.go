package table

import (
	"cmp"
	"slices"

	"github.com/moraine/moraine/internal/parallel"
)

// People says whose each row of a table is. Ids are compared whole, not by a hash:
// two people taken for one would share a cap, and so change each other's rows.
type People struct {
	// IDs lists the people that have a row, in the order of their first.
	IDs []string
	// Of holds each row's place in IDs.
	Of      []uint32
	numbers map[string]uint32
}

// An idList holds ids end to end, so that coding a row allocates nothing.
type idList struct {
	text []byte
	ends []int
}

func (l *idList) add(id []byte) {
	l.text = append(l.text, id...)
	l.ends = append(l.ends, len(l.text))
}

// take empties a list of the next rows' ids.
func (p *People) take(ids *idList) {
	start, number := 0, uint32(0)
	for i, end := range ids.ends {
		if id := ids.text[start:end]; i == 0 || p.IDs[number] != string(id) { // a person's rows often come together
			var known bool
			if number, known = p.numbers[string(id)]; !known {
				number, p.IDs = uint32(len(p.IDs)), append(p.IDs, string(id))
				p.numbers[p.IDs[number]] = number
			}
		}
		p.Of, start = append(p.Of, number), end
	}
	ids.text, ids.ends = ids.text[:0], ids.ends[:0]
}

// Sizes returns each person's number of rows.
func (p *People) Sizes() []int {
	sizes := make([]int, len(p.IDs))
	for _, person := range p.Of {
		sizes[person]++
	}
	return sizes
}

// Rows returns each person's rows, in order.
func (p *People) Rows() [][]uint32 {
	all, rows := make([]uint32, len(p.Of)), make([][]uint32, len(p.IDs))
	for person, size := range p.Sizes() {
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
// See docs/privacy.md#people.
func (t *Table) Capped(limit int, salt uint64) *Table {
	const peoplePerJob = 256
	byPerson, dropped := t.People.Rows(), make([]bool, t.rows)
	parallel.Each((len(byPerson)+peoplePerJob-1)/peoplePerJob, func(job int) {
		var lots []lot
		for person := job * peoplePerJob; person < min((job+1)*peoplePerJob, len(byPerson)); person++ {
			if len(byPerson[person]) > limit {
				lots = t.drawLots(lots[:0], t.People.IDs[person], byPerson[person], salt)
				for _, loser := range lots[limit:] {
					dropped[loser.row] = true
				}
			}
		}
	})
	capped := New(t.Schema)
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
	hash uint64
	row  uint32
}

// drawLots orders one person's rows by a hash of their codes, so that the order of
// the file does not matter. Equal rows are numbered, or they would stay or go together.
func (t *Table) drawLots(lots []lot, id string, rows []uint32, salt uint64) []lot {
	for _, b := range []byte(id) {
		salt = stir(salt, uint64(b))
	}
	for _, row := range rows {
		hash := salt
		for j := range t.Columns {
			hash = stir(hash, t.Columns[j].At(row))
		}
		lots = append(lots, lot{hash, row})
	}
	byHash := func(a, b lot) int { return cmp.Compare(a.hash, b.hash) }
	slices.SortFunc(lots, byHash)
	var previous, copies uint64
	for i := range lots {
		if copies++; lots[i].hash != previous {
			previous, copies = lots[i].hash, 0
		}
		lots[i].hash = stir(lots[i].hash, copies)
	}
	slices.SortFunc(lots, byHash)
	return lots
}

// stir is the SplitMix64 finaliser. Privacy does not rest on its strength.
func stir(hash, value uint64) uint64 {
	x := hash + 0x9e3779b97f4a7c15 ^ value
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
