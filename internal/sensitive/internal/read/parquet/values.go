package parquet

import (
	"encoding/binary"
	"math/bits"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// values are a page's values that are not null, as plain little-endian bytes.
type values struct {
	data    []byte
	width   int      // of each, or zero if they differ
	offsets []uint32 // if they differ
}

func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

func widthOf(element *format.SchemaElement) int {
	switch element.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(element.TypeLength.V)
	}
	return 0
}

// decodeValues reads exactly count values.
func (f *file) decodeValues(element *format.SchemaElement, scheme format.Encoding, data []byte, count int) (v values, err error) {
	v.width = widthOf(element)
	if count == 0 {
		return v, nil
	}
	if v.width < 0 || v.width == 0 && element.Type.V != format.ByteArray {
		return v, errDamaged
	}
	if scheme != format.Plain {
		if err := f.vet(scheme, data, count, v.width); err != nil {
			return v, err
		}
	}
	decoder := library.LookupEncoding(scheme)
	switch {
	case element.Type.V == format.Boolean:
		v.data, err = decodeBooleans(scheme, data, count)
	case v.width == 0:
		v.data, v.offsets, err = decoder.DecodeByteArray(nil, data, nil)
	case scheme == format.Plain:
		v.data = data
	default:
		v.data, err = decodeFixed(decoder, element.Type.V, data, v.width)
	}
	if err != nil || v.width > 0 && len(v.data)/v.width < count || v.width == 0 && len(v.offsets) <= count {
		return v, errDamaged
	}
	for i := 0; v.width == 0 && i < count; i++ {
		if v.offsets[i] > v.offsets[i+1] || int(v.offsets[i+1]) > len(v.data) {
			return v, errDamaged
		}
	}
	return v, nil
}

func decodeFixed(decoder encoding.Encoding, kind format.Type, data []byte, width int) ([]byte, error) {
	switch kind {
	case format.Int32:
		return littleEndian(decoder.DecodeInt32(nil, data))
	case format.Int64:
		return littleEndian(decoder.DecodeInt64(nil, data))
	case format.Float:
		return littleEndian(decoder.DecodeFloat(nil, data))
	case format.Double:
		return littleEndian(decoder.DecodeDouble(nil, data))
	}
	return decoder.DecodeFixedLenByteArray(nil, data, width)
}

func littleEndian[Number int32 | int64 | float32 | float64](numbers []Number, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, numbers)
}

// decodeBooleans returns a byte for each.
func decodeBooleans(scheme format.Encoding, data []byte, count int) ([]byte, error) {
	if scheme == format.RLE {
		runs, _ := cutLengthPrefixed(data)
		return decodeLevels(runs, 1, count)
	}
	if scheme != format.Plain || count > 8*len(data) {
		return nil, errDamaged
	}
	flags := make([]byte, count)
	for i := range flags {
		flags[i] = data[i/8] >> (i % 8) & 1
	}
	return flags, nil
}

// cutLengthPrefixed returns nothing if the data is shorter than it says.
func cutLengthPrefixed(data []byte) (first, rest []byte) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:]
}

func decodeLevels(data []byte, highest byte, count int) ([]byte, error) {
	decoder := rle.Encoding{BitWidth: bits.Len8(highest)}
	runs, ok := wholeRuns(data, decoder.BitWidth, count)
	if !ok {
		return nil, errDamaged
	}
	levels, err := decoder.DecodeLevels(make([]byte, 0, count+slack), runs)
	if err != nil || len(levels) < count {
		return nil, errDamaged
	}
	return levels[:count], nil
}

// decodeIndexes reads places in a dictionary of the given size.
func decodeIndexes(data []byte, count, size int) ([]int32, error) {
	if count == 0 {
		return nil, nil
	}
	if len(data) == 0 || data[0] > 32 {
		return nil, errDamaged
	}
	decoder := rle.Encoding{BitWidth: int(data[0])}
	runs, ok := wholeRuns(data[1:], decoder.BitWidth, count)
	if !ok {
		return nil, errDamaged
	}
	indexes, err := decoder.DecodeInt32(make([]int32, 0, count+slack), runs)
	if err != nil || len(indexes) < count {
		return nil, errDamaged
	}
	for _, index := range indexes[:count] {
		if uint32(index) >= uint32(size) {
			return nil, errDamaged
		}
	}
	return indexes[:count], nil
}
