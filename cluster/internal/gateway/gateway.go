// Package gateway lets real Hadoop clients and ApplicationMasters use a live run. It serves YARN's RPC protocols, turns
// the calls of each real ApplicationMaster into the messages of any other, and runs their containers as processes.
//
// It has three sides. RPC handlers run on the server's goroutines. An [adapter] for each real application, and a
// [nodeAgent] around each NodeManager, run as roles. The journal's events feed the records that reports are built from.
// One mutex guards the state that they share, and is never held during a call of the runtime.
//
// It may import hadooprpc, launcher, shuffle, plan and the core, and no runtime.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// Runtime is the gateway's access to the run. The first four methods are those of live.Control.
type Runtime interface {
	AddApps(text string) ([]messages.AppID, error)
	KillApp(appID messages.AppID) error
	Crash(target messages.Addr, duration messages.Duration) error
	TakeRMSnapshot() (*rm.Snapshot, error)
	// InjectMessage puts message, which may be any value, into the mailbox of the role at to.
	InjectMessage(to messages.Addr, message messages.Message)
}

// Config configures a [Gateway].
type Config struct {
	Plan    *plan.Plan
	Runtime Runtime
	// StartTime is the wall-clock time of the start of the run.
	StartTime time.Time
	// Port is the loopback port of all protocols, or 0 for a free one.
	Port int
	// WebAddress is the HOST:PORT of the REST API, for the client configuration. It may be empty.
	WebAddress string
	// ClassPath lists Hadoop's jars for containers. If it is empty, Hadoop's default applies.
	ClassPath []string
	// LogDirectory receives a directory for each application, with one for each of its containers.
	LogDirectory string
	// MaxProcesses limits the containers that run as processes at one time. Further ones wait.
	MaxProcesses int
	// TaskDuration, if positive, makes every container but the ApplicationMaster's an emulated task of that length.
	TaskDuration messages.Duration
	// UseOwnerToken identifies the owner by a token in the client configuration instead of by peer credentials.
	UseOwnerToken bool
	// ReloadPolicies reads the scheduler's configuration again, for refreshQueues.
	ReloadPolicies func() (rm.Policies, error)
	// OnWarning receives what the user should know, such as a refused client. It is called from any goroutine.
	OnWarning func(text string)
}

// Gateway serves the Hadoop clients of one run.
type Gateway struct {
	config   Config
	listener net.Listener
	port     int
	secrets  *hadooprpc.SecretManager
	server   hadooprpc.Server
	// workDirectory is private to the owner. It has the containers' configuration, tokens and local data.
	workDirectory      string
	defaultEnvironment map[string]string
	processSlots       chan struct{}
	initialNodesJoined chan struct{}

	ctx        context.Context // Ends with Close.
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	// submitMutex is held from the addition of an application to the run until apps has it.
	submitMutex sync.Mutex

	mutex            sync.Mutex
	now              messages.Time // The time of the last event.
	apps             map[messages.AppID]*app
	appsByHadoopID   map[applicationID]*app
	lastAppNumber    int32 // The last one that getNewApplication returned.
	pendingAppNumber int32 // That of the submission in progress, or 0.
	nodes            map[messages.NodeID]*node
	awaitedNodes     map[messages.NodeID]bool // The initial nodes that have not registered yet.
	nodeUpdates      []nodeUpdate
	maxAllocation    messages.Resources // As configured.
	hasWarned        map[string]bool
}

// OpenGateway listens on config.Port, and creates the work directory. The run must construct its roles with
// [Gateway.NewRole], and pass its events to [Gateway.HandleEvent].
func OpenGateway(config Config) (*Gateway, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopbackHost, strconv.Itoa(config.Port)))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for Hadoop RPC (--rpc): %w", err)
	}
	g := &Gateway{
		config:             config,
		listener:           listener,
		initialNodesJoined: make(chan struct{}),
		awaitedNodes:       map[messages.NodeID]bool{},
		port:               listener.Addr().(*net.TCPAddr).Port,
		secrets:            hadooprpc.NewSecretManager(),
		processSlots:       make(chan struct{}, config.MaxProcesses),
		apps:               map[messages.AppID]*app{},
		appsByHadoopID:     map[applicationID]*app{},
		nodes:              map[messages.NodeID]*node{},
		maxAllocation:      config.Plan.Hadoop.Common.MaximumAllocation,
		hasWarned:          map[string]bool{},
	}
	for i, node := range config.Plan.Nodes {
		if node.JoinTime == 0 {
			g.awaitedNodes[messages.NodeID(i+1)] = true
		}
	}
	if len(g.awaitedNodes) == 0 {
		close(g.initialNodesJoined)
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.server = hadooprpc.Server{
		Secrets:    g.secrets,
		TokenKinds: []string{amrmTokenKind, nmTokenKind, ownerTokenKind},
		Protocols: map[string]hadooprpc.Protocol{
			ClientProtocol:           g.buildClientProtocol(),
			AMProtocol:               g.buildAMProtocol(),
			ContainerManagerProtocol: g.buildContainerManagerProtocol(),
			AdminProtocol:            {"refreshQueues": hadooprpc.NewHandler(g.refreshQueues)},
		},
	}
	g.workDirectory, err = os.MkdirTemp("", "yarnlab-serve-")
	if err == nil {
		err = g.WriteClientConfiguration(g.ConfigurationDirectory())
	}
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	g.defaultEnvironment = buildDefaultEnvironment(g.ConfigurationDirectory())
	return g, nil
}

// The names of the Java interfaces of the protocols.
const (
	ClientProtocol           = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	AMProtocol               = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB"
	ContainerManagerProtocol = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB"
	AdminProtocol            = "org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB"
)

// InitialNodesJoined returns a channel that is closed when every node that starts with the run has registered.
func (g *Gateway) InitialNodesJoined() <-chan struct{} { return g.initialNodesJoined }

// AcceptClients starts serving. A client that has connected earlier waits until then.
func (g *Gateway) AcceptClients() {
	g.goroutines.Go(func() { g.server.ServeListener(g.ctx, g.listener) })
}

// Address returns the HOST:PORT of the ResourceManager's protocols.
func (g *Gateway) Address() string { return net.JoinHostPort(loopbackHost, strconv.Itoa(g.port)) }

// Close stops the servers and the processes, waits for them, and removes the work directory.
func (g *Gateway) Close() error {
	g.mutex.Lock()
	g.cancel()
	g.mutex.Unlock()
	g.listener.Close()
	g.goroutines.Wait()
	return os.RemoveAll(g.workDirectory)
}

// startGoroutine runs body unless the gateway is closed. The caller holds the mutex.
func (g *Gateway) startGoroutine(body func()) {
	if g.ctx.Err() == nil {
		g.goroutines.Go(body)
	}
}

// NewRole returns the role for addr: an adapter for an application that a Hadoop client has submitted, an agent around
// a NodeManager, and otherwise the result of newDefault. Only submitApplication creates the record of a real
// application, so no other way of adding one can start a process.
func (g *Gateway) NewRole(addr messages.Addr, newDefault func() actors.Role) actors.Role {
	switch addr.Role {
	case messages.RoleNM:
		return g.newNodeAgent(addr.NodeID(), newDefault())
	case messages.RoleAM:
		if app := g.waitForRealApp(addr.AppID()); app != nil {
			return newAdapter(app.id, app.submission.GetUnmanagedAm())
		}
	}
	return newDefault()
}

// waitForRealApp returns nil if appID is an emulated application. It waits for a submission in progress.
func (g *Gateway) waitForRealApp(appID messages.AppID) *app {
	g.submitMutex.Lock()
	defer g.submitMutex.Unlock()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if app := g.apps[appID]; app != nil && app.isReal() {
		return app
	}
	return nil
}

// callAdapter passes request to the adapter of appID, and waits for the result. It does not end with the caller's
// connection, because a client that reconnects must get that same result.
func (g *Gateway) callAdapter(appID messages.AppID, attempt uint32, request messages.Message) callResult {
	results := make(chan callResult, 1)
	c := &call{attempt: attempt, request: request, respond: func(result callResult) { results <- result }}
	g.config.Runtime.InjectMessage(messages.AMAddr(appID), c)
	select {
	case result := <-results:
		return result
	case <-g.ctx.Done():
		return callResult{err: errAttemptNotFound}
	}
}

// warnOnce reports text the first time. The caller holds the mutex.
func (g *Gateway) warnOnce(text string) {
	if !g.hasWarned[text] {
		g.hasWarned[text] = true
		g.config.OnWarning(text)
	}
}
