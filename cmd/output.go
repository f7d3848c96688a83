package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
)

// printResult writes result to standard output, as JSON or with writeText. It then returns errCheckFailed unless passed
// is true.
func printResult(cmd *cobra.Command, result any, writeText func(io.Writer) error, printJSON, passed bool) (err error) {
	if printJSON {
		err = rundir.WriteJSON(cmd.OutOrStdout(), result)
	} else {
		err = writeText(cmd.OutOrStdout())
	}
	if err == nil && !passed {
		return errCheckFailed
	}
	return err
}

func printWarning(cmd *cobra.Command, warning any) { cmd.PrintErrln("warning:", warning) }

// outputFlags select the output of a single run.
type outputFlags struct {
	directory      string
	printJSON      bool
	recordMessages bool
}

func (f *outputFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.directory, "out", "", "write the run to `DIR`, for events, explain and report")
	cmd.Flags().BoolVar(&f.printJSON, "json", false, "print only the summary, as JSON")
	cmd.Flags().BoolVar(&f.recordMessages, "record-messages", false,
		"also write every message to the --out directory, for events --messages and report")
}

// startOutput returns the output of a run of scenario. A terminal shows a progress bar until stopProgressBar is called.
func (f *outputFlags) startOutput(
	cmd *cobra.Command, scenario *cluster.Scenario,
) (output cluster.Output, stopProgressBar func()) {
	plan := unwrapScenario(scenario).Plan
	onEvent, stopProgressBar := terminal.StartRunProgressBar(cmd.ErrOrStderr(), len(plan.Apps), plan.EndTime)
	return cluster.Output{Directory: f.directory, RecordMessages: f.recordMessages, OnEvent: onEvent}, stopProgressBar
}

// printRunResult writes the summary to standard output, and each unmet expectation to standard error.
func (f *outputFlags) printRunResult(cmd *cobra.Command, result *cluster.Result) error {
	writeText := func(w io.Writer) error { return terminal.WriteSummary(w, result.Summary) }
	err := printResult(cmd, result.Summary, writeText, f.printJSON, result.Passed())
	for _, unmetExpectation := range result.Unmet {
		cmd.PrintErrln(unmetExpectation)
	}
	return err
}
