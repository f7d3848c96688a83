package journal

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/messages"
)

func newTestRecord(index int, body messages.Message) messages.MessageRecord {
	envelope := messages.DecodedEnvelope{From: messages.AMAddr(2), To: messages.RMAddr, Due: int64(index), Body: body}
	return messages.MessageRecord{DecodedEnvelope: envelope, SendTime: int64(index), CopyCount: index % 3}
}

func decodeMessageLog(data []byte) (header MessageLogHeader, records []messages.MessageRecord, err error) {
	reader, err := NewMessageReader(bytes.NewReader(data))
	if err == nil {
		err = reader.ReadRecords(func(record *messages.MessageRecord) { records = append(records, *record) })
	}
	return reader.MessageLogHeader, records, err
}

func areRecordsEqual(a, b messages.MessageRecord) bool {
	areBodiesEqual := proto.Equal(a.Body.(proto.Message), b.Body.(proto.Message))
	a.Body = nil
	b.Body = nil
	return areBodiesEqual && a == b
}

func TestMessageLogRoundTrip(t *testing.T) {
	expected := []messages.MessageRecord{newTestRecord(0, &messages.Finish{Diagnosis: strings.Repeat("x", 1<<20)})}
	for i := range 20_000 {
		expected = append(expected, newTestRecord(i, &messages.Allocate{Seq: uint64(i)}))
	}
	var output bytes.Buffer
	writer := NewMessageWriter(&output, MessageLogHeader{OmitsIdleHeartbeats: true})
	for i := range expected {
		writer.AddRecord(&expected[i])
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	header, actual, err := decodeMessageLog(output.Bytes())
	if err != nil || !header.OmitsIdleHeartbeats || !slices.EqualFunc(actual, expected, areRecordsEqual) {
		t.Errorf("read %+v and %d records with the error %v, expected what was written", header, len(actual), err)
	}

	_, actual, err = decodeMessageLog(output.Bytes()[:output.Len()-2*frameHeaderBytes])
	isPrefix := len(actual) > 0 && slices.EqualFunc(actual, expected[:len(actual)], areRecordsEqual)
	if !errors.Is(err, ErrTruncated) || !isPrefix {
		t.Errorf("truncated: %d records and the error %v, expected a prefix and ErrTruncated", len(actual), err)
	}
}

func TestReferencesIncludeNestedAndRepeatedFields(t *testing.T) {
	granted := messages.NewContainerID(2, 0, 1)
	evicted := messages.NewContainerID(5, 0, 1)
	grant := &messages.Grant{Container: granted, Node: 7, Evicts: []uint64{evicted}}
	record := newTestRecord(0, &messages.AllocateReply{Seq: 9, Grants: []*messages.Grant{grant}})
	actual := FindReferences(&record.DecodedEnvelope)
	slices.Sort(actual.Containers)
	if !slices.Equal(actual.Containers, []uint64{granted, evicted}) || !slices.Contains(actual.Apps, 5) ||
		!slices.Equal(actual.Nodes, []messages.NodeID{7}) {
		t.Errorf("the references are %+v, expected both containers, app 5 and node 7", actual)
	}
}

func FuzzDecodeMessageRecords(f *testing.F) {
	codec := messages.NewCodec()
	record := newTestRecord(1, &messages.Preempt{Containers: []uint64{1}})
	f.Add(AppendMessageRecord(nil, codec, &record))
	f.Add([]byte{1, 1, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = DecodeMessageRecords(data, codec, func(record *messages.MessageRecord) {
			FindReferences(&record.DecodedEnvelope)
			encoded := AppendMessageRecord(nil, codec, record)
			if err := DecodeMessageRecords(encoded, codec, func(*messages.MessageRecord) {}); err != nil {
				t.Errorf("a decoded record does not decode again: %v", err)
			}
		})
	})
}
