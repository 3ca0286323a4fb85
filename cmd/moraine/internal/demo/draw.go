package demo

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Two panels of this size fit side by side in 80 columns.
const (
	mapWidth, mapHeight = 36, 15
	hours, barHeight    = 24, 3
)

// A Picture is the shares of a table's rows in each square of the map and each hour.
type Picture struct {
	squares [mapHeight * mapWidth]float64
	hours   [hours]float64
	rows    float64
}

// Add counts a row of latitude, longitude and hour.
func (p *Picture) Add(row []string) {
	bin := func(cell string, from, to float64, bins int) int {
		value, _ := strconv.ParseFloat(cell, 64) // spelled by this program
		return max(0, min(int((value-from)/(to-from)*float64(bins)), bins-1))
	}
	p.squares[bin(row[0], north, south, mapHeight)*mapWidth+bin(row[1], west, east, mapWidth)]++
	p.hours[bin(row[2], -0.5, hours-0.5, hours)]++
	p.rows++
}

// Misplaced returns the share of one picture's rows that would have to move to
// another square for its map to equal the other's.
func Misplaced(a, b *Picture) (share float64) {
	for i := range a.squares {
		share += math.Abs(a.squares[i]/a.rows-b.squares[i]/b.rows) / 2
	}
	return share
}

// Draw prints two pictures side by side, on the first one's scales.
func Draw(w io.Writer, real, synthetic *Picture) {
	pair := func(left, right string) {
		fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("%-*s  %s", mapWidth+2, left, right), " "))
	}
	both := func(text string) { pair(text, text) }
	busiestSquare, busiestHour := slices.Max(real.squares[:])/real.rows, slices.Max(real.hours[:])/real.rows

	pair(" Real (simulated)", " Synthetic (private)")
	both("┌" + strings.Repeat("─", mapWidth) + "┐")
	for line := range mapHeight {
		pair(real.mapLine(line, busiestSquare), synthetic.mapLine(line, busiestSquare))
	}
	both("└" + strings.Repeat("─", mapWidth) + "┘")
	for line := barHeight - 1; line >= 0; line-- {
		pair(real.barLine(line, busiestHour), synthetic.barLine(line, busiestHour))
	}
	both("  hour 0     6     12    18   23")
}

func (p *Picture) mapLine(line int, busiest float64) string {
	shades := []rune(" ·░▒▓█")
	text := []rune("│")
	for _, rows := range p.squares[line*mapWidth:][:mapWidth] {
		// Each shade stands for about three times the rows of the one before.
		level := float64(len(shades)) + math.Log(rows/p.rows/busiest)/math.Log(2.8)
		text = append(text, shades[int(max(0, min(level, float64(len(shades)-1))))])
	}
	return string(text) + "│"
}

func (p *Picture) barLine(line int, busiest float64) string {
	eighths := []rune(" ▁▂▃▄▅▆▇█")
	text := []rune("       ")
	for _, rows := range p.hours {
		height := int(math.Round(rows/p.rows/busiest*barHeight*8)) - 8*line
		text = append(text, eighths[max(0, min(height, 8))])
	}
	return string(text)
}
