// Package liveruntime runs a cluster's roles as concurrent actors whose messages all pass through NATS, in one process
// or in several.
//
// Each process has a host, which connects its executor to NATS. The driver's process also has the coordinator. It
// broadcasts clock anchors, which each process extrapolates by itself, merges the events that the hosts report into the
// journal, and replaces a process that fails. There is no barrier: a role that cannot keep up falls behind, and the
// others see that as late or missing messages.
//
// The public types are in package live, which this package imports. It must not import package cluster.
package liveruntime

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// Recorder receives a run's events, in time order and from one goroutine. It is not called before Options.OnStart.
type Recorder interface {
	// RecordEvent records one event.
	RecordEvent(event messages.Event)
	// Flush is called a few times per second.
	Flush() error
}

// Injector passes events from outside a run to the roles in the driver's process. It is safe for concurrent use.
type Injector interface {
	// InjectMessage puts message, which may be any Go value, in the mailbox of the role at to, after the emulated
	// delay. It never blocks. The role receives the message as it does a timer. After the run it has no effect.
	InjectMessage(to messages.Addr, delay messages.Duration, message messages.Message)
	// Now returns the emulated time.
	Now() messages.Time
	// Plan returns the plan with the additions so far.
	Plan() *plan.Plan
}

// Options configures [Run]. The zero value hosts every role in this process, with an embedded NATS server.
type Options struct {
	// Speed defaults to [live.AutoSpeed], or to 1 with KeepRunning or an external ApplicationMaster.
	Speed live.Speed
	// KeepRunning makes only the scenario's time limit or the context end the run.
	KeepRunning bool
	// OnAddition, if not nil, receives each addition, on the goroutine that calls the Recorder.
	OnAddition func(*plan.Addition)
	// NATS selects the server. If its URL is empty, Run embeds a private server.
	NATS live.ConnectionOptions
	// Name distinguishes runs that share a server. It defaults to a random name.
	Name string
	// Remote, if not nil, leaves the roles to other processes.
	Remote *RemoteOptions
	// Control may be nil.
	Control *live.Control
	// NewRole, if not nil, replaces or wraps the NodeManagers and ApplicationMasters of the driver's process. For any
	// other address it must return the default role.
	NewRole executor.RoleConstructor
	// OnStart, if not nil, is called when every process is ready, just before the roles start. An error ends the run.
	// It must not call Control.
	OnStart func(Injector) error
	// RecordMessage, if not nil, receives every message in order of send time, on the goroutine of the Recorder.
	RecordMessage func(*messages.MessageRecord)
	// PublishConnectionInfo, if not nil, is called once the run has an external ApplicationMaster.
	PublishConnectionInfo func(live.ConnectionInfo) error
	// AdvertisedURL, if not empty, replaces the URL of the server in that information. It is for external
	// ApplicationMasters that reach the server at another address than this process does.
	AdvertisedURL string
	// ConvertInputError, if not nil, converts an error in the text of an addition to the caller's public type.
	ConvertInputError func(error) error
	// Log may be nil.
	Log *zerolog.Logger
}

// RemoteOptions configures a run whose roles, except the driver, are in processes that call [ServeComponents].
type RemoteOptions struct {
	// ProcessCount is the number of processes to wait for. If it is zero, the run starts when every component is
	// present and no process has registered for two seconds.
	ProcessCount int
	// PackedScenario is sent to each process, which builds the plan from it.
	PackedScenario []byte
	// WaitForServer retries the connection to a NATS server that has not started yet.
	WaitForServer bool
	// Supervisor is nil unless the processes are children of this one.
	Supervisor Supervisor
}

// Supervisor restarts the child processes of a run. Its methods ignore a pid that is not that of a running child.
type Supervisor interface {
	// ChildExits receives the pid of each child that exits during the run.
	ChildExits() <-chan int
	// KillSilentChild kills the child with pid, so that it is restarted.
	KillSilentChild(pid int)
	// KillSilentServer does the same for the NATS server, if it is a child.
	KillSilentServer()
	// InjectFault applies fault to the child with pid, or to the NATS server if pid is zero.
	InjectFault(pid int, fault live.ProcessFault) error
}

func (o *RemoteOptions) hasSupervisor() bool { return o != nil && o.Supervisor != nil }

// listChildExits returns nil, which blocks a receiver, if the run has no child processes.
func (o *RemoteOptions) listChildExits() <-chan int {
	if !o.hasSupervisor() {
		return nil
	}
	return o.Supervisor.ChildExits()
}

func (o *Options) applyDefaults(runPlan *plan.Plan) {
	o.Name = cmp.Or(o.Name, GenerateRunName())
	o.Control = cmp.Or(o.Control, live.NewControl())
	o.Log = cmp.Or(o.Log, new(zerolog.Nop()))
	if o.ConvertInputError == nil {
		o.ConvertInputError = func(err error) error { return err }
	}
	defaultSpeed := live.AutoSpeed
	if o.KeepRunning || slices.ContainsFunc(runPlan.Apps, executor.IsExternal) {
		defaultSpeed = 1
	}
	o.Speed = cmp.Or(o.Speed, defaultSpeed)
}

// Run runs input to completion. If ctx is done first, or the run fails after it has started, the journal ends with the
// outcome "interrupted".
func Run(ctx context.Context, input *scenario.Scenario, recorder Recorder, options Options) (live.Stats, error) {
	needsFinalSnapshot := options.Control != nil
	options.applyDefaults(input.Plan)
	control := newControlQueue(options.Control.Done(), input)
	publishEvent, detachControl, err := options.Control.AttachRuntime(control)
	if err != nil {
		return live.Stats{}, err
	}
	defer detachControl()
	c := newCoordinator(input.Plan, options, control)
	c.events.recorder = recorder
	c.events.publishEvent = publishEvent
	stats, err := c.connectAndRun(ctx, needsFinalSnapshot)
	if c.hasStarted || err == nil {
		c.events.endJournal(c.load.describeOverload())
	}
	return stats, err
}

func newCoordinator(runPlan *plan.Plan, options Options, control *controlQueue) *coordinator {
	heartbeatInterval := executor.ComputeHeartbeatInterval(runPlan)
	c := &coordinator{
		plan:    runPlan,
		options: options,
		log:     *options.Log,
		control: control,
		load:    &loadMonitor{heartbeatInterval: heartbeatInterval},
		clock:   executor.NewClock(0),
		pacer:   newAutoPacer(heartbeatInterval),
	}
	c.events = &eventMerger{
		recordMessage: options.RecordMessage,
		codec:         messages.NewCodec(),
		liveness:      newLivenessTracker(),
		tasks: newExternalTaskTracker(func(appID messages.AppID) bool {
			return c.local.Layout().IsExternalAM(messages.AMAddr(appID))
		}),
	}
	return c
}

// connectAndRun starts the embedded server if there is no other, and opens the two connections of the driver's process.
func (c *coordinator) connectAndRun(ctx context.Context, needsFinalSnapshot bool) (live.Stats, error) {
	if err := ValidateRunName(c.options.Name); err != nil {
		return live.Stats{}, err
	}
	connect := func() (*transport.Conn, error) { return transport.Connect(c.options.NATS, c.log) }
	if c.options.NATS.URL == "" {
		server, err := transport.StartServer(transport.NewPrivateServerConfig(), c.log)
		if err != nil {
			return live.Stats{}, err
		}
		defer server.Close()
		c.options.NATS = server.ConnectionOptions()
		connect = func() (*transport.Conn, error) { return server.ConnectInProcess(c.log) }
	} else if c.options.Remote != nil && c.options.Remote.WaitForServer {
		connect = func() (*transport.Conn, error) { return transport.ConnectWithRetry(ctx, c.options.NATS, c.log) }
	}
	for _, field := range []**connection{&c.connection, &c.hostConnection} {
		conn, err := connect()
		if errors.Is(err, context.Canceled) {
			return live.Stats{}, nil
		}
		if err != nil {
			return live.Stats{}, err
		}
		defer conn.Close()
		*field = newConnection(conn, c.options.Name)
	}
	return c.coordinateRun(ctx, needsFinalSnapshot)
}

// coordinateRun reserves the run's name on the server, creates the store's log if the roles are in other processes,
// and runs until the processes have shut down.
func (c *coordinator) coordinateRun(ctx context.Context, needsFinalSnapshot bool) (live.Stats, error) {
	if c.connection.pingComponent(driverComponent, "") == nil {
		return live.Stats{}, fmt.Errorf("run name %q is already in use on this NATS server; set another with --run",
			c.options.Name)
	}
	err := errors.Join(
		c.connection.Subscribe(c.connection.subjects.formatCoordinatorSubject()),
		c.connection.answerPings(driverComponent),
		c.connection.conn.Flush(), // The first report of the local host uses another connection.
	)
	if err != nil {
		return live.Stats{}, err
	}
	if c.options.Remote != nil {
		// The random suffix keeps this run from reading a stream that a killed run of the same name left behind.
		suffix := rand.Text()[:8]
		c.streamName = "yarnlab-" + c.options.Name + "-" + suffix
		subject := string(c.connection.subjects) + ".store-log." + suffix
		deleteLog, err := transport.CreateLog(context.WithoutCancel(ctx), c.connection.conn, c.streamName, subject)
		if err != nil {
			return live.Stats{}, err
		}
		defer func() {
			if err := deleteLog(); err != nil {
				c.log.Warn().Err(err).Str("stream", c.streamName).Msg("cannot delete the run's JetStream stream")
			}
		}()
	}
	err = c.runEventLoop(ctx)
	if c.hasStarted {
		c.stopClock()
	}
	if needsFinalSnapshot && c.hasStarted {
		c.storeFinalSnapshot()
	}
	return c.shutDownProcesses(), err
}

// ReleaseControl makes the calls of control return [live.ErrRunEnded], unless it has been passed to [Run]. A caller
// that fails before it calls Run uses it, so that no call waits for a run that will never start.
func ReleaseControl(control *live.Control) {
	if control == nil {
		return
	}
	_, detach, err := control.AttachRuntime(newControlQueue(control.Done(), &scenario.Scenario{Plan: &plan.Plan{}}))
	if err == nil {
		detach()
	}
}
