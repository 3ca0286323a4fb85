//go:build unix

package main

import (
	"bufio"
	"errors"
	"os"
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
