// Package sqltest leads tests to the servers that scripts/with-engines starts.
package sqltest

import (
	"os"
	"testing"
)

// Postgres returns the address of a PostgreSQL superuser, or skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	return setting(t, "MORAINE_TEST_POSTGRES")
}

// Spark returns the address of a Spark Connect server, or skips the test.
func Spark(t testing.TB) string {
	t.Helper()
	return setting(t, "MORAINE_TEST_SPARK")
}

// Authority returns the file of the authority that signed PostgreSQL's certificate, or skips the test.
func Authority(t testing.TB) string {
	t.Helper()
	return setting(t, "MORAINE_TEST_CA")
}

// Logs returns the folder with postgres.log and spark.log, or skips the test.
func Logs(t testing.TB) string {
	t.Helper()
	return setting(t, "MORAINE_TEST_LOGS")
}

func setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skip("needs a real engine: run `scripts/with-engines go test -p 1 -timeout 40m ./...`")
	}
	return value
}
