package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/liveruntime"
	"github.com/yarnlab/yarnlab/cluster/internal/supervisor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// ComponentOptions configures [ServeComponents].
type ComponentOptions struct {
	// NATS selects the server.
	NATS live.ConnectionOptions
	// RunName is the RunOptions.Name of the run.
	RunName string
	// Components selects the roles that this process hosts.
	Components live.ComponentSet
	// Kinds must have every custom ApplicationMaster that the scenario uses.
	Kinds map[string]am.Kind
	// Log, if not nil, receives the runtime's log.
	Log *zerolog.Logger
}

// ServeComponents hosts a part of a live run, whose driver calls [Run] with ExternalProcesses in another process. It
// receives the scenario from that driver, and returns when the run has ended.
func ServeComponents(ctx context.Context, options ComponentOptions) error {
	loadPlan := func(archive []byte) (*plan.Plan, error) {
		loaded, err := scenario.LoadArchive(archive, options.Kinds)
		if err != nil {
			return nil, err
		}
		return loaded.Plan, nil
	}
	return liveruntime.ServeComponents(ctx, liveruntime.ServeOptions{
		NATS:       options.NATS,
		Name:       options.RunName,
		Components: options.Components,
		LoadPlan:   loadPlan,
		Log:        new(resolveLogger(options.Log).With().Stringer("components", options.Components).Logger()),
	})
}

// PingComponent is a health check. It returns nil if componentName is "nats" and the server responds, or if a process
// on this host has connected to it as that component ("driver", "rm", "nodes" or "apps") of the run named runName.
func PingComponent(connection live.ConnectionOptions, runName, componentName string) error {
	return liveruntime.PingComponent(connection, runName, componentName)
}

// NATSServerOptions configures [ServeNATS].
type NATSServerOptions struct {
	// ListenAddress is HOST:PORT. Port 0 selects a free port.
	ListenAddress string
	// Token is the authorization token of clients. It is required unless ListenAddress is a loopback address.
	Token string
	// CertificateFile and KeyFile enable TLS.
	CertificateFile, KeyFile string
	// StoreDirectory holds JetStream's data. If it is empty, a temporary directory is used.
	StoreDirectory string
	// OnReady, if not nil, receives the server's URL when it accepts connections.
	OnReady func(url string)
	// Log, if not nil, receives the server's log.
	Log *zerolog.Logger
}

// ServeNATS runs a NATS server with JetStream until ctx is done.
func ServeNATS(ctx context.Context, options NATSServerOptions) error {
	config := transport.ServerConfig{
		ListenAddress:   options.ListenAddress,
		Token:           options.Token,
		CertificateFile: options.CertificateFile,
		KeyFile:         options.KeyFile,
		StoreDirectory:  options.StoreDirectory,
	}
	if options.OnReady == nil {
		options.OnReady = func(string) {}
	}
	return transport.RunServer(ctx, config, *resolveLogger(options.Log), options.OnReady)
}

// ChildFlag is the flag with which [Run] starts RunOptions.Executable, as `role COMPONENT... --child`.
const ChildFlag = supervisor.ChildFlag

// ServeChildProcess is the body of a process that was started with [ChildFlag]; cmd.Main calls it. It hosts components
// or, if that set is empty, the NATS server. It reads its configuration and the level of log from standard input, and
// returns when the run has ended or the parent has exited.
func ServeChildProcess(components live.ComponentSet, kinds map[string]am.Kind, log zerolog.Logger) error {
	ctx, config, err := supervisor.AttachToParent(os.Stdin)
	if err != nil {
		return err
	}
	log = log.Level(config.LogLevel)
	if components == 0 {
		sendURLToParent := func(url string) { fmt.Println(url) }
		return transport.RunServer(ctx, config.Server, log, sendURLToParent)
	}
	return ServeComponents(ctx, ComponentOptions{
		NATS:       config.NATS,
		RunName:    config.RunName,
		Components: components,
		Kinds:      kinds,
		Log:        &log,
	})
}

// resolveLogger returns log, or a logger that discards everything if log is nil.
func resolveLogger(log *zerolog.Logger) *zerolog.Logger { return cmp.Or(log, new(zerolog.Nop())) }
