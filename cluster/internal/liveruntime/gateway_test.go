package liveruntime_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// externalAM is an external ApplicationMaster that runs one task. It receives protobuf and sends JSON.
type externalAM struct {
	t             *testing.T
	conn          *nats.Conn
	subjectPrefix string
	amContainer   *messages.Grant
	isRegistered  bool
}

func (a *externalAM) sendRequest(subjectSuffix, body string) string {
	return string(testutil.Must(a.conn.Request(a.subjectPrefix+subjectSuffix, []byte(body), time.Minute)).Data)
}

func formatEnvelope(to messages.Addr, bodyFormat string, args ...any) string {
	return fmt.Sprintf(`{"from":"am.1","to":%q,%s}`, to, fmt.Sprintf(bodyFormat, args...))
}

func (a *externalAM) sendMessage(to messages.Addr, bodyFormat string, args ...any) {
	assertNoError(a.t, a.conn.Publish(a.subjectPrefix+".send.json", []byte(formatEnvelope(to, bodyFormat, args...))))
}

// launchFormat takes the container, its node and the index of the task.
const launchFormat = `"launch":{"seq":1,"grant":{"container":"%d","node":%d},` +
	`"task":{"run":1,"index":%d,"work_ms":500,"memory_mb":1024}}`

func (a *externalAM) handleEnvelope(envelope messages.DecodedEnvelope) {
	switch message := envelope.Body.(type) {
	case *messages.StartMaster:
		a.amContainer = message.Grant
		a.sendMessage(envelope.From, `"ack":{"seq":"%d"}`, message.Seq)
		a.sendMessage(messages.RMAddr, `"register_master":{"attempt":1}`)
	case *messages.Registered:
		if a.isRegistered {
			return
		}
		a.isRegistered = true
		a.assertListing()
		a.sendInvalidEnvelopes()
		a.sendMessage(messages.RMAddr,
			`"allocate":{"seq":1,"attempt":1,"asks":[{"priority":1,"count":1,"size":{"memory_mb":1024,"vcores":1}}]}`)
	case *messages.AllocateReply:
		for _, allocation := range message.Grants {
			a.launchTask(allocation)
		}
		if len(message.Ended) > 0 {
			a.sendMessage(messages.RMAddr, `"finish":{"attempt":1}`)
		} else {
			a.sendMessage(messages.RMAddr, `"allocate":{"seq":%d,"attempt":1}`, message.Seq+1)
		}
	case *messages.Shutdown:
		node := messages.NMAddr(a.amContainer.NodeID())
		a.sendMessage(node, `"stop":{"seq":2,"container":"%d"}`, a.amContainer.Container)
	}
}

// launchTask sends two invalid launches of allocation, and then the valid one.
func (a *externalAM) launchTask(allocation *messages.Grant) {
	node := allocation.NodeID()
	otherNode := 3 - node // The scenario has nodes 1 and 2.
	a.assertRejected("is allocated on",
		formatEnvelope(messages.NMAddr(otherNode), launchFormat, allocation.Container, otherNode, 0))
	a.assertRejected("task.index below",
		formatEnvelope(messages.NMAddr(node), launchFormat, allocation.Container, node, 1<<20))
	a.sendMessage(messages.NMAddr(node), launchFormat, allocation.Container, node, 0)
}

func (a *externalAM) assertListing() {
	listing := a.sendRequest(".apps", "")
	if !strings.Contains(listing, `"address":"am.1","name":"first"`) || strings.Contains(listing, "second") {
		a.t.Errorf("listing %s, expected only the application named first", listing)
	}
}

func (a *externalAM) sendInvalidEnvelopes() {
	const unknownContainer = 1099511699999
	node := a.amContainer.NodeID()
	a.assertRejected("not an Envelope", `{`)
	a.assertRejected("not an application of kind external", `{"from":"am.2","to":"rm","ack":{}}`)
	a.assertRejected("never allocated", formatEnvelope(messages.NMAddr(1), launchFormat, unknownContainer, 1, 0))
	a.assertRejected("cannot run a task",
		formatEnvelope(messages.NMAddr(node), launchFormat, a.amContainer.Container, node, 0))
}

func (a *externalAM) assertRejected(expectedError, envelope string) {
	if actual := a.sendRequest(".send.json", envelope); !strings.Contains(actual, expectedError) {
		a.t.Errorf("the reply to %s is %q, expected %q", envelope, actual, expectedError)
	}
}

// runExternalAM runs the small scenario, in which externalAM completes one of the taskCount tasks of the first app.
func runExternalAM(t *testing.T, taskCount int) *cluster.Result {
	connectAM := func(info live.ConnectionInfo) error {
		am := &externalAM{t: t, conn: testutil.Must(nats.Connect(info.URL)), subjectPrefix: info.Subject}
		t.Cleanup(am.conn.Close)
		codec := messages.NewCodec()
		testutil.Must(am.conn.Subscribe(info.Subject+".am.*.proto", func(m *nats.Msg) {
			am.handleEnvelope(testutil.Must(codec.DecodeEnvelope(m.Data)))
		}))
		return am.conn.Flush()
	}
	scenario := loadSmallScenario("apps.first.kind=external", fmt.Sprint("apps.first.stages.0.tasks=", taskCount))
	options := cluster.RunOptions{Speed: 20, PublishConnectionInfo: connectAM}
	return testutil.Must(cluster.Run(t.Context(), scenario, options))
}

func TestExternalAMThatFinishesEarlyViolatesResultLost(t *testing.T) {
	t.Parallel()
	result := runExternalAM(t, 3)
	const expected = "first finished with the results of 1 of its 3 tasks"
	if result.Passed() || len(result.Violations) != 1 || result.Violations[0].Text != expected {
		t.Errorf("violations %v, expected %q", result.Violations, expected)
	}
}

func TestExternalAMRunsOneTask(t *testing.T) {
	t.Parallel()
	result := runExternalAM(t, 1)
	if result.Totals.AppsFinished != 2 || result.Totals.TasksDone != 4 || !result.Passed() {
		t.Errorf("totals %+v, violations %v; expected 2 apps and 4 tasks", result.Totals, result.Violations)
	}
	if actual := extractStats(result).MessagesRejected; actual != 6 {
		t.Errorf("%d messages were rejected, expected 6", actual)
	}
}

// With a max_payload of 1,000 bytes, the reply to one allocate request holds only a few of its containers, and the
// error text of another does not fit at all.
func TestMessagesAboveMaxPayloadReachExternalAM(t *testing.T) {
	t.Parallel()
	const (
		containerCount = 60
		advertisedURL  = "nats://published.example:14222"
	)
	natsServer := testutil.Must(server.NewServer(
		&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, MaxPayload: 1000}))
	natsServer.Start()
	defer natsServer.Shutdown()
	if !natsServer.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	am := &externalAM{t: t, conn: testutil.Must(nats.Connect(natsServer.ClientURL()))}
	defer am.conn.Close()
	label := strings.Repeat("x", 800)
	allocated := map[messages.ContainerID]bool{}
	sendAsk := func(seq uint64, label string) {
		am.sendMessage(messages.RMAddr, `"allocate":{"seq":%d,"attempt":1,"asks":[{"priority":1,"count":%d,"label":%q,`+
			`"size":{"memory_mb":1024,"vcores":1}}]}`, seq, containerCount, label)
	}
	var payload []byte
	var reader sync.WaitGroup
	var hasReceivedParts atomic.Bool
	handleMessage := func(m *nats.Msg) {
		payload = append(payload, m.Data...)
		if strings.Contains(m.Subject, ".part.") && !strings.HasSuffix(m.Subject, ".part.2.2") {
			return
		}
		envelope := testutil.Must(messages.NewCodec().DecodeJSON(payload))
		payload = nil
		switch message := envelope.Body.(type) {
		case *messages.StartMaster:
			am.sendMessage(messages.RMAddr, `"register_master":{"attempt":1}`)
		case *messages.Registered:
			sendAsk(1, label)
		case *messages.AllocateReply:
			for _, allocation := range message.Grants {
				allocated[allocation.Container] = true
			}
			switch {
			case message.Seq == 1:
				isPart := strings.Contains(m.Subject, ".part.")
				hasReceivedParts.Store(isPart && strings.Contains(message.Refusal, label))
				sendAsk(2, "")
			case len(allocated) == containerCount:
				cancel()
			default:
				am.sendMessage(messages.RMAddr, `"allocate":{"seq":%d,"attempt":1}`, message.Seq+1)
			}
		}
	}
	connectAM := func(info live.ConnectionInfo) error {
		if info.URL != advertisedURL {
			t.Errorf("URL %s, expected %s", info.URL, advertisedURL)
		}
		am.subjectPrefix = info.Subject
		inbox := make(chan *nats.Msg, 1<<16)
		testutil.Must(am.conn.ChanSubscribe(info.Subject+".am.1.json", inbox))
		testutil.Must(am.conn.ChanSubscribe(info.Subject+".am.1.json.part.>", inbox))
		reader.Go(func() {
			for ctx.Err() == nil {
				select {
				case m := <-inbox:
					handleMessage(m)
				case <-ctx.Done():
				}
			}
		})
		return am.conn.Flush()
	}
	scenario := loadSmallScenario("apps.first.kind=external", "nodes.0.memory=100GiB", "nodes.0.vcores=100")
	_, err := cluster.Run(ctx, scenario, cluster.RunOptions{
		Speed:                 20,
		KeepRunning:           true,
		NATS:                  live.ConnectionOptions{URL: natsServer.ClientURL()},
		AdvertisedURL:         advertisedURL,
		PublishConnectionInfo: connectAM,
	})
	cancel()
	reader.Wait()
	if err != nil || !hasReceivedParts.Load() || len(allocated) != containerCount {
		t.Errorf("error %v, %d containers; expected %d, and a reply in parts", err, len(allocated), containerCount)
	}
}
