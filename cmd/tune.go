package cmd

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/comparison"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
)

type tuneFlags struct {
	scenario        scenarioFlags
	runner          runnerFlags
	options         cluster.TuneOptions
	outputDirectory string
	printJSON       bool
}

func newTuneCommand(extensions Extensions) *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [SCENARIO]",
		Short: "Search for better settings, and write them as Hadoop XML files",
		Long: `Search for the settings that minimize an expression over the summary, and validate the best
settings on seeds that the search did not use. Without --vary, search the scheduler's preemption settings.`,
		Example: `  yarnlab tune scenario.yaml --minimize 'queues["root.adhoc"].starved_gbs' --out tuned/
  yarnlab tune scenario.yaml --vary queues.root.etl.capacity=30..70 \
      --minimize totals.job_s.mean --subject-to 'totals.work_lost_gbs < 5000'`,
		Args: addUsageToError(cobra.MaximumNArgs(1)),
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	f.runner.registerFlags(cmd, "")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.options.VaryFlags, "vary", nil,
		"a --set key to search, as `KEY=LOW..HIGH` or KEY=A,B (repeatable)")
	flags.StringVar(&f.options.Objective, "minimize", cluster.DefaultObjective,
		"objective: an `EXPR` over the summary, whose mean over the seeds is minimized")
	flags.StringArrayVar(&f.options.Constraints, "subject-to", nil,
		"constraint: an `EXPR` that must be true on every seed (repeatable)")
	flags.IntVar(&f.options.TrialCount, "trials", 60, "number of settings to evaluate")
	flags.IntVar(&f.options.SeedCount, "seeds", 3,
		"number of consecutive seeds for each trial, starting at the scenario's seed")
	flags.IntVar(&f.options.ValidationSeedCount, "confirm", 10, "number of further seeds that validate the best trial")
	flags.StringVar(&f.outputDirectory, "out", "", "write the changed settings as XML files, and tune.html, to `DIR`")
	flags.BoolVar(&f.printJSON, "json", false, "print the result as JSON")
	return cmd
}

func (f *tuneFlags) runCommand(cmd *cobra.Command, args []string) error {
	scenario, err := f.scenario.loadScenario(cmd, args)
	if err != nil {
		return err
	}
	if f.outputDirectory != "" {
		if err := comparison.CheckOutputDirectory(f.outputDirectory); err != nil {
			return err
		}
	}
	f.options.Runner, err = f.runner.buildRunner(cmd)
	if err != nil {
		return err
	}
	progressBar := &terminal.ExperimentProgressBar{Output: cmd.ErrOrStderr()}
	f.options.Runner.OnProgress = progressBar.SetProgress
	f.options.OnWarning = func(warning cluster.Warning) { printWarning(cmd, warning) }
	result, err := cluster.Tune(cmd.Context(), scenario, f.options)
	progressBar.Stop()
	if err != nil {
		return err
	}
	// The result is printed even if the files cannot be written, so that the runs are not wasted.
	var writeErr error
	if f.outputDirectory != "" {
		writeErr = comparison.WriteTuningFiles(result, f.outputDirectory)
	}
	writeText := func(w io.Writer) error { return comparison.WriteTuningText(w, result) }
	printErr := printResult(cmd, result, writeText, f.printJSON, result.IsFeasible)
	return cmp.Or(writeErr, printErr)
}
