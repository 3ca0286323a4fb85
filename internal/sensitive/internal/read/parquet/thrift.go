package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// decodeThrift reads a footer or a page's header, and returns what follows it.
func decodeThrift(data []byte, into any) (rest []byte, ok bool) {
	var protocol thrift.CompactProtocol
	reader := &boundedThrift{thriftReader: protocol.NewReaderFromBytes(data), elements: len(data), open: []int32{1}}
	_, reader.isFooter = into.(*format.FileMetaData)
	if catchPanic(func() error { return thrift.NewDecoder(reader).Decode(into) }) != nil {
		return nil, false
	}
	return data[reader.BytesRead():], true
}

// boundedThrift refuses lists longer than the data could hold, and endless nesting.
// Either would end the process, not just the call.
type boundedThrift struct {
	thriftReader
	elements int     // that lists may still claim
	open     []int32 // at each depth, the structs that are yet to end
	isFooter bool
	lastID   int16 // of the outermost struct's fields
}

// thriftReader renames the field, which would hide the method Reader.
type thriftReader = thrift.Reader

const (
	maxThriftList            = 1 << 20
	maxThriftDepth           = 32
	pairsField, unknownField = 5, 1000
)

func (b *boundedThrift) enter(structs int32) error {
	b.open = append(b.open, structs)
	if len(b.open) > maxThriftDepth {
		return errDamaged
	}
	return nil
}

func (b *boundedThrift) ReadField() (thrift.Field, error) {
	field, err := b.thriftReader.ReadField()
	if b.isFooter && len(b.open) == 1 { // the metadata's pairs are of no use here, and the library refuses a key without a value
		b.lastID = field.ID + map[bool]int16{true: b.lastID}[field.Delta]
		field.ID, field.Delta = map[bool]int16{true: unknownField, false: b.lastID}[b.lastID == pairsField], false
	}
	switch last := len(b.open) - 1; {
	case err != nil:
	case field.Type == thrift.STRUCT:
		err = b.enter(1)
	case field.Type == thrift.STOP && last >= 0:
		b.open[last]--
		if b.open[last] == 0 {
			b.open = b.open[:last]
		}
	}
	return field, err
}

func (b *boundedThrift) ReadList() (thrift.List, error) {
	list, err := b.thriftReader.ReadList()
	b.elements -= int(list.Size)
	switch {
	case err != nil:
	case b.elements < 0 || list.Size > maxThriftList || list.Type == thrift.LIST:
		err = errDamaged
	case list.Type == thrift.STRUCT && list.Size > 0:
		err = b.enter(list.Size)
	}
	return list, err
}

// Parquet has no sets or maps in its metadata.
func (b *boundedThrift) ReadSet() (thrift.Set, error) { return thrift.Set{}, errDamaged }
func (b *boundedThrift) ReadMap() (thrift.Map, error) { return thrift.Map{}, errDamaged }

// Discard skips the text of a field that is not wanted. The library finds it only on the outermost reader.
func (b *boundedThrift) Discard(bytes int) (int, error) {
	return b.thriftReader.(interface{ Discard(int) (int, error) }).Discard(bytes)
}
