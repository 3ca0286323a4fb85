package spark

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/moraine/moraine/internal/testkit/sqltest"
)

func TestCheckVersion(t *testing.T) {
	for _, version := range []string{"4.0.0", "4.1.0-preview1", "10.0"} {
		if err := checkVersion(version); err != nil {
			t.Error(err)
		}
	}
	sqltest.WantError(t, checkVersion("3.5.6"), "4.0 or later")
}

func TestServerThatIsNotSpark(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	open := Opener("sc://"+server.Listener.Addr().String()+"/;token=hunter2", "t")
	_, err := open(t.Context())
	sqltest.WantError(t, err, "cannot connect to Spark", "hunter2", "127.0.0.1")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := open(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

// gateway stands in front of Spark with TLS, and asks for a token.
func gateway(t *testing.T, token string) *httptest.Server {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: hostPort(t)})
	proxy.Transport = transport
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); given != "Bearer "+token {
			http.Error(w, "unknown token "+given, http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestTLS(t *testing.T) {
	const gatewayVariable, token = "MORAINE_TEST_GATEWAY", "right=="
	if address := os.Getenv(gatewayVariable); address != "" {
		sqltest.WantError(t, tryOpen(t, address+";token=hunter2", "t"), "token is missing or wrong", "hunter2")
		sqltest.WantError(t, tryOpen(t, strings.Replace(address, "127.0.0.1", "localhost", 1), "t"), "another host")
		t.Setenv(tokenVariable, token)
		session := sqltest.Open(t, Opener(address, hundredRows(t, connect(t))))
		sqltest.WantNumbers(t, session, totals(session.Table().Relation), 100, 5050)
		return
	}

	server := gateway(t, token)
	address := "sc://" + server.Listener.Addr().String() + "/;use_ssl=true"
	sqltest.WantError(t, tryOpen(t, address+";token="+token, "t"), "unknown authority", token)
	sqltest.WantError(t, tryOpen(t, sqltest.Setting(t, sqltest.Spark)+"/;use_ssl=true", "t"), "did not agree on TLS")
	if runtime.GOOS != "linux" {
		return
	}

	// A process reads SSL_CERT_FILE once, so the rest runs in another.
	authority := filepath.Join(t.TempDir(), "ca.crt")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestTLS$")
	child.Env = append(os.Environ(), "SSL_CERT_FILE="+authority, gatewayVariable+"="+address)
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
