package liveruntime

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	driverComponent   = "driver"
	pingTimeout       = 2 * time.Second
	minBatchedBacklog = 64
)

var heartbeatType = messages.FormatMessageType(&messages.Heartbeat{})

// GenerateRunName returns a random run name.
func GenerateRunName() string { return strings.ToLower(rand.Text()[:10]) }

// ValidateRunName rejects a name that is not valid in a NATS subject and in a stream name.
func ValidateRunName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`).MatchString(name) {
		return fmt.Errorf("invalid run name %q: use 1 to 64 alphanumeric characters, - and _", name)
	}
	return nil
}

// connection is one NATS endpoint in a run.
type connection struct {
	*transport.Link
	conn          *transport.Conn
	subjects      runSubjects
	senderSubject string
	unsent        atomic.Int64 // Frames and messages that could not be published.
}

func newConnection(conn *transport.Conn, runName string) *connection {
	p := &connection{Link: transport.NewLink(conn), conn: conn, subjects: newRunSubjects(runName)}
	p.senderSubject = p.subjects.formatSenderSubject(p.ID())
	return p
}

func (p *connection) subscribeToOwnSubject() error {
	return p.Subscribe(p.subjects.formatProcessSubject(p.ID()))
}

// checkOpen returns an error if the client has stopped reconnecting.
func (p *connection) checkOpen() error {
	if p.conn.IsClosed() {
		return fmt.Errorf("the NATS server has closed the connection: %w", p.conn.LastError())
	}
	return nil
}

// publishFrame only counts a failure, because every frame is either retransmitted or may be lost.
func (p *connection) publishFrame(subject string, frame []byte) {
	if p.SendFrame(subject, frame) != nil {
		p.unsent.Add(1)
	}
}

func (p *connection) sendControlMessage(subject string, message controlMessage) {
	p.publishFrame(subject, append([]byte{controlFrame}, encodeJSON(message)...))
}

func (p *connection) sendToCoordinator(message controlMessage) {
	p.sendControlMessage(p.subjects.formatCoordinatorSubject(), message)
}

// publishMessages publishes each message as one NATS message whose payload is the Envelope. It packs those above the
// server's max_payload into one frame for each shard. From minBatchedBacklog messages on, it also packs the node
// heartbeats, because NATS is a large part of their cost.
func (p *connection) publishMessages(outbound []*executor.OutboundMessage) {
	framesByShard := map[int][]byte{}
	for _, message := range outbound {
		isBatched := len(outbound) >= minBatchedBacklog && message.Type == heartbeatType
		if !isBatched && p.tryPublishMessage(message) {
			continue
		}
		if framesByShard[message.Shard] == nil {
			framesByShard[message.Shard] = []byte{messageFrame}
		}
		framesByShard[message.Shard] = protowire.AppendBytes(framesByShard[message.Shard], message.Data)
	}
	for shard, frame := range framesByShard {
		p.publishFrame(p.subjects.formatBatchSubject(shard), frame)
	}
}

// tryPublishMessage returns false if message exceeds the server's max_payload.
func (p *connection) tryPublishMessage(message *executor.OutboundMessage) bool {
	err := p.conn.PublishRequest(p.subjects.formatMessageSubject(message), p.senderSubject, message.Data)
	if errors.Is(err, nats.ErrMaxPayload) {
		return false
	}
	if err != nil {
		p.unsent.Add(1)
	}
	return true
}

// reportExit tells the coordinator why the host of components has stopped, unless it was stopped through ctx.
func (p *connection) reportExit(ctx context.Context, components live.ComponentSet, err error) {
	switch {
	case ctx.Err() != nil || errors.Is(err, errProcessLost):
	case errors.Is(err, errRunEnded):
		p.sendToCoordinator(controlMessage{Stats: measureProcessStats(p, components)})
	default:
		p.sendToCoordinator(controlMessage{FailureReason: err.Error()})
	}
}

// answerPings subscribes to the requests of [PingComponent].
func (p *connection) answerPings(components ...string) error {
	host, _ := os.Hostname() // Without a host name, it answers only pings for any host.
	for _, component := range components {
		_, err := p.conn.Subscribe(string(p.subjects)+".ping."+component, func(m *nats.Msg) {
			if len(m.Data) == 0 || string(m.Data) == host {
				_ = m.Respond(nil) // On failure the ping times out, which is the correct result.
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *connection) pingComponent(component, host string) error {
	_, err := p.conn.Request(string(p.subjects)+".ping."+component, []byte(host), pingTimeout)
	return err
}

// PingComponent checks that the server responds and, unless component is "nats", that a process on this host is
// connected to it as that component of the named run.
func PingComponent(options live.ConnectionOptions, name, component string) error {
	if err := ValidateRunName(name); err != nil {
		return err
	}
	conn, err := transport.Connect(options, zerolog.Nop())
	if err != nil {
		return err
	}
	defer conn.Close()
	if component == "nats" {
		return nil
	}
	host, _ := os.Hostname()
	if err := newConnection(conn, name).pingComponent(component, host); err != nil {
		return fmt.Errorf("no %s process of run %q responds on this host: %w", component, name, err)
	}
	return nil
}
