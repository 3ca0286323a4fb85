package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/schema"
)

// standardStream is the argument that stands for standard input or output.
const standardStream = "-"

func source(argument string) moraine.Source {
	if argument == standardStream {
		return moraine.FromReader("standard input", os.Stdin)
	}
	return moraine.FromFile(argument)
}

func addSheetFlag(command *cobra.Command, sheet *string) {
	command.Flags().Var(nameFlag{sheet, "NAME"}, "sheet", "the NAME of the sheet that holds the real table, if the workbook has several")
}

func destination(argument string) output.Destination {
	if argument == standardStream {
		return output.ToWriter(os.Stdout)
	}
	return output.ToFile(argument)
}

// identify returns the files behind some arguments, so that no output replaces one.
func identify(arguments ...string) (inputs []fs.FileInfo) {
	for _, argument := range arguments {
		inputs = append(inputs, emdfiles.Input(argument).File())
	}
	return inputs
}

func loadRelease(argument string) (*moraine.Release, error) {
	if argument == standardStream {
		return moraine.ReadRelease(os.Stdin)
	}
	return moraine.LoadRelease(argument)
}

func loadSchema(argument string) (*moraine.Schema, error) {
	if argument != standardStream {
		return moraine.LoadSchema(argument)
	}
	text, err := io.ReadAll(io.LimitReader(os.Stdin, schema.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return moraine.ParseSchema(text)
}

func oneStandardInput(arguments ...string) error {
	if first := slices.Index(arguments, standardStream); first >= 0 && slices.Contains(arguments[first+1:], standardStream) {
		return errors.New("only one input can come from standard input")
	}
	return nil
}

// oneArgument requires a single argument, and names it if it is missing.
func oneArgument(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s", what)
		}
		if slices.ContainsFunc(args, func(arg string) bool { return engineFor(arg) != nil }) {
			return errStrayAddress
		}
		if len(args) > 1 {
			return fmt.Errorf("unexpected argument %q", args[1])
		}
		return nil
	}
}

// tableArgument requires the one table that a command reads by a schema.
func tableArgument(schemaPath *string) cobra.PositionalArgs {
	return cobra.MatchAll(oneArgument("the table to read"), func(_ *cobra.Command, args []string) error {
		return oneStandardInput(args[0], *schemaPath)
	})
}

func completeFiles(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func completeWords[Word ~string](words []Word) cobra.CompletionFunc {
	var plain []string
	for _, word := range words {
		plain = append(plain, string(word))
	}
	return cobra.FixedCompletions(plain, cobra.ShellCompDirectiveNoFileComp)
}

// rowsFlag is a number of rows. Unlike a plain integer flag, it refuses zero,
// which the library takes for "not set", and does not read 010 as octal.
type rowsFlag int64

func (r *rowsFlag) String() string { return strconv.FormatInt(int64(*r), 10) }
func (r *rowsFlag) Type() string   { return "N" }

func (r *rowsFlag) Set(text string) error {
	rows, err := strconv.ParseInt(text, 10, 64)
	if err != nil || rows < 1 {
		return errors.New("it must be a whole number, 1 or more")
	}
	*r = rowsFlag(rows)
	return nil
}

// nameFlag names a column or a file. It refuses an empty name, which the library takes for
// "not set": an unset shell variable must not weaken the guarantee.
type nameFlag struct {
	name *string
	kind string
}

func (f nameFlag) String() string { return *f.name }
func (f nameFlag) Type() string   { return f.kind }

func (f nameFlag) Set(text string) error {
	if text == "" {
		return errors.New("it must not be empty")
	}
	*f.name = text
	return nil
}
