package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
)

type workerFlags struct {
	extensions Extensions
	runner     runnerFlags
}

func newWorkerCommand(extensions Extensions) *cobra.Command {
	f := workerFlags{extensions: extensions}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Execute the runs of compare, tune and chaos for other machines",
		Long: `Execute runs from the work queue of a NATS server with JetStream, until interrupted.
Each run includes its input files. A worker accepts only runs from the same build of yarnlab.`,
		Example: `  yarnlab worker --nats nats://lab:4222
  yarnlab compare scenario.yaml --vary network.drop=0%,5% --seeds 100 --nats nats://lab:4222`,
		Args: cobra.NoArgs,
		RunE: f.runCommand,
	}
	f.runner.registerFlags(cmd, defaultNATSURL)
	return cmd
}

func (f *workerFlags) runCommand(cmd *cobra.Command, _ []string) error {
	log, err := f.runner.log.newLogger(cmd)
	if err != nil {
		return err
	}
	options := cluster.WorkerOptions{Cores: f.runner.coreCount, Kinds: f.extensions.Kinds, Log: &log}
	options.NATS, err = f.runner.connection.buildOptions()
	if err != nil {
		return err
	}
	return cluster.ServeJobs(cmd.Context(), options)
}
