package roletest

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// maxPrintedElements is the length above which a list is printed as its first and last elements and a count.
const maxPrintedElements = 8

var (
	containerIDPattern = regexp.MustCompile(`\bc(\d+)(?:\.e(\d+))?\.(\d+)\b`)
	seqPattern         = regexp.MustCompile(`\b(\d+)/(\d+)\b`)
)

// ParseContainerID parses a container id in the form c1.2 or c1.e3.2.
func ParseContainerID(text string) (messages.ContainerID, error) {
	groups := containerIDPattern.FindStringSubmatch(text)
	if groups == nil || groups[0] != text {
		return 0, fmt.Errorf("%q is not a container id such as c1.2 or c1.e3.2", text)
	}
	return buildContainerID(groups), nil
}

// buildContainerID converts a match of containerIDPattern.
func buildContainerID(groups []string) messages.ContainerID {
	appID := messages.AppID(parseDigits(groups[1]))
	return messages.NewContainerID(appID, uint32(parseDigits(groups[2])), uint32(parseDigits(groups[3])))
}

// parseDigits converts a group of digits that a pattern matched. An absent optional group is 0.
func parseDigits(digits string) uint64 {
	number, _ := strconv.ParseUint(digits, 10, 64)
	return number
}

// parseMessage parses "TYPE FIELDS".
func parseMessage(text string) (messages.Message, error) {
	typeName, fields, _ := strings.Cut(text, " ")
	protoPackage := (&messages.Envelope{}).ProtoReflect().Descriptor().FullName().Parent()
	messageType, err := protoregistry.GlobalTypes.FindMessageByName(protoPackage.Append(protoreflect.Name(typeName)))
	if err != nil {
		return nil, fmt.Errorf("protocol.proto has no message %q", typeName)
	}
	fields = containerIDPattern.ReplaceAllStringFunc(fields, func(match string) string {
		return fmt.Sprint(buildContainerID(containerIDPattern.FindStringSubmatch(match)))
	})
	fields = seqPattern.ReplaceAllStringFunc(fields, func(match string) string {
		timeText, ordinalText, _ := strings.Cut(match, "/")
		return fmt.Sprint(actors.ComputeFirstSeq(messages.Time(parseDigits(timeText))) + parseDigits(ordinalText) - 1)
	})
	message := messageType.New().Interface()
	return message, prototext.Unmarshal([]byte(fields), message)
}

func formatTypeName(message messages.Message) string {
	messageType := reflect.TypeOf(message)
	if messageType.Kind() == reflect.Pointer {
		messageType = messageType.Elem()
	}
	return messageType.Name()
}

// formatMessage prints the populated fields of message in declaration order. It does not use prototext, whose output
// is deliberately unstable.
func (s *Session) formatMessage(message messages.Message) string {
	protoMessage, ok := message.(proto.Message)
	if !ok {
		return ""
	}
	reflected := protoMessage.ProtoReflect()
	fields := reflected.Descriptor().Fields()
	var parts []string
	for i := range fields.Len() {
		if field := fields.Get(i); reflected.Has(field) {
			parts = append(parts, s.formatField(field, reflected.Get(field)))
		}
	}
	return strings.Join(parts, " ")
}

func (s *Session) formatField(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	name := string(field.Name())
	switch {
	case s.maskedFields[name]:
		return name + ":..."
	case field.IsList():
		return name + ":[" + s.formatList(field, value.List()) + "]"
	case field.Kind() == protoreflect.MessageKind:
		return name + s.formatValue(field, value)
	}
	return name + ":" + s.formatValue(field, value)
}

func (s *Session) formatList(field protoreflect.FieldDescriptor, list protoreflect.List) string {
	length := list.Len()
	if length > maxPrintedElements {
		return fmt.Sprintf("%s, (%d more), %s",
			s.formatValue(field, list.Get(0)), length-2, s.formatValue(field, list.Get(length-1)))
	}
	elements := make([]string, length)
	for i := range elements {
		elements[i] = s.formatValue(field, list.Get(i))
	}
	return strings.Join(elements, ", ")
}

func (s *Session) formatValue(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return "{" + s.formatMessage(value.Message().Interface()) + "}"
	case protoreflect.EnumKind:
		return string(field.Enum().Values().ByNumber(value.Enum()).Name())
	case protoreflect.StringKind:
		return strconv.Quote(value.String())
	default:
	}
	switch field.Name() {
	case "container", "containers", "releases", "started", "checkpointed", "evicts":
		return formatContainerID(value.Uint())
	case "seq", "preempt_seen":
		return formatSeq(value.Uint())
	}
	return value.String()
}

// formatEvent prints the non-zero fields of event, and of its detail if it has one, in declaration order.
func (s *Session) formatEvent(event messages.Event) string {
	reflected := reflect.ValueOf(event)
	var parts []string
	for _, field := range reflect.VisibleFields(reflected.Type()) {
		value, err := reflected.FieldByIndexErr(field.Index) // It fails for a field of a nil detail.
		if err != nil || field.Anonymous || field.Name == "Kind" || value.IsZero() {
			continue
		}
		parts = append(parts, field.Name+":"+s.formatEventField(field.Name, value))
	}
	return strings.Join(parts, " ")
}

func (s *Session) formatEventField(name string, value reflect.Value) string {
	switch {
	case s.maskedFields[name]:
		return "..."
	case name == "Container":
		return formatContainerID(value.Uint())
	case value.Kind() == reflect.String:
		return strconv.Quote(value.String())
	}
	return fmt.Sprint(value.Interface())
}

func formatContainerID(id messages.ContainerID) string {
	return messages.FormatContainerName(fmt.Sprint("c", uint32(messages.ExtractAppID(id))), id)
}

// formatSeq inverts [actors.ComputeFirstSeq]. A seq from time 0, or from a plain counter, is printed as a number.
func formatSeq(seq uint64) string {
	seqsPerMillisecond := actors.ComputeFirstSeq(1) - actors.ComputeFirstSeq(0)
	if seq < seqsPerMillisecond {
		return fmt.Sprint(seq)
	}
	return fmt.Sprintf("%d/%d", seq/seqsPerMillisecond, seq%seqsPerMillisecond)
}
