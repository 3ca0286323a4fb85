//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/moraine/moraine/bench/internal/must"
)

// resize writes a table of about the given number of rows, by taking evenly spaced
// rows of another, or by repeating it. It streams, because a child process's peak
// memory is never reported as less than this one's.
func resize(from, to string, rows int) {
	have := -1
	eachLine(from, func(int, []byte) { have++ })
	if have < 1 {
		log.Panic(from, " has no rows")
	}
	file := must.Get(os.Create(to))
	out, stride := bufio.NewWriter(file), max(1, have/rows)
	for pass := 0; pass < max(1, rows/have); pass++ {
		eachLine(from, func(number int, line []byte) {
			if number%stride == 0 && (number > 0 || pass == 0) {
				out.Write(line)
				out.WriteByte('\n')
			}
		})
	}
	must.Do(errors.Join(out.Flush(), file.Close()))
}

func eachLine(path string, visit func(number int, line []byte)) {
	file := must.Get(os.Open(path))
	defer file.Close()
	lines := bufio.NewScanner(file)
	for number := 0; lines.Scan(); number++ {
		visit(number, lines.Bytes())
	}
	must.Do(lines.Err())
}

// simulate writes a mixture of five normal clouds in the unit cube, and its schema.
func (b *bench) simulate(rows, columns int) (table, schema string) {
	table = filepath.Join(b.scratch, fmt.Sprintf("clouds-%d-%d.csv", rows, columns))
	var names, specs []string
	for j := range columns {
		names, specs = append(names, fmt.Sprint("x", j)), append(specs, fmt.Sprintf("{name: x%d, type: number, min: 0, max: 1}", j))
	}
	file := must.Get(os.Create(table))
	out, random, centres := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1)), make([]float64, 5*columns)
	for i := range centres {
		centres[i] = 0.25 + 0.5*random.Float64()
	}
	out.WriteString(strings.Join(names, ","))
	for range rows {
		for j, centre := range centres[random.IntN(5)*columns:][:columns] {
			value := max(0, min(centre+0.08*random.NormFloat64(), 1))
			out.Write(strconv.AppendFloat(append(out.AvailableBuffer(), "\n,"[min(j, 1)]), value, 'f', 6, 64))
		}
	}
	schema = table + ".yaml"
	must.Do(errors.Join(out.Flush(), file.Close(), os.WriteFile(schema, []byte("columns: ["+strings.Join(specs, ",")+"]"), 0o666)))
	return table, schema
}
