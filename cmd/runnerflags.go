package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
)

// runnerFlags select where the runs of compare, tune and chaos execute.
type runnerFlags struct {
	connection connectionFlags
	log        logFlags
	coreCount  int
}

func (f *runnerFlags) registerFlags(cmd *cobra.Command, defaultURL string) {
	f.connection.registerFlags(cmd, defaultURL)
	f.log.registerFlags(cmd)
	cmd.Flags().IntVar(&f.coreCount, "cores", 0, "number of concurrent runs on this machine (default: one per core)")
}

// buildRunner returns a runner that uses the local cores or, with --nats, the workers of that server.
func (f *runnerFlags) buildRunner(cmd *cobra.Command) (runner cluster.Runner, err error) {
	runner.Cores = f.coreCount
	if f.connection.options.URL == "" {
		return runner, nil
	}
	log, err := f.log.newLogger(cmd)
	if err != nil {
		return runner, err
	}
	runner.Log = &log
	runner.NATS, err = f.connection.buildOptions()
	return runner, err
}
