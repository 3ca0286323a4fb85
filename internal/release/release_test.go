package release

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// samples returns the stored releases of every format.
func samples(t testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob("../../testdata/format-*/*.moraine")
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	return files
}

func jsonOf(file []byte) []byte { return bytes.Split(file, []byte("\n"))[1] }

func TestReadingAndWritingChangesNothingButTheFormat(t *testing.T) {
	for _, file := range samples(t) {
		r, err := Read(bytes.NewReader(bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n"))))
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := r.Encode(); !bytes.Equal(again, frame(Format, jsonOf(file))) {
			t.Errorf("written back as %s", again)
		}
	}
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	file := slices.MinFunc(samples(t), func(a, b []byte) int { return len(a) - len(b) })
	for at := range len(file) - 1 {
		changed := bytes.Clone(file)
		changed[at] ^= 1
		for _, bad := range [][]byte{file[:at], changed} {
			if _, err := Read(bytes.NewReader(bad)); !errors.Is(err, ErrInvalid) {
				t.Fatalf("damage at byte %d: got %v", at, err)
			}
		}
	}
}

func TestContentsAreCheckedBehindAGoodChecksum(t *testing.T) {
	for _, file := range samples(t) {
		for _, c := range [][3]string{
			{`"spending":\[`, `"spending":[{"step":"more","epsilon":2,"rho":2},`, "does not add up"},
			{`"epsilon":\d+,`, `"epsilon":-2,`, "not an amount"},
			{`"rows":\d+`, `"rows":0`, "number of rows"},
			{`"kind":"`, `"kind":"un`, "no measure"},
			{`"method":"`, `"method":"\u001b`, "not valid"},
			{`"type":"\w+"`, `"type":"text"`, "not a type"},
		} {
			forged := frame(Format, bytes.Replace(jsonOf(file), regexp.MustCompile(c[0]).Find(jsonOf(file)), []byte(c[1]), 1))
			if _, err := Read(bytes.NewReader(forged)); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c[2]) {
				t.Errorf("%s: got %v", c[1], err)
			}
		}
	}
}

// The fuzzer's text is given a good checksum, or nothing would get past it.
func FuzzRead(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(jsonOf(file))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		Read(bytes.NewReader(text))
		r, err := Read(bytes.NewReader(frame(Format, text)))
		if err != nil {
			return
		}
		err = r.Measure.Sample(t.Context(), 50, 1, func(codes []uint64) error {
			for i, code := range codes {
				column := r.Schema.Columns[i%len(r.Schema.Columns)]
				if column.Append(nil, code); code > column.Last() {
					t.Errorf("%s has no code %d", column.Name, code)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}
