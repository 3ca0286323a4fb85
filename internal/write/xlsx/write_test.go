package xlsx

import (
	"errors"
	"io"
	"testing"

	"github.com/moraine/moraine/internal/write/record"
)

func TestASheetHasALastRow(t *testing.T) {
	w, _ := NewWriter(io.Discard, []record.Field{{Name: "x"}}, "")
	w.(*writer).rows = MaxRows - 1
	if last, beyond := w.Write([][]byte{nil}), w.Write([][]byte{nil}); last != nil || !errors.Is(beyond, ErrTooManyRows) {
		t.Errorf("got %v, then %v", last, beyond)
	}
}
