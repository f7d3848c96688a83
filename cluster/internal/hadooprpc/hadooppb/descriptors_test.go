package hadooppb

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

// hadoopTypes holds Hadoop's messages and enums, by the names that this package gives them.
type hadoopTypes struct {
	messages map[string]*descriptorpb.DescriptorProto
	enums    map[string]*descriptorpb.EnumDescriptorProto
}

func shortenTypeName(name string) string {
	return strings.TrimSuffix(string(protoreflect.FullName(name).Name()), "Proto")
}

func (h hadoopTypes) addTypes(messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
	for _, enum := range enums {
		h.enums[shortenTypeName(enum.GetName())] = enum
	}
	for _, message := range messages {
		h.messages[shortenTypeName(message.GetName())] = message
		h.addTypes(message.NestedType, message.EnumType)
	}
}

func loadHadoopTypes(t *testing.T) hadoopTypes {
	classPath := filepath.Join(testutil.RequireHadoopClient(t, "hadoop"), "*")
	const yarn, ipc = "org.apache.hadoop.yarn.proto.", "org.apache.hadoop.ipc.protobuf."
	output, err := exec.Command("java", "-XX:TieredStopAtLevel=1", "-cp", classPath, "testdata/DumpDescriptors.java",
		yarn+"YarnServiceProtos", yarn+"YarnSecurityTokenProtos",
		ipc+"RpcHeaderProtos", ipc+"IpcConnectionContextProtos", ipc+"ProtobufRpcEngine2Protos").Output()
	if err != nil {
		t.Fatal(err)
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(output, &set); err != nil {
		t.Fatal(err)
	}
	types := hadoopTypes{map[string]*descriptorpb.DescriptorProto{}, map[string]*descriptorpb.EnumDescriptorProto{}}
	for _, file := range set.File {
		types.addTypes(file.MessageType, file.EnumType)
	}
	return types
}

// fieldSignature is what two declarations of a field must agree on.
type fieldSignature struct {
	number                       int32
	kind                         descriptorpb.FieldDescriptorProto_Type
	name, typeName, defaultValue string
	isRepeated                   bool
}

func buildSignature(field *descriptorpb.FieldDescriptorProto) fieldSignature {
	signature := fieldSignature{
		number:     field.GetNumber(),
		kind:       field.GetType(),
		name:       strings.ToLower(strings.ReplaceAll(field.GetName(), "_", "")),
		typeName:   shortenTypeName(field.GetTypeName()),
		isRepeated: field.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED,
	}
	if value := field.GetDefaultValue(); value != "false" && value != "0" {
		signature.defaultValue = value
	}
	return signature
}

func TestDeclarationsMatchHadoop(t *testing.T) {
	hadoop := loadHadoopTypes(t)
	for _, descriptor := range []protoreflect.FileDescriptor{
		File_ipc_proto, File_records_proto, File_client_proto, File_applicationmaster_proto,
	} {
		file := protodesc.ToFileDescriptorProto(descriptor)
		enums := file.EnumType
		for _, message := range file.MessageType {
			enums = append(enums, message.EnumType...)
			expected := map[int32]fieldSignature{}
			for _, field := range hadoop.messages[message.GetName()].GetField() {
				expected[field.GetNumber()] = buildSignature(field)
			}
			for _, field := range message.Field {
				if actual := buildSignature(field); actual != expected[actual.number] {
					t.Errorf("%s: expected %+v, actual %+v", message.GetName(), expected[actual.number], actual)
				}
			}
		}
		for _, enum := range enums {
			values := hadoop.enums[enum.GetName()].GetValue()
			expected := &descriptorpb.EnumDescriptorProto{Name: enum.Name, Value: values}
			if !proto.Equal(expected, enum) {
				t.Errorf("expected %v, actual %v", expected, enum)
			}
		}
	}
}
