//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// resize writes a table of about the given number of rows, by taking evenly spaced
// rows of another, or by repeating it. It streams, because a child process's peak
// memory is never reported as less than this one's.
func resize(from, to string, rows int) error {
	have := -1
	if err := eachLine(from, func(int, []byte) { have++ }); err != nil {
		return err
	}
	if have < 1 {
		return errors.New(from + " has no rows")
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	out, stride := bufio.NewWriter(file), max(1, have/rows)
	for pass := 0; pass < max(1, rows/have) && err == nil; pass++ {
		err = eachLine(from, func(number int, line []byte) {
			if number%stride == 0 && (number > 0 || pass == 0) {
				out.Write(line)
				out.WriteByte('\n')
			}
		})
	}
	return errors.Join(err, out.Flush(), file.Close())
}

func eachLine(path string, visit func(number int, line []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for number := 0; lines.Scan(); number++ {
		visit(number, lines.Bytes())
	}
	return lines.Err()
}

// simulate writes a mixture of five normal clouds in the unit cube, and its schema.
func (b *bench) simulate(rows, columns int) (table, schema string, err error) {
	table = filepath.Join(b.scratch, fmt.Sprintf("clouds-%d-%d.csv", rows, columns))
	var names, specs []string
	for j := range columns {
		names, specs = append(names, fmt.Sprint("x", j)), append(specs, fmt.Sprintf("{name: x%d, type: number, min: 0, max: 1}", j))
	}
	file, err := os.Create(table)
	if err != nil {
		return "", "", err
	}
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
	return table, schema, errors.Join(out.Flush(), file.Close(), os.WriteFile(schema, []byte("columns: ["+strings.Join(specs, ",")+"]"), 0o666))
}
