package moraine

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/moraine/moraine"

// importsByPackage lists what each package imports outside its tests. Our own packages are
// named by their folders, and the root is ".".
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if path == "bench" { // a module of its own, which nothing can import
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := filepath.ToSlash(filepath.Dir(path))
		imports[name] = append(imports[name], "")
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if imported == module {
				imported = "."
			}
			imports[name] = append(imports[name], strings.TrimPrefix(imported, module+"/"))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, list := range imports {
		imports[name] = slices.Compact(slices.Sorted(slices.Values(list)))[1:]
	}
	return imports
}

// isUnder reports whether a package is in or below one of some folders.
func isUnder(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

// zones go from the lowest to the highest. A package may import its own zone and lower ones.
var zones = [][]string{
	tools:          {"internal/files", "internal/memory", "internal/message", "internal/numeric", "internal/parallel"},
	publicFacts:    {"internal/codec", "internal/privacy", "internal/query", "internal/schema"},
	sensitiveZone:  {"internal/sensitive"},
	postProcessing: {"internal/certificate", "internal/emd", "internal/measure", "internal/method", "internal/output", "internal/release", "internal/write"},
	faces:          {".", "cmd", "emd", "engine"},
	instruments:    {"internal/testkit", "internal/sensitive/privacytest"},
}

const (
	tools = iota
	publicFacts
	sensitiveZone
	postProcessing
	faces
	instruments
)

func zoneOf(name string) int {
	for zone, folders := range slices.Backward(zones) {
		if isUnder(name, folders...) {
			return zone
		}
	}
	return -1
}

// doors lists all that each folder outside the sensitive zone may import of it.
var doors = map[string][]string{
	"internal/method":      {"internal/sensitive/curator"},
	"internal/certificate": {"internal/sensitive/curator"},
	".":                    {"internal/sensitive", "internal/sensitive/owner", "internal/sensitive/owner/preview"},
	"emd":                  {"internal/sensitive/randomizer"},
	"engine":               {"internal/sensitive", "internal/sensitive/engine/postgres", "internal/sensitive/engine/spark"},
	"cmd":                  {"internal/sensitive", "internal/sensitive/randomizer/items", "internal/sensitive/owner/report"},
}

// closed packages, and all that they reach, may use only the harmless libraries. So they can get at
// no file, network or other memory. The one exception is internal/memory, which asks the system for its size.
var (
	closed   = []string{"internal/codec", "internal/query", "internal/method", "internal/certificate", "internal/measure", "internal/emd", "internal/sensitive/curator"}
	harmless = []string{"bufio", "bytes", "cmp", "container", "context", "crypto/rand", "crypto/sha256", "encoding/binary", "encoding/hex", "encoding/json", "errors", "fmt", "hash", "io", "iter", "maps", "math",
		"regexp", "runtime", "slices", "sort", "strconv", "strings", "sync", "time", "unicode", "go.yaml.in/yaml", "golang.org/x/text", "golang.org/x/sys/cpu", "gonum.org/v1/gonum"}
)

// breaches returns every import that the rules forbid.
func breaches(imports map[string][]string) (found []string) {
	for name, list := range imports {
		zone := zoneOf(name)
		if zone < 0 {
			found = append(found, name+" is in no zone")
		}
		for _, imported := range list {
			_, isOurs := imports[imported]
			hasDoor := zone == sensitiveZone || zone == instruments
			for folder, open := range doors {
				hasDoor = hasDoor || isUnder(name, folder) && slices.Contains(open, imported)
			}
			switch {
			case isOurs && zoneOf(imported) > zone, isOurs && zoneOf(imported) == sensitiveZone && !hasDoor, imported == "unsafe",
				// Noise is drawn in two places, and never from a generator that can be seeded.
				imported == "internal/privacy/noise" && zone != instruments && !slices.Contains([]string{"internal/privacy", "internal/sensitive/curator", "internal/sensitive/randomizer"}, name),
				isUnder(imported, "math/rand") && isUnder(name, "internal/codec", "internal/query/lipschitz", "internal/sensitive/curator", "internal/sensitive/randomizer"),
				imported == "crypto/rand" && isUnder(name, closed...),
				imported == "io" && isUnder(name, closed...) && name != "internal/codec/spelling":
				found = append(found, name+" imports "+imported)
			}
		}
		if !isUnder(name, closed...) && name != "internal/sensitive/randomizer" {
			continue
		}
		for _, reached := range reachedFrom(imports, name, func(name string) bool { return name != "internal/memory" }) {
			if _, isOurs := imports[reached]; reached == "internal/files" || !isOurs && (!isUnder(reached, harmless...) || isUnder(reached, "io/fs", "io/ioutil", "runtime/debug")) {
				found = append(found, name+" reaches "+reached)
			}
		}
	}
	return found
}

// reachedFrom lists a package and all that it imports, going on through those that it may enter.
func reachedFrom(imports map[string][]string, start string, enters func(name string) bool) []string {
	reached := []string{start}
	for i := 0; i < len(reached); i++ {
		for _, imported := range imports[reached[i]] {
			if enters(reached[i]) && !slices.Contains(reached, imported) {
				reached = append(reached, imported)
			}
		}
	}
	return reached
}

// A privacy reviewer may skip the mechanisms only while these rules hold.
func TestImportRules(t *testing.T) {
	for _, breach := range breaches(importsByPackage(t)) {
		t.Error(breach)
	}
}

func TestImportRulesCatchPlantedImports(t *testing.T) {
	for _, planted := range [][2]string{
		{"internal/method/brandnew", "os"}, {"internal/method/tree", "internal/sensitive"}, {"internal/method/tree", "internal/sensitive/owner"}, {"internal/method/tree", "internal/files"},
		{"internal/method/tree", "internal/privacy/noise"}, {"internal/method/tree", "internal/privacy/ledger"}, {"internal/measure", "internal/sensitive/curator"},
		{"internal/schema", "reflect"}, {"internal/codec", "math/rand/v2"}, {"internal/query/grid", "internal/sensitive/curator"}, {"internal/sensitive", "internal/release"},
		{".", "internal/sensitive/privacytest"}, {".", "internal/sensitive/randomizer/items"}, {"internal/elsewhere", "fmt"},
		{"internal/numeric/vector", "os"}, {"internal/parallel", "net"}, {"internal/method/tree", "io"}, {"internal/codec", "crypto/rand"},
	} {
		imports := importsByPackage(t)
		imports[planted[0]] = append(imports[planted[0]], planted[1])
		if breaches(imports) == nil {
			t.Errorf("%s may import %s", planted[0], planted[1])
		}
	}
}

func TestAMechanismThatImportsRowsDoesNotCompile(t *testing.T) {
	folder := t.TempDir()
	planted, _ := filepath.Abs("internal/method/tree/planted.go")
	source, overlay := filepath.Join(folder, "planted.go"), filepath.Join(folder, "overlay.json")
	os.WriteFile(overlay, []byte(`{"Replace": {`+strconv.Quote(planted)+": "+strconv.Quote(source)+"}}"), 0o666)
	for name, wantRefused := range map[string]bool{"internal/rows": true, "internal/count": true, "internal/read": true, "internal/source": true, "curator": false} {
		os.WriteFile(source, []byte(`package tree; import _ "`+module+"/internal/sensitive/"+name+`"`), 0o666)
		said, err := exec.Command("go", "build", "-overlay", overlay, "./internal/method/tree").CombinedOutput()
		if (err != nil) != wantRefused || strings.Contains(string(said), "use of internal package") != wantRefused {
			t.Errorf("importing %s: %v, %s", name, err, said)
		}
	}
}

// Package emd runs on people's devices, so it must stay small.
func TestEMDLinksNoTableFormatOrDatabase(t *testing.T) {
	imports := importsByPackage(t)
	reached := reachedFrom(imports, "emd", func(string) bool { return true })
	for _, name := range reached {
		_, isOurs := imports[name]
		small := isUnder(name, "emd", "internal/emd", "internal/message", "internal/parallel", "internal/numeric", "internal/codec/spelling", "internal/query/metric", "internal/query/lipschitz") ||
			slices.Contains([]string{"internal/privacy", "internal/privacy/noise", "internal/sensitive/randomizer"}, name)
		if isOurs && !small || !isOurs && !isUnder(name, harmless...) {
			t.Errorf("emd links %s", name)
		}
	}
	if !slices.Contains(reached, "internal/privacy/noise") {
		t.Error("the search did not even reach the noise")
	}
}
