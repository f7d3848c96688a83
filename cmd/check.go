package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/analysis/check"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

type checkFlags struct {
	scenario    scenarioFlags
	beforePaths []string
	printJSON   bool
}

func newCheckCommand(extensions Extensions) *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find errors and misconfigurations in a Hadoop configuration or a scenario",
		Long: `Print the effective limits of each queue, and report misspelled keys, ignored settings and
known misconfigurations. PATH is a scenario, a configuration directory or configuration files.
Given two whole configurations, show how the limits of each queue differ between them.
The exit status is 1 if there is a finding, and 2 if Hadoop or yarnlab would reject the input.`,
		Example: `  yarnlab check scenario.yaml
  yarnlab check /etc/hadoop/conf --nodes 40
  yarnlab check fair-scheduler.xml capacity-scheduler.xml --nodes 40`,
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	cmd.Flags().StringArrayVar(&f.beforePaths, "against", nil,
		"`PATH` of the earlier configuration, to show how the limits differ from it (repeatable)")
	cmd.Flags().BoolVar(&f.printJSON, "json", false, "print the result as JSON")
	return cmd
}

func (f *checkFlags) runCommand(cmd *cobra.Command, paths []string) error {
	result, err := runUntilCanceled(cmd.Context(), func() (check.Result, error) {
		return check.CheckOrCompare(paths, f.beforePaths, scenario.Request(f.scenario.buildRequest(cmd)))
	})
	if err != nil {
		return err
	}
	return printResult(cmd, result, result.Print, f.printJSON, !result.HasFindings())
}
