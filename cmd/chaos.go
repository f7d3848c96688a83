package cmd

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
)

type chaosFlags struct {
	scenario          scenarioFlags
	runner            runnerFlags
	hadoop            hadoopFlags
	options           cluster.ChaosOptions
	speedText         string
	externalAMCommand string
	outputDirectory   string
	printJSON         bool
}

func newChaosCommand(extensions Extensions) *cobra.Command {
	var f chaosFlags
	cmd := &cobra.Command{
		Use:   "chaos [SCENARIO] [-- COMMAND...]",
		Short: "Run a scenario under random faults, and shrink each failure",
		Long: `Run a scenario many times, each time with different random faults. Every run must satisfy the
invariants and, after its faults have ended, finish all the work that finishes without faults.
Each failure is shrunk, and saved as a scenario that sim reproduces.

With a COMMAND, run it as serve does: once without faults, then --runs times (default 10) with
them. A non-zero status is a failure, whose output, logs and journal are saved.`,
		Example: `  yarnlab chaos scenario.yaml --runs 1000
  yarnlab chaos scenario.yaml --set 'apps.*.defect=double-completion' --out failures
  yarnlab chaos scenario.yaml --live --external-am 'python3 am.py' --runs 20
  yarnlab chaos scenario.yaml --runs 5 -- ./submit-job.sh`,
		Args: addUsageToError(validateScenarioAndCommand),
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	f.runner.registerFlags(cmd, "")
	f.hadoop.registerFlags(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.options.Runs, "runs", 100, "number of runs, with consecutive seeds from the scenario's seed")
	flags.BoolVar(&f.options.Expect, "expect", false, "treat the scenario's expect conditions as invariants")
	flags.Float64Var(&f.options.MaxSlowdown, "max-slowdown", 0,
		"fail a run in which an app, after the last fault, needs over `N` times its fault-free time")
	flags.BoolVar(&f.options.Live, "live", false,
		"use the live runtime, and also kill and freeze its processes; failures are recorded, not shrunk")
	flags.StringVar(&f.speedText, "speed", "", "speed of --live (`N|auto`; default auto, or 20 with --external-am)")
	flags.StringVar(&f.externalAMCommand, "external-am", "",
		"with --live, start this shell `COMMAND` for each run, with the run directory as its last argument")
	flags.StringVar(&f.outputDirectory, "out", "",
		"save the failing scenarios in `DIR` (default: a new temporary directory)")
	flags.BoolVar(&f.printJSON, "json", false, "print the report as JSON")
	cmd.MarkFlagsMutuallyExclusive("live", "nats")
	return cmd
}

func (f *chaosFlags) runCommand(cmd *cobra.Command, args []string) error {
	if scenarioArgs, command := splitCommand(cmd, args); command != nil {
		return f.testUserCommand(cmd, scenarioArgs, command)
	}
	if err := rejectFlags(cmd, "requires a command after --", hadoopFlagNames...); err != nil {
		return err
	}
	scenario, err := f.scenario.loadScenario(cmd, args)
	if err != nil {
		return err
	}
	f.options.Runner, err = f.runner.buildRunner(cmd)
	if err != nil {
		return err
	}
	if err := f.setLiveOptions(cmd); err != nil {
		return err
	}
	progressBar := &terminal.ExperimentProgressBar{Output: cmd.ErrOrStderr(), FinalLabel: "shrinking failures"}
	f.options.Runner.OnProgress = progressBar.SetProgress
	report, err := cluster.Chaos(cmd.Context(), scenario, f.options)
	progressBar.Stop()
	if err != nil {
		return err
	}
	if err := report.SaveScenarios(f.outputDirectory); err != nil {
		return err
	}
	writeText := func(w io.Writer) error { return terminal.WriteChaosReport(w, report) }
	return printResult(cmd, report, writeText, f.printJSON, report.Passed())
}

func (f *chaosFlags) setLiveOptions(cmd *cobra.Command) (err error) {
	if f.externalAMCommand != "" {
		f.options.ExternalAM = []string{"sh", "-c", f.externalAMCommand + ` "$@"`, "sh"}
	}
	if cmd.Flags().Changed("speed") {
		f.options.Speed, err = live.ParseSpeed(f.speedText)
	}
	if err == nil && f.options.Live {
		f.options.Executable, err = os.Executable()
	}
	return err
}
