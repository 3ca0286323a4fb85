// Package files opens files to read, and tells them apart: by identity, and by the format that
// a name claims.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/moraine/moraine/internal/message"
)

// Open opens a file to read, or says what to do about it.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, message.WithRemedy(fmt.Errorf("cannot read %s: it is a folder", path), "Name a file.")
	}
	file, err := os.Open(path)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, message.WithRemedy(fmt.Errorf("cannot read %s: %w", path, inner.Err), "Check the path, and that you may read it.")
	}
	return file, err
}

// Interruptible lets a cancellation end a read that waits on a pipe or terminal.
func Interruptible(ctx context.Context, input io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	return reader
}

// Identify returns the regular file or the folder at a path, or else behind a stream. It
// returns nil for anything else, such as a pipe.
func Identify(path string, stream any) fs.FileInfo {
	info, err := os.Stat(path)
	if file, isFile := stream.(*os.File); isFile {
		info, err = file.Stat()
	}
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	return info
}

// IsAmong reports whether a file that Identify returned is one of some others.
func IsAmong(file fs.FileInfo, others []fs.FileInfo) bool {
	return slices.ContainsFunc(others, func(other fs.FileInfo) bool { return os.SameFile(file, other) })
}

// Read calls read on a file, and puts the file's name before any error of that.
func Read[T any](path string, read func(io.Reader) (T, error)) (result T, err error) {
	file, err := Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	result, err = read(file)
	return result, message.In(path, err)
}
