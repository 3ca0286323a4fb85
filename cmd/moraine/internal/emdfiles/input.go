// Package emdfiles reads and writes the files of the emd commands: spaces, plans, reports
// and results. Package emd itself knows no table format.
package emdfiles

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/moraine/moraine/emd"
	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive"
)

// standardInput is the path that stands for standard input.
const standardInput = "-"

// Input is the table that an argument names.
func Input(path string) sensitive.Input {
	if path == standardInput {
		return sensitive.FromStream("standard input", os.Stdin)
	}
	return sensitive.FromFile(path)
}

// open is files.Read, for a path that may be standard input, or a pipe that never ends.
func open[T any](ctx context.Context, path string, read func(io.Reader) (T, error)) (T, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	readStream := func(input io.Reader) (T, error) {
		if files.Identify("", input) == nil { // a pipe or a terminal
			input = files.Interruptible(ctx, input)
		}
		return read(input)
	}
	if path != standardInput {
		return files.Read(path, readStream)
	}
	result, err := readStream(os.Stdin)
	return result, message.In("standard input", err)
}

// Aggregate streams report files into an aggregator.
func Aggregate(ctx context.Context, aggregator *emd.Aggregator, paths []string) error {
	type stamp struct{ size, changed int64 }
	alike := map[stamp][]fs.FileInfo{} // so that many files need not be compared in pairs
	for _, path := range paths {
		if info := Input(path).File(); info != nil {
			key := stamp{size: info.Size(), changed: info.ModTime().UnixNano()}
			if files.IsAmong(info, alike[key]) {
				return message.BadOption(fmt.Errorf("%s is named twice", path), "Name each file once, or its reports would count double.")
			}
			alike[key] = append(alike[key], info)
		}
	}
	for _, path := range paths {
		if _, err := open(ctx, path, func(r io.Reader) (any, error) { return nil, aggregator.AddLines(ctx, r) }); err != nil {
			return err
		}
	}
	return nil
}

// ReadPlan reads a plan's file.
func ReadPlan(ctx context.Context, path string) (*emd.Plan, error) {
	return open(ctx, path, emd.ReadPlan)
}
