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

// moments times the families against the method tree on the same file.
func (b *bench) moments() error {
	const mostRatio, mostMB = 5, 1000 // for the first target of the first table
	for i, c := range []struct {
		rows, columns int
		targets       []string
	}{
		{10_000_000, 2, []string{"laplace", "w1", "gaussian", "relu"}},
		{100_000, 3, []string{"laplace", "gaussian", "relu"}},
		{50_000, 30, []string{"sliced"}},
	} {
		table, schema, err := b.simulate(c.rows, c.columns)
		if err != nil {
			return err
		}
		commands := [][]string{b.synthBy(table, schema, "--method tree")}
		for _, target := range c.targets {
			commands = append(commands, b.synthBy(table, schema, "--method moments --delta 1e-9 --target "+target))
		}
		costs, err := b.medians(commands)
		if err != nil {
			return err
		}
		for k, name := range append([]string{"tree"}, c.targets...) {
			ratio := costs[k].cpu / costs[0].cpu
			fmt.Printf("%-45s %v  %.1f× tree", fmt.Sprintf("%d rows of %d columns, %s", c.rows, c.columns, name), costs[k], ratio)
			if i == 0 && k == 1 {
				fmt.Printf(" (at most %d× and %d MB) %s", mostRatio, mostMB, b.verdict(ratio <= mostRatio && costs[k].mb < mostMB))
			}
			fmt.Println()
		}
	}
	return nil
}
