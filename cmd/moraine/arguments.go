package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/cmd/moraine/internal/emdfiles"
	"github.com/moraine/moraine/engine/postgres"
	"github.com/moraine/moraine/engine/spark"
	"github.com/moraine/moraine/internal/files"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/output"
	"github.com/moraine/moraine/internal/schema"
)

// standardStream is the argument that stands for standard input or output.
const standardStream = "-"

func source(argument string) moraine.Source { return moraine.Source(emdfiles.Input(argument)) }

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

// tableArgument requires the one table that a command reads by a schema or a plan.
func tableArgument(otherInput *string) cobra.PositionalArgs {
	return cobra.MatchAll(oneArgument("the table to read"), func(_ *cobra.Command, args []string) error {
		return oneStandardInput(args[0], *otherInput)
	})
}

// An address may hold a password, so no message here repeats one.

// engineFor returns the way to name a table at an address, or nil if it is no engine's.
func engineFor(address string) func(address, table string) moraine.Source {
	switch scheme, _, found := strings.Cut(address, "://"); {
	case found && (scheme == "postgres" || scheme == "postgresql"):
		return postgres.Table
	case found && scheme == "sc":
		return spark.Table
	}
	return nil
}

var errStrayAddress = errors.New("an engine's address goes after --engine, and the table's name is the argument")

// tableFlags say where a command's real table is.
type tableFlags struct {
	fileFlags
	engine string
	// tables are linked ones, each as NAME=FILE.
	tables []string
}

func (f *tableFlags) addFlags(command *cobra.Command) {
	command.Flags().Var(nameFlag{&f.engine, "URL"}, "engine", "count inside PostgreSQL (postgres://…) or Spark (sc://…), where INPUT names the table")
	f.addFileFlags(command)
}

func (f *tableFlags) addFileFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.tables, "table", nil, "in place of the real input, give each linked table as `NAME=FILE`")
	f.fileFlags.add(command)
}

// arguments requires the real table, as an argument or by --table. It runs with the checks of the arguments, so that
// a bad address counts as wrong usage.
func (f *tableFlags) arguments(schemaPath *string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if f.engine != "" && engineFor(f.engine) == nil {
			return errors.New("--engine takes an address that starts with postgres://, postgresql:// or sc://")
		} else if f.tables == nil {
			return tableArgument(schemaPath)(command, args)
		} else if len(args) > 0 {
			return errors.New("give the tables by --table or as one argument, not both")
		}
		return f.checkTables(*schemaPath)
	}
}

func (f *tableFlags) checkTables(otherInputs ...string) error {
	var names []string
	for _, table := range f.tables {
		name, path, _ := strings.Cut(table, "=")
		if engineFor(table) != nil || engineFor(path) != nil {
			return errStrayAddress
		} else if name == "" || path == "" || slices.Contains(names, name) {
			return errors.New("--table takes NAME=FILE, once for each table")
		}
		names, otherInputs = append(names, name), append(otherInputs, path)
	}
	return oneStandardInput(otherInputs...)
}

// source takes the first argument for the real table, unless the tables are given by name.
func (f *tableFlags) source(args []string) moraine.Source {
	if f.tables == nil {
		return f.sourceAt(args[0])
	}
	tables := map[string]moraine.Source{}
	for _, table := range f.tables {
		name, path, _ := strings.Cut(table, "=")
		tables[name] = f.sourceAt(path)
	}
	return moraine.FromTables(tables)
}

func (f *tableFlags) sourceAt(argument string) moraine.Source {
	if f.engine != "" {
		return f.applied(engineFor(f.engine)(f.engine, argument))
	}
	return f.applied(source(argument))
}

// outputFlags say where synthetic rows go.
type outputFlags struct{ path, format string }

func (f *outputFlags) addFlags(command *cobra.Command) {
	command.Flags().StringVarP(&f.path, "output", "o", "", "write the rows to `OUT`: a file, - for standard output, or for linked tables a folder")
	command.Flags().Var(nameFlag{&f.format, "F"}, "format", "the format F of a folder's tables, such as parquet or csv.gz (default: csv)")
	command.MarkFlagRequired("output")
}

func (f *outputFlags) destination() (moraine.Destination, error) {
	_, _, named := files.SplitName(f.path)
	if f.format == "" {
		return moraine.Destination(destination(f.path)), nil
	} else if f.path == standardStream || named != (files.Format{}) {
		return moraine.Destination{}, message.BadOption(errors.New("--format is for a folder of linked tables"), "Leave it out: a file takes the format that its name ends in.")
	}
	return moraine.ToFolder(f.path, f.format), nil
}
