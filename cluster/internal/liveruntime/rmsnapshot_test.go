package liveruntime

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

func TestSnapshotRequestCarriesReplyOfAnySize(t *testing.T) {
	const subjectPrefix = "test"
	server := testutil.Must(transport.StartServer(transport.NewPrivateServerConfig(), zerolog.Nop()))
	defer server.Close()
	conn := testutil.Must(server.ConnectInProcess(zerolog.Nop()))
	defer conn.Close()
	if snapshot, err := requestSnapshot(conn, subjectPrefix); snapshot != nil || err != nil {
		t.Errorf("without a responder: snapshot %v and error %v, expected neither", snapshot, err)
	}

	snapshots := make(chan *rm.Snapshot, 1)
	if err := answerSnapshotRequests(conn, subjectPrefix, func() *rm.Snapshot { return <-snapshots }); err != nil {
		t.Fatal(err)
	}
	exchangeSnapshot := func(snapshot *rm.Snapshot) (*rm.Snapshot, error) {
		snapshots <- snapshot
		return requestSnapshot(conn, subjectPrefix)
	}
	largeSnapshot := &rm.Snapshot{SchedulerStatus: fair.QueueStatuses{"root": {MaxRunningApps: 3}}}
	for i := range 5 {
		name := fmt.Sprint(i, strings.Repeat("n", int(conn.MaxPayload())/2))
		largeSnapshot.Nodes = append(largeSnapshot.Nodes, rm.NodeStatus{NodeSpec: scheduler.NodeSpec{Name: name}})
	}
	for name, expected := range map[string]*rm.Snapshot{"down": nil, "empty": {}, "above max_payload": largeSnapshot} {
		if actual, err := exchangeSnapshot(expected); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: error %v, or the snapshot differs from the one that was sent", name, err)
		}
	}

	type unregisteredStatus struct{ Count int }
	_, err := exchangeSnapshot(&rm.Snapshot{SchedulerStatus: unregisteredStatus{}})
	if err == nil || !strings.Contains(err.Error(), "unregisteredStatus") {
		t.Errorf("error %v, expected one that names the unregistered type", err)
	}
}
