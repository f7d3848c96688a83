package cmd

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
)

// runFlags are the flags of `run` and `role driver`, the two subcommands that host the driver of a live run.
type runFlags struct {
	scenario   scenarioFlags
	output     outputFlags
	connection connectionFlags
	log        logFlags
	listen     listenFlags
	speedText  string
	options    cluster.RunOptions
}

func newRunCommand(extensions Extensions) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Run a cluster live, as actors that communicate over NATS",
		Long: `Run a cluster live: each role is an actor, and every message passes through NATS.
The NATS server is embedded unless --nats is set.`,
		Example: `  yarnlab run examples/checkpoint.yaml
  yarnlab run examples/checkpoint.yaml --listen 8088 --speed 10
  yarnlab run scenario.yaml --speed 10 --procs 4 --out runs/today
  yarnlab run --conf /etc/hadoop/conf --nodes 20 --trace day.tsv --limit 50`,
		Args: addUsageToError(cobra.MaximumNArgs(1)),
		RunE: f.runCommand,
	}
	f.registerFlags(cmd, extensions, "", "")
	cmd.Flags().IntVar(&f.options.ProcessCount, "procs", 1,
		"host the roles in `N` processes, in addition to the driver and the NATS server")
	return cmd
}

func (f *runFlags) registerFlags(cmd *cobra.Command, extensions Extensions, defaultURL, defaultName string) {
	f.scenario.registerFlags(cmd, extensions)
	f.output.registerFlags(cmd)
	f.connection.registerFlags(cmd, defaultURL)
	f.log.registerFlags(cmd)
	f.listen.registerFlags(cmd)
	registerRunNameFlag(cmd, &f.options.Name, defaultName)
	cmd.Flags().StringVar(&f.options.AdvertisedURL, "advertise-nats", "",
		"`URL` at which external ApplicationMasters reach the NATS server, if it is not that of --nats")
	cmd.Flags().StringVar(&f.speedText, "speed", "",
		"emulated seconds per wall-clock second, or auto for as fast as the roles keep up "+
			"(`N|auto`; default auto, or 1 with --listen or an external app)")
}

func (f *runFlags) buildOptions(cmd *cobra.Command) (options cluster.RunOptions, err error) {
	options = f.options
	if f.speedText != "" {
		options.Speed, err = live.ParseSpeed(f.speedText)
		if err != nil {
			return options, err
		}
	}
	if options.ProcessCount > 1 {
		options.Executable, err = os.Executable()
		if err != nil {
			return options, err
		}
	}
	log, err := f.log.newLogger(cmd)
	if err != nil {
		return options, err
	}
	options.Log = &log
	options.NATS, err = f.connection.buildOptions()
	return options, err
}

func (f *runFlags) runCommand(cmd *cobra.Command, args []string) error {
	options, err := f.buildOptions(cmd)
	if err != nil {
		return err
	}
	scenario, err := f.scenario.loadScenario(cmd, args)
	if err != nil {
		return err
	}
	configureGarbageCollector(len(unwrapScenario(scenario).Plan.Nodes))

	removeConnectionInfo := func() {}
	defer func() { removeConnectionInfo() }()
	options.PublishConnectionInfo = func(info live.ConnectionInfo) (err error) {
		removeConnectionInfo, err = f.publishConnectionInfo(cmd, info)
		return err
	}
	stopDashboard, err := f.listen.startDashboard(cmd, scenario, &options)
	if err != nil {
		return err
	}
	output, stopProgressBar := f.output.startOutput(cmd, scenario)
	options.Output = output
	result, err := cluster.Run(cmd.Context(), scenario, options)
	stopProgressBar()
	defer stopDashboard(err)
	if err != nil {
		return err
	}
	return f.output.printRunResult(cmd, result)
}

// publishConnectionInfo tells the user how external ApplicationMasters connect. With --out it writes info to the run
// directory, and remove deletes that file. info.URL contains the token, so it is printed only if the server is private
// and there is no run directory.
func (f *runFlags) publishConnectionInfo(cmd *cobra.Command, info live.ConnectionInfo) (remove func(), err error) {
	remove = func() {}
	var server string
	switch {
	case f.output.directory != "":
		server = "the URL in " + filepath.Join(f.output.directory, rundir.ConnectionInfoFile)
		remove, err = rundir.WriteConnectionInfo(f.output.directory, info)
		if err != nil {
			return remove, err
		}
	case f.connection.options.URL == "":
		server = info.URL
	default:
		server = "the --nats server"
	}
	cmd.PrintErrf("external ApplicationMasters connect to %s, with the subject prefix %s\n", server, info.Subject)
	return remove, nil
}
