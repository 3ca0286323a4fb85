package emd

import (
	"fmt"
	"strings"
	"testing"
)

func TestReadEmbeddings(t *testing.T) {
	for text, want := range map[string]string{
		"cat 1 0\ndog 0.5 -1e-1\n":                   "[cat dog <unk>] [[1 0] [0.5 -0.1] [0 0]]",
		"\ufeff2 2\r\ncat 1 0 \r\n\r\n<unk>\t0\t1":   "[cat <unk>] [[1 0] [0 1]]",
		"1 1 0\n. . . 0 1\n1 5 5\n\u00a0 2 2\n":      "[1 . . . <unk>] [[1 0] [0 1] [0 0]]",
		"9 1\ncafé 1\nb 2\nc 3\nd 4\ne not reached!": "[café b c d <unk>] [[1] [2] [3] [4] [0]]",
	} {
		s, err := ReadEmbeddings(strings.NewReader(text), EmbeddingOptions{MaxWords: 4})
		if err != nil || fmt.Sprint(s.Values(), s.spec.Vectors) != want {
			t.Errorf("%q: %v, %v", text, s, err)
		}
	}
	for text, want := range map[string]string{
		"":                     "no vectors",
		"a 1 2\nb 1\n":         "line 2: it has 1 field after the word, not 2",
		"a 1 2\nb 1 2 3\n":     "line 2: it has 3 fields",
		"a 1 2\nb 1 NaN\n":     `line 2: "NaN" is not a finite number`,
		"a 0,5 1\n":            `line 1: "0,5"`,
		"3 2\na 1 2\nb 2 1\n":  "announces 3 words, but there are 2",
		"2 2\na \x00\x00\x80?": "text format",
	} {
		if _, err := ReadEmbeddings(strings.NewReader(text), EmbeddingOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func FuzzReadEmbeddings(f *testing.F) {
	f.Add("2 2\ncat 1 0\ndog 0.5 -1e-1\n")
	f.Add("a b 1e30\nc -1e30")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ReadEmbeddings(strings.NewReader(text), EmbeddingOptions{})
		if err != nil {
			return
		}
		if d := s.metric.Distance(0, 1); d > s.metric.Scale().Diameter || !s.has(Value(UnknownWord)) {
			t.Errorf("a distance of %d in %+v", d, s.metric.Scale())
		}
	})
}
