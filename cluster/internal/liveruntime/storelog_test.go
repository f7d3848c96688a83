package liveruntime

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/rs/zerolog"
	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestReopenedStoreLogRecoversUnreportedEvents(t *testing.T) {
	const (
		streamName       = "store"
		reportedSequence = 1
	)
	ctx := t.Context()
	config := transport.NewPrivateServerConfig()
	config.StoreDirectory = t.TempDir()
	config.IsStoreTemporary = true
	server := testutil.Must(transport.StartServer(config, zerolog.Nop()))
	defer server.Close()
	conn := testutil.Must(server.ConnectInProcess(zerolog.Nop()))
	defer conn.Close()
	testutil.Must(transport.CreateLog(ctx, conn, streamName, "test.store"))

	log := testutil.Must(openStoreLog(ctx, conn, &shardAssignment{StreamName: streamName}))
	for i := range uint32(2) {
		log.AppendRequest(messages.RMAddr, &messages.AppRecord{Submit: &messages.Submit{App: i + 1}})
		events := []messages.Event{{Kind: messages.EventFinish, App: messages.AppID(i + 1)}}
		if _, err := log.CommitRequests(events); err != nil {
			t.Fatal(err)
		}
	}

	assignment := &shardAssignment{StreamName: streamName, Incarnation: 1, StoreSequence: reportedSequence}
	log = testutil.Must(openStoreLog(ctx, conn, assignment))
	replayedCount := 0
	log.ReplayRequests(func(messages.Addr, messages.Message) { replayedCount++ })
	if replayedCount != 2 {
		t.Errorf("replayed %d requests, expected 2", replayedCount)
	}
	if len(log.unreportedEvents) != 1 || log.unreportedEvents[0].App != 2 {
		t.Errorf("unreported events %v, expected only that of application 2", log.unreportedEvents)
	}
	if sequence := testutil.Must(log.CommitRequests(nil)); sequence != 2 {
		t.Errorf("the sequence number is %d, expected it to continue from 2", sequence)
	}
}

// goldenRecord is a record that release 0.1.0 wrote in a run of several processes, and what that release decoded from
// it. Never regenerate the file: it defines the stored format.
type goldenRecord struct {
	Record   []byte
	Round    uint64
	Events   []goldenEvent
	Requests []json.RawMessage
}

type goldenEvent struct {
	Kind      string
	Time      messages.Time
	App       messages.AppID
	Container messages.ContainerID
}

func TestStoreLogDecodesFormat1Records(t *testing.T) {
	var records []goldenRecord
	err := json.Unmarshal(testutil.Must(os.ReadFile("testdata/rm-state-1.json")), &records)
	if err != nil || len(records) == 0 {
		t.Fatalf("read %d golden records, error %v", len(records), err)
	}
	for _, golden := range records {
		log := &storeLog{codec: messages.NewCodec()}
		if err := log.decodeRecord(golden.Record, golden.Round-1); err != nil {
			t.Fatalf("round %d: %v", golden.Round, err)
		}
		var actualEvents []goldenEvent
		for _, e := range log.unreportedEvents {
			actual := goldenEvent{Kind: e.Kind.String(), Time: e.Time, App: e.App, Container: e.Container}
			actualEvents = append(actualEvents, actual)
		}
		if !slices.Equal(actualEvents, golden.Events) {
			t.Errorf("round %d: events %v, expected %v", golden.Round, actualEvents, golden.Events)
		}
		if !slices.EqualFunc(log.recoveredRequests, golden.Requests, isSameEnvelope) {
			t.Errorf("round %d: requests %v, expected %s", golden.Round, log.recoveredRequests, golden.Requests)
		}
		truncated := golden.Record[:len(golden.Record)-1]
		if log.decodeRecord(truncated, 0) == nil {
			t.Errorf("round %d: a truncated record was accepted", golden.Round)
		}
	}
}

func isSameEnvelope(actual messages.DecodedEnvelope, expectedJSON json.RawMessage) bool {
	expected := testutil.Must(messages.NewCodec().DecodeJSON(expectedJSON))
	return actual.From == expected.From && actual.To == expected.To &&
		proto.Equal(actual.Body.(proto.Message), expected.Body.(proto.Message))
}
