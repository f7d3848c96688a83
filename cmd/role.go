package cmd

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
)

// With these defaults, processes that are started separately on one host join the same run without any flag.
const (
	defaultNATSAddress = "127.0.0.1:4222"
	defaultNATSURL     = "nats://" + defaultNATSAddress
	defaultRunName     = "default"
)

func newRoleCommand(extensions Extensions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "role",
		Short: "Start one component of a cluster as a separate process",
		Long: `Start one component of a cluster as a separate process, on any host and in any order.
Only the driver needs the scenario. It sends a copy to the other processes.`,
		Example: `  yarnlab role nats &
  yarnlab role rm & yarnlab role nodes & yarnlab role nodes & yarnlab role apps &
  yarnlab role driver scenario.yaml --out runs/today`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("missing component: driver, rm, nodes, apps or nats (see '%s --help')", cmd.CommandPath())
		},
	}
	cmd.AddCommand(
		newDriverCommand(extensions),
		newComponentCommand(extensions, "rm", "Host the ResourceManager and its state store"),
		newComponentCommand(extensions, "nodes", "Host a shard of the NodeManagers"),
		newComponentCommand(extensions, "apps", "Host a shard of the ApplicationMasters"),
		newNATSServerCommand(),
		newPingCommand(),
	)
	return cmd
}

func newDriverCommand(extensions Extensions) *cobra.Command {
	f := runFlags{options: cluster.RunOptions{ExternalProcesses: true}}
	cmd := &cobra.Command{
		Use:   "driver [SCENARIO]",
		Short: "Publish the clock, submit the apps and write the run directory",
		Args:  cobra.MaximumNArgs(1),
		RunE:  f.runCommand,
	}
	f.registerFlags(cmd, extensions, defaultNATSURL, defaultRunName)
	cmd.Flags().IntVar(&f.options.ProcessCount, "procs", 0,
		"start the run when `N` processes have registered (default: after two seconds without a new process)")
	return cmd
}

// componentFlags are the flags of `role rm`, `role nodes` and `role apps`.
type componentFlags struct {
	connection connectionFlags
	process    processFlags
	options    cluster.ComponentOptions
}

func newComponentCommand(extensions Extensions, componentName, description string) *cobra.Command {
	f := componentFlags{options: cluster.ComponentOptions{Kinds: extensions.Kinds}}
	cmd := &cobra.Command{
		Use:       componentName + " [rm|nodes|apps]...",
		Short:     description,
		Args:      cobra.OnlyValidArgs,
		ValidArgs: live.AllComponents.Names(),
		RunE:      f.runCommand,
	}
	f.connection.registerFlags(cmd, defaultNATSURL)
	f.process.registerFlags(cmd)
	registerRunNameFlag(cmd, &f.options.RunName, defaultRunName)
	return cmd
}

func (f *componentFlags) runCommand(cmd *cobra.Command, additionalComponents []string) (err error) {
	f.options.Components = live.ParseComponent(cmd.Name())
	for _, name := range additionalComponents {
		f.options.Components |= live.ParseComponent(name)
	}
	log, err := f.process.log.newLogger(cmd)
	if err != nil {
		return err
	}
	if f.process.isChild {
		return cluster.ServeChildProcess(f.options.Components, f.options.Kinds, log)
	}
	f.options.Log = &log
	f.options.NATS, err = f.connection.buildOptions()
	if err != nil {
		return err
	}
	return cluster.ServeComponents(cmd.Context(), f.options)
}

// natsServerFlags are the flags of `role nats`.
type natsServerFlags struct {
	options cluster.NATSServerOptions
	token   tokenFlags
	process processFlags
}

func newNATSServerCommand() *cobra.Command {
	var f natsServerFlags
	cmd := &cobra.Command{
		Use:   "nats",
		Short: "Run a NATS server with JetStream, and print its URL",
		Args:  cobra.NoArgs,
		RunE:  f.runCommand,
	}
	f.process.registerFlags(cmd)
	f.token.registerFlags(cmd, "`FILE` that contains the token; it is created with a random token if it does not exist")
	flags := cmd.Flags()
	flags.StringVar(&f.options.ListenAddress, "listen", defaultNATSAddress,
		"`HOST:PORT` to listen on; any address but loopback requires a token")
	flags.StringVar(&f.options.CertificateFile, "nats-cert", "", "`FILE` of the server's TLS certificate")
	flags.StringVar(&f.options.KeyFile, "nats-key", "", "`FILE` of that certificate's private key")
	flags.StringVar(&f.options.StoreDirectory, "store", "",
		"store JetStream data in `DIR`, so that runs survive a server restart (default: a temporary directory)")
	return cmd
}

func (f *natsServerFlags) runCommand(cmd *cobra.Command, _ []string) error {
	log, err := f.process.log.newLogger(cmd)
	if err != nil {
		return err
	}
	if f.process.isChild {
		return cluster.ServeChildProcess(0, nil, log)
	}
	if f.token.path != "" {
		if err := createTokenFile(f.token.path); err != nil {
			return err
		}
	}
	f.options.Token, err = f.token.readToken()
	if err != nil {
		return err
	}
	f.options.Log = &log
	f.options.OnReady = func(url string) { _, _ = fmt.Fprintln(cmd.OutOrStdout(), url) }
	return cluster.ServeNATS(cmd.Context(), f.options)
}

// processFlags are the flags of a process that either a user or `run --procs` starts.
type processFlags struct {
	log     logFlags
	isChild bool
}

func (f *processFlags) registerFlags(cmd *cobra.Command) {
	f.log.registerFlags(cmd)
	cmd.Flags().BoolVar(&f.isChild, cluster.ChildFlag, false, "")
	cmd.Flags().Lookup(cluster.ChildFlag).Hidden = true
}

// pingFlags are the flags of `role ping`.
type pingFlags struct {
	connection connectionFlags
	log        logFlags
	runName    string
}

func newPingCommand() *cobra.Command {
	var f pingFlags
	cmd := &cobra.Command{
		Use:       "ping nats|driver|rm|nodes|apps",
		Short:     "Check that the NATS server responds, or that a component on this host is connected to it",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: append(live.AllComponents.Names(), "nats", "driver"),
		RunE:      f.runCommand,
	}
	f.connection.registerFlags(cmd, defaultNATSURL)
	f.log.registerFlags(cmd)
	registerRunNameFlag(cmd, &f.runName, defaultRunName)
	return cmd
}

func (f *pingFlags) runCommand(cmd *cobra.Command, args []string) error {
	connection, err := f.connection.buildOptions()
	if err != nil {
		return err
	}
	log, err := f.log.newLogger(cmd)
	if err != nil {
		return err
	}
	log = log.With().Str("component", args[0]).Logger()
	startTime := time.Now()
	_, err = runUntilCanceled(cmd.Context(), func() (struct{}, error) {
		return struct{}{}, cluster.PingComponent(connection, f.runName, args[0])
	})
	if err != nil {
		log.Error().Msg(err.Error())
		return errCheckFailed
	}
	log.Debug().Stringer("elapsed", time.Since(startTime)).Msg("received a response")
	return nil
}
