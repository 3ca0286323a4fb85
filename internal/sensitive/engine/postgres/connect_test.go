package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func TestMalformedAddressesRevealNothing(t *testing.T) {
	for _, address := range []string{
		"",
		"host=127.0.0.1 password=hunter2",
		"mysql://me:hunter2@127.0.0.1/db",
		"postgres://me:hunter2",
		"postgres://me:hunter2%zz@127.0.0.1/db",
		"postgres://me:a@hunter2@127.0.0.1/db",
		"postgres://me:12/hunter2@127.0.0.1/db",
		"postgres://me:12?hunter2@127.0.0.1/db",
		"postgres://me:hunter2@[::1/db",
		"postgres://me:hunter2@127.0.0.1:port/db",
		"postgres://me@127.0.0.1/db?password=a&hunter2",
		"postgres://me@127.0.0.1/db?sslmode=hunter2",
		"postgres://me@127.0.0.1/db?sslmode=verify-full&sslrootcert=hunter2",
	} {
		_, err := parseAddress(address)
		sqltest.WantError(t, err, "PostgreSQL", "hunter2")
	}
}

func TestOddPassword(t *testing.T) {
	const password = `p@ss/wo?rd#&% :'"é`
	address := url.URL{Scheme: "postgresql", User: url.UserPassword("me", password), Host: "127.0.0.1:1", Path: "db"}
	if config, err := parseAddress(address.String()); err != nil || config.Password != password {
		t.Errorf("the password was not read: %v", err)
	}
}

func TestCheckServer(t *testing.T) {
	for _, version := range []string{"14.0", "15.8 (Debian 15.8-0+deb12u1)", "19beta1"} {
		if err := checkServer(version, "UTF8"); err != nil {
			t.Error(err)
		}
	}
	for _, version := range []string{"13.16", "9.6.24", ""} {
		sqltest.WantError(t, checkServer(version, "UTF8"), "14 or later")
	}
}

func TestSilentServer(t *testing.T) {
	address := "postgres://me:hunter2@" + sqltest.Listen(t).Addr().String() + "/db?connect_timeout=1"
	_, err := Opener(address, "t")(t.Context())
	sqltest.WantError(t, err, "did not answer", "hunter2", "127.0.0.1")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Opener(address, "t")(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestRefusalsRevealNothing(t *testing.T) {
	db := newDatabase(t, hundredRows)
	password, _ := db.url.User.Password()
	sqltest.WantError(t, db.with("password="+password+"&hunter2=x").tryOpen("t"), "parameter", "hunter2", password)

	wrong := *db
	wrong.url.User = url.UserPassword(db.url.User.Username(), "hunter2")
	sqltest.WantError(t, wrong.tryOpen("t"), "password is wrong", "hunter2", db.url.Host)

	wrong = *db
	wrong.url.Path = "/absent"
	sqltest.WantError(t, wrong.tryOpen("t"), `"absent" does not exist`, password)
}

func TestPasswordOutsideTheAddress(t *testing.T) {
	db := newDatabase(t, hundredRows)
	password, _ := db.url.User.Password()
	db.url.User = url.User(db.url.User.Username())
	t.Setenv("PGPASSWORD", password)
	db.open("t")

	file := filepath.Join(t.TempDir(), "pgpass")
	if err := os.WriteFile(file, []byte(db.url.Host+":*:*:"+password+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PGPASSWORD", "")
	t.Setenv("PGPASSFILE", file)
	db.open("t")
}

func TestTLS(t *testing.T) {
	db := newDatabase(t, hundredRows)
	verified := db.with("sslmode=verify-full&sslrootcert=" + url.QueryEscape(sqltest.Setting(t, sqltest.Authority)))
	sqltest.WantNumbers(t, verified.open("t"), "SELECT count(*) FROM pg_stat_ssl WHERE ssl AND pid = pg_backend_pid()", 1)
	sqltest.WantError(t, db.with("sslmode=verify-full").tryOpen("t"), "unknown authority")

	verified.url.Host = strings.Replace(db.url.Host, "127.0.0.1", "localhost", 1)
	sqltest.WantError(t, verified.tryOpen("t"), "another host")
}

func TestEncodings(t *testing.T) {
	sqltest.WantError(t, newEncodedDatabase(t, "LATIN1", hundredRows).tryOpen("t"), "encoding is LATIN1")

	session := newEncodedDatabase(t, "SQL_ASCII", "CREATE TABLE \"é\" AS SELECT 'é'::text AS \"caf\xe9\"").open("é")
	if table := session.Table(); !table.Dialect.Bytewise || table.Columns[0].Name != "caf\xe9" {
		t.Errorf("got %+v", table)
	}
	sqltest.WantNumbers(t, session, "SELECT length(x)::bigint FROM "+sqltest.Freeze(t, session, "\"caf\xe9\" AS x", false)+" WHERE x = 'é'", 2)
}

func TestLibpqsParametersAreHonouredOrRefusedByName(t *testing.T) {
	const address = "postgres://me@db.invalid/db?sslmode=require&"
	config, err := parseAddress(address + "hostaddr=127.0.0.1&keepalives=1&keepalives_idle=9&gssencmode=disable&fallback_application_name=job&sslcompression=0&load_balance_hosts=disable&ssl_min_protocol_version=TLSv1.3")
	if err != nil {
		t.Fatal(err)
	}
	hosts, _ := config.LookupFunc(t.Context(), config.Host)
	if hosts[0] != "127.0.0.1" || config.TLSConfig.MinVersion != tls.VersionTLS13 || config.RuntimeParams["application_name"] != "job" || len(config.RuntimeParams) != 2 {
		t.Errorf("got %v, TLS %x and %v", hosts, config.TLSConfig.MinVersion, config.RuntimeParams)
	}
	for _, parameter := range []string{"gssencmode=require", "sslcrl=hunter2", "load_balance_hosts=random", "ssl_min_protocol_version=hunter2", "hostaddr=hunter2", "keepalives_idle=hunter2", "requirepeer=hunter2"} {
		_, err := parseAddress(address + parameter)
		sqltest.WantError(t, err, "parameter "+strings.Split(parameter, "=")[0], "hunter2")
	}
	t.Setenv("PGSSLCRL", "list")
	_, err = parseAddress(address)
	sqltest.WantError(t, err, "PGSSLCRL")
}
