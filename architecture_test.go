package moraine

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/moraine/moraine"

// importsByPackage lists what each package of the module imports outside its tests.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "internal/")
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports[name] = append(imports[name], strings.TrimPrefix(imported, module+"/internal/"))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

// A privacy reviewer may skip the mechanisms only while these rules hold.
func TestImportRules(t *testing.T) {
	imports := importsByPackage(t)
	// Real rows, exact counts and noise are within reach of these packages alone.
	for guarded, allowed := range map[string][]string{
		"table":          {".", "table/csv", "table/jsonl", "table/parquet", "table/xlsx", "table/formats", "count", "count/pushdown", "draft", "distance", "emd/files"},
		"table/formats":  {".", "cmd/moraine", "emd/files", "bench/engines"},
		"table/csv":      {"table/formats", "cmd/moraine", "emd/files"},
		"table/jsonl":    {"table/formats"},
		"table/parquet":  {"table/formats"},
		"table/xlsx":     {"table/formats"},
		"count":          {".", "count/pushdown", "curator", "privacytest", "bench/engines"},
		"count/pushdown": {".", "bench/engines"},
		"sql/postgres":   {"engine/postgres", "enginetest", "bench/engines"},
		"sql/spark":      {"engine/spark", "enginetest", "bench/engines"},
		"enginetest":     {},
		"noise":          {"curator", "privacy", "privacytest", "emd/randomizer"},
		"distance":       {".", "report", "bench", "bench/rates", "bench/emd"},
		"report":         {".", "cmd/moraine"},
		"draft":          {"."},
		"emd/randomizer": {"emd"},
		"emd/files":      {"cmd/moraine"},
		"privacytest":    {},
		"unsafe":         {},
	} {
		for name, list := range imports {
			if slices.Contains(list, guarded) && !slices.Contains(allowed, name) {
				t.Errorf("%s imports %s", name, guarded)
			}
		}
	}
	// These have no way round the curator either, and cannot draw weak noise.
	for name, forbidden := range map[string][]string{
		"tree":           {"os", "io", "net", "reflect", "syscall"},
		"marginals":      {"os", "io", "net", "reflect", "syscall"},
		"discovery":      {"os", "io", "net", "reflect", "syscall"},
		"moments":        {"os", "io", "net", "reflect", "syscall"},
		"feature":        {"os", "io", "net", "reflect", "syscall", "curator", "moments"},
		"certificate":    {"os", "io", "net", "reflect", "syscall"},
		"junction":       {"os", "io", "net", "reflect", "syscall", "curator", "marginals"},
		"measure":        {"os", "io", "net", "reflect", "syscall", "curator"},
		"curator":        {"math/rand", "measure"},
		"emd/randomizer": {"math/rand", "os", "io", "net", "emd/estimate"},
		"emd/query":      {"math/rand", "os", "io", "net"},
		"emd/estimate":   {"os", "io", "net", "reflect", "syscall"},
	} {
		if len(imports[name]) == 0 {
			t.Errorf("there is no package %s", name)
		}
		for _, imported := range imports[name] {
			if slices.ContainsFunc(forbidden, func(f string) bool { return imported == f || strings.HasPrefix(imported, f+"/") }) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}

// Package emd runs on people's devices, so it must stay small.
func TestImportRulesOfEMD(t *testing.T) {
	imports := importsByPackage(t)
	allowed := []string{"emd/", "advice", "noise", "privacy", "parallel", "spelling", "transport", "gonum.org/", "golang.org/x/text/"}
	reached := []string{"emd"}
	for i := 0; i < len(reached); i++ {
		for _, imported := range imports[reached[i]] {
			isStandard := imports[imported] == nil && !strings.Contains(imported, ".")
			switch {
			case isStandard && !slices.Contains([]string{"encoding/csv", "database/sql", "net", "net/http", "os"}, imported), slices.Contains(reached, imported):
			case isStandard, !slices.ContainsFunc(allowed, func(prefix string) bool { return strings.HasPrefix(imported, prefix) }):
				t.Errorf("emd links %s, through %s", imported, reached[i])
			default:
				reached = append(reached, imported)
			}
		}
	}
	if !slices.Contains(reached, "noise") {
		t.Error("the search did not even reach the noise")
	}
}
