package liveruntime

import (
	"errors"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// newTestHost returns a host of every role that has not started, and another connection to its run.
func newTestHost(t *testing.T) (*host, *connection) {
	server := testutil.Must(transport.StartServer(transport.NewPrivateServerConfig(), zerolog.Nop()))
	t.Cleanup(server.Close)
	connect := func() *connection {
		conn := testutil.Must(server.ConnectInProcess(zerolog.Nop()))
		t.Cleanup(conn.Close)
		return newConnection(conn, "test")
	}
	peer := connect()
	h := testutil.Must(newHost(connect(), peer.ID(), executor.Config{
		Plan:   testutil.Must(scenario.Load(scenario.Request{Path: "testdata/small.yaml"})).Plan,
		Shards: []live.ComponentSet{live.AllComponents},
		Log:    zerolog.Nop(),
	}))
	t.Cleanup(h.Close)
	if err := h.connection.conn.Flush(); err != nil {
		t.Fatal(err)
	}
	return h, peer
}

// The host counts an invalid message as rejected, which shows whether a message has reached its executor.
func TestHostReceivesMessagesOfAnySizeExceptFromLostProcess(t *testing.T) {
	h, peer := newTestHost(t)
	var outbound []*executor.OutboundMessage
	for i := range minBatchedBacklog {
		messageType := []string{"Ack", heartbeatType}[i%2]
		outbound = append(outbound, &executor.OutboundMessage{Type: messageType, Data: []byte{255}})
	}
	outbound[0].Data = []byte(strings.Repeat("\xff", 3*int(peer.conn.MaxPayload())))
	sendInvalidMessages := func() { peer.publishMessages(outbound) }
	publishLostPeers := func(lostPeers ...transport.PeerID) {
		state := &runState{LostPeers: lostPeers}
		peer.sendControlMessage(peer.subjects.formatStateSubject(), controlMessage{State: state})
	}
	sendInvalidMessages()
	publishLostPeers(peer.ID())
	sendInvalidMessages()
	publishLostPeers(peer.ID(), h.connection.ID())
	if err := h.receiveFrames(t.Context()); !errors.Is(err, errProcessLost) {
		t.Errorf("error %v, expected errProcessLost", err)
	}
	if actual := h.TakeOutput(true).Measurements.RejectedCount; actual != int64(len(outbound)) {
		t.Errorf("%d messages reached the executor, expected the %d from before the loss of their sender",
			actual, len(outbound))
	}
}
