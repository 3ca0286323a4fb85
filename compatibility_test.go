package moraine

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// Each folder testdata/format-N holds releases as that version wrote them, with
// their summaries and rows. They are a promise to users: never regenerate them.
func TestStoredReleasesStillOpen(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format-*/*.moraine")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range paths {
		release, err := LoadRelease(path)
		if err != nil {
			t.Fatal(err)
		}
		beside := func(extension string) []byte {
			data, err := os.ReadFile(strings.TrimSuffix(path, ".moraine") + extension)
			if err != nil {
				t.Fatal(err)
			}
			return data
		}

		// Keys may be added, and sentences reworded.
		summary := release.Summary()
		var was, is map[string]any
		now, _ := json.Marshal(summary)
		json.Unmarshal(now, &is)
		if err := json.Unmarshal(beside(".json"), &was); err != nil {
			t.Fatal(err)
		}
		for _, summary := range []map[string]any{was, is} {
			if certificate, ok := summary["certificate"].(map[string]any); ok {
				delete(certificate, "statement")
			}
		}
		for key, value := range was {
			if prose := key == "guarantee" || key == "warnings"; is[key] == nil || !prose && !reflect.DeepEqual(is[key], value) {
				t.Errorf("%s: %s is %v, and was %v", path, key, is[key], value)
			}
		}

		var rows bytes.Buffer
		if err := release.Sample(t.Context(), ToWriter(&rows), SampleOptions{Seed: &summary.Seed}); err != nil {
			t.Fatal(err)
		}
		// Other processors fuse float operations, which can move a value by a step.
		if runtime.GOARCH == "amd64" && !bytes.Equal(rows.Bytes(), beside(".csv")) {
			t.Errorf("%s gives other rows than it did:\n%s", path, &rows)
		}
	}
}
