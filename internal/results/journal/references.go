package journal

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/yarnlab/yarnlab/messages"
)

// containerFieldNames lists the uint64 fields of the protocol that hold container ids.
var containerFieldNames = []protoreflect.Name{
	"container", "containers", "started", "releases", "checkpointed", "evicts",
}

// References lists what a message concerns. An id can occur more than once.
type References struct {
	// Apps and Nodes include the sender and the receiver. Apps also includes the owners of Containers.
	Apps       []messages.AppID
	Nodes      []messages.NodeID
	Containers []messages.ContainerID
}

// FindReferences returns the ids in the addresses and the body of envelope. It recognizes the fields of the body by
// their names in protocol.proto, so it covers a new message that follows the same conventions.
func FindReferences(envelope *messages.DecodedEnvelope) (references References) {
	references.AddAddresses(envelope.From, envelope.To)
	references.addMessage(envelope.Body.(protoreflect.ProtoMessage).ProtoReflect())
	return references
}

// AddAddresses adds the application of each ApplicationMaster, and the node of each NodeManager, in addresses.
func (r *References) AddAddresses(addresses ...messages.Addr) {
	for _, address := range addresses {
		switch address.Role {
		case messages.RoleAM:
			r.Apps = append(r.Apps, address.AppID())
		case messages.RoleNM:
			r.Nodes = append(r.Nodes, address.NodeID())
		}
	}
}

func (r *References) addMessage(message protoreflect.Message) {
	for field, value := range message.Range {
		if !field.IsList() {
			r.addValue(field, value)
			continue
		}
		for i := range value.List().Len() {
			r.addValue(field, value.List().Get(i))
		}
	}
}

func (r *References) addValue(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch kind := field.Kind(); {
	case kind == protoreflect.MessageKind && !field.IsMap():
		r.addMessage(value.Message())
	case kind == protoreflect.Uint32Kind && field.Name() == "app":
		r.Apps = append(r.Apps, messages.AppID(value.Uint()))
	case kind == protoreflect.Uint32Kind && field.Name() == "node":
		r.Nodes = append(r.Nodes, messages.NodeID(value.Uint()))
	case kind == protoreflect.Uint64Kind && slices.Contains(containerFieldNames, field.Name()):
		r.Containers = append(r.Containers, value.Uint())
		r.Apps = append(r.Apps, messages.ExtractAppID(value.Uint()))
	}
}
