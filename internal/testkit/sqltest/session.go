package sqltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moraine/moraine/internal/sensitive/engine/sql"
)

// Open returns a session that lasts until the test ends.
func Open(t testing.TB, open sql.Opener) sql.Session {
	t.Helper()
	session, err := open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

// Freeze freezes some columns of the session's table, and returns a relation with its alias.
func Freeze(t testing.TB, session sql.Session, columns string, costly bool) string {
	t.Helper()
	relation, err := session.Freeze(t.Context(), "SELECT "+columns+" FROM "+session.Table().Relation, costly)
	if err != nil {
		t.Fatal(err)
	}
	return relation + " AS frozen"
}

// Numbers returns all the numbers of a result, row after row.
func Numbers(t testing.TB, session sql.Session, text string, lists ...[]int64) []int64 {
	t.Helper()
	var all []int64
	if err := session.Numbers(t.Context(), sql.Statement{Text: text, Lists: lists}, func(row []int64) { all = append(all, row...) }); err != nil {
		t.Fatal(err)
	}
	return all
}

// WantNumbers checks all the numbers of a result.
func WantNumbers(t testing.TB, session sql.Session, text string, want ...int64) {
	t.Helper()
	if got := Numbers(t, session, text); !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", text, got, want)
	}
}

// WantError checks that an error says one thing, and that nothing it wraps holds a secret.
func WantError(t testing.TB, err error, want string, secrets ...string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
	for _, secret := range secrets {
		if reveals(err, secret) {
			t.Errorf("the error reveals %q: %v", secret, err)
		}
	}
}

func reveals(err error, secret string) bool {
	if strings.Contains(fmt.Sprintf("%+v", err), secret) {
		return true
	}
	switch err := err.(type) {
	case interface{ Unwrap() error }:
		return reveals(err.Unwrap(), secret)
	case interface{ Unwrap() []error }:
		return slices.ContainsFunc(err.Unwrap(), func(cause error) bool { return reveals(cause, secret) })
	}
	return false
}

// Eventually waits for a condition, far longer than a busy machine needs.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
