package liveruntime

import (
	"encoding/json"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// protocolVersion is the version of the control protocol, which is never stored. All processes must have the same. The
// JSON keys Hello, Version and Dismiss are the same in every version, so that a mismatch is reported.
const protocolVersion = 3

// The first byte of a frame is its kind.
const (
	controlFrame byte = iota + 1 // A controlMessage, as JSON.
	reportFrame                  // A report as JSON, its events, and its message records, each after its length.
	messageFrame                 // Envelopes, each after its length.
)

// Timeouts are counted in ticks that the process has handled, so that it does not time out a peer after being suspended
// itself.
const (
	tickInterval   = 50 * time.Millisecond
	ticksPerSecond = int(time.Second / tickInterval)

	keepaliveTicks         = ticksPerSecond / 4
	retransmitTicks        = ticksPerSecond
	quietPeriodTicks       = 2 * ticksPerSecond  // Without a registration, before a run with no process count starts.
	failureTimeoutTicks    = 4 * ticksPerSecond  // Without a frame, before a process may be replaced.
	gracePeriodTicks       = 30 * ticksPerSecond // Without a frame, before a process is lost even with no replacement.
	disconnectTimeoutTicks = 60 * ticksPerSecond // Without the driver or the server, before a process exits.
)

// controlMessage is a message between the coordinator and a participant.
type controlMessage struct {
	Keepalive     *keepalive    `json:"Hello,omitempty"`
	FailureReason string        `json:",omitempty"` // The participant's fatal error.
	Stats         *processStats `json:",omitempty"` // The reply to End.

	Assignment   *shardAssignment `json:",omitempty"`
	State        *runState        `json:",omitempty"`
	Additions    *additionList    `json:",omitempty"`
	End          bool             `json:",omitempty"`        // The run has ended.
	RejectReason string           `json:"Dismiss,omitempty"` // Why the participant cannot join.
	// IsLost tells a participant that the run has continued without its roles, or that the driver has restarted.
	IsLost bool `json:",omitempty"`
}

// keepalive is sent by every participant at a fixed interval. The first one is its registration.
type keepalive struct {
	Version    int
	Components live.ComponentSet
	IsAssigned bool
	PID        int
	Host       string
}

type shardAssignment struct {
	ShardIndex int
	Shards     []live.ComponentSet
	// Incarnation is the number of processes that have hosted the shard before.
	Incarnation    uint64
	StartTime      messages.Time
	PackedScenario []byte
	RecordMessages bool
	Additions      []*plan.Addition
	StreamName     string
	// StoreSequence is the last record of the store's log whose events the coordinator has.
	StoreSequence uint64
}

// additionList holds the additions of a run from FirstIndex on.
type additionList struct {
	FirstIndex int
	Additions  []*plan.Addition
}

// runState is broadcast at every tick, and whenever the clock's parameters change. Each one supersedes the previous
// one, so it may be lost.
type runState struct {
	// Anchor is nil until every process is ready to start its roles.
	Anchor *executor.Anchor `json:",omitempty"`
	// Acknowledgements holds, by shard, the sequence number of the last report that the coordinator has applied.
	Acknowledgements []acknowledgement
	// LostPeers may still be running. Their messages must be discarded, because they have been replaced.
	LostPeers []transport.PeerID `json:",omitempty"`
	Drops     []dropFault        `json:",omitempty"`
}

type acknowledgement struct {
	Peer     transport.PeerID
	Sequence uint64
}

// dropFault is a message loss fault that was injected during the run.
type dropFault struct {
	StartTime, EndTime messages.Time
	Topics             []messages.Topic
	Probability        float64
}

func convertDropFaults(drops []dropFault) (faults []plan.Fault) {
	for _, d := range drops {
		faults = append(faults, plan.Fault{
			Kind:      plan.FaultNetwork,
			StartTime: d.StartTime,
			EndTime:   d.EndTime,
			Topics:    d.Topics,
			Network:   plan.Network{DropProbability: d.Probability},
		})
	}
	return faults
}

// report carries the fields of an [executor.Output] to the coordinator. The reports of a process are numbered from 1,
// and retransmitted until they are acknowledged, so that the journal loses no event when NATS loses a frame.
type report struct {
	Sequence      uint64
	Watermark     messages.Time
	Progress      messages.Time          `json:",omitempty"`
	StoreSequence uint64                 `json:",omitempty"`
	AdditionCount int                    `json:",omitempty"`
	Measurements  *executor.Measurements `json:",omitempty"`

	events         []byte // The output of encodeEvents.
	messageRecords []byte
}

func encodeJSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // The control protocol has only types that JSON can encode.
	}
	return text
}

func encodeReport(r *report) []byte {
	data := protowire.AppendBytes([]byte{reportFrame}, encodeJSON(r))
	data = protowire.AppendBytes(data, r.events)
	return protowire.AppendBytes(data, r.messageRecords)
}

// decodeReport returns nil if data is malformed.
func decodeReport(data []byte) *report {
	var parts [][]byte
	err := forEachDelimited(data, func(part []byte) error {
		parts = append(parts, part)
		return nil
	})
	if err != nil || len(parts) != 3 {
		return nil
	}
	r := &report{events: parts[1], messageRecords: parts[2]}
	if json.Unmarshal(parts[0], r) != nil {
		return nil
	}
	return r
}

// frame is a decoded frame. Every field of a malformed frame is zero.
type frame struct {
	control   controlMessage
	report    *report
	envelopes []byte
}

func decodeFrame(data []byte) (f frame) {
	switch {
	case len(data) == 0:
	case data[0] == controlFrame:
		if json.Unmarshal(data[1:], &f.control) != nil {
			return frame{}
		}
	case data[0] == reportFrame:
		f.report = decodeReport(data[1:])
	case data[0] == messageFrame:
		f.envelopes = data[1:]
	}
	return f
}
