package liveruntime

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// storeLog is the store's write-ahead log in JetStream. It appends a record for each message that changes the store,
// before the reply is sent.
//
// A record has the stored format "RM state 1":
//
//	varint    a sequence number, which increases from record to record
//	bytes     the events that the requests caused, as length-delimited journal blocks
//	bytes...  one Envelope for each request
//
// where bytes is a varint length and the data. The events are in the record so that the journal still gets an
// application's final event if the process is killed immediately after the write.
type storeLog struct {
	ctx          context.Context // Cancels a write when the process shuts down.
	log          *transport.Log
	codec        *messages.Codec
	encoder      journal.Encoder
	lastSequence uint64

	recoveredRequests []messages.DecodedEnvelope // Written by earlier processes, and not yet replayed.
	unreportedEvents  []messages.Event           // Written by earlier processes, and never received by the coordinator.
	pendingRequests   []byte                     // The encoded requests of the next record.
}

// openStoreLog reads the log of the run, and fences off the earlier incarnations of the shard.
func openStoreLog(ctx context.Context, conn *transport.Conn, assignment *shardAssignment) (*storeLog, error) {
	log, records, err := transport.OpenLog(ctx, conn, assignment.StreamName, assignment.Incarnation)
	if err != nil {
		return nil, err
	}
	l := &storeLog{ctx: ctx, log: log, codec: messages.NewCodec()}
	for i, record := range records {
		if err := l.decodeRecord(record, assignment.StoreSequence); err != nil {
			return nil, fmt.Errorf("store record %d in stream %s is corrupt: %w", i+1, assignment.StreamName, err)
		}
	}
	return l, nil
}

// decodeRecord adds the requests of record to recoveredRequests. If it is after reportedSequence, it also adds its
// events to unreportedEvents.
func (l *storeLog) decodeRecord(record []byte, reportedSequence uint64) (err error) {
	sequence, sequenceSize := protowire.ConsumeVarint(record)
	if sequenceSize < 0 {
		return fmt.Errorf("decoding the sequence number: %w", protowire.ParseError(sequenceSize))
	}
	eventBlocks, eventsSize := protowire.ConsumeBytes(record[sequenceSize:])
	if eventsSize < 0 {
		return fmt.Errorf("decoding the events: %w", protowire.ParseError(eventsSize))
	}
	l.lastSequence = sequence
	if sequence > reportedSequence {
		l.unreportedEvents, err = decodeEvents(l.unreportedEvents, &journal.Decoder{}, eventBlocks)
		if err != nil {
			return fmt.Errorf("decoding the events: %w", err)
		}
	}
	return forEachDelimited(record[sequenceSize+eventsSize:], func(data []byte) error {
		request, err := l.codec.DecodeEnvelope(data)
		if err != nil {
			return fmt.Errorf("decoding a request: %w", err)
		}
		l.recoveredRequests = append(l.recoveredRequests, request)
		return nil
	})
}

// AppendRequest implements store.WriteAheadLog. It buffers request until CommitRequests.
func (l *storeLog) AppendRequest(from messages.Addr, request messages.Message) {
	envelope := messages.DecodedEnvelope{From: from, To: messages.StoreAddr, Body: request}
	l.pendingRequests = protowire.AppendBytes(l.pendingRequests, l.codec.AppendEnvelope(nil, envelope))
}

// ReplayRequests implements store.WriteAheadLog.
func (l *storeLog) ReplayRequests(apply func(from messages.Addr, request messages.Message)) {
	for _, request := range l.recoveredRequests {
		apply(request.From, request.Body)
	}
	l.recoveredRequests = nil
}

// TakeUnreportedEvents implements [executor.StoreLog].
func (l *storeLog) TakeUnreportedEvents() []messages.Event {
	events := l.unreportedEvents
	l.unreportedEvents = nil
	return events
}

// CommitRequests implements [executor.StoreLog].
func (l *storeLog) CommitRequests(events []messages.Event) (sequence uint64, err error) {
	if len(l.pendingRequests) == 0 {
		return l.lastSequence, nil
	}
	l.lastSequence++
	record := protowire.AppendVarint(nil, l.lastSequence)
	record = protowire.AppendBytes(record, encodeEvents(nil, &l.encoder, events))
	record = append(record, l.pendingRequests...)
	l.pendingRequests = l.pendingRequests[:0]
	return l.lastSequence, l.log.Append(l.ctx, record)
}

// encodeEvents appends events to dst as length-delimited journal blocks.
func encodeEvents(dst []byte, encoder *journal.Encoder, events []messages.Event) []byte {
	for i := range events {
		encoder.AddEvent(&events[i])
		if encoder.IsFull() || i == len(events)-1 {
			dst = protowire.AppendBytes(dst, encoder.FinishBlock(nil))
		}
	}
	return dst
}

// decodeEvents appends the events that encodeEvents wrote to data.
func decodeEvents(events []messages.Event, decoder *journal.Decoder, data []byte) ([]messages.Event, error) {
	err := forEachDelimited(data, func(block []byte) error {
		return decoder.DecodeBlock(block, func(e *messages.Event) { events = append(events, *e) })
	})
	return events, err
}

// forEachDelimited calls visit with each length-delimited value in data.
func forEachDelimited(data []byte, visit func([]byte) error) error {
	for len(data) > 0 {
		value, size := protowire.ConsumeBytes(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if err := visit(value); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}
