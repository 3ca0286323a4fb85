package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/moraine/moraine/internal/codec"
	"github.com/moraine/moraine/internal/codec/spelling"
)

// A speller appends the text of one plain value. It accepts any bytes of the right length.
type speller func(dst, value []byte, style spelling.Style) []byte

// spellerFor returns nil for a type that no column of a schema can hold.
func spellerFor(element *format.SchemaElement) speller {
	physical := element.Type.V
	whole := physical == format.Int32 || physical == format.Int64
	when := func(suits bool, spell speller) speller {
		if !suits {
			return nil
		}
		return spell
	}
	switch logical := logicalType(element).(type) {
	case nil, *format.NullType:
		return physicalSpellers[physical]
	case *format.StringType, *format.EnumType, *format.JsonType:
		return when(physical == format.ByteArray, func(dst, value []byte, _ spelling.Style) []byte { return append(dst, value...) })
	case *format.IntType:
		if logical.IsSigned {
			return when(whole, spellSigned)
		}
		return when(whole, spellUnsigned)
	case *format.DecimalType:
		const maxScale = 76 // of a decimal of 256 bits
		packed := physical == format.ByteArray || physical == format.FixedLenByteArray
		return when((whole || packed) && 0 <= logical.Scale && logical.Scale <= maxScale, decimalSpeller(whole, int(logical.Scale)))
	case *format.DateType:
		return when(physical == format.Int32, func(dst, value []byte, style spelling.Style) []byte {
			return style.AppendDate(dst, spelling.MomentAt(signed(value), spelling.Day))
		})
	case *format.TimestampType:
		unit := duration(logical.Unit)
		return when(whole && unit > 0, func(dst, value []byte, style spelling.Style) []byte {
			return style.AppendMoment(dst, spelling.MomentAt(signed(value), unit))
		})
	case *format.TimeType:
		unit := duration(logical.Unit)
		return when(whole && unit > 0, func(dst, value []byte, _ spelling.Style) []byte {
			return spelling.AppendClock(dst, spelling.MomentAt(signed(value), unit))
		})
	case *format.UUIDType:
		return when(widthOf(element) == 16, spellUUID)
	case *format.Float16Type:
		return when(widthOf(element) == 2, spellHalf)
	}
	return nil
}

func storedAs(element *format.SchemaElement) codec.Stored {
	switch logical := logicalType(element).(type) {
	case nil:
		return map[format.Type]codec.Stored{format.Boolean: codec.StoredBoolean, format.Int32: codec.StoredInteger, format.Int64: codec.StoredInteger,
			format.Int96: codec.StoredTimestamp, format.Float: codec.StoredFraction, format.Double: codec.StoredFraction}[element.Type.V]
	case *format.StringType:
		return codec.StoredText
	case *format.IntType:
		return codec.StoredInteger
	case *format.DecimalType, *format.Float16Type:
		return codec.StoredFraction
	case *format.TimestampType:
		return map[bool]codec.Stored{false: codec.StoredTimestamp, true: codec.StoredZoned}[logical.IsAdjustedToUTC]
	}
	return 0
}

// logicalType also translates the annotations that older writers use.
func logicalType(element *format.SchemaElement) format.LogicalTypeValue {
	if element.LogicalType.Value != nil || !element.ConvertedType.Valid {
		return element.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch element.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{IsSigned: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: element.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	}
	return &format.BsonType{} // as opaque as the rest
}

func duration(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return 0
}

var physicalSpellers = map[format.Type]speller{
	format.Int32: spellSigned,
	format.Int64: spellSigned,
	format.Int96: spellInt96,
	format.Boolean: func(dst, value []byte, _ spelling.Style) []byte {
		return strconv.AppendBool(dst, value[0] != 0)
	},
	format.Float: func(dst, value []byte, style spelling.Style) []byte {
		return style.AppendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(value))), 32)
	},
	format.Double: func(dst, value []byte, style spelling.Style) []byte {
		return style.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)), 64)
	},
	format.ByteArray:         spellBytes,
	format.FixedLenByteArray: spellBytes,
}

// spellBytes takes bytes for text, as older writers mean them, if they could be. Others
// are spelled in hexadecimal, so that cleaning cannot make one id of two.
func spellBytes(dst, value []byte, _ spelling.Style) []byte {
	isText := utf8.Valid(value)
	for _, c := range value {
		isText = isText && c >= ' '
	}
	if isText {
		return append(dst, value...)
	}
	return hex.AppendEncode(append(dst, `\x`...), value)
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func spellSigned(dst, value []byte, _ spelling.Style) []byte {
	return strconv.AppendInt(dst, signed(value), 10)
}

func spellUnsigned(dst, value []byte, _ spelling.Style) []byte {
	return strconv.AppendUint(dst, uint64(signed(value))&(math.MaxUint64>>(64-8*len(value))), 10)
}

// spellInt96 reads the timestamps of Hive and Spark: nanoseconds, then a Julian day.
func spellInt96(dst, value []byte, style spelling.Style) []byte {
	const julian1970 = 2440588
	at := spelling.MomentAt(signed(value[:8]), time.Nanosecond)
	at.Seconds += spelling.MomentAt(signed(value[8:])-julian1970, spelling.Day).Seconds
	return style.AppendMoment(dst, at)
}

func spellUUID(dst, value []byte, _ spelling.Style) []byte {
	for _, length := range [...]int{4, 2, 2, 2} {
		dst, value = append(hex.AppendEncode(dst, value[:length]), '-'), value[length:]
	}
	return hex.AppendEncode(dst, value)
}

func spellHalf(dst, value []byte, style spelling.Style) []byte {
	half := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(half>>10&31), float64(half&1023)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		size = math.Inf(1)
	case exponent == 31:
		size = math.NaN()
	}
	if half>>15 == 1 {
		size = -size
	}
	return style.AppendFloat(dst, size, 64)
}

// decimalSpeller reads units of 10^-scale, as an integer or as big-endian bytes.
func decimalSpeller(whole bool, scale int) speller {
	const maxBytes = 32
	return func(dst, value []byte, style spelling.Style) []byte {
		var scratch [48]byte
		if whole {
			return style.AppendDecimal(dst, spelling.AppendFixed(scratch[:0], signed(value), scale))
		}
		if len(value) == 0 || len(value) > maxBytes {
			return append(dst, "infinity"...)
		}
		for len(value) > 8 && int8(value[0]) == int8(value[1])>>7 { // only the sign, repeated
			value = value[1:]
		}
		if len(value) <= 8 {
			units := int64(int8(value[0]))
			for _, c := range value[1:] {
				units = units<<8 | int64(c)
			}
			return style.AppendDecimal(dst, spelling.AppendFixed(scratch[:0], units, scale))
		}
		units := new(big.Int).SetBytes(value)
		if int8(value[0]) < 0 {
			units.Sub(units, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		return style.AppendDecimal(dst, []byte(new(big.Rat).SetFrac(units, unit).FloatString(scale)))
	}
}
