package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
)

type simFlags struct {
	scenario scenarioFlags
	output   outputFlags
	options  cluster.SimOptions
}

func newSimCommand(extensions Extensions) *cobra.Command {
	var f simFlags
	cmd := &cobra.Command{
		Use:   "sim [SCENARIO]",
		Short: "Simulate a cluster in virtual time",
		Long: `Simulate a cluster in virtual time, as fast as possible.
The same scenario and seed give byte-identical results.`,
		Example: `  yarnlab sim scenario.yaml --out runs/today
  yarnlab sim scenario.yaml --set network.drop=5% --json
  yarnlab sim --conf /etc/hadoop/conf --nodes 600 --trace day.tsv`,
		Args: addUsageToError(cobra.MaximumNArgs(1)),
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	f.output.registerFlags(cmd)
	cmd.Flags().BoolVar(&f.options.EveryHeartbeat, "every-heartbeat", false,
		"also simulate the heartbeats that cannot change any state; slower, with the same events")
	return cmd
}

func (f *simFlags) runCommand(cmd *cobra.Command, args []string) error {
	scenario, err := f.scenario.loadScenario(cmd, args)
	if err != nil {
		return err
	}
	output, stopProgressBar := f.output.startOutput(cmd, scenario)
	f.options.Output = output
	result, err := cluster.Simulate(cmd.Context(), scenario, f.options)
	stopProgressBar()
	if err != nil {
		return err
	}
	return f.output.printRunResult(cmd, result)
}
