package postgres

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/moraine/moraine/internal/message"
)

const (
	// oldestVersion is the first that notices a vanished client in the middle of a query.
	oldestVersion = 14
	// connectTimeout applies where the address and the environment set none.
	connectTimeout = 30 * time.Second
	// farewellTimeout is how long a server gets to act on a cancellation or a goodbye.
	farewellTimeout = 5 * time.Second

	addressForm = "Write it as postgres://user:password@host:5432/database?sslmode=verify-full, and percent-encode any @ / ? & % or space within a part. The password may also be in PGPASSWORD or ~/.pgpass."
)

// parseAddress reads a URL and the environment as libpq does. The driver's errors quote
// the address, and cannot always find the password in a malformed one, so none is passed on.
func parseAddress(address string) (*pgconn.Config, error) {
	malformed := message.WithRemedy(errors.New("the PostgreSQL address, or a PG* variable, is not valid"), "%s", addressForm)
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, malformed
	}
	// After an unescaped @ or /, the rest of a password would be sent out as a host's name.
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, malformed
	}
	config, err := pgconn.ParseConfig(address)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, message.WithRemedy(fmt.Errorf("cannot read a file that the PostgreSQL settings name: %w", cause.Err),
			"Check sslrootcert, sslcert, sslkey and the service file.")
	}
	if err != nil {
		return nil, malformed
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if err := honourParameters(config); err != nil {
		return nil, err
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "moraine"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: farewellTimeout}
	}
	return config, nil
}

func connect(ctx context.Context, address string) (*pgconn.PgConn, error) {
	config, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("cannot connect to PostgreSQL: %w", connectionFailure(err, config.Password))
	}
	return conn, nil
}

// connectionFailure says why a connection failed, without the address.
func connectionFailure(err error, password string) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case refusal.Code == "28P01":
			return message.WithRemedy(errors.New("the user name or the password is wrong (SQLSTATE 28P01)"),
				"Give the password in PGPASSWORD, in ~/.pgpass or, percent-encoded, in the address.")
		// The name of an unknown parameter may be the part of a password after an &.
		case strings.HasPrefix(refusal.Code, "42") && refusal.Code != "42501", strings.HasPrefix(refusal.Code, "22"), refusal.Code == "08P01":
			return message.WithRemedy(fmt.Errorf("the server does not accept a parameter of the address (SQLSTATE %s)", refusal.Code), "%s", addressForm)
		case password != "" && strings.Contains(refusal.Message, password):
			return fmt.Errorf("the server refused (SQLSTATE %s)", refusal.Code)
		}
		return fmt.Errorf("%s (SQLSTATE %s)", refusal.Message, refusal.Code)
	}
	const reach = "Check the host and the port, and that the server is running."
	switch {
	case is[x509.HostnameError](err):
		return message.WithRemedy(errors.New("the server's certificate is for another host"), "Use the name that is in the certificate.")
	case is[x509.UnknownAuthorityError](err):
		return message.WithRemedy(errors.New("the server's certificate is signed by an unknown authority"),
			"Name the authority's file in sslrootcert or PGSSLROOTCERT.")
	case is[x509.CertificateInvalidError](err), is[*tls.CertificateVerificationError](err):
		return errors.New("the server's certificate has expired or is not valid")
	case is[*net.DNSError](err):
		return message.WithRemedy(errors.New("the host's name is not known"), reach)
	case pgconn.Timeout(err), errors.Is(err, context.DeadlineExceeded):
		return message.WithRemedy(errors.New("the server did not answer in time"), reach)
	}
	if cause, ok := errors.AsType[*os.SyscallError](err); ok {
		return message.WithRemedy(cause.Err, reach)
	}
	return message.WithRemedy(errors.New("the server did not agree on encryption or authentication"),
		"Check the port, sslmode, and the client's certificate if the server needs one.")
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// checkServer refuses a server whose version or encoding would give other counts than a file.
func checkServer(version, encoding string) error {
	digits := version[:len(version)-len(strings.TrimLeft(version, "0123456789"))]
	if major, _ := strconv.Atoi(digits); major < oldestVersion {
		return message.WithRemedy(fmt.Errorf("the server is PostgreSQL %s, and Moraine needs %d or later", version, oldestVersion),
			"Export the table to a file instead.")
	}
	if encoding != "UTF8" && encoding != "SQL_ASCII" {
		return message.WithRemedy(fmt.Errorf("the database's encoding is %s, and Moraine needs UTF8 or SQL_ASCII", encoding),
			"Copy the table to a UTF8 database, or export it to a file.")
	}
	return nil
}
