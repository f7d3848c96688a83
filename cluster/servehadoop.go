package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/gateway"
	"github.com/yarnlab/yarnlab/cluster/internal/launcher"
	"github.com/yarnlab/yarnlab/cluster/internal/liveruntime"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/peercred"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// DefaultMaxProcesses is the default of ServeOptions.MaxProcesses.
const DefaultMaxProcesses = 32

const (
	// commandGracePeriod is the time from SIGTERM to SIGKILL for a command that outlasts its cluster.
	commandGracePeriod = 5 * time.Second
	// registrationTimeout bounds the wait for the initial nodes, because a scenario's faults can keep one away.
	registrationTimeout = 10 * time.Second
)

// ServeOptions configures [ServeHadoop].
type ServeOptions struct {
	Output
	// RPCPort is the loopback port of all Hadoop protocols. Zero selects a free port.
	RPCPort int
	// ClientConfigurationDirectory, if not empty, receives a HADOOP_CONF_DIR for the cluster.
	ClientConfigurationDirectory string
	// ClassPath lists Hadoop's jars for containers, in Java's syntax. If it is empty, Hadoop's default applies, which
	// refers to $HADOOP_HOME.
	ClassPath []string
	// LogDirectory receives the logs of real containers. The default is a new temporary directory, which is kept unless
	// it is empty.
	LogDirectory string
	// MaxProcesses limits the containers that run as processes at one time. Zero selects [DefaultMaxProcesses].
	MaxProcesses int
	// EmulatedTaskDuration, if positive, runs only ApplicationMasters as processes. Each of their containers then
	// succeeds after this time, without executing its command.
	EmulatedTaskDuration time.Duration
	// UseOwnerToken identifies the owner by a token in the client configuration, as on systems other than Linux.
	UseOwnerToken bool
	// Command, if not nil, is run with HADOOP_CONF_DIR set once the cluster is ready. The run ends when it exits.
	Command *exec.Cmd

	// StartTime determines the application ids. The default is the current time.
	StartTime time.Time
	// WebAddress is the HOST:PORT at which the caller serves the REST API, if it does.
	WebAddress string
	// Control, if not nil, controls the run from other goroutines.
	Control *live.Control
	// OnReady, if not nil, is called when the cluster accepts clients.
	OnReady func(HadoopEndpoint)
	// OnWarning, if not nil, receives what the user should know, such as a refused client. Calls do not overlap.
	OnWarning func(text string)
	// Log, if not nil, receives the runtime's log.
	Log *zerolog.Logger
}

// HadoopEndpoint tells clients where a cluster of [ServeHadoop] is.
type HadoopEndpoint struct {
	// Address is the HOST:PORT of all protocols of the ResourceManager.
	Address string
	// ConfigurationDirectory is a HADOOP_CONF_DIR for the cluster.
	ConfigurationDirectory string
	// LogDirectory has a directory APPLICATION_ID/CONTAINER_ID for each real container.
	LogDirectory string
}

// ServeResult is the result of [ServeHadoop].
type ServeResult struct {
	*Result
	// HadoopApps has the applications that Hadoop clients submitted, in order.
	HadoopApps []results.HadoopApp
	// CommandStatus is the exit status of ServeOptions.Command, or 0 without one.
	CommandStatus int
}

// ServeHadoop runs scenario live at speed 1, and lets real Hadoop clients use it. The containers of their applications
// are processes of this OS user, and no other user can submit one. It returns when ctx is done, options.Command has
// exited, or the scenario's time limit is reached. No process outlives it.
func ServeHadoop(ctx context.Context, scenario *Scenario, options ServeOptions) (*ServeResult, error) {
	return (&hadoopServer{ServeOptions: options, input: scenario.unwrap()}).serveClients(ctx)
}

// hadoopServer is one call of [ServeHadoop].
type hadoopServer struct {
	ServeOptions
	input *scenario.Scenario
	// whileReady, if not nil, runs concurrently from readiness until its context ends with the run.
	whileReady func(context.Context)

	gateway  *gateway.Gateway
	injector liveruntime.Injector // Set before the gateway accepts a client.
}

// gatewayRuntime implements [gateway.Runtime].
type gatewayRuntime struct {
	*live.Control
	server *hadoopServer
}

// InjectMessage implements [gateway.Runtime].
func (r gatewayRuntime) InjectMessage(to messages.Addr, message messages.Message) {
	r.server.injector.InjectMessage(to, 0, message)
}

func (s *hadoopServer) serveClients(ctx context.Context) (result *ServeResult, err error) {
	s.Control = cmp.Or(s.Control, live.NewControl())
	defer liveruntime.ReleaseControl(s.Control)
	if s.MaxProcesses < 0 {
		return nil, fmt.Errorf("the process limit (--max-processes) must be positive, got %d", s.MaxProcesses)
	}
	if s.Command != nil && s.Command.Err != nil {
		return nil, s.Command.Err
	}
	if s.LogDirectory == "" {
		s.LogDirectory, err = os.MkdirTemp("", "yarnlab-logs-")
		defer os.Remove(s.LogDirectory) // It fails unless the directory is empty.
	} else {
		s.LogDirectory, err = filepath.Abs(s.LogDirectory)
	}
	if err == nil {
		err = s.startGateway()
	}
	if err != nil {
		return nil, err
	}
	result, err = s.runCluster(ctx)
	return result, errors.Join(err, s.gateway.Close())
}

func (s *hadoopServer) startGateway() (err error) {
	config := gateway.Config{
		Plan:           s.input.Plan,
		Runtime:        gatewayRuntime{Control: s.Control, server: s},
		StartTime:      cmp.Or(s.StartTime, time.Now()),
		Port:           s.RPCPort,
		WebAddress:     s.WebAddress,
		ClassPath:      s.ClassPath,
		LogDirectory:   s.LogDirectory,
		MaxProcesses:   cmp.Or(s.MaxProcesses, DefaultMaxProcesses),
		TaskDuration:   s.EmulatedTaskDuration.Milliseconds(),
		UseOwnerToken:  s.UseOwnerToken || !peercred.IsSupported,
		ReloadPolicies: s.reloadPolicies,
		OnWarning:      s.OnWarning,
	}
	if s.OnWarning == nil {
		config.OnWarning = func(string) {}
	}
	s.gateway, err = gateway.OpenGateway(config)
	if err == nil && s.ClientConfigurationDirectory != "" {
		if err := s.gateway.WriteClientConfiguration(s.ClientConfigurationDirectory); err != nil {
			return errors.Join(err, s.gateway.Close())
		}
	}
	return err
}

func (s *hadoopServer) reloadPolicies() (rm.Policies, error) {
	reloaded, err := scenario.Load(s.input.Request)
	if err != nil {
		return rm.Policies{}, err
	}
	return reloaded.Plan.Hadoop.Policies, nil
}

func (s *hadoopServer) runCluster(ctx context.Context) (*ServeResult, error) {
	ctx, endRun := context.WithCancel(ctx)
	result := &ServeResult{}
	var commandErr error
	var tasks sync.WaitGroup
	s.Control.Follow(s.gateway.HandleEvent)
	liveOptions := liveruntime.Options{
		Speed:             1,
		KeepRunning:       true,
		Control:           s.Control,
		NewRole:           s.gateway.NewRole,
		ConvertInputError: convertError,
		Log:               s.Log,
	}
	liveOptions.OnStart = func(injector liveruntime.Injector) error {
		s.injector = injector
		tasks.Go(func() {
			defer endRun()
			result.CommandStatus, commandErr = s.serveWhenReady(ctx, &tasks)
		})
		return nil
	}
	// There is no livelock detection: the journal has no work of real containers.
	execute := func(recorder *rundir.Recorder, usage *results.ResourceUsage) error {
		if s.RecordMessages {
			liveOptions.RecordMessage = recorder.RecordMessage
		}
		stats, err := liveruntime.Run(ctx, s.input, recorder, liveOptions)
		recordLiveUsage(usage, stats)
		return err
	}
	var runErr error
	result.Result, runErr = recordRun(s.input, s.Output, execute)
	endRun()
	tasks.Wait()
	if err := errors.Join(runErr, commandErr); err != nil {
		return nil, err
	}
	result.HadoopApps = s.gateway.BuildClosingReport()
	return result, nil
}

// serveWhenReady returns when the command has exited or, without one, when ctx is done.
func (s *hadoopServer) serveWhenReady(ctx context.Context, tasks *sync.WaitGroup) (commandStatus int, err error) {
	select {
	case <-s.gateway.InitialNodesJoined():
	case <-time.After(registrationTimeout):
	case <-ctx.Done():
		if s.Command != nil {
			return 0, errors.New("the run ended before the command could start")
		}
		return 0, nil
	}
	s.gateway.AcceptClients()
	endpoint := HadoopEndpoint{
		Address:                s.gateway.Address(),
		ConfigurationDirectory: cmp.Or(s.ClientConfigurationDirectory, s.gateway.ConfigurationDirectory()),
		LogDirectory:           s.LogDirectory,
	}
	if s.OnReady != nil {
		s.OnReady(endpoint)
	}
	if s.whileReady != nil {
		tasks.Go(func() { s.whileReady(ctx) })
	}
	if s.Command == nil {
		<-ctx.Done()
		return 0, nil
	}
	directory := s.gateway.ConfigurationDirectory()
	s.Command.Env = append(s.Command.Environ(),
		"HADOOP_CONF_DIR="+directory, "YARN_CONF_DIR="+directory, "YARNLAB_CONTAINER_LOGS="+s.LogDirectory)
	return launcher.RunCommand(ctx, s.Command, commandGracePeriod)
}
