package am

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// requestTable synchronizes the ResourceManager's ResourceRequests for one pool with the pool's demand, like the
// remoteRequestsTable of Hadoop's AMRMClient. Counts are absolute and the ResourceManager decrements its copy on each
// allocation, so a request is sent only when the two counts may differ.
type requestTable struct {
	pendingCount int    // Containers that the pool still needs.
	remoteCount  int    // The ResourceManager's count, as of its last response.
	lastSentSeq  uint64 // The seq of the allocate request that last set remoteCount; 0 if none has.
	isManaged    bool   // Pool.Want has been called.
	isQueued     bool   // The pool is in rmClient.changedPools.
	capability   *messages.Size

	localRequests []*localRequest
	byName        map[string]*localRequest
	changed       []*localRequest // Local requests to include in the next allocate request.
}

// localRequest is the ResourceRequest for a node or rack that some of a pool's tasks prefer.
type localRequest struct {
	resourceName string
	// relaxLocality is false for a rack that is requested only as the parent of strictly required nodes.
	relaxLocality bool
	taskCount     int // Pending tasks that prefer resourceName.
	pendingGroups groupQueue
	isChanged     bool // The request is in requestTable.changed.
}

// Want sets the number of additional containers that the pool needs. The count is absolute, and each allocation
// decrements it. Node and rack requests are derived from the pending tasks. The count is treated as 0 until
// [Pool.IsReady] is true, so call Want on every heartbeat.
func (p *Pool) Want(containerCount int) {
	containerCount = max(containerCount-p.job.defects.omittedRequestCounts[p], 0)
	if containerCount > 0 && !p.IsReady() {
		containerCount = 0
	}
	p.setRequestCount(containerCount)
}

// setRequestCount is [Pool.Want] regardless of Stage.Delay.
func (p *Pool) setRequestCount(containerCount int) {
	p.job.client.requestedCount += containerCount - p.requests.pendingCount
	p.requests.pendingCount = containerCount
	p.requests.isManaged = true
	p.enqueueIfChanged()
}

// hasChanges reports whether the ResourceManager's copy of the requests may be out of date.
func (t *requestTable) hasChanges() bool {
	return t.pendingCount != t.remoteCount || t.pendingCount > 0 && len(t.changed) > 0
}

// enqueueIfChanged schedules the pool's ResourceRequests for the next allocate request.
func (p *Pool) enqueueIfChanged() {
	if p.requests.isManaged && !p.requests.isQueued && p.requests.hasChanges() {
		p.requests.isQueued = true
		p.job.client.changedPools = append(p.job.client.changedPools, p)
	}
}

// recordAllocation mirrors the ResourceManager's decrement for a container allocated on nodeID. A container in the
// response to the request that set the count was allocated before that request, so it did not decrement the count.
func (p *Pool) recordAllocation(nodeID messages.NodeID) {
	table := &p.requests
	if table.pendingCount > 0 {
		table.pendingCount--
		p.job.client.requestedCount--
	}
	if table.lastSentSeq != p.job.client.seq {
		table.remoteCount = max(table.remoteCount-1, 0)
	}
	if locateNode := p.job.am.config.LocateNode; len(table.localRequests) > 0 && locateNode != nil {
		location := locateNode(nodeID)
		table.markChanged(table.byName[location.Node])
		table.markChanged(table.byName[location.Rack])
	}
	p.enqueueIfChanged()
}

// resetRemoteCount makes the pool resend its requests to a restarted ResourceManager.
func (p *Pool) resetRemoteCount() {
	p.requests.remoteCount = 0
	p.enqueueIfChanged()
}

// markChanged adds request, which may be nil, to the changed list.
func (t *requestTable) markChanged(request *localRequest) {
	if request != nil && !request.isChanged {
		request.isChanged = true
		t.changed = append(t.changed, request)
	}
}

// appendAsks appends the pool's changed ResourceRequests to asks: the node and rack requests, then the ANY request.
func (p *Pool) appendAsks(asks []*messages.Ask) []*messages.Ask {
	table := &p.requests
	table.isQueued = false
	if !table.hasChanges() {
		return asks
	}
	if table.capability == nil {
		table.capability = messages.NewSize(p.Size)
	}
	if table.pendingCount > 0 {
		asks = p.appendLocalAsks(asks)
	}
	table.remoteCount = table.pendingCount
	table.lastSentSeq = p.job.client.seq
	return append(asks, &messages.Ask{
		Priority: p.Priority,
		Count:    int32(table.pendingCount),
		Size:     table.capability,
		Label:    p.Stage.Label,
		Strict:   p.Stage.StrictLocality && len(table.localRequests) > 0,
	})
}

func (p *Pool) appendLocalAsks(asks []*messages.Ask) []*messages.Ask {
	table := &p.requests
	requests := table.changed
	if table.remoteCount == 0 {
		// An ANY count of 0 cancels every node and rack request, so all of them must be sent again.
		requests = table.localRequests
	}
	for _, request := range requests {
		request.isChanged = false
		if request.taskCount > 0 || table.lastSentSeq > 0 {
			asks = append(asks, &messages.Ask{
				Priority: p.Priority,
				Place:    request.resourceName,
				Count:    int32(request.taskCount),
				Size:     table.capability,
				Strict:   !request.relaxLocality,
			})
		}
	}
	table.changed = table.changed[:0]
	return asks
}

// registerLocations returns the local requests for the nodes and racks of locations, without duplicates.
func (p *Pool) registerLocations(locations []Location) []*localRequest {
	var requests []*localRequest
	addRequest := func(resourceName string, relaxLocality bool) {
		request := p.requests.findOrCreateRequest(resourceName)
		request.relaxLocality = request.relaxLocality || relaxLocality
		if !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
	}
	for _, location := range locations {
		if location.Node != "" {
			addRequest(location.Node, true)
		}
		if location.Rack != "" {
			addRequest(location.Rack, !p.Stage.StrictLocality || location.Node == "")
		}
	}
	return requests
}

func (t *requestTable) findOrCreateRequest(resourceName string) *localRequest {
	if request := t.byName[resourceName]; request != nil {
		return request
	}
	if t.byName == nil {
		t.byName = map[string]*localRequest{}
	}
	request := &localRequest{resourceName: resourceName}
	t.byName[resourceName] = request
	t.localRequests = append(t.localRequests, request)
	return request
}
