package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
	"github.com/moraine/moraine/internal/numeric/vector"
)

// writtenCodec is the default of most writers. Zstd would cost more than all of writing CSV.
const writtenCodec = format.Snappy

// An encoder turns one column's codes into pages.
type encoder struct {
	*codec.Column
	storage codec.Storage
	// dictionary, if there is one, lists all the column's values, so a code is its own place.
	dictionary *pages
}

// Pages are one or more of a column's, end to end.
type pages struct {
	bytes           []byte
	unpacked, nulls int64
	low, high       uint64 // of the codes that are not missing
}

func (p *pages) reset() { *p = pages{bytes: p.bytes[:0], low: math.MaxUint64} }

func (p *pages) add(later *pages) {
	p.bytes = append(p.bytes, later.bytes...)
	p.unpacked, p.nulls = p.unpacked+later.unpacked, p.nulls+later.nulls
	p.low, p.high = min(p.low, later.low), max(p.high, later.high)
}

// A scratch holds the buffers for making a page.
type scratch struct {
	codes                      []uint64
	places                     []int32
	levels, runs, body, packed []byte
}

// rowsPerEntry is how many rows a dictionary must serve for each of its entries to pay.
const rowsPerEntry = 4

func newEncoder(column *codec.Column, groupRows int64) *encoder {
	e := &encoder{Column: column, storage: column.Storage()}
	if e.storage.Boolean || column.Top >= uint64(groupRows/rowsPerEntry) {
		return e
	}
	codes := vector.Indices[uint64](int(column.Top) + 1)
	if body, ok := e.appendPlain(nil, codes); ok && len(body) < maxDictionaryBytes {
		e.dictionary = new(pages)
		new(scratch).frame(e.dictionary, body, format.PageHeader{Type: format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(len(codes)), Encoding: format.Plain})})
	}
	return e
}

// maxDictionaryBytes keeps a dictionary small enough to repeat in every row group.
const maxDictionaryBytes = 1 << 20

func (e *encoder) encoding() format.Encoding {
	if e.dictionary != nil {
		return format.RLEDictionary
	}
	return format.Plain
}

// page encodes every stride-th code. It reports false if a value is beyond its type's range.
func (e *encoder) page(into *pages, codes []uint64, stride int, w *scratch) (ok bool) {
	rows := (len(codes) + stride - 1) / stride
	levels, present := slices.Grow(w.levels[:0], rows)[:rows], slices.Grow(w.codes[:0], rows)
	low, high, top := uint64(math.MaxUint64), uint64(0), e.Top
	for i := range levels {
		if code := codes[i*stride]; code <= top {
			levels[i], present, low, high = 1, append(present, code), min(low, code), max(high, code)
		} else {
			levels[i] = 0
		}
	}
	*into = pages{bytes: into.bytes[:0], nulls: int64(rows - len(present)), low: low, high: high}
	w.levels, w.codes = levels, present
	w.runs, _ = (&rle.Encoding{BitWidth: 1}).EncodeLevels(w.runs, levels) // fails only on a width that is too large
	w.body = append(binary.LittleEndian.AppendUint32(w.body[:0], uint32(len(w.runs))), w.runs...)
	if e.dictionary != nil {
		w.places = slices.Grow(w.places[:0], len(present))[:len(present)]
		for i, code := range present {
			w.places[i] = int32(code)
		}
		width := max(1, bits.Len64(top))
		w.runs, _ = (&rle.Encoding{BitWidth: width}).EncodeInt32(w.runs, w.places)
		w.body = append(append(w.body, byte(width)), w.runs...)
	} else {
		w.body, ok = e.appendPlain(w.body, present)
		if !ok {
			return false
		}
	}
	w.frame(into, w.body, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(rows), Encoding: e.encoding(), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: into.nulls}})})
	return true
}

// frame compresses a page's body, and puts its header before it.
func (w *scratch) frame(into *pages, body []byte, header format.PageHeader) {
	w.packed = s2.EncodeSnappy(w.packed[:cap(w.packed)], body)
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(body)), int32(len(w.packed)), int32(crc32.ChecksumIEEE(w.packed))
	text := encodeThrift(&header)
	into.bytes, into.unpacked = append(append(into.bytes, text...), w.packed...), int64(len(text)+len(body))
}

// appendPlain appends the values of codes that are not missing, in the types of columnFor.
func (e *encoder) appendPlain(dst []byte, codes []uint64) (_ []byte, ok bool) {
	little := binary.LittleEndian
	switch storage := &e.storage; {
	case storage.Boolean:
		firstIsTrue := string(e.Append(nil, 0)) == "true"
		for i, code := range codes {
			if i%8 == 0 {
				dst = append(dst, 0)
			}
			if firstIsTrue == (code == 0) {
				dst[len(dst)-1] |= 1 << (i % 8)
			}
		}
	case storage.Type == codec.Integer:
		for _, code := range codes {
			dst = little.AppendUint64(dst, uint64(e.Units(code)))
		}
	case storage.Exact:
		for _, code := range codes {
			dst = appendDecimal(dst, e.Units(code))
		}
	case storage.Type == codec.Number:
		for _, code := range codes {
			value, ok := e.Float(code)
			if !ok {
				return dst, false
			}
			dst = little.AppendUint64(dst, math.Float64bits(value))
		}
	case storage.Type == codec.Date:
		for _, code := range codes {
			dst = little.AppendUint32(dst, uint32(e.Units(code)))
		}
	case storage.Type == codec.Datetime:
		_, unit := timestampUnit(*storage)
		fits := func(code uint64) bool {
			_, fit := spelling.MomentAt(e.Units(code), storage.Unit).Units(unit)
			return fit == spelling.Exact
		}
		if len(codes) > 0 && !(fits(slices.Min(codes)) && fits(slices.Max(codes))) {
			return dst, false
		}
		perUnit := int64(storage.Unit / unit)
		for _, code := range codes {
			dst = little.AppendUint64(dst, uint64(e.Units(code)*perUnit))
		}
	default:
		for _, code := range codes {
			start := len(dst)
			dst = e.Append(little.AppendUint32(dst, 0), code)
			little.PutUint32(dst[start:], uint32(len(dst)-start-4))
		}
	}
	return dst, true
}

// statistics give bounds for ordered columns only: a category's codes are not in its texts' order.
func (e *encoder) statistics(p *pages) format.Statistics {
	statistics := format.Statistics{NullCount: p.nulls}
	if e.storage.Type != codec.Category && p.low <= p.high {
		statistics.MinValue, _ = e.appendPlain(nil, []uint64{p.low})
		statistics.MaxValue, _ = e.appendPlain(nil, []uint64{p.high})
	}
	return statistics
}

// encodeThrift spells a footer or a page's header.
func encodeThrift(value any) []byte {
	text, _ := thrift.Marshal(new(thrift.CompactProtocol), value) // both types can be spelled
	return text
}
