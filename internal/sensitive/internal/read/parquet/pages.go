package parquet

import (
	"bytes"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Writers aim at pages of 1 MiB, though some let them grow to 100 MiB.
const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 27
)

// A stretch is one column's cells in some rows of one page. What it points to never
// changes, so any core may spell it.
type stretch struct {
	column *leaf
	style  spelling.Style
	rows   int
	levels []byte // nil if no cell is null
	next   int    // the place of the first value that is not null
	// The values are either places in a dictionary, which is spelled already, or plain.
	indexes    []int32
	dictionary *records.Dictionary // its last entry is for null, and not the file's
	plain      values
}

// cell returns the text of a row's cell, which it may append to a buffer. Each row must be
// asked for once, in order.
func (s *stretch) cell(row int, buffer *[]byte) []byte {
	if s.levels != nil && s.levels[row] != s.column.present {
		return nil
	}
	s.next++
	if s.indexes != nil {
		return s.dictionary.Texts[s.indexes[s.next-1]]
	}
	start := len(*buffer)
	*buffer = s.column.spell(*buffer, s.plain.at(s.next-1), s.style)
	return (*buffer)[start:]
}

// cut removes the first rows, and returns them.
func (s *stretch) cut(rows int) stretch {
	first, filled := *s, rows
	first.rows = rows
	if s.levels != nil {
		filled, s.levels = bytes.Count(s.levels[:rows], []byte{s.column.present}), s.levels[rows:]
	}
	s.rows, s.next = s.rows-rows, s.next+filled
	return first
}

// A cursor goes through one column of one row group, a page at a time.
type cursor struct {
	stretch // what is left of the page
	file    *file
	chunk   *format.ColumnMetaData
	entries int    // of the dictionary
	hasLong bool   // some entry of the dictionary costs something to repeat
	unread  []byte // nil until the first page is asked for
}

// fill makes sure that some rows are left. The group has rowsLeft more.
func (c *cursor) fill(rowsLeft int64) (err error) {
	if c.unread == nil {
		start := c.chunk.DataPageOffset
		if offset := c.chunk.DictionaryPageOffset; 0 < offset && offset < start {
			start = offset
		}
		if c.chunk.Type != c.column.element.Type.V {
			return errDamaged
		}
		c.unread, err = c.file.read(start, c.chunk.TotalCompressedSize)
	}
	for err == nil && c.rows == 0 {
		err = catchPanic(func() error { return c.readPage(rowsLeft) })
	}
	return err
}

// catchPanic is for calls into the library, which can panic on damaged data.
func catchPanic(decode func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
	}()
	return decode()
}

func (c *cursor) readPage(rowsLeft int64) error {
	var header format.PageHeader
	rest, ok := decodeThrift(c.unread, &header)
	size := int(header.UncompressedPageSize)
	if !ok || size < 0 || header.CompressedPageSize < 0 || int(header.CompressedPageSize) > len(rest) {
		return errDamaged
	}
	packed := rest[:header.CompressedPageSize]
	c.unread = rest[len(packed):]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(packed) {
		return errDamaged
	}
	if size > maxPageBytes {
		return records.ErrOverpacked
	}
	if err := c.file.reserve(int64(size), 4); err != nil { // as it is, decoded and spelled
		return err
	}
	switch header.Type {
	case format.DictionaryPage:
		return c.readDictionary(header.DictionaryPageHeader.V.NumValues, packed, size)
	case format.DataPage:
		v1 := header.DataPageHeader.V
		data, err := decompress(c.chunk.Codec, packed, size)
		if err != nil {
			return err
		}
		var levels []byte
		if c.column.present > 0 {
			levels, data = cutLengthPrefixed(data)
			if v1.DefinitionLevelEncoding != format.RLE {
				return errDamaged
			}
		}
		return c.decode(int(v1.NumValues), rowsLeft, levels, v1.Encoding, data)
	case format.DataPageV2:
		v2, codec := header.DataPageHeaderV2.V, c.chunk.Codec
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
		start := int(v2.RepetitionLevelsByteLength)
		end := start + int(v2.DefinitionLevelsByteLength)
		if start < 0 || end < start || end > min(size, len(packed)) {
			return errDamaged
		}
		data, err := decompress(codec, packed[end:], size-end)
		if err != nil {
			return err
		}
		return c.decode(int(v2.NumValues), rowsLeft, packed[start:end], v2.Encoding, data)
	case format.IndexPage:
		return nil
	}
	return errDamaged
}

func (c *cursor) readDictionary(count int32, packed []byte, size int) error {
	const bytesPerEntry = 24 // of a slice
	if count < 0 || int(count) > 8*size {
		return errDamaged
	}
	if err := c.file.reserve(bytesPerEntry*int64(count), 2); err != nil {
		return err
	}
	data, err := decompress(c.chunk.Codec, packed, size)
	if err != nil {
		return err
	}
	entries := stretch{column: c.column, style: c.style, rows: int(count)}
	entries.plain, err = c.file.decodeValues(c.column.element, format.Plain, data, entries.rows)
	if err != nil {
		return err
	}
	c.dictionary, c.entries = &records.Dictionary{Texts: make([][]byte, entries.rows+1)}, entries.rows
	text := make([]byte, 0, 3*size) // enough for most numbers and times
	for i := range c.entries {
		c.dictionary.Texts[i] = entries.cell(i, &text)
	}
	c.hasLong = slices.ContainsFunc(c.dictionary.Texts, func(entry []byte) bool { return records.RepeatCost(entry) > 0 })
	return nil
}

func (c *cursor) decode(rows int, rowsLeft int64, levels []byte, scheme format.Encoding, data []byte) (err error) {
	if rows < 0 || int64(rows) > rowsLeft {
		return errDamaged
	}
	if rows > maxPageValues {
		return records.ErrOverpacked
	}
	if err := c.file.reserve(int64(rows), 8); err != nil {
		return err
	}
	c.rows, c.next, c.levels, c.indexes = rows, 0, nil, nil
	filled := rows
	if c.column.present > 0 {
		c.levels, err = decodeLevels(levels, c.column.present, rows)
		if err != nil {
			return err
		}
		filled = bytes.Count(c.levels, []byte{c.column.present})
		if filled == rows {
			c.levels = nil
		}
	}
	//lint:ignore SA1019 many writers still use the old name
	if scheme == format.RLEDictionary || scheme == format.PlainDictionary {
		c.indexes, err = decodeIndexes(data, filled, c.entries)
		for i := 0; c.hasLong && err == nil && i < len(c.indexes); i++ {
			err = c.file.spend(records.RepeatCost(c.dictionary.Texts[c.indexes[i]]))
		}
	} else {
		c.plain, err = c.file.decodeValues(c.column.element, scheme, data, filled)
	}
	return err
}
