package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// reservedTargets contains the target names other than those of nodes, racks and applications. An address without
// an ID matches all nodes or all applications.
var reservedTargets = map[string]messages.Addr{
	"rm":     messages.RMAddr,
	"store":  messages.StoreAddr,
	"driver": messages.DriverAddr,
	"nodes":  {Role: messages.RoleNM},
	"apps":   {Role: messages.RoleAM},
}

// resolveTargets resolves the target names of a fault. Unless allowedRoles is nil, it rejects targets of other roles.
func (b *builder) resolveTargets(names []string, allowedRoles []messages.RoleKind) ([]messages.Addr, error) {
	var targets []messages.Addr
	for _, name := range names {
		addresses, err := b.resolveTarget(name)
		if err != nil {
			return nil, err
		}
		if allowedRoles != nil && !slices.Contains(allowedRoles, addresses[0].Role) {
			return nil, fmt.Errorf("this kind of fault cannot target %s", name)
		}
		targets = append(targets, addresses...)
	}
	return targets, nil
}

// resolveTarget returns the addresses of the node, application, reserved target, rack, application series or node
// group name. Without an error, the result is not empty.
func (b *builder) resolveTarget(name string) ([]messages.Addr, error) {
	nodeID, isNode := b.nodeIndex.idsByName[name]
	appID, isApp := b.appIDsByName[name]
	reservedAddress, isReserved := reservedTargets[strings.ToLower(name)]
	switch {
	case isNode && isApp || isReserved && (isNode || isApp):
		return nil, fmt.Errorf("the target name %s is ambiguous; rename the node or the app", name)
	case isNode:
		return []messages.Addr{messages.NMAddr(nodeID)}, nil
	case isApp:
		return []messages.Addr{messages.AMAddr(appID)}, nil
	case isReserved:
		return []messages.Addr{reservedAddress}, nil
	}
	var addresses []messages.Addr
	for _, memberID := range b.nodeIndex.idsByRack[name] {
		addresses = append(addresses, messages.NMAddr(memberID))
	}
	for _, memberName := range b.appSeries[name] {
		addresses = append(addresses, messages.AMAddr(b.appIDsByName[memberName]))
	}
	if addresses == nil {
		addresses = b.resolveNodeGroup(name)
	}
	if addresses == nil {
		knownNames := slices.Concat([]string{"rm"}, b.listNodeAndRackNames(), slices.Sorted(maps.Keys(b.appIDsByName)))
		suggestion := source.FormatSuggestion(name, knownNames)
		return nil, fmt.Errorf("there is no node, rack or app named %s; %s", name, suggestion)
	}
	return addresses, nil
}

// resolveNodeGroup returns the addresses of the initial nodes of the groups with name, or nil if there are none.
func (b *builder) resolveNodeGroup(name string) (addresses []messages.Addr) {
	var nodeNames []string
	for i := range b.Document.Nodes {
		group := &b.Document.Nodes[i]
		if name == "" || group.Name != name || group.isAdded {
			continue
		}
		for memberIndex := range valueOrDefault(group.Count, 1) {
			nodeName := formatMemberName(name, group.Count, memberIndex)
			nodeNames = append(nodeNames, nodeName)
			addresses = append(addresses, messages.NMAddr(b.nodeIndex.idsByName[nodeName]))
		}
	}
	b.targetedNodeGroups[name] = nodeNames
	return addresses
}
