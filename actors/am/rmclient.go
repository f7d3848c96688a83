package am

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// rmClient is a job's state in the ApplicationMasterProtocol. At most one allocate request is outstanding, and each
// heartbeat resends it until its response arrives.
type rmClient struct {
	epoch              uint32
	seq                uint64 // The seq of the latest allocate request; Hadoop's responseId.
	outstandingRequest *messages.Allocate
	suspendsHeartbeats bool // outstandingRequest is sent as an [actors.SuspendHeartbeats].
	finishRequest      *messages.Finish
	headroom           messages.Resources
	requestedCount     int // The sum of the pools' requestTable.pendingCount.

	// The contents of the next allocate request.
	asks                   []*messages.Ask
	changedPools           []*Pool
	releases               []messages.ContainerID
	checkpointedContainers []messages.ContainerID
	blacklistAdditions     []string
}

// sendPendingRequest sends the ResourceManager the request that belongs to the job's state.
func (j *Job) sendPendingRequest() {
	var request messages.Message
	switch j.state {
	case jobStarting, jobRecovering:
		return
	case jobRegistering:
		request = j.buildRegisterRequest()
	case jobRunning:
		request = j.client.wrapOutstandingRequest()
	case jobFinishing:
		if j.isUnregistered {
			return
		}
		request = j.client.finishRequest
	}
	j.am.env.SendMessage(messages.RMAddr, request)
}

// sendAllocateRequest sends a new allocate request, or the outstanding one again.
func (j *Job) sendAllocateRequest() {
	if j.client.outstandingRequest == nil {
		j.client.outstandingRequest = j.buildAllocateRequest()
	}
	j.sendPendingRequest()
}

func (j *Job) registerApplicationMaster() {
	j.state = jobRegistering
	j.sendPendingRequest()
}

func (j *Job) buildRegisterRequest() *messages.RegisterMaster {
	request := &messages.RegisterMaster{Attempt: j.attempt, Epoch: j.client.epoch}
	for _, container := range j.containers {
		request.Held = append(request.Held, container.allocation)
	}
	return request
}

func (j *Job) handleRegisterResponse(response *messages.Registered) {
	if j.state != jobRegistering || response.Attempt != j.attempt || response.Epoch != j.client.epoch {
		return
	}
	j.state = jobRunning
	j.client.blacklistAdditions = j.Spec.Blacklist
	if j.Traits.HeartbeatInterval == 0 {
		j.runHeartbeat()
	}
}

// handleResync registers again with a restarted ResourceManager, which has lost the job's ResourceRequests.
func (j *Job) handleResync(epoch uint32) {
	client := &j.client
	if epoch <= client.epoch || j.state == jobFinishing {
		return
	}
	client.epoch = epoch
	if client.outstandingRequest != nil {
		client.releases = slices.Concat(client.outstandingRequest.Releases, client.releases)
		client.outstandingRequest = nil
	}
	for _, pool := range j.Pools {
		pool.resetRemoteCount()
	}
	if j.state != jobRecovering {
		j.registerApplicationMaster()
	}
}

// Epoch returns the ResourceManager's epoch, which increases when it restarts. A restart loses the requests that were
// sent with [Job.Ask], so the behavior must send them again. Requests made with [Pool.Want] are resent automatically.
func (j *Job) Epoch() uint32 { return j.client.epoch }

// Ask adds explicit ResourceRequests to the next allocate request, as an alternative to [Pool.Want]. Each replaces the
// earlier request with the same priority and resource name. An allocated container is assigned to the pool that has its
// priority, or is released if there is no such pool.
func (j *Job) Ask(asks ...*messages.Ask) { j.client.asks = append(j.client.asks, asks...) }

// buildAllocateRequest moves the accumulated changes into a new request.
func (j *Job) buildAllocateRequest() *messages.Allocate {
	client := &j.client
	client.seq++
	for _, pool := range client.changedPools {
		client.asks = pool.appendAsks(client.asks)
	}
	request := &messages.Allocate{
		Seq:          client.seq,
		Attempt:      j.attempt,
		Epoch:        client.epoch,
		PreemptSeen:  j.preemption.seq,
		Asks:         client.asks,
		Releases:     client.releases,
		Avoid:        client.blacklistAdditions,
		Checkpointed: client.checkpointedContainers,
		Waiting:      j.runningTaskCount == 0 && !j.isWaitingForTime && j.am.outbox.IsEmpty(),
	}
	isEmpty := len(request.Asks)+len(request.Releases)+len(request.Avoid)+len(request.Checkpointed) == 0
	request.Idle = j.heartbeat.isUnchanged && isEmpty
	client.suspendsHeartbeats = j.canSuspendHeartbeats(request)

	client.asks = nil
	client.changedPools = client.changedPools[:0]
	client.releases = nil
	client.blacklistAdditions = nil
	client.checkpointedContainers = nil
	return request
}

func (j *Job) handleAllocateResponse(response *messages.AllocateReply) {
	client := &j.client
	if j.state != jobRunning || response.Attempt != j.attempt {
		return
	}
	if client.outstandingRequest == nil || response.Seq != client.seq || response.Epoch != client.epoch {
		j.handleDuplicateCompletions(response.Ended...)
		return
	}
	wasIdle := client.outstandingRequest.Idle
	client.outstandingRequest = nil
	if wasIdle && !hasContainerUpdates(response) {
		return // Such a response has no headroom either.
	}
	if response.Refusal != "" {
		j.Fail("the ResourceManager rejected the allocate request: " + response.Refusal)
		return
	}
	client.headroom = messages.Resources{MemoryMB: response.HeadroomMb, VCores: response.HeadroomVcores}
	for _, status := range response.Ended {
		if container := j.containersByID[status.Container]; container != nil {
			container.handleCompletion(status.Cause)
		} else {
			j.handleDuplicateCompletions(status)
		}
	}
	if len(response.Grants) > 0 {
		j.addAllocatedContainers(response.Grants)
		j.notifyMarkedContainers()
	}
	j.finishIfDone()
}

func hasContainerUpdates(response *messages.AllocateReply) bool {
	return len(response.Grants)+len(response.Ended) > 0
}

// finishApplicationMaster unregisters with the given final status. Only the first call has an effect.
func (j *Job) finishApplicationMaster(finalStatus messages.Cause, diagnostics string) {
	if j.state == jobFinishing {
		return
	}
	j.state = jobFinishing
	j.client.finishRequest = &messages.Finish{Attempt: j.attempt, Cause: finalStatus, Diagnosis: diagnostics}
	j.sendPendingRequest()
}
