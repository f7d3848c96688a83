package actors

import "github.com/yarnlab/yarnlab/messages"

// The simulator skips the heartbeats that cannot change any state. The types in this file support that, and are not
// part of the wire protocol. Each role has its part in a file of the same name.

// HeartbeatTimer marks the message of a heartbeat timer. The simulator fires those of the same millisecond in order of
// address, so that skipping idle heartbeats does not change the order of the others.
type HeartbeatTimer interface{ MarkHeartbeatTimer() }

// SuspendHeartbeats is an idle allocate request after which the ApplicationMaster sends no further idle one, until it
// receives [ResumeHeartbeats] or a reply with container updates.
type SuspendHeartbeats messages.Allocate

// Request returns m as the allocate request that it stands for. It does not copy m.
func (m *SuspendHeartbeats) Request() *messages.Allocate { return (*messages.Allocate)(m) }

// ResumeHeartbeats tells an ApplicationMaster that has sent [SuspendHeartbeats] to send its next allocate request.
type ResumeHeartbeats struct{}
