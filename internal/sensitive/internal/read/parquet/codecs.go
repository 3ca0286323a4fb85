package parquet

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/moraine/moraine/internal/message"
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) // the options are valid
	return decoder
})

// slack lets the decoders take their fast paths up to the end of a page.
const slack = 64

// decompress unpacks a page to exactly the size that its header states, and never
// allocates more.
func decompress(codec format.CompressionCodec, packed []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed || size == 0 {
		if len(packed) < size {
			return nil, errDamaged
		}
		return packed[:size], nil
	}
	page := make([]byte, size, size+slack)
	var n int
	var err error
	switch codec {
	case format.Snappy:
		n, err = snappy.DecodedLen(packed)
		if n == size {
			page, err = snappy.Decode(page, packed)
		}
	case format.Zstd:
		page, err = zstdDecoder().DecodeAll(packed, page[:0])
		n = len(page)
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(packed, page)
	case format.Brotli:
		n, err = readWhole(brotli.NewReader(bytes.NewReader(packed)), page)
	case format.Gzip:
		var stream *gzip.Reader
		stream, err = gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			n, err = readWhole(stream, page)
		}
	default:
		return nil, message.WithRemedy(fmt.Errorf("the Parquet file is compressed with %v, which Moraine cannot read", codec),
			"Export it with snappy, zstd, gzip, brotli or LZ4_RAW.")
	}
	if err != nil || n != size {
		return nil, errDamaged
	}
	return page, nil
}

// readWhole fills page and goes on to the stream's end, where its checksum is.
func readWhole(stream io.Reader, page []byte) (int, error) {
	n, err := io.ReadFull(stream, page)
	if err != nil {
		return n, err
	}
	extra, err := io.CopyN(io.Discard, stream, 1)
	if err == io.EOF {
		err = nil
	}
	return n + int(extra), err
}
