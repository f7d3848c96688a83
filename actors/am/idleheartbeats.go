package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// This file implements Config.SkipIdleHeartbeats.

// canSuspendHeartbeats reports whether the job may stop sending heartbeats after request. The outbox must be empty,
// because its last acknowledgement can change the Waiting field of the next request.
func (j *Job) canSuspendHeartbeats(request *messages.Allocate) bool {
	return request.Idle && j.am.config.SkipIdleHeartbeats && j.am.outbox.IsEmpty()
}

// wrapOutstandingRequest returns the message that carries c.outstandingRequest to the ResourceManager.
func (c *rmClient) wrapOutstandingRequest() messages.Message {
	if c.suspendsHeartbeats {
		return (*actors.SuspendHeartbeats)(c.outstandingRequest)
	}
	return c.outstandingRequest
}

// scheduleHeartbeatUnlessSuspended sets the timer of the next heartbeat. A job that has just suspended its heartbeats
// needs one only to flush its buffered history.
func (j *Job) scheduleHeartbeatUnlessSuspended() {
	isSuspended := j.client.outstandingRequest != nil && j.client.suspendsHeartbeats
	if !isSuspended {
		j.scheduleHeartbeat(j.Now())
	} else if len(j.history.bufferedTaskIDs) > 0 {
		j.scheduleHeartbeat(j.history.flushTime)
	}
}
