package spark

import (
	// The smallest public package that registers Spark Connect's messages. Their Go types
	// are internal to that module, so this file reaches them by name.
	_ "github.com/apache/spark-connect-go/spark/sql/utils"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// fields are the contents of a message, under the names in Spark's .proto files. A value
// is a scalar, an enum, fields, or a []any of those.
type fields map[protoreflect.Name]any

// An enum is the name of a constant in those files.
type enum protoreflect.Name

// A wireMessage is a request or a response. Its methods panic on a name that the protocol lacks.
type wireMessage struct{ protoreflect.Message }

func newMessage(name string, contents fields) proto.Message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		panic(err)
	}
	m := wireMessage{kind.New()}
	m.fill(contents)
	return m.Interface()
}

func (m wireMessage) fill(contents fields) {
	for name, content := range contents {
		field := m.field(name)
		value := m.NewField(field)
		if items, repeated := content.([]any); repeated {
			for _, item := range items {
				value.List().Append(valueOf(item, field, value.List().NewElement()))
			}
		} else {
			value = valueOf(content, field, value)
		}
		m.Set(field, value)
	}
}

func valueOf(content any, field protoreflect.FieldDescriptor, blank protoreflect.Value) protoreflect.Value {
	switch content := content.(type) {
	case fields:
		wireMessage{blank.Message()}.fill(content)
		return blank
	case enum:
		return protoreflect.ValueOfEnum(field.Enum().Values().ByName(protoreflect.Name(content)).Number())
	}
	return protoreflect.ValueOf(content)
}

func (m wireMessage) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

func (m wireMessage) has(name protoreflect.Name) bool { return m.Has(m.field(name)) }

// at follows a path of fields. One that is not set reads as empty.
func (m wireMessage) at(path ...protoreflect.Name) protoreflect.Value {
	value := m.Get(m.field(path[0]))
	if len(path) == 1 {
		return value
	}
	return wireMessage{value.Message()}.at(path[1:]...)
}
