package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moraine/moraine"
	"github.com/moraine/moraine/internal/query/target"
)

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
