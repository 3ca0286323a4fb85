package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// An explanation gives our own words for any error whose class or message holds the keyword.
type explanation struct{ keyword, cause, remedy string }

const (
	runAgain     = "Run the command again."
	askServerLog = "The server's log has its own message, which is left out here because it may quote a cell."
	reach        = "Check the host and the port, that Spark Connect is running, and whether it needs use_ssl=true."
	grantAccess  = "Give Spark's user the right to read the table."
)

// A failed job reports its cause only in its message, so the class is not enough.
var statementFailures = []explanation{
	{"CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND", "the frozen copy of the rows was lost with the executors that held it", "Run the command again, on executors that stay up."},
	{"OPERATION_CANCELED", "someone cancelled the statement", runAgain},
	{"SPARK_JOB_CANCELLED", "someone cancelled the job, or it timed out", runAgain},
	{"INVALID_CURSOR", "someone ended the session, or the server is shutting down", runAgain},
	{"INVALID_HANDLE", "the session expired, or the server was restarted", runAgain},
	{"No space left on device", "an executor's disk is full", "Make room in spark.local.dir for two copies of the columns that are used."},
	{"OutOfMemoryError", "the driver or an executor is out of memory", "Raise spark.driver.memory or spark.executor.memory."},
	{"spark.driver.maxResultSize", "the result is larger than the driver allows", "Raise spark.driver.maxResultSize."},
	{"INSUFFICIENT_PERMISSIONS", "permission denied", grantAccess},
	{"AccessDenied", "permission denied", grantAccess},
	{"Permission denied", "permission denied", grantAccess},
	{"FAILED_READ_FILE", "one of the table's files is damaged, has other types than the rest, or changed before it was copied", "Run the command again when nothing is replacing the files. " + askServerLog},
	{"CAST_", "a value could not be converted", "If the table is a view, one of its own expressions may fail on some row. " + askServerLog},
}

var connectionFailures = []explanation{
	{"unknown authority", "the server's certificate is signed by an unknown authority", "Add the authority to the system's store or, on Linux, name its file in SSL_CERT_FILE."},
	{"x509:", "the server's certificate is for another host, has expired or is not valid", "Use the name that is in the certificate."},
	{"handshake failed", "the server did not agree on TLS", "Spark Connect has no TLS of its own, and needs a proxy in front for it. A token turns TLS on, unless the server is on this machine."},
	{"refused", "connection refused", reach},
	{"resolver error", "the host's name is not known", reach},
}

func explain(explanations []explanation, text string, otherwise explanation) explanation {
	for _, e := range explanations {
		if strings.Contains(text, e.keyword) {
			return e
		}
	}
	return otherwise
}

// errorClass returns Spark's name for an error, or "" if the error is not Spark's.
func errorClass(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			for _, class := range []string{info.Metadata["errorClass"], info.Reason} {
				if regexp.MustCompile(`^[\w.$]{1,120}$`).MatchString(class) {
					return class
				}
			}
		}
	}
	return ""
}

// withheld describes the failure of a statement that touches rows. It neither quotes nor
// wraps the server's error, which may hold a cell.
func withheld(ctx context.Context, err error) error {
	switch {
	case err == nil || err == errShape:
		return err
	case contextError(ctx, err) != nil:
		return contextError(ctx, err)
	case status.Code(err) == codes.Unavailable:
		return message.WithRemedy(errors.New("the connection to Spark was lost"), "Check the server and the network, and run the command again.")
	}
	class := cmp.Or(errorClass(err), "gRPC "+status.Code(err).String())
	known := explain(statementFailures, class+" "+err.Error(), explanation{cause: "a statement failed", remedy: askServerLog})
	return message.WithRemedy(fmt.Errorf("in Spark, %s (%s)", known.cause, class), "%s", known.remedy)
}

// contextError returns the context's error if that is why a call failed. A server that
// was told the deadline may act on it a moment before the context does.
func contextError(ctx context.Context, err error) error {
	if _, limited := ctx.Deadline(); limited && ctx.Err() == nil && status.Code(err) == codes.DeadlineExceeded {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}

// connectionFailure says why the first call failed, without the address or a proxy's echo of it.
func connectionFailure(err error) error {
	known := explain(connectionFailures, err.Error(), explanation{cause: "the server did not answer as Spark Connect does", remedy: reach})
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied:
		known = explanation{cause: "the token is missing or wrong", remedy: "Give it in SPARK_CONNECT_AUTHENTICATE_TOKEN."}
	case codes.DeadlineExceeded:
		known = explanation{cause: "the server did not answer in time", remedy: reach}
	}
	return message.WithRemedy(fmt.Errorf("cannot connect to Spark: %s", known.cause), "%s", known.remedy)
}

// quoted describes the failure of a call that touches no row, in the first line of the
// server's words. It withholds them if they repeat a secret.
func (c *client) quoted(ctx context.Context, err error) error {
	if ctx.Err() != nil || errorClass(err) == "" {
		return withheld(ctx, err)
	}
	line, _, _ := strings.Cut(status.Convert(err).Message(), "\n")
	for _, value := range c.headers {
		if secret := strings.TrimPrefix(value, "Bearer "); secret != "" && strings.Contains(line, secret) {
			return withheld(ctx, err)
		}
	}
	return fmt.Errorf("in Spark: %.400s", sql.WithoutCredentials(line))
}
