package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/moraine/moraine/internal/message"
)

type explanation struct{ cause, remedy string }

const (
	runAgain     = "Run the command again."
	askServerLog = "The server's log has its own message, which is left out here because it may quote a cell."
)

var (
	standbyConflict = explanation{"the standby gave up the snapshot to keep up with its primary", "Turn on hot_standby_feedback, raise max_standby_streaming_delay, or use the primary."}
	missingObject   = explanation{"something that the statement needs does not exist", "Moraine's search_path is pg_catalog alone, so a function behind a view or a policy must name its schemas. " + askServerLog}
)

// explanations are keyed by SQLSTATE, or by its class.
var explanations = map[string]explanation{
	"22":    {"a value could not be computed", "If the table is a view, one of its own expressions may fail on some row. " + askServerLog},
	"25P02": {"an earlier statement failed, and the snapshot is gone", runAgain},
	"25P03": {"the server ended the session for being idle between two passes", "Add idle_in_transaction_session_timeout=0 to the address's parameters."},
	"25P04": {"the server ended the session for lasting too long", "Add transaction_timeout=0 to the address's parameters."},
	"40001": standbyConflict,
	"40P01": {"the server broke a deadlock, or a standby's conflict with its primary", runAgain},
	"42501": {"permission denied", "The role needs USAGE on the schema, and SELECT on the table or on the columns that are used."},
	"42883": missingObject,
	"42P01": missingObject,
	"53100": {"the server's disk is full", "Make room for temporary tables and files, or point temp_tablespaces at a larger disk."},
	"53200": {"the server is out of memory", "Lower work_mem in the address's parameters."},
	"53400": {"the statement needs more temporary space than is allowed", "Ask for a higher temp_file_limit."},
	"54":    {"the statement is beyond one of the server's limits", "Use fewer columns."},
	"55000": {"the table is not ready to be read", "If it is a materialized view, refresh it."},
	"55P03": {"the table stayed locked for longer than lock_timeout", "Try again when it is no longer being altered."},
	"57014": {"the statement timed out, or someone cancelled it", "If the role has a time limit, add statement_timeout=0 to the address's parameters."},
	"57":    {"the server shut down, or someone ended the session", runAgain},
	"72000": {"the snapshot became too old", "Ask for a higher old_snapshot_threshold."},
}

// withheld describes the failure of a statement that touches rows. It neither quotes nor
// wraps the driver's error, which may hold a cell.
func withheld(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return message.WithRemedy(errors.New("the connection to PostgreSQL was lost"), "Check the server and the network, and run the command again.")
	}
	known, ok := explanations[failure.Code]
	if !ok {
		known, ok = explanations[failure.Code[:min(2, len(failure.Code))]]
	}
	if !ok {
		known = explanation{"a statement failed", askServerLog}
	}
	return message.WithRemedy(fmt.Errorf("PostgreSQL: %s (SQLSTATE %.5s)", known.cause, failure.Code), "%s", known.remedy)
}

// quoted describes the failure of a statement that touches no row, in the server's words.
func quoted(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || ctx.Err() != nil {
		return withheld(ctx, err)
	}
	err = fmt.Errorf("PostgreSQL: %s (SQLSTATE %s)", failure.Message, failure.Code)
	if known, ok := explanations[failure.Code]; ok {
		return message.WithRemedy(err, "%s", known.remedy)
	}
	return err
}

// sqlState returns the server's code for an error, or "" if it is not the server's.
func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
