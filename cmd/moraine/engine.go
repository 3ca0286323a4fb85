package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/engine/postgres"
	"github.com/moraine/moraine/engine/spark"
)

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

// An input is the flags that say where a command's real table is.
type input struct {
	sheet, engine string
}

func (in *input) addFlags(command *cobra.Command) {
	command.Flags().Var(nameFlag{&in.engine, "URL"}, "engine", "count inside PostgreSQL (postgres://…) or Spark (sc://…), where INPUT names the table")
	addSheetFlag(command, &in.sheet)
}

// check is for the command's arguments, so that a fault counts as wrong usage.
func (in *input) check(*cobra.Command, []string) error {
	if in.engine != "" && engineFor(in.engine) == nil {
		return errors.New("--engine takes an address that starts with postgres://, postgresql:// or sc://")
	}
	return nil
}

func (in *input) source(argument string) moraine.Source {
	if in.engine != "" {
		return engineFor(in.engine)(in.engine, argument).Sheet(in.sheet)
	}
	return source(argument).Sheet(in.sheet)
}
