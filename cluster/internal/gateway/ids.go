package gateway

import (
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"net/netip"
	"runtime"
	"strconv"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	loopbackHost = "127.0.0.1"
	// nodeAddressBase plus a node's id is its IPv4 address: 127.1.0.1 for the first. An ApplicationMaster must be able
	// to resolve a node's host, and on Linux every address of 127.0.0.0/8 is local.
	nodeAddressBase  = 127<<24 | 1<<16
	hasNodeAddresses = runtime.GOOS == "linux"
	// containerEpochShift is the position of the epoch in Hadoop's container id.
	containerEpochShift = 40
)

// applicationID is Hadoop's ApplicationId, as a map key.
type applicationID struct {
	clusterTimestamp int64
	number           int32
}

func decodeApplicationID(id *pb.ApplicationId) applicationID {
	return applicationID{clusterTimestamp: id.GetClusterTimestamp(), number: id.GetId()}
}

func (id applicationID) String() string { return "application_" + id.formatSuffix() }

func (id applicationID) formatSuffix() string {
	return fmt.Sprintf("%d_%04d", id.clusterTimestamp, id.number)
}

func (id applicationID) encodeID() *pb.ApplicationId {
	return &pb.ApplicationId{Id: &id.number, ClusterTimestamp: &id.clusterTimestamp}
}

func (id applicationID) encodeAttemptID(attempt uint32) *pb.ApplicationAttemptId {
	return &pb.ApplicationAttemptId{ApplicationId: id.encodeID(), AttemptId: new(int32(attempt))}
}

func (c *container) encodeID() *pb.ContainerId {
	number := int64(messages.ExtractEpoch(c.id))<<containerEpochShift | int64(messages.ExtractSequenceNumber(c.id))
	return &pb.ContainerId{AppAttemptId: c.app.hadoopID.encodeAttemptID(c.attempt.number), Id: &number}
}

// String returns the container's id as Hadoop prints it.
func (c *container) String() string {
	prefix := "container_"
	if epoch := messages.ExtractEpoch(c.id); epoch > 0 {
		prefix += fmt.Sprintf("e%02d_", epoch)
	}
	return fmt.Sprintf("%s%s_%02d_%06d",
		prefix, c.app.hadoopID.formatSuffix(), c.attempt.number, messages.ExtractSequenceNumber(c.id))
}

// formatNodeHost returns the host under which clients know nodeID.
func formatNodeHost(nodeID messages.NodeID) string {
	if !hasNodeAddresses {
		return loopbackHost
	}
	return net.IP(binary.BigEndian.AppendUint32(nil, nodeAddressBase+uint32(nodeID))).String()
}

// convertResourceName returns the scheduler's name for a resource name of an ApplicationMaster. A rack, and the name
// that the scenario gives a node, stay as they are.
func (g *Gateway) convertResourceName(name string) string {
	if name == anyResourceName {
		return ""
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Is4() {
		if node := g.nodes[messages.NodeID(binary.BigEndian.Uint32(address.AsSlice())-nodeAddressBase)]; node != nil {
			return node.name
		}
	}
	return name
}

func (g *Gateway) formatNodeAddress(nodeID messages.NodeID) string {
	return net.JoinHostPort(formatNodeHost(nodeID), strconv.Itoa(g.port))
}

func (g *Gateway) encodeNodeID(nodeID messages.NodeID) *pb.NodeId {
	return &pb.NodeId{Host: new(formatNodeHost(nodeID)), Port: new(int32(g.port))}
}

const (
	anyResourceName = "*"
	memoryTypeName  = "memory-mb"
	memoryUnits     = "Mi"
)

func (g *Gateway) encodeResource(resources messages.Resources) *pb.Resource {
	encoded := &pb.Resource{Memory: &resources.MemoryMB, VirtualCores: new(int32(min(resources.VCores, math.MaxInt32)))}
	for i, name := range g.config.Plan.Hadoop.ResourceTypes {
		entry := &pb.ResourceInformation{Key: &name, Value: &resources.Custom[i], Units: new("")}
		encoded.ResourceValueMap = append(encoded.ResourceValueMap, entry)
	}
	return encoded
}

func (g *Gateway) decodeResource(encoded *pb.Resource) (messages.Resources, error) {
	resources := messages.Resources{MemoryMB: encoded.GetMemory(), VCores: int64(encoded.GetVirtualCores())}
	for _, entry := range encoded.GetResourceValueMap() {
		dimension := messages.FindDimension(entry.GetKey(), g.config.Plan.Hadoop.ResourceTypes)
		if dimension < 0 && entry.GetValue() != 0 {
			return resources, hadooprpc.NewException(classInvalidResource,
				"the resource type %q is not in this cluster's yarn.resource-types", entry.GetKey())
		}
		if dimension >= messages.DimensionCount-messages.MaxCustomResources {
			resources.SetAmount(dimension, entry.GetValue())
		}
	}
	return resources, nil
}

func (g *Gateway) listResourceTypes() []*pb.ResourceTypeInfo {
	types := []*pb.ResourceTypeInfo{
		{Name: new(memoryTypeName), Units: new(memoryUnits), Type: pb.ResourceTypes_COUNTABLE.Enum()},
	}
	for _, name := range append([]string{"vcores"}, g.config.Plan.Hadoop.ResourceTypes...) {
		info := &pb.ResourceTypeInfo{Name: &name, Units: new(""), Type: pb.ResourceTypes_COUNTABLE.Enum()}
		types = append(types, info)
	}
	return types
}

// convertToUnixTime returns the wall-clock time, in Unix milliseconds, of an emulated time. Zero stays zero.
func (g *Gateway) convertToUnixTime(time messages.Time) *int64 {
	if time == 0 {
		return new(int64(0))
	}
	return new(g.config.StartTime.UnixMilli() + time)
}
