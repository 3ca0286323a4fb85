package parquet

import (
	"encoding/binary"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/sensitive/internal/records"
)

// Encoded values state their own counts, and the library's decoders believe them.
// The functions here hold those counts to the page's, without decoding.

// maxPadding is the most values by which a writer rounds up its last run.
const maxPadding = 1 << 10

// wholeRuns returns the runs, of the hybrid of run lengths and packed bits, that hold
// count values.
func wholeRuns(data []byte, bitWidth, count int) (runs []byte, ok bool) {
	at := 0
	for count > 0 {
		header, n := binary.Uvarint(data[at:])
		if n <= 0 || header>>1 == 0 || header>>1 > uint64(count+maxPadding) {
			return nil, false
		}
		length, size := int(header>>1), (bitWidth+7)/8
		if header&1 == 1 {
			length, size = 8*length, length*bitWidth
		}
		count, at = count-length, at+n+size
		if at > len(data) || count < -maxPadding {
			return nil, false
		}
	}
	return data[:at], true
}

// cutDeltas splits off count integers that are packed as differences.
func cutDeltas(data []byte, count int) (deltas, rest []byte, ok bool) {
	const maxBlock = 1 << 16
	rest, ok = data, true
	varint := func() uint64 {
		value, n := binary.Uvarint(rest)
		rest, ok = rest[max(n, 0):], ok && n > 0
		return value
	}
	block, miniBlocks, total, _ := varint(), varint(), varint(), varint()
	if !ok || total != uint64(count) || block > maxBlock || miniBlocks == 0 || miniBlocks > block {
		return nil, nil, false
	}
	perMiniBlock := int(block / miniBlocks)
	for count--; count > 0; {
		varint()
		if !ok || len(rest) < int(miniBlocks) {
			return nil, nil, false
		}
		widths := rest[:miniBlocks]
		for rest = rest[miniBlocks:]; len(widths) > 0 && count > 0; widths, count = widths[1:], count-perMiniBlock {
			if widths[0] > 64 {
				return nil, nil, false
			}
			rest = rest[min(len(rest), perMiniBlock*int(widths[0])/8):]
		}
	}
	return data[:len(data)-len(rest)], rest, true
}

// vet checks that data holds count values, and pays for what they unpack to.
func (f *file) vet(scheme format.Encoding, data []byte, count, width int) error {
	size := int64(count) * int64(width)
	switch scheme {
	case format.RLE:
		if width != 1 {
			return errDamaged
		}
	case format.ByteStreamSplit:
		if int64(len(data)) != size {
			return errDamaged
		}
	case format.DeltaBinaryPacked:
		if _, _, ok := cutDeltas(data, count); !ok {
			return errDamaged
		}
	case format.DeltaByteArray, format.DeltaLengthByteArray:
		lengths, rest, ok := sumOfLengths(data, count)
		size = lengths
		if ok && scheme == format.DeltaByteArray { // those were of shared prefixes
			lengths, rest, ok = sumOfLengths(rest, count)
			size += lengths
		}
		if !ok || lengths > int64(len(rest)) {
			return errDamaged
		}
	default:
		return errDamaged
	}
	if size > maxPageBytes {
		return records.ErrOverpacked
	}
	return f.reserve(size, 1)
}

func sumOfLengths(data []byte, count int) (sum int64, rest []byte, ok bool) {
	deltas, rest, ok := cutDeltas(data, count)
	if !ok {
		return 0, nil, false
	}
	lengths, err := library.DeltaBinaryPacked.DecodeInt32(nil, deltas)
	for _, length := range lengths {
		sum, ok = sum+int64(length), ok && length >= 0
	}
	return sum, rest, ok && err == nil
}
