package emd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/message"
	"github.com/moraine/moraine/internal/query/metric"
)

// EmbeddingOptions adjust [ReadEmbeddings].
type EmbeddingOptions struct {
	// MaxWords, if set, keeps only so many words from the top, where such files have the
	// most common. Item-wise release takes time in proportion to the number of words.
	MaxWords int
}

const vectorFormat = "Use the text format of GloVe or word2vec: on each line a word, then its numbers, with spaces between."

// ReadEmbeddings reads [Embeddings] in the text format of GloVe, or of word2vec, whose
// first line has the number of words and of dimensions. If a word repeats, its first
// vector counts.
func ReadEmbeddings(r io.Reader, options EmbeddingOptions) (*Space, error) {
	const maxLineBytes = 1 << 20
	var (
		spec                = spaceSpec{Kind: embeddingsKind}
		seen                = map[string]bool{}
		lines               = bufio.NewScanner(spelling.Decode(r))
		declared, read, dim int
	)
	lines.Buffer(nil, maxLineBytes)
	for line := 1; lines.Scan(); line++ {
		// Only ASCII space separates: some files have a word that is a no-break space.
		fields := strings.FieldsFunc(lines.Text(), func(c rune) bool { return c == ' ' || c == '\t' || c == '\r' })
		if len(fields) == 0 {
			continue
		}
		if dim == 0 {
			declared, dim = vectorHeader(fields)
			if declared > 0 {
				continue
			}
		}
		word, vector, err := parseVector(fields, dim)
		if err != nil {
			return nil, message.WithRemedy(fmt.Errorf("line %d: %w", line, err), vectorFormat)
		}
		read++
		if word != "" && !seen[word] {
			seen[word], spec.Values, spec.Vectors = true, append(spec.Values, word), append(spec.Vectors, vector)
		}
		if options.MaxWords > 0 && len(seen) == options.MaxWords || len(seen) > metric.MaxValues {
			return newSpace(spec)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, message.WithRemedy(errors.New("a line is longer than 1 MiB"), vectorFormat)
	case err != nil:
		return nil, err
	case len(seen) == 0:
		return nil, message.WithRemedy(errors.New("there are no vectors"), vectorFormat)
	case declared > 0 && read != declared:
		return nil, message.WithRemedy(fmt.Errorf("the first line announces %s, but there are %s", message.Count(declared, "word"), message.Number(read)),
			"Fetch the file again, or remove its first line if you cut it short yourself.")
	}
	return newSpace(spec)
}

// vectorHeader reads the first line. If that is a vector already, words is 0.
func vectorHeader(fields []string) (words, dimensions int) {
	if len(fields) == 2 {
		words, _ = strconv.Atoi(fields[0])
		dimensions, _ = strconv.Atoi(fields[1])
		if words > 0 && dimensions > 0 {
			return words, dimensions
		}
	}
	return 0, max(1, len(fields)-1)
}

// parseVector takes the numbers from the end of a line, since a word may hold spaces.
func parseVector(fields []string, dimensions int) (word string, vector []float64, err error) {
	words := len(fields) - dimensions
	if words >= 2 {
		if _, err := strconv.ParseFloat(fields[words-1], 64); err == nil {
			words = 0 // one number too many is more likely than a phrase that ends in one
		}
	}
	if words < 1 {
		return "", nil, fmt.Errorf("it has %s after the word, not %d", message.Count(len(fields)-1, "field"), dimensions)
	}
	if !utf8.ValidString(strings.Join(fields[:words], " ")) {
		return "", nil, errors.New("its word is not UTF-8")
	}
	vector = make([]float64, dimensions)
	for i, field := range fields[words:] {
		vector[i], err = strconv.ParseFloat(field, 64)
		if err != nil || !(math.Abs(vector[i]) <= metric.MaxLength) {
			return "", nil, fmt.Errorf("%.20q is not a finite number", field)
		}
	}
	return string(spelling.Clean([]byte(strings.Join(fields[:words], " ")))), vector, nil
}
