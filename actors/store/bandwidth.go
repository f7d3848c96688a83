package store

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// unitsPerMB is the fixed-point scale of transfer sizes. It makes the rounding error of one transfer's share of one
// millisecond negligible.
const unitsPerMB = 1_000_000

// sharedBandwidth divides the storage bandwidth equally among the active transfers (processor sharing). A pointer to it
// is also the message of its timers.
type sharedBandwidth struct {
	unitsPerMillisecond int64 // 0 means unlimited.
	// unitsPerTransfer is the cumulative share of one transfer since there was last no active transfer.
	unitsPerTransfer int64
	lastUpdateTime   messages.Time
	transfers        []transfer    // The active transfers, ordered by completionUnits.
	timerDueTime     messages.Time // The due time of the timer that was started last.
}

type transfer struct {
	id              transferID
	containerID     messages.ContainerID
	completionUnits int64 // The value of sharedBandwidth.unitsPerTransfer at which the transfer completes.
}

type transferID struct {
	nodeID messages.NodeID
	seq    uint64
}

// SetBandwidth limits the total rate of checkpoint transfers to mbPerSecond MiB per second. 0 means unlimited.
func (s *Store) SetBandwidth(mbPerSecond int64) {
	s.bandwidth.unitsPerMillisecond = mbPerSecond * (unitsPerMB / messages.Second)
}

// handleTransfer starts a transfer, or cancels it if request.SizeMb is 0. The reply is sent when the transfer
// completes. A retransmission of an active transfer is ignored.
func (s *Store) handleTransfer(env actors.Env, from messages.Addr, request *messages.Transfer) {
	id := transferID{nodeID: from.NodeID(), seq: request.Seq}
	data := s.getOrCreateAppData(messages.ExtractAppID(request.Container))
	s.advanceTransfers(env)
	isFinished, isKnown := data.transferFinished[id]
	switch {
	case isFinished || data.appEnded || s.bandwidth.unitsPerMillisecond == 0:
		env.SendMessage(from, &messages.Stored{Seq: request.Seq, Container: request.Container})
	case request.SizeMb == 0:
		data.setTransferFinished(id, true)
		s.bandwidth.removeTransfer(id)
	case !isKnown:
		data.setTransferFinished(id, false)
		s.bandwidth.addTransfer(id, request.Container, request.SizeMb)
	}
	s.bandwidth.scheduleNextCompletion(env)
}

// advanceTransfers accounts for the time since the last update, and replies to the transfers that have completed.
func (s *Store) advanceTransfers(env actors.Env) {
	bandwidth := &s.bandwidth
	if transferCount := int64(len(bandwidth.transfers)); transferCount > 0 {
		elapsed := env.Now() - bandwidth.lastUpdateTime
		bandwidth.unitsPerTransfer += elapsed * bandwidth.unitsPerMillisecond / transferCount
	} else {
		bandwidth.unitsPerTransfer = 0
	}
	bandwidth.lastUpdateTime = env.Now()
	for len(bandwidth.transfers) > 0 && bandwidth.transfers[0].completionUnits <= bandwidth.unitsPerTransfer {
		completed := bandwidth.transfers[0]
		bandwidth.transfers = bandwidth.transfers[1:]
		s.getOrCreateAppData(messages.ExtractAppID(completed.containerID)).setTransferFinished(completed.id, true)
		reply := &messages.Stored{Seq: completed.id.seq, Container: completed.containerID}
		env.SendMessage(messages.NMAddr(completed.id.nodeID), reply)
	}
}

// addTransfer inserts a transfer of sizeMB after all those that complete no later than it does.
func (b *sharedBandwidth) addTransfer(id transferID, containerID messages.ContainerID, sizeMB int64) {
	added := transfer{id: id, containerID: containerID, completionUnits: b.unitsPerTransfer + sizeMB*unitsPerMB}
	compareUnits := func(t transfer, units int64) int { return cmp.Compare(t.completionUnits, units) }
	index, _ := slices.BinarySearchFunc(b.transfers, added.completionUnits+1, compareUnits)
	b.transfers = slices.Insert(b.transfers, index, added)
}

func (b *sharedBandwidth) removeTransfer(id transferID) {
	b.transfers = slices.DeleteFunc(b.transfers, func(t transfer) bool { return t.id == id })
}

// scheduleNextCompletion starts a timer for the completion of the first transfer, unless an earlier timer is pending.
// The delay is rounded up, and is capped at an hour so that its conversion to an integer cannot overflow.
func (b *sharedBandwidth) scheduleNextCompletion(env actors.Env) {
	if len(b.transfers) == 0 {
		return
	}
	remainingUnits := b.transfers[0].completionUnits - b.unitsPerTransfer
	remainingTime := float64(remainingUnits) * float64(len(b.transfers)) / float64(b.unitsPerMillisecond)
	delay := messages.Duration(min(remainingTime, float64(messages.Hour))) + 1
	if b.timerDueTime <= env.Now() || env.Now()+delay < b.timerDueTime {
		b.timerDueTime = env.Now() + delay
		env.StartTimer(delay, b)
	}
}
