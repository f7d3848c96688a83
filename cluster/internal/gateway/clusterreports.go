package gateway

import (
	"context"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// newSnapshotHandler is like newQueryHandler, for a method that needs the ResourceManager's state.
func newSnapshotHandler[Request any, RequestPointer interface {
	*Request
	proto.Message
}, Response proto.Message](g *Gateway, answer func(*rm.Snapshot, RequestPointer) Response) hadooprpc.Handler {
	return hadooprpc.NewHandler(
		func(ctx context.Context, _ *hadooprpc.Caller, request RequestPointer) (response Response, err error) {
			snapshot, err := g.waitForSnapshot(ctx)
			if err != nil {
				return response, err
			}
			g.mutex.Lock()
			defer g.mutex.Unlock()
			return answer(snapshot, request), nil
		})
}

func (g *Gateway) getResourceTypeInfo(*empty) (*pb.GetAllResourceTypeInfoResponse, error) {
	return &pb.GetAllResourceTypeInfoResponse{ResourceTypeInfo: g.listResourceTypes()}, nil
}

func getResourceProfiles(*empty) (*empty, error) {
	return nil, hadooprpc.NewException(classNotEnabled, "Resource profiles are not enabled")
}

func (g *Gateway) getClusterNodeLabels(*empty) (*pb.GetClusterNodeLabelsResponse, error) {
	response := &pb.GetClusterNodeLabelsResponse{}
	for _, label := range g.config.Plan.Labels {
		encoded := &pb.NodeLabel{Name: &label.Name, IsExclusive: &label.Exclusive}
		response.NodeLabels = append(response.NodeLabels, encoded)
	}
	return response, nil
}

func (g *Gateway) countNodes(state pb.NodeState) (count int32) {
	for _, node := range g.nodes {
		if node.state == state {
			count++
		}
	}
	return count
}

func (g *Gateway) getClusterMetrics(snapshot *rm.Snapshot, _ *empty) *pb.GetClusterMetricsResponse {
	return &pb.GetClusterMetricsResponse{ClusterMetrics: &pb.YarnClusterMetrics{
		NumNodeManagers: new(int32(len(snapshot.Nodes))),
		NumActiveNms:    new(int32(len(snapshot.Nodes))),
		NumLostNms:      new(g.countNodes(pb.NodeState_NS_LOST)),
	}}
}

func (g *Gateway) getClusterNodes(
	snapshot *rm.Snapshot, request *pb.GetClusterNodesRequest,
) *pb.GetClusterNodesResponse {
	statuses := map[messages.NodeID]*rm.NodeStatus{}
	for i := range snapshot.Nodes {
		statuses[snapshot.Nodes[i].ID] = &snapshot.Nodes[i]
	}
	response := &pb.GetClusterNodesResponse{}
	for _, nodeID := range slices.Sorted(maps.Keys(g.nodes)) {
		node := g.nodes[nodeID]
		if node.state == 0 || !matchesFilter(request.NodeStates, func(s pb.NodeState) bool { return s == node.state }) {
			continue
		}
		report := g.buildNodeReport(node, node.state)
		if status := statuses[nodeID]; status != nil {
			report.Capability = g.encodeResource(status.Capability)
			report.Used = g.encodeResource(status.Used)
			report.NumContainers = new(int32(status.ContainerCount))
		}
		response.NodeReports = append(response.NodeReports, report)
	}
	return response
}

// buildNodeReport returns a report without usage. Its health report has the name that the scenario gives the node.
func (g *Gateway) buildNodeReport(node *node, state pb.NodeState) *pb.NodeReport {
	report := &pb.NodeReport{
		NodeId:               g.encodeNodeID(node.id),
		HttpAddress:          new(g.formatNodeAddress(node.id)),
		RackName:             new(node.rack),
		Used:                 g.encodeResource(messages.Resources{}),
		Capability:           g.encodeResource(node.capability),
		NodeState:            &state,
		HealthReport:         new(node.name),
		LastHealthReportTime: g.convertToUnixTime(max(node.lastChangeTime, 1)),
	}
	if node.label != "" {
		report.NodeLabels = []string{node.label}
	}
	return report
}

// getQueueUserAcls lists both permissions for every queue. The scheduler checks the real ACLs on submission.
func (*Gateway) getQueueUserAcls(snapshot *rm.Snapshot, _ *empty) *pb.GetQueueUserAclsInfoResponse {
	response := &pb.GetQueueUserAclsInfoResponse{}
	for _, queue := range snapshot.Queues {
		response.QueueUserAcls = append(response.QueueUserAcls, &pb.QueueUserACLInfo{
			QueueName: &queue.Path,
			UserAcls:  []pb.QueueACL{pb.QueueACL_QACL_SUBMIT_APPLICATIONS, pb.QueueACL_QACL_ADMINISTER_QUEUE},
		})
	}
	return response
}

// getQueueInfo accepts a path or a short name. As in Hadoop, the response for an unknown queue is empty.
func (g *Gateway) getQueueInfo(snapshot *rm.Snapshot, request *pb.GetQueueInfoRequest) *pb.GetQueueInfoResponse {
	name := request.GetQueueName()
	index := slices.IndexFunc(snapshot.Queues, func(queue scheduler.QueueMetrics) bool {
		return queue.Path == scheduler.FullPath(name) || scheduler.ShortName(queue.Path) == name
	})
	if index < 0 {
		return &pb.GetQueueInfoResponse{}
	}
	depth := 0
	if request.GetIncludeChildQueues() {
		depth = 1
		if request.GetRecursive() {
			depth = math.MaxInt
		}
	}
	info := g.buildQueueInfo(snapshot, &snapshot.Queues[index], depth)
	for _, status := range snapshot.Apps {
		record := g.apps[status.ID]
		isInQueue := scheduler.IsInSubtree(status.Queue, info.GetQueuePath())
		if request.GetIncludeApplications() && record != nil && isInQueue {
			info.Applications = append(info.Applications, g.buildAppReport(record))
		}
	}
	return &pb.GetQueueInfoResponse{QueueInfo: info}
}

func divideMemory(part, whole messages.Resources) *float32 {
	if whole.MemoryMB == 0 {
		return new(float32(0))
	}
	return new(float32(part.MemoryMB) / float32(whole.MemoryMB))
}

// buildQueueInfo includes depth levels of children.
func (g *Gateway) buildQueueInfo(snapshot *rm.Snapshot, queue *scheduler.QueueMetrics, depth int) *pb.QueueInfo {
	info := &pb.QueueInfo{
		QueueName:       new(scheduler.ShortName(queue.Path)),
		QueuePath:       &queue.Path,
		Capacity:        divideMemory(queue.FairShare, snapshot.ClusterResource),
		MaximumCapacity: divideMemory(queue.Max.Min(snapshot.ClusterResource), snapshot.ClusterResource),
		CurrentCapacity: divideMemory(queue.Used, queue.FairShare),
		State:           pb.QueueState_Q_RUNNING.Enum(),
		QueueStatistics: g.buildQueueStatistics(snapshot, queue),
	}
	switch status := snapshot.SchedulerStatus.(type) {
	case *capacity.QueueStatus:
		addCapacityStatus(info, status)
	case fair.QueueStatuses:
		info.PreemptionDisabled = new(!status[queue.Path].Preemptable)
	}
	for i := range snapshot.Queues {
		if child := &snapshot.Queues[i]; depth > 0 && scheduler.ParentPath(child.Path) == queue.Path {
			info.ChildQueues = append(info.ChildQueues, g.buildQueueInfo(snapshot, child, depth-1))
		}
	}
	return info
}

// addCapacityStatus finds the queue of info in the tree below status, and sets the Capacity Scheduler's fields.
func addCapacityStatus(info *pb.QueueInfo, status *capacity.QueueStatus) {
	if status.Path != info.GetQueuePath() {
		for i := range status.Children {
			if scheduler.IsInSubtree(info.GetQueuePath(), status.Children[i].Path) {
				addCapacityStatus(info, &status.Children[i])
			}
		}
		return
	}
	const percent = 100
	partition := &status.Partitions[0]
	info.SchedulerType = new("CapacityScheduler")
	info.Capacity = new(partition.CapacityPercent / percent)
	info.MaximumCapacity = new(partition.MaxCapacityPercent / percent)
	info.CurrentCapacity = &partition.UsedCapacity
	info.Weight = &partition.Weight
	info.MaxParallelApps = new(int32(min(status.MaxParallelApps, math.MaxInt32)))
	info.AccessibleNodeLabels = status.AccessibleLabels
	info.PreemptionDisabled = &status.PreemptionDisabled
	if status.Stopped {
		info.State = pb.QueueState_Q_STOPPED.Enum()
	}
	if status.Leaf != nil {
		info.DefaultNodeLabelExpression = &status.Leaf.DefaultLabel
	}
}

func (g *Gateway) buildQueueStatistics(snapshot *rm.Snapshot, queue *scheduler.QueueMetrics) *pb.QueueStatistics {
	var submittedCount, allocatedCount, pendingCount, reservedCount int64
	stateCounts := map[pb.YarnApplicationState]int64{}
	activeUsers := map[string]bool{}
	for _, record := range g.apps {
		if scheduler.IsInSubtree(record.queue, queue.Path) {
			submittedCount++
			stateCounts[record.state]++
			if !record.hasEnded() {
				activeUsers[record.user] = true
			}
		}
	}
	var reserved messages.Resources
	for i := range snapshot.Apps {
		if status := &snapshot.Apps[i]; scheduler.IsInSubtree(status.Queue, queue.Path) {
			allocatedCount += status.AllocatedContainerCount
			pendingCount += status.PendingContainerCount
			reservedCount += status.ReservedContainerCount
			reserved = reserved.Add(status.Reserved)
		}
	}
	available := queue.Max.Min(snapshot.ClusterResource).Sub(queue.Used).Max(messages.Resources{})
	return &pb.QueueStatistics{
		NumAppsSubmitted:    &submittedCount,
		NumAppsRunning:      new(stateCounts[pb.YarnApplicationState_RUNNING]),
		NumAppsPending:      new(stateCounts[pb.YarnApplicationState_ACCEPTED]),
		NumAppsCompleted:    new(stateCounts[pb.YarnApplicationState_FINISHED]),
		NumAppsKilled:       new(stateCounts[pb.YarnApplicationState_KILLED]),
		NumAppsFailed:       new(stateCounts[pb.YarnApplicationState_FAILED]),
		NumActiveUsers:      new(int64(len(activeUsers))),
		AvailableMemoryMb:   &available.MemoryMB,
		AllocatedMemoryMb:   &queue.Used.MemoryMB,
		PendingMemoryMb:     &queue.Pending.MemoryMB,
		ReservedMemoryMb:    &reserved.MemoryMB,
		AvailableVcores:     &available.VCores,
		AllocatedVcores:     &queue.Used.VCores,
		PendingVcores:       &queue.Pending.VCores,
		ReservedVcores:      &reserved.VCores,
		AllocatedContainers: &allocatedCount,
		PendingContainers:   &pendingCount,
		ReservedContainers:  &reservedCount,
	}
}
