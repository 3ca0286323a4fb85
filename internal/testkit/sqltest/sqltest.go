// Package sqltest leads tests to the servers that scripts/with-engines starts.
package sqltest

import (
	"os"
	"testing"
)

// The settings that the script leaves in the environment.
const (
	Postgres  = "MORAINE_TEST_POSTGRES" // a superuser's address
	Spark     = "MORAINE_TEST_SPARK"    // a Spark Connect server's address
	Authority = "MORAINE_TEST_CA"       // the file of the authority that signed PostgreSQL's certificate
	Logs      = "MORAINE_TEST_LOGS"     // the folder with postgres.log and spark.log
)

// Setting returns one of them, or skips the test.
func Setting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skip("needs a real engine: run `scripts/with-engines go test -p 1 -timeout 40m ./...`")
	}
	return value
}
