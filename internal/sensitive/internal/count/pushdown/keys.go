package pushdown

import (
	"math/big"
	"math/bits"

	"github.com/moraine/moraine/internal/query/partition"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// A row's key has one bit for each step of a partition, saying which side of that cut the row
// is on. So the rows of a cell are those whose keys lie in one range. A key comes in words,
// the first step in the highest bit. Above a word, a BIGINT has room for the number of a cell.
const wordSteps = 38

func stepBit(step int) int64 { return 1 << (wordSteps - 1 - step%wordSteps) }

// keyWords returns the first words of a row's key.
func keyWords(b *sql.Builder, p *partition.Partition, words int) []sql.Expr {
	positions, terms := make([]*position, p.NumAxes()), make([][]sql.Expr, words)
	for i := range min(p.NumSteps(), words*wordSteps) {
		step := p.Step(i)
		if positions[step.Axis] == nil {
			positions[step.Axis] = positionOf(b, p.Axis(int(step.Axis)))
		}
		at := positions[step.Axis]
		term := b.F("CASE WHEN $1 THEN $2 ELSE 0 END", at.missing, stepBit(i))
		if step.Bit != partition.Presence {
			half, place := at.bit(int(step.Bit))
			term = b.Shifted(b.F("$1 & $2", half, int64(1)<<place), wordSteps-1-i%wordSteps-place)
		}
		terms[i/wordSteps] = append(terms[i/wordSteps], term)
	}
	key := make([]sql.Expr, words)
	for k := range key {
		key[k] = b.Name(b.Sum(terms[k]))
	}
	return key
}

// A position is the first bits of an Axis.Position, all zero for a missing value. Up to
// highBits of them are in high, and the rest in low.
type position struct {
	missing   sql.Expr
	high, low sql.Expr
	bits      int
}

const highBits = 32

// bit returns where the bit of that number is, counting from the highest.
func (p *position) bit(number int) (half sql.Expr, place int) {
	if number < highBits {
		return p.high, min(p.bits, highBits) - 1 - number
	}
	return p.low, p.bits - 1 - number
}

// positionOf works in whole numbers. For K codes, the first n bits of a position are
// ⌊code·2^n/K⌋. If it is halved and moved by f·2^-n, they are ⌊(code·2^(n-1) + ⌊f·K⌋)/K⌋.
func positionOf(b *sql.Builder, axis partition.Axis) *position {
	code := b.Column(cellColumn(axis.Column))
	p := &position{missing: b.F("$1 > $2", code, axis.Signed(axis.LastPositioned())), bits: axis.Bits()}
	if p.bits == 0 {
		return p
	}
	codes, power := new(big.Int).SetUint64(axis.LastPositioned()), p.bits
	codes.Add(codes, big.NewInt(1))
	offset, shifted := axis.Offset()
	if shifted {
		power--
	}
	moved := new(big.Int).SetUint64(offset)
	moved.Rsh(moved.Mul(moved, codes), uint(64-p.bits))
	present := func(value sql.Expr) sql.Expr { return b.Let("CASE WHEN $1 THEN 0 ELSE $2 END", p.missing, value) }
	if bits.Len64(axis.Last())+p.bits < 63 {
		p.high = present(b.Quotient(b.F("$1 * $2 + $3", code, int64(1)<<power, moved.Int64()), codes.Int64()))
		return p
	}
	// Long division in two steps stays within the 38 digits of Spark's decimals.
	wide := func(x *big.Int) sql.Expr { return b.F("CAST($1 AS DECIMAL(31, 0))", x.String()) }
	twoTo := func(power int) sql.Expr { return b.F("$1", int64(1)<<power) }
	lowBits := max(0, p.bits-highBits)
	movedHigh, movedLow := new(big.Int).DivMod(moved, big.NewInt(1<<lowBits), new(big.Int))
	dividend := b.Let("CAST(CAST($1 AS DECIMAL(20, 0)) - $2 AS DECIMAL(20, 0)) * $3 + $4", code, axis.Signed(0), twoTo(power-lowBits), wide(movedHigh))
	p.high = present(b.WideQuotient(dividend, wide(codes)))
	p.low = present(b.WideQuotient(b.F("CAST($1 % $2 AS DECIMAL(20, 0)) * $3 + $4", dividend, wide(codes), twoTo(lowBits), movedLow.Int64()), wide(codes)))
	return p
}
