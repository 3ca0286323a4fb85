package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/target"
)

// countFlag is a number of rows or other things. Unlike a plain integer flag, it refuses zero,
// which the library takes for "not set", and does not read 010 as octal.
type countFlag[N int | int64] struct{ count *N }

func (f countFlag[N]) String() string { return strconv.FormatInt(int64(*f.count), 10) }
func (f countFlag[N]) Type() string   { return "N" }

func (f countFlag[N]) Set(text string) error {
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil || count < 1 || int64(N(count)) != count {
		return errors.New("it must be a whole number, 1 or more")
	}
	*f.count = N(count)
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

// fileFlags say how to take the real table's file.
type fileFlags struct{ sheet, encoding string }

func (f *fileFlags) add(command *cobra.Command) {
	command.Flags().Var(nameFlag{&f.sheet, "NAME"}, "sheet", "the NAME of the sheet that holds the real table, if the workbook has several")
	command.Flags().Var(nameFlag{&f.encoding, "NAME"}, "encoding", "the NAME of the real table's encoding, such as windows-1252 (default: UTF-8)")
}

func (f fileFlags) applied(to moraine.Source) moraine.Source {
	return to.Sheet(f.sheet).Encoded(f.encoding)
}

func addLedgerFlags(command *cobra.Command, path, purpose *string) {
	command.Flags().Var(nameFlag{path, "FILE"}, "ledger", "charge the ledger in FILE first, and stop if too little is left")
	command.Flags().StringVar(purpose, "purpose", "", "keep `TEXT` with the ledger's charge")
	command.PersistentPreRunE = func(*cobra.Command, []string) error { // PreRunE is the distance flags'
		if *purpose != "" && *path == "" {
			return message.BadOption(errors.New("--purpose is kept in a ledger, and none was given"), "Add --ledger FILE, or leave out --purpose.")
		}
		return nil
	}
}

const distancesHelp = `The distances are w1, smooth (--order), gaussian (--bandwidth), polynomial
(--degree), matern (--nu, --bandwidth), laplace (--bandwidth), ntk, sliced and
relu. Their parameters are in the cube [-1, 1]^d: each column is scaled to run from
-1 to 1 between its bounds, so a bandwidth of 0.2 is a tenth of a column's range.`

// addDistanceFlags adds the flag that names a distance, and those of its parameters.
func addDistanceFlags(command *cobra.Command, d *moraine.Distance, name, usage string) {
	flags := command.Flags()
	flags.StringVar((*string)(&d.Name), name, "", usage)
	flags.IntVar(&d.Order, "order", 0, "smooth's number of derivatives `K` (default 2)")
	flags.IntVar(&d.Degree, "degree", 0, "polynomial's degree `P` (default 3)")
	flags.Float64Var(&d.Nu, "nu", 0, "matern's smoothness `NU` (default 1.5)")
	flags.Float64Var(&d.Bandwidth, "bandwidth", 0, "a kernel's length `L` in [-1, 1]^d (default 0.5 for gaussian, else 1)")
	command.RegisterFlagCompletionFunc(name, completeWords(target.Names))
	// The library takes zero for "not set".
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		for _, parameter := range []string{"order", "degree", "nu", "bandwidth"} {
			if flag := flags.Lookup(parameter); flag.Changed && (flag.Value.String() == "0" || flag.Value.String() == "-0") {
				err = errors.Join(err, fmt.Errorf("--%s must be above zero", parameter))
			}
		}
		return err
	}
}

// A tablesFlag adds a list of columns each time that it is given. They are written as a line of CSV.
type tablesFlag struct{ tables *[][]string }

func (f tablesFlag) String() string { return "" }
func (f tablesFlag) Type() string   { return "A,B" }

func (f tablesFlag) Set(text string) error {
	line := csv.NewReader(strings.NewReader(text))
	line.TrimLeadingSpace = true
	lists, err := line.ReadAll()
	if err != nil || len(lists) != 1 {
		return errors.New("it must be names with commas between them; put a name that has a comma in double quotes")
	}
	*f.tables = append(*f.tables, lists[0])
	return nil
}

func addDropFlag(command *cobra.Command, columns *[]string) {
	command.Flags().StringArrayVar(columns, "drop", nil, "leave out `COLUMN`; may be repeated")
}
