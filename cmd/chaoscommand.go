package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
)

// defaultCommandRunCount replaces the default of --runs, because each run of a command takes real time.
const defaultCommandRunCount = 10

// testUserCommand is `chaos -- COMMAND`.
func (f *chaosFlags) testUserCommand(cmd *cobra.Command, scenarioArgs, command []string) error {
	err := rejectFlags(cmd, "cannot be used with a command", "nats", "max-slowdown", "speed", "external-am")
	if err != nil {
		return err
	}
	serveOptions, err := f.hadoop.buildOptions(cmd)
	if err != nil {
		return err
	}
	scenario, err := f.scenario.loadServedScenario(cmd, scenarioArgs)
	if err != nil {
		return err
	}
	options := cluster.CommandChaosOptions{
		Command:   command,
		Runs:      defaultCommandRunCount,
		Expect:    f.options.Expect,
		Directory: f.outputDirectory,
		Serve:     serveOptions,
		OnRun:     func(run cluster.CommandRun) { cmd.PrintErrln(terminal.FormatCommandRun(run)) },
	}
	if cmd.Flags().Changed("runs") {
		options.Runs = f.options.Runs
	}
	report, err := cluster.ChaosCommand(cmd.Context(), scenario, options)
	if err != nil {
		return err
	}
	writeText := func(w io.Writer) error { return terminal.WriteCommandChaosReport(w, report) }
	return printResult(cmd, report, writeText, f.printJSON, report.Failed == 0)
}
