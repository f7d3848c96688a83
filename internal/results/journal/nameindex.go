package journal

import (
	"slices"
	"strconv"

	"github.com/yarnlab/yarnlab/messages"
)

// NameIndex maps application and node ids to the names that a journal records for them. The zero value is empty and
// ready to use.
type NameIndex struct {
	apps  IDList[messages.AppID, string]
	nodes IDList[messages.NodeID, string]
}

// AddEvent records the name in a submit or node-up event, and ignores all other events.
func (n *NameIndex) AddEvent(event *messages.Event) {
	if event.EventDetail == nil {
		return
	}
	switch event.Kind {
	case messages.EventSubmit:
		*n.apps.EnsureEntry(event.App) = event.Name
	case messages.EventNodeUp:
		*n.nodes.EnsureEntry(event.Node) = event.Name
	}
}

// AppName returns the name of appID, or a placeholder such as "app#7" if none was recorded.
func (n *NameIndex) AppName(appID messages.AppID) string { return lookUpName(n.apps, appID, "app#") }

// NodeName returns the name of nodeID, or a placeholder such as "node#7" if none was recorded.
func (n *NameIndex) NodeName(nodeID messages.NodeID) string {
	return lookUpName(n.nodes, nodeID, "node#")
}

// ListAppNames returns the names of the applications, indexed by id. An id without a recorded name has "".
func (n *NameIndex) ListAppNames() []string { return slices.Clone(n.apps) }

// ListNodeNames is like [NameIndex.ListAppNames] for nodes.
func (n *NameIndex) ListNodeNames() []string { return slices.Clone(n.nodes) }

// ContainerName returns the display name of containerID, such as "etl.7".
func (n *NameIndex) ContainerName(containerID messages.ContainerID) string {
	return messages.FormatContainerName(n.AppName(messages.ExtractAppID(containerID)), containerID)
}

// RoleName returns the node name for the address of a NodeManager, the application name for that of an
// ApplicationMaster, and otherwise "rm", "store" or "driver".
func (n *NameIndex) RoleName(addr messages.Addr) string {
	switch addr.Role {
	case messages.RoleNM:
		return n.NodeName(addr.NodeID())
	case messages.RoleAM:
		return n.AppName(addr.AppID())
	case messages.RoleDriver, messages.RoleStore, messages.RoleRM:
		return addr.Role.String()
	}
	return "unknown"
}

func lookUpName[ID ~uint32](names []string, id ID, placeholderPrefix string) string {
	if int(id) < len(names) && names[id] != "" {
		return names[id]
	}
	return placeholderPrefix + strconv.FormatUint(uint64(id), 10)
}
