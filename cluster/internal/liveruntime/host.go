package liveruntime

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/internal/results/journal"
)

var (
	// errRunEnded ends the loop of a host whose run has ended.
	errRunEnded = errors.New("the run has ended")
	// errProcessLost ends the loop of a host whose roles the coordinator has declared crashed.
	errProcessLost = errors.New("the run has continued without this process")
)

// host connects the executor of one shard to NATS. Every process has one, the driver's too.
type host struct {
	*executor.Executor
	connection    *connection
	coordinatorID transport.PeerID
	messagePrefix string

	acknowledgedSequence atomic.Uint64
	additionCount        atomic.Int64

	// These fields belong to receiveFrames.
	lostSenders []string // The reply subjects of runState.LostPeers.
	drops       []dropFault

	// These fields belong to sendOutput.
	encoder        journal.Encoder
	lastSequence   uint64
	unacknowledged [][]byte // The frames of the reports up to lastSequence.
	stalledTicks   int      // Ticks since the last acknowledgement of a report.
}

// newHost subscribes to the subjects of the shard in config.
func newHost(c *connection, coordinatorID transport.PeerID, config executor.Config) (*host, error) {
	h := &host{
		connection:    c,
		coordinatorID: coordinatorID,
		messagePrefix: c.subjects.formatMessagePrefix(config.ShardIndex),
	}
	h.Executor = executor.New(config) // It can take long, so the subscriptions follow it.
	return h, errors.Join(
		c.Subscribe(h.messagePrefix+">"),
		c.Subscribe(c.subjects.formatBatchSubject(config.ShardIndex)),
		c.Subscribe(c.subjects.formatStateSubject()),
	)
}

// runRoles runs the roles until the run ends, the host fails or ctx is done.
func (h *host) runRoles(ctx context.Context) error {
	sendCtx, stopSending := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() { h.sendOutput(sendCtx) })
	err := h.receiveFrames(ctx)
	h.Close()
	stopSending()
	sender.Wait()
	if ctx.Err() == nil && !errors.Is(err, errProcessLost) {
		h.publishOutput(h.TakeOutput(true)) // The last measurements, or the event of a fatal panic.
	}
	return err
}

func (h *host) receiveFrames(ctx context.Context) (err error) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for idleTicks := 0; err == nil; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err = <-h.Failure():
		case <-ticker.C:
			idleTicks++
			err = h.connection.checkOpen()
			if idleTicks > disconnectTimeoutTicks {
				err = fmt.Errorf("no message from the driver within the %s timeout",
					convertTicks(disconnectTimeoutTicks))
			}
		case message := <-h.connection.Inbox():
			if strings.HasPrefix(message.Subject, h.messagePrefix) {
				h.receiveMessage(message.Reply, message.Data)
				continue
			}
			idleTicks = 0
			err = h.handleFragment(message)
		}
	}
	return err
}

func (h *host) receiveMessage(senderSubject string, envelope []byte) {
	if !slices.Contains(h.lostSenders, senderSubject) {
		h.ReceiveMessage(envelope)
	}
}

func (h *host) handleFragment(fragment *nats.Msg) error {
	from, data := h.connection.ReassembleFrame(fragment)
	switch f := decodeFrame(data); {
	case f.envelopes != nil:
		senderSubject := h.connection.subjects.formatSenderSubject(from)
		_ = forEachDelimited(f.envelopes, func(envelope []byte) error { // The rest of a malformed frame is lost.
			h.receiveMessage(senderSubject, envelope)
			return nil
		})
	case f.control.IsLost || f.control.RejectReason != "":
		return errProcessLost
	case from != h.coordinatorID:
	case f.control.End:
		return errRunEnded
	case f.control.Additions != nil:
		return h.applyAdditions(f.control.Additions)
	case f.control.State != nil:
		return h.applyState(f.control.State)
	}
	return nil
}

// applyAdditions ignores the additions that the host already has, and a list that would leave one out.
func (h *host) applyAdditions(list *additionList) error {
	for i, addition := range list.Additions {
		if int64(list.FirstIndex+i) != h.additionCount.Load() {
			continue
		}
		if err := h.ApplyAddition(addition); err != nil {
			return err
		}
		h.additionCount.Add(1)
	}
	return nil
}

func (h *host) applyState(state *runState) error {
	if slices.Contains(state.LostPeers, h.connection.ID()) {
		return errProcessLost
	}
	for _, peer := range state.LostPeers[min(len(h.lostSenders), len(state.LostPeers)):] {
		h.lostSenders = append(h.lostSenders, h.connection.subjects.formatSenderSubject(peer))
	}
	for _, entry := range state.Acknowledgements {
		if entry.Peer == h.connection.ID() {
			h.acknowledgedSequence.Store(entry.Sequence)
		}
	}
	if !reflect.DeepEqual(state.Drops, h.drops) {
		h.drops = state.Drops
		h.SetNetworkFaults(convertDropFaults(state.Drops))
	}
	if state.Anchor != nil {
		h.SetAnchor(*state.Anchor)
	}
	return nil
}

// sendOutput publishes what the roles produce. It has its own goroutine, so that no role waits for the socket.
func (h *host) sendOutput(ctx context.Context) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	h.publishOutput(h.TakeOutput(true)) // The first report tells the coordinator that the host is ready.
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.OutputReady():
			h.publishOutput(h.TakeOutput(false))
		case <-ticker.C:
			h.retransmitReports()
			h.publishOutput(h.TakeOutput(true))
		}
	}
}

// publishOutput sends the events before the messages, so that a killed process leaves no message whose cause is missing
// from the journal. It sends the progress after them, so that they arrive before the anchor which that progress allows.
func (h *host) publishOutput(output executor.Output) {
	if len(output.Events)+len(output.MessageRecords) > 0 {
		h.sendReport(&report{
			Watermark:      output.Watermark,
			StoreSequence:  output.StoreSequence,
			events:         encodeEvents(nil, &h.encoder, output.Events),
			messageRecords: output.MessageRecords,
		})
	}
	h.connection.publishMessages(output.Messages)
	if output.Progress > 0 || output.Measurements != nil {
		h.sendReport(&report{Watermark: output.Watermark, Progress: output.Progress, Measurements: output.Measurements})
	}
}

func (h *host) sendReport(r *report) {
	h.lastSequence++
	r.Sequence = h.lastSequence
	r.AdditionCount = int(h.additionCount.Load())
	data := encodeReport(r)
	h.unacknowledged = append(h.unacknowledged, data)
	h.connection.publishFrame(h.connection.subjects.formatCoordinatorSubject(), data)
}

// retransmitReports discards the acknowledged reports. If there has been none for retransmitTicks, it sends the others
// again, because the coordinator ignores every report that follows a lost one.
func (h *host) retransmitReports() {
	remainingCount := int(h.lastSequence - min(h.acknowledgedSequence.Load(), h.lastSequence))
	h.stalledTicks++
	if acknowledgedCount := len(h.unacknowledged) - remainingCount; acknowledgedCount > 0 {
		h.unacknowledged = slices.Delete(h.unacknowledged, 0, acknowledgedCount)
		h.stalledTicks = 0
	}
	if h.stalledTicks >= retransmitTicks && h.connection.conn.IsConnected() {
		h.stalledTicks = 0
		for _, data := range h.unacknowledged {
			h.connection.publishFrame(h.connection.subjects.formatCoordinatorSubject(), data)
		}
	}
}

func convertTicks(tickCount int) time.Duration { return time.Duration(tickCount) * tickInterval }
