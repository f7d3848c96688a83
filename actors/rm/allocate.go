package rm

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// handleAllocate handles an AM's heartbeat, as Hadoop's ApplicationMasterService.allocate does. Each request is applied
// once: a retransmission gets the cached reply, and an older request is dropped. It returns the application if it
// sent an AllocateReply, and otherwise nil.
func (s *activeState) handleAllocate(from messages.Addr, request *messages.Allocate) *rmApp {
	app := s.acceptAMRequest(from, request.Attempt)
	switch {
	case app == nil:
		return nil
	case s.isFinalStateDecided(app.ID): // The network can deliver an Allocate after the Finish that followed it.
		return nil
	case !app.registered || request.Epoch != s.epoch:
		s.sendResync(from)
		return nil
	case app.lastReply == nil || request.Seq > app.lastReply.Seq:
		s.processAllocate(from, app, request)
	case request.Seq < app.lastReply.Seq:
		return nil
	}
	s.env.SendMessage(from, app.lastReply)
	app.acknowledgedPreemptionSeq = max(app.acknowledgedPreemptionSeq, request.PreemptSeen)
	s.sendPreemptionMessage(app)
	app.skipsIdleHeartbeats = false
	return app
}

// processAllocate applies a new request and builds app.lastReply. An idle request does not reach the scheduler unless
// there are container updates to return.
func (s *activeState) processAllocate(from messages.Addr, app *rmApp, request *messages.Allocate) {
	reply := &messages.AllocateReply{Seq: request.Seq, Attempt: app.Attempt, Epoch: s.epoch}
	app.lastReply = reply
	app.waitingForRM = request.Waiting && len(request.Asks)+len(request.Releases) == 0
	if !request.Waiting {
		s.lastAMBusyTime = s.now
	}
	if request.Idle && !app.hasUndeliveredUpdates() {
		return
	}
	s.observeInput(from, request)
	if err := s.applyAllocateRequest(app, request); err != nil {
		reply.Refusal = err.Error()
	} else {
		reply.Grants = s.pullNewlyAllocatedContainers(app)
		reply.Ended = app.completedContainers
		app.completedContainers = nil
		headroom := s.cluster.ComputeHeadroom(app.App)
		reply.HeadroomMb = headroom.MemoryMB
		reply.HeadroomVcores = headroom.VCores
	}
	s.config.Observer.OnAllocateReply(app.App, reply)
}

// applyAllocateRequest applies the releases, checkpoint notices, resource requests and blacklist changes in request. If
// a resource request is invalid, it applies none of them and returns the error.
func (s *activeState) applyAllocateRequest(app *rmApp, request *messages.Allocate) error {
	resourceRequests := s.convertAsks(request.Asks)
	if err := s.cluster.ValidateResourceRequests(app.App, resourceRequests); err != nil {
		return err
	}
	for _, containerID := range request.Releases {
		if container := app.FindContainer(containerID); container == nil {
			s.removeUnconfirmedContainer(app, containerID)
		} else if !container.IsAM {
			s.releaseContainer(container, messages.Cause_RELEASED)
		}
	}
	for _, containerID := range request.Checkpointed {
		if container := app.FindContainer(containerID); container != nil {
			container.LastCheckpointAt = s.now
		}
	}
	if len(request.Asks)+len(request.Avoid)+len(request.Allow) > 0 {
		if app.PendingResources().IsZero() {
			app.wait.startTime = s.now
		}
		s.markChanged()
		s.cluster.UpdateResourceRequests(app.App, resourceRequests, request.Avoid, request.Allow)
	}
	return nil
}

// convertAsks converts asks to the scheduler's type. The result is valid until the next call.
func (s *activeState) convertAsks(asks []*messages.Ask) []scheduler.ResourceRequest {
	s.requestBuffer = s.requestBuffer[:0]
	for _, ask := range asks {
		s.requestBuffer = append(s.requestBuffer, scheduler.ResourceRequest{
			Priority:              ask.Priority,
			ResourceName:          ask.Place,
			NumContainers:         max(ask.Count, 0),
			Capability:            ask.Size.ToResources(),
			RelaxLocalityDisabled: ask.Strict,
			Label:                 ask.Label,
		})
	}
	return s.requestBuffer
}

// pullNewlyAllocatedContainers marks the containers that the AM has not yet received as acquired, and returns their
// grants. It omits those that have completed since their allocation.
func (s *activeState) pullNewlyAllocatedContainers(app *rmApp) []*messages.Grant {
	if len(app.newlyAllocated) == 0 {
		return nil
	}
	backingArray := make([]messages.Grant, len(app.newlyAllocated)) // One heap allocation for all grants.
	grants := make([]*messages.Grant, 0, len(app.newlyAllocated))
	for i, container := range app.newlyAllocated {
		if !container.Completed {
			s.acquireContainer(app, container, &backingArray[i])
			grants = append(grants, &backingArray[i])
		}
	}
	clear(app.newlyAllocated)
	app.newlyAllocated = app.newlyAllocated[:0]
	return grants
}

// queueCompletedContainer keeps status for the reply to the AM's next Allocate.
func (s *activeState) queueCompletedContainer(app *rmApp, status *messages.Exit) {
	app.completedContainers = append(app.completedContainers, status)
	s.resumeAMHeartbeats(app)
}

func hasContainerUpdates(reply *messages.AllocateReply) bool {
	return len(reply.Grants)+len(reply.Ended) > 0
}
