// Package moraine turns a sensitive table into a synthetic one that can be
// published under differential privacy.
//
// A [Schema] says what is public about the table: its columns, their bounds and
// their categories. [Fit] reads a [Source] once, spends a privacy budget, and
// returns a [Release]. A release holds only public and noisy values. It can be
// saved, published and sampled any number of times at no further cost.
// [Synthesize] does the whole job, from a file to a file. The packages engine/postgres
// and engine/spark have sources whose rows stay in their database.
//
// Every call of Fit or Synthesize spends its budget anew: two releases of one
// table at ε = 1 are together private at ε = 2. A [Ledger] keeps count. The noise comes from the
// operating system, and cannot be seeded or switched off.
//
// Errors name the place and the cause, and on a second line the remedy. Their
// wording may change; test for [ErrOption] and its neighbours with errors.Is.
// Structs may gain fields, so name the fields that you set.
package moraine

import (
	"errors"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/privacy/ledger"
	"github.com/moraine/moraine/internal/release"
	"github.com/moraine/moraine/internal/sensitive/owner"
)

var (
	// ErrOption marks options that are wrong whatever the table holds.
	ErrOption = message.ErrOption
	// ErrUnreviewed marks a drafted schema that its owner has not reviewed.
	ErrUnreviewed = errors.New("the schema is an unreviewed draft")
	// ErrDropped marks a table of which too much is unreadable. See
	// [Options.AllowDropped].
	ErrDropped = owner.ErrDropped
	// ErrRepeatedID marks a table in which people seem to have several rows. Set
	// [Options.User], or else [Options.Unit].
	ErrRepeatedID = owner.ErrRepeatedID
	// ErrTrueCount marks an [Options.Rows] that is the true number. See [Options.PublicCount].
	ErrTrueCount = owner.ErrTrueCount
	// ErrLedger marks a release that [Options.Ledger] has no room for, or that is in
	// another unit than the ledger's.
	ErrLedger = ledger.ErrRefused
	// ErrBadRelease marks a file that is not a release, is damaged, or is newer
	// than this version can read.
	ErrBadRelease = release.ErrInvalid
)
