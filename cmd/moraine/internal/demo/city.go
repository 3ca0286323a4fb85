// Package demo simulates a table worth looking at, and draws a real and a
// synthetic table side by side in a terminal.
package demo

import (
	"math"
	"math/rand/v2"
	"strconv"
)

// Schema describes the simulated table. It leaves out the rider's id.
const Schema = `# Taxi pick-ups in a simulated city. The column rider_id is not listed, so it is
# never written.
columns:
  - {name: latitude, type: number, min: 10.0, max: 10.2, decimals: 5}
  - {name: longitude, type: number, min: -30.3, max: -30.0, decimals: 5}
  - {name: hour, type: integer, min: 0, max: 23}
`

// Header names the simulated table's columns.
var Header = []string{"rider_id", "latitude", "longitude", "hour"}

// The city's bounds, as in Schema.
const (
	south, north = 10.0, 10.2
	west, east   = -30.3, -30.0
)

// Simulate returns the same made-up taxi pick-ups every time: a centre that is busy
// at night, a ring road and an avenue with rush hours, and an airport.
func Simulate(rows int) [][]string {
	random := rand.New(rand.NewPCG(20, 26))
	near := func(centre, spread float64) float64 { return centre + spread*random.NormFloat64() }
	table := make([][]string, rows)
	for i := range table {
		var x, y, hour float64 // x and y are from 0 to 1
		switch place := random.Float64(); {
		case place < 0.22:
			x, y, hour = near(0.36, 0.035), near(0.48, 0.05), near(22, 2)
		case place < 0.66:
			angle, radius := 2*math.Pi*random.Float64(), near(1, 0.035)
			x, y, hour = 0.36+0.27*radius*math.Cos(angle), 0.48+0.38*radius*math.Sin(angle), near(8, 1.3)
		case place < 0.84:
			along := random.Float64()
			x, y, hour = near(0.36+0.52*along, 0.008), near(0.48+0.36*along, 0.008), near(17.5, 1.5)
		case place < 0.93:
			x, y, hour = near(0.89, 0.02), near(0.85, 0.025), near(13, 4)
		default:
			x, y, hour = near(0.84, 0.04), near(0.2, 0.055), near(12, 3)
		}
		degrees := func(low, high, share float64) string {
			return strconv.FormatFloat(low+(high-low)*max(0, min(share, 1)), 'f', 5, 64)
		}
		table[i] = []string{"r" + strconv.Itoa(100000+i), degrees(south, north, y), degrees(west, east, x), strconv.Itoa(int(hour+48) % 24)}
	}
	return table
}
