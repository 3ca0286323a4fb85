// Package tabletest has a table that tests of both readers and writers use.
package tabletest

import (
	"math/rand/v2"

	"github.com/moraine/moraine/internal/schema"
)

// EveryType has each type with few values, for a dictionary, and with many.
const EveryType = `{name: a, type: category, values: [z, é, a], nullable: true}, {name: b, type: category, values: [one]},
  {name: c, type: category, values: ["true", "false"], nullable: true}, {name: d, type: category, values: ["false", "true"]},
  {name: e, type: integer, min: -3, max: 300, nullable: true}, {name: f, type: integer, min: -9223372036854775808, max: 9223372036854775807, nullable: true},
  {name: g, type: number, min: -1, max: 1, decimals: 1}, {name: h, type: number, min: -90, max: 90}, {name: i, type: number, min: -1e300, max: 1e300},
  {name: j, type: number, min: -9e16, max: 9e16, decimals: 2, nullable: true},
  {name: k, type: date, min: 1969-12-01, max: 1970-02-01}, {name: l, type: date, min: 1800-01-01, max: 2100-01-01, nullable: true},
  {name: m, type: datetime, min: 0001-01-01, max: 9999-12-31, format: "DD/MM/YYYY HH:mm"},
  {name: n, type: datetime, min: 1900-01-01, max: 2100-01-01, format: "YYYY-MM-DDTHH:mm:ss.SSSSSSSZ"}`

// RandomCodes returns the same rows at every call, with each column's last code among them.
func RandomCodes(s *schema.Schema, rows int) (codes []uint64) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		for _, column := range s.Columns {
			codes = append(codes, []uint64{column.Last(), random.Uint64N(max(1, column.Last()))}[min(row%7, 1)])
		}
	}
	return codes
}
