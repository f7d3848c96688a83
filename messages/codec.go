package messages

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// DecodedEnvelope is an [Envelope] with parsed addresses and its body as a Go value.
type DecodedEnvelope struct {
	From Addr
	To   Addr
	Due  Time // When the emulated network delivers the message; 0 for immediately.
	Body Message
}

// Codec encodes and decodes envelopes. It derives the body types from the descriptor of [Envelope], so a new message
// needs no change here. It is immutable, and safe for concurrent use.
type Codec struct {
	fieldNumbers map[reflect.Type]protowire.Number
	bodyTypes    map[protowire.Number]reflect.Type
}

// generatedMessage lists the methods that vtprotobuf generates for every message.
type generatedMessage interface {
	SizeVT() int
	MarshalToSizedBufferVT(buffer []byte) (int, error)
	UnmarshalVT(data []byte) error
}

// The field numbers of an Envelope other than its body.
const (
	fromField protowire.Number = iota + 1
	toField
	dueField
)

// NewCodec returns a Codec for every body type of [Envelope].
func NewCodec() *Codec {
	c := &Codec{
		fieldNumbers: map[reflect.Type]protowire.Number{},
		bodyTypes:    map[protowire.Number]reflect.Type{},
	}
	envelope := (&Envelope{}).ProtoReflect()
	fields := envelope.Descriptor().Oneofs().ByName("body").Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		pointerType := reflect.TypeOf(envelope.NewField(field).Message().Interface())
		c.fieldNumbers[pointerType] = field.Number()
		c.bodyTypes[field.Number()] = pointerType.Elem()
	}
	return c
}

// ListMessageTypes returns the names of the body types, as [FormatMessageType] gives them, in alphabetical order.
func (c *Codec) ListMessageTypes() (names []string) {
	for _, bodyType := range c.bodyTypes {
		names = append(names, bodyType.Name())
	}
	slices.Sort(names)
	return names
}

// AppendEnvelope appends the protobuf encoding of envelope to dst. It panics if the body is not a protocol message.
func (c *Codec) AppendEnvelope(dst []byte, envelope DecodedEnvelope) []byte {
	number, known := c.fieldNumbers[reflect.TypeOf(envelope.Body)]
	if !known {
		panic(fmt.Sprintf("message from %s: %T is not an Envelope body", envelope.From, envelope.Body))
	}
	dst = appendAddr(dst, fromField, envelope.From)
	dst = appendAddr(dst, toField, envelope.To)
	dst = protowire.AppendVarint(protowire.AppendTag(dst, dueField, protowire.VarintType), uint64(envelope.Due))
	m := envelope.Body.(generatedMessage)
	size := m.SizeVT()
	dst = protowire.AppendVarint(protowire.AppendTag(dst, number, protowire.BytesType), uint64(size))
	dst = slices.Grow(dst, size)[:len(dst)+size]
	_, _ = m.MarshalToSizedBufferVT(dst) // It fills the last size bytes of dst, and cannot fail.
	return dst
}

func appendAddr(dst []byte, field protowire.Number, addr Addr) []byte {
	text := append(make([]byte, 0, 24), addr.Role.String()...)
	if addr.ID != 0 {
		text = strconv.AppendUint(append(text, '.'), uint64(addr.ID), 10)
	}
	return protowire.AppendBytes(protowire.AppendTag(dst, field, protowire.BytesType), text)
}

// DecodeEnvelope parses the protobuf encoding in data. The result does not alias data. It checks syntax only; see
// [Validator.ValidateEnvelope] for the content.
func (c *Codec) DecodeEnvelope(data []byte) (envelope DecodedEnvelope, err error) {
	for len(data) > 0 && err == nil {
		number, wireType, size := protowire.ConsumeField(data)
		if size < 0 {
			return envelope, fmt.Errorf("not an Envelope: %w", protowire.ParseError(size))
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		if wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(data[tagSize:])
			err = c.decodeField(&envelope, number, value)
		} else if wireType == protowire.VarintType && number == dueField {
			due, _ := protowire.ConsumeVarint(data[tagSize:])
			envelope.Due = Time(due)
		}
		data = data[size:]
	}
	if err == nil && (envelope.Body == nil || envelope.From.Role == 0 || envelope.To.Role == 0) {
		err = errors.New(`an Envelope needs "from", "to" and a body`)
	}
	return envelope, err
}

func (c *Codec) decodeField(envelope *DecodedEnvelope, number protowire.Number, value []byte) (err error) {
	switch number {
	case fromField:
		envelope.From, err = ParseAddr(string(value))
	case toField:
		envelope.To, err = ParseAddr(string(value))
	default:
		if bodyType, known := c.bodyTypes[number]; known {
			m := reflect.New(bodyType).Interface().(generatedMessage)
			envelope.Body = m
			err = m.UnmarshalVT(value)
		}
	}
	return err
}

// EncodeJSON returns envelope in protobuf's JSON mapping, with the field names of protocol.proto and explicit zero
// values.
func (c *Codec) EncodeJSON(envelope DecodedEnvelope) ([]byte, error) {
	var wire Envelope
	if err := wire.UnmarshalVT(c.AppendEnvelope(nil, envelope)); err != nil {
		return nil, err
	}
	return protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(&wire)
}

// DecodeJSON parses text in protobuf's JSON mapping. An unknown field is an error.
func (c *Codec) DecodeJSON(text []byte) (DecodedEnvelope, error) {
	var wire Envelope
	if err := protojson.Unmarshal(text, &wire); err != nil {
		return DecodedEnvelope{}, fmt.Errorf("not an Envelope: %w", err)
	}
	data, err := wire.MarshalVT()
	if err != nil {
		return DecodedEnvelope{}, err
	}
	return c.DecodeEnvelope(data)
}

// FormatMessageType returns the name of m's type in protocol.proto, or its Go type if m is a timer.
func FormatMessageType(m Message) string {
	if m, ok := m.(protoreflect.ProtoMessage); ok {
		return string(m.ProtoReflect().Descriptor().Name())
	}
	return fmt.Sprintf("%T", m)
}
