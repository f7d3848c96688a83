package liveruntime

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// A snapshot request is an empty NATS request. A snapshot can exceed the server's max_payload, so the reply is a
// gob-encoded snapshotReply in as many messages as necessary, followed by an empty message.
const (
	snapshotSubjectSuffix = ".rm-snapshot"
	// snapshotQueueGroup makes only one process reply, even if a replaced ResourceManager process is still connected.
	snapshotQueueGroup = "rm"
	snapshotTimeout    = 5 * time.Second // For each message of the reply.
)

// init registers the types of [rm.Snapshot.SchedulerStatus].
func init() {
	gob.Register(&capacity.QueueStatus{})
	gob.Register(fair.QueueStatuses{})
}

type snapshotReply struct {
	Snapshot *rm.Snapshot // Nil while the ResourceManager is down.
	Error    string       // Set if the snapshot cannot be encoded.
}

// answerSnapshotRequests replies to each request with the result of takeSnapshot, on a goroutine of conn.
func answerSnapshotRequests(conn *transport.Conn, subjectPrefix string, takeSnapshot func() *rm.Snapshot) error {
	_, err := conn.QueueSubscribe(subjectPrefix+snapshotSubjectSuffix, snapshotQueueGroup, func(request *nats.Msg) {
		replyWithSnapshot(conn, request, takeSnapshot())
	})
	return err
}

// takeRMSnapshot returns nil if the ResourceManager is down or in another process.
func (h *host) takeRMSnapshot() (snapshot *rm.Snapshot) {
	h.ReadRM(func(manager *rm.ResourceManager) { snapshot = manager.TakeSnapshot(h.Now()) })
	return snapshot
}

// replyWithSnapshot does not report a failure to publish, because the requester times out and reports that.
func replyWithSnapshot(conn *transport.Conn, request *nats.Msg, snapshot *rm.Snapshot) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(snapshotReply{Snapshot: snapshot}); err != nil {
		encoded.Reset()
		_ = gob.NewEncoder(&encoded).Encode(snapshotReply{Error: err.Error()}) // A string always encodes.
	}
	for fragment := range slices.Chunk(encoded.Bytes(), max(int(conn.MaxPayload()), 1)) {
		if request.Respond(fragment) != nil {
			return
		}
	}
	_ = request.Respond(nil)
}

// requestSnapshot fetches a snapshot from the ResourceManager's process. It is nil if the ResourceManager is down.
func requestSnapshot(conn *transport.Conn, subjectPrefix string) (*rm.Snapshot, error) {
	subscription, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = subscription.Unsubscribe() }() // It fails only if conn is closed, which also unsubscribes.
	if err := conn.PublishRequest(subjectPrefix+snapshotSubjectSuffix, subscription.Subject, nil); err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	for {
		fragment, err := subscription.NextMsg(snapshotTimeout)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return nil, nil
		case err != nil:
			return nil, err
		case len(fragment.Data) == 0:
			return decodeSnapshotReply(&encoded)
		}
		encoded.Write(fragment.Data)
	}
}

func decodeSnapshotReply(encoded *bytes.Buffer) (*rm.Snapshot, error) {
	var reply snapshotReply
	if err := gob.NewDecoder(encoded).Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Snapshot, nil
}

// fetchSnapshot returns nil if the ResourceManager is down. Once the run has started, any goroutine may call it, so the
// event loop does not wait for a busy ResourceManager.
func (c *coordinator) fetchSnapshot() (snapshot *rm.Snapshot, err error) {
	if c.options.Remote == nil {
		snapshot = c.local.takeRMSnapshot()
	} else {
		snapshot, err = requestSnapshot(c.connection.conn, string(c.connection.subjects))
	}
	if err != nil {
		return nil, fmt.Errorf("requesting a snapshot from the ResourceManager's process: %w", err)
	}
	if snapshot != nil {
		snapshot.Time = c.clock.Now() // As in Control.State. The clock of another process differs slightly.
	}
	return snapshot, nil
}

// snapshotCache holds the result to return after the run has ended.
type snapshotCache struct {
	mutex    sync.Mutex
	snapshot *rm.Snapshot // Nil if the ResourceManager was down.
	isSet    bool
	isFinal  bool // A request that overlapped the end of the run must not replace snapshot.
}

func (c *snapshotCache) storeSnapshot(snapshot *rm.Snapshot, isFinal bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.isFinal {
		c.snapshot = snapshot
		c.isSet = true
		c.isFinal = isFinal
	}
}

// loadSnapshot returns [live.ErrRunEnded] if no snapshot was stored.
func (c *snapshotCache) loadSnapshot() (*rm.Snapshot, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.isSet {
		return nil, live.ErrRunEnded
	}
	return c.snapshot, nil
}

// storeFinalSnapshot must be called before the ResourceManager's process shuts down. If it fails, the cache keeps the
// last snapshot that was requested.
func (c *coordinator) storeFinalSnapshot() {
	snapshot, err := c.fetchSnapshot()
	if err != nil {
		c.log.Warn().Err(err).Msg("the final state of the ResourceManager is not available")
		return
	}
	if snapshot != nil {
		snapshot.Time = c.events.lastEventTime
	}
	c.control.lastSnapshot.storeSnapshot(snapshot, true)
}

// TakeRMSnapshot implements [live.Runtime].
func (q *controlQueue) TakeRMSnapshot() (*rm.Snapshot, error) {
	snapshot, err := q.fetchSnapshot()
	if err == nil && snapshot != nil {
		q.lastSnapshot.storeSnapshot(snapshot, false)
		return snapshot, nil
	}
	// The request also fails if the run ends before it reaches the ResourceManager.
	if _, clockErr := q.ReadClock(); errors.Is(clockErr, live.ErrRunEnded) {
		snapshot, err = q.lastSnapshot.loadSnapshot()
	}
	if err == nil && snapshot == nil {
		return nil, live.ErrRMDown
	}
	return snapshot, err
}

func (q *controlQueue) fetchSnapshot() (*rm.Snapshot, error) {
	var fetch func() (*rm.Snapshot, error)
	err := q.callCoordinator(func(c *coordinator) error {
		fetch = c.fetchSnapshot
		return nil
	})
	if err != nil {
		return nil, err
	}
	return fetch()
}
