package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/parallel"
	"github.com/moraine/moraine/internal/schema"
	"github.com/moraine/moraine/internal/write/record"
)

// magic starts and ends every file.
const magic = "PAR1"

// One core makes a page of each column from this many cells, which stay in its cache. In
// a wide table it takes more, or the pages would be mostly headers.
const cellsPerJob, leastPageRows = 1 << 16, 1 << 10

// A CodeWriter writes the table that NewWriter would, from rows of codes. It is several
// times as fast, because it spells no cell and works on all cores.
type CodeWriter struct {
	output   io.Writer
	written  int64
	footer   format.FileMetaData
	encoders []*encoder
	chunks   []pages   // of the row group so far, by column
	rows     int64     // in those
	buffers  sync.Pool // of *pageBuffers, kept from one Write to the next
}

// NewCodeWriter starts a file of the given number of rows, which only guides its encodings.
func NewCodeWriter(output io.Writer, s *schema.Schema, rows int64, about string) (*CodeWriter, error) {
	w := &CodeWriter{output: output, chunks: make([]pages, len(s.Columns))}
	w.buffers.New = func() any { return &pageBuffers{pages: make([]pages, len(s.Columns))} }
	// The footer of an empty table declares the types, so they are chosen in one place.
	var empty bytes.Buffer
	if err := NewWriter(&empty, record.FieldsOf(s), about).Close(); err != nil {
		return nil, err
	}
	declared := empty.Bytes()[len(magic) : empty.Len()-len(magic)-4] // less its length and the last mark
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), declared, &w.footer); err != nil {
		return nil, err
	}
	for j, column := range s.Columns {
		w.encoders = append(w.encoders, newEncoder(column, min(rows, int64(cellsPerGroup/len(s.Columns)))))
		w.chunks[j].reset()
	}
	return w, w.put([]byte(magic))
}

func (w *CodeWriter) put(data []byte) error {
	n, err := w.output.Write(data)
	w.written += int64(n)
	return err
}

type pageJob struct {
	codes []uint64
	*pageBuffers
	err error
}

type pageBuffers struct {
	pages   []pages // by column
	scratch scratch
}

// Write writes rows, given as one row's codes after another's.
func (w *CodeWriter) Write(ctx context.Context, codes []uint64) error {
	columns := len(w.encoders)
	step := max(leastPageRows, cellsPerJob/columns) * columns
	return parallel.Stream(ctx,
		func(job *pageJob) (bool, error) {
			n := min(step, len(codes))
			job.codes, codes = codes[:n], codes[n:]
			return n > 0, nil
		},
		func(job *pageJob) {
			job.pageBuffers = w.buffers.Get().(*pageBuffers)
			for j, e := range w.encoders {
				if !e.page(&job.pages[j], job.codes[j:], columns, &job.scratch) {
					job.err = errBeyondRange(e.Name)
				}
			}
		},
		func(job *pageJob) error {
			defer w.buffers.Put(job.pageBuffers)
			if job.err != nil {
				return job.err
			}
			for j := range w.chunks {
				w.chunks[j].add(&job.pages[j])
			}
			w.rows += int64(len(job.codes) / columns)
			if w.rows*int64(columns) < cellsPerGroup {
				return nil
			}
			return w.endGroup()
		})
}

func (w *CodeWriter) endGroup() error {
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.written, Ordinal: int16(len(w.footer.RowGroups))}
	for j, e := range w.encoders {
		chunk, element, start := &w.chunks[j], &w.footer.Schema[1+j], w.written
		about := format.ColumnMetaData{Type: element.Type.V, PathInSchema: []string{element.Name}, Codec: writtenCodec, NumValues: w.rows,
			Encoding: []format.Encoding{format.Plain, format.RLE}, TotalUncompressedSize: chunk.unpacked, Statistics: e.statistics(chunk)}
		if e.dictionary != nil {
			about.Encoding, about.DictionaryPageOffset = append(about.Encoding, e.encoding()), start
			about.TotalUncompressedSize += e.dictionary.unpacked
			if err := w.put(e.dictionary.bytes); err != nil {
				return err
			}
		}
		about.DataPageOffset = w.written
		if err := w.put(chunk.bytes); err != nil {
			return err
		}
		about.TotalCompressedSize = w.written - start
		group.Columns, group.TotalByteSize = append(group.Columns, format.ColumnChunk{MetaData: about}), group.TotalByteSize+about.TotalUncompressedSize
		chunk.reset()
	}
	group.TotalCompressedSize = w.written - group.FileOffset
	w.footer.RowGroups, w.footer.NumRows, w.rows = append(w.footer.RowGroups, group), w.footer.NumRows+w.rows, 0
	return nil
}

// Close finishes the table, and leaves the stream under it open.
func (w *CodeWriter) Close() error {
	if w.rows > 0 {
		if err := w.endGroup(); err != nil {
			return err
		}
	}
	footer := encodeThrift(&w.footer)
	return w.put(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}
