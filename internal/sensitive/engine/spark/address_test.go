package spark

import (
	"testing"

	"github.com/moraine/moraine/internal/testkit/sqltest"
)

const tokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"

func TestAddresses(t *testing.T) {
	for _, c := range []struct {
		address, variable, hostPort, authorization string
		secure                                     bool
	}{
		{"sc://spark.example", "", "spark.example:15002", "", false},
		{"sc://spark.example:443/;use_ssl=true", "", "spark.example:443", "", true},
		{"sc://spark.example/;token=a%3Bb/c+d==;user_id=me;", "other", "spark.example:15002", "Bearer a;b/c+d==", true},
		{"sc://spark.example/", "key", "spark.example:15002", "Bearer key", true},
		{"sc://spark.example/;Authorization=Basic%20key", "", "spark.example:15002", "Basic key", true},
		{"sc://127.0.0.1.example/;token=key", "", "127.0.0.1.example:15002", "Bearer key", true},
		{"sc://localhost:1/;token=key", "", "localhost:1", "Bearer key", false},
		{"sc://[::1]:1/;token=key;use_ssl=TRUE", "", "[::1]:1", "Bearer key", true},
	} {
		t.Setenv(tokenVariable, c.variable)
		e, err := parseAddress(c.address)
		if err != nil || e.hostPort != c.hostPort || e.secure != c.secure || e.headers["authorization"] != c.authorization {
			t.Errorf("%s: got %+v, %v", c.address, e, err)
		}
	}
}

func TestBadAddressesRevealNothing(t *testing.T) {
	for address, want := range map[string]string{
		"":                                                "not valid",
		"sc:///;token=hunter2":                            "not valid",
		"http://spark.example/;token=hunter2":             "not valid",
		"sc://me:hunter2@spark.example":                   "not valid",
		"sc://spark.example;token=hunter2":                "not valid",
		"sc://spark.example/?token=hunter2":               "not valid",
		"sc://spark.example:99999/;token=hunter2":         "not valid",
		"sc://spark.example/;token=hunter2%zz":            "not valid",
		"sc://spark.example/;token=hunter2%0A":            "not valid",
		"sc://spark.example/;token=a;hunter2":             "not valid",
		"sc://spark.example/;use_ssl=hunter2":             "not valid",
		"sc://spark.example/;session_id=hunter2":          "Remove session_id",
		"sc://spark.example/;token=hunter2;use_ssl=false": "without TLS",
	} {
		_, err := parseAddress(address)
		sqltest.WantError(t, err, want, "hunter2")
	}
}
