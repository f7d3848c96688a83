package starvation

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// anyResourceName is Hadoop's ResourceRequest.ANY.
const anyResourceName = "*"

// resourceRequest is the pending ask of one priority at one resource name.
type resourceRequest struct {
	scheduler.PendingAsk
	resourceName string            // A host name, a rack name or anyResourceName.
	nodes        []*scheduler.Node // The nodes that resourceName matches.
}

// listStarvedResourceRequests returns the requests to preempt for, like Hadoop's
// FSAppAttempt.getStarvedResourceRequests. Their counts are reduced to the number of whole containers
// that fit in the memory of attempt's starvation.
func listStarvedResourceRequests(cluster *scheduler.ClusterState, attempt *fair.AppAttempt) []resourceRequest {
	var starvedRequests []resourceRequest
	remaining := attempt.TotalStarvation()
	priorities := slices.Clone(attempt.Requests())
	sortByJavaHashOrder(priorities, hashSchedulerKey)
	for _, priorityRequests := range priorities {
		var tracker visitedRequestTracker
		for _, request := range listResourceRequests(cluster, priorityRequests) {
			if !tracker.visitRequest(&request) {
				continue
			}
			ratio := scheduler.DivideSafelyAsFloat(remaining.MemoryMB, request.Capability.MemoryMB)
			if maxCount := scheduler.TruncateToInt64(float64(ratio)); maxCount < int64(request.Count) {
				request.Count = int32(maxCount)
				// Hadoop's reduced copy of the request loses relaxLocality=false, so containers can be
				// preempted on nodes that the application cannot use.
				request.RelaxLocalityDisabled = false
			}
			if request.Count > 0 {
				starvedRequests = append(starvedRequests, request)
				requested := request.Capability.MultiplyBy(int64(request.Count))
				remaining = scheduler.SubtractNonNegative(remaining, requested)
			}
		}
	}
	return starvedRequests
}

// listResourceRequests returns the requests of one priority in Hadoop's iteration order: by hash
// bucket, and in insertion order within a bucket.
func listResourceRequests(cluster *scheduler.ClusterState, source *scheduler.PriorityRequests) []resourceRequest {
	var requests []resourceRequest
	if source.Count > 0 {
		requests = append(requests, resourceRequest{
			PendingAsk:   source.PendingAsk,
			resourceName: anyResourceName,
			nodes:        cluster.Nodes(),
		})
	}
	for nameID, ask := range source.LocalityAsks() {
		requests = append(requests, resourceRequest{
			PendingAsk:   ask,
			resourceName: cluster.ResourceName(nameID),
			nodes:        cluster.NodesByResourceName(nameID),
		})
	}
	slices.SortFunc(requests, func(a, b resourceRequest) int { return cmp.Compare(a.InsertionOrder, b.InsertionOrder) })
	sortByJavaHashOrder(requests, hashResourceName)
	return requests
}

// requestKey identifies the requests for containers of one size at one resource name.
type requestKey struct {
	capability   messages.Resources
	resourceName string
}

// visitedRequestTracker prevents a container that is requested on a host, on its rack and at ANY from
// being counted three times, like Hadoop's VisitedResourceRequestTracker. In each rack, only the
// locality level that is visited first counts. If ANY is visited first, it is the only one that counts.
type visitedRequestTracker struct {
	firstLocality map[requestKey]scheduler.Locality
}

// visitRequest records request and reports whether it counts. A request that matches no node does not.
func (t *visitedRequestTracker) visitRequest(request *resourceRequest) bool {
	if len(request.nodes) == 0 {
		return false
	}
	locality := scheduler.RackLocal
	switch request.resourceName {
	case anyResourceName:
		locality = scheduler.OffSwitch
	case request.nodes[0].Name:
		locality = scheduler.NodeLocal
	}
	clusterKey := requestKey{capability: request.Capability, resourceName: anyResourceName}
	firstInCluster := t.recordLocality(clusterKey, locality)
	if firstInCluster == scheduler.OffSwitch || locality == scheduler.OffSwitch {
		return firstInCluster == locality
	}
	rackKey := requestKey{capability: request.Capability, resourceName: request.nodes[0].Rack}
	return t.recordLocality(rackKey, locality) == locality
}

// recordLocality stores locality unless key already has one, and returns the stored value.
func (t *visitedRequestTracker) recordLocality(key requestKey, locality scheduler.Locality) scheduler.Locality {
	if first, ok := t.firstLocality[key]; ok {
		return first
	}
	if t.firstLocality == nil {
		t.firstLocality = map[requestKey]scheduler.Locality{}
	}
	t.firstLocality[key] = locality
	return locality
}
