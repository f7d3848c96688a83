package liveruntime_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// testCluster is a run whose processes are goroutines, each with its own NATS connection.
type testCluster struct {
	t            *testing.T
	serverConfig transport.ServerConfig
	server       *transport.Server
	connection   live.ConnectionOptions
	runName      string
	speed        live.Speed
	output       cluster.Output
	control      *live.Control
	killProcess  map[live.ComponentSet]func() // Kills the last process that was started with those components.
}

// newTestCluster starts a NATS server, which can be restarted at the same address.
func newTestCluster(t *testing.T) *testCluster {
	config := transport.NewPrivateServerConfig()
	config.StoreDirectory = t.TempDir()
	config.IsStoreTemporary = true
	server := testutil.Must(transport.StartServer(config, zerolog.Nop()))
	config.ListenAddress = strings.TrimPrefix(server.ConnectionOptions().URL, "nats://")
	c := newTestClusterOnServer(t, server.ConnectionOptions(), "test")
	c.serverConfig = config
	c.server = server
	t.Cleanup(func() { c.server.Close() })
	return c
}

func newTestClusterOnServer(t *testing.T, connection live.ConnectionOptions, runName string) *testCluster {
	return &testCluster{
		t:           t,
		connection:  connection,
		runName:     runName,
		control:     live.NewControl(),
		killProcess: map[live.ComponentSet]func(){},
	}
}

func (c *testCluster) startProcess(components live.ComponentSet) {
	ctx, cancel := context.WithCancel(context.Background())
	var process sync.WaitGroup
	process.Go(func() {
		options := cluster.ComponentOptions{NATS: c.connection, RunName: c.runName, Components: components}
		if err := cluster.ServeComponents(ctx, options); err != nil {
			c.t.Errorf("%s: %v", components, err)
		}
	})
	c.killProcess[components] = func() {
		cancel()
		process.Wait()
	}
	c.t.Cleanup(c.killProcess[components])
}

var processComponents = []live.ComponentSet{live.RM, live.Nodes, live.Nodes, live.Apps}

func (c *testCluster) startAllProcesses() {
	for _, components := range processComponents {
		c.startProcess(components)
	}
}

func (c *testCluster) runDriver() *cluster.Result {
	return testutil.Must(cluster.Run(c.t.Context(), loadSmallScenario(), cluster.RunOptions{
		Output:            c.output,
		NATS:              c.connection,
		Name:              c.runName,
		ExternalProcesses: true,
		ProcessCount:      len(processComponents),
		Speed:             c.speed,
		Control:           c.control,
	}))
}

func TestTwoRunsShareOneServer(t *testing.T) {
	t.Parallel()
	expected := testutil.Must(cluster.Simulate(t.Context(), loadSmallScenario(), cluster.SimOptions{}))
	first := newTestCluster(t)
	second := newTestClusterOnServer(t, first.connection, "second")
	callOnFirstEvent(first.control, messages.EventWarn, func() {
		options := cluster.RunOptions{NATS: first.connection, Name: first.runName}
		_, err := cluster.Run(t.Context(), loadSmallScenario(), options)
		if err == nil || !strings.Contains(err.Error(), "already in use") {
			t.Errorf("a run with a duplicate name returned %v, expected an error", err)
		}
	})
	var drivers sync.WaitGroup
	for _, c := range []*testCluster{first, second} {
		c.startAllProcesses()
		drivers.Go(func() {
			actual := c.runDriver()
			assertAllTasksDone(t, actual)
			if len(actual.Gaps) > 0 || computeJobTimeError(actual, expected) > smallJobTimeTolerance {
				t.Errorf("gaps %v, job time %v; expected %v", actual.Gaps, actual.Totals.JobS, expected.Totals.JobS)
			}
		})
	}
	drivers.Wait()
}

func TestLostProcessIsReplaced(t *testing.T) {
	t.Parallel()
	for _, components := range []live.ComponentSet{live.RM, live.Nodes, live.Apps} {
		t.Run(components.String(), func(t *testing.T) {
			t.Parallel()
			c := newTestCluster(t)
			c.startAllProcesses()
			callOnFirstEvent(c.control, messages.EventCheckpoint, func() {
				c.killProcess[components]()
				c.startProcess(components)
			})
			var runningMB int64
			c.control.Follow(func(event messages.Event) {
				switch event.Kind {
				case messages.EventLaunch:
					runningMB += event.MemoryMB
				case messages.EventExit:
					runningMB -= event.MemoryMB
				}
			})
			result := c.runDriver()
			assertAllAppsFinished(t, result)
			if runningMB != 0 {
				t.Errorf("%d MB are running after the run, expected every container to have an exit event", runningMB)
			}
			if replacedCount := extractStats(result).ProcessesReplaced; replacedCount != 1 || len(result.Gaps) != 1 {
				t.Errorf("%d processes replaced, gaps %v; expected 1 of each", replacedCount, result.Gaps)
			}
		})
	}
}

func TestServerRestartLeavesNoJournalGap(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.startAllProcesses()
	callOnFirstEvent(c.control, messages.EventSave, func() {
		c.server.Close()
		c.server = testutil.Must(transport.StartServer(c.serverConfig, zerolog.Nop()))
	})
	result := c.runDriver()
	assertAllTasksDone(t, result)
	if stats := extractStats(result); len(result.Gaps) > 0 || stats.Reconnects == 0 {
		t.Errorf("gaps %v, stats %+v; expected a reconnection and no gap", result.Gaps, stats)
	}
}

func TestRMSnapshotIsFetchedFromAnotherProcess(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.speed = 20
	c.startAllProcesses()
	var reader sync.WaitGroup
	callOnFirstEvent(c.control, messages.EventStart, func() {
		reader.Go(func() {
			assertNoError(t, c.control.Pause(true))
			snapshot, err := c.control.TakeRMSnapshot()
			if err != nil || len(snapshot.Apps) == 0 || snapshot.Apps[0].AMUsed.IsZero() || snapshot.Time == 0 {
				t.Errorf("snapshot %+v and error %v, expected a running app", snapshot, err)
			}
			assertNoError(t, c.control.SetSpeed(live.AutoSpeed))
			assertNoError(t, c.control.Pause(false))
		})
	})
	assertAllTasksDone(t, c.runDriver())
	reader.Wait()

	final, err := c.control.TakeRMSnapshot()
	if err != nil || len(final.Apps) != 0 || len(final.Nodes) == 0 || final.SchedulerStatus == nil {
		t.Errorf("after the run: snapshot %+v and error %v, expected nodes, queues and no app", final, err)
	}
}

func TestPlainClientFollowsOneRole(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	client := testutil.Must(nats.Connect(c.connection.URL, nats.Token(c.connection.Token)))
	defer client.Close()
	subscription := testutil.Must(client.SubscribeSync("yarnlab.test.msg.*.am.2.>"))
	assertNoError(t, client.Flush())
	c.startAllProcesses()
	assertAllTasksDone(t, c.runDriver())

	message := testutil.Must(subscription.NextMsgWithContext(t.Context()))
	envelope := testutil.Must(messages.NewCodec().DecodeEnvelope(message.Data))
	expectedSuffix := ".am.2.StartMaster." + envelope.From.String()
	if envelope.To != messages.AMAddr(2) || !strings.HasSuffix(message.Subject, expectedSuffix) {
		t.Errorf("received %+v on %s, expected the suffix %s", envelope, message.Subject, expectedSuffix)
	}
}

func TestMessagesOfEveryProcessAreRecordedInOrder(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.output = cluster.Output{Directory: t.TempDir(), RecordMessages: true}
	c.startAllProcesses()
	assertAllTasksDone(t, c.runDriver())

	file := testutil.Must(os.Open(filepath.Join(c.output.Directory, rundir.MessagesFile)))
	defer file.Close()
	var sendTimes []messages.Time
	senderKinds := map[messages.RoleKind]bool{}
	assertNoError(t, testutil.Must(journal.NewMessageReader(file)).ReadRecords(func(record *messages.MessageRecord) {
		sendTimes = append(sendTimes, record.SendTime)
		senderKinds[record.From.Role] = true
	}))
	if len(senderKinds) != int(messages.RoleAM) || !slices.IsSorted(sendTimes) {
		t.Errorf("senders %v and times %v, expected every kind of role, in order of time", senderKinds, sendTimes)
	}
}
