package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/oracle"
	"github.com/yarnlab/yarnlab/cmd/internal/conformance/verify"
)

type verifyFlags struct {
	scenario            scenarioFlags
	verifier            verify.Verifier
	randomScenarioCount uint64
	printJSON           bool
}

func newVerifyCommand(extensions Extensions) *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [SCENARIO...]",
		Short: "Check a simulation against Hadoop's ResourceManager",
		Long: `Simulate a scenario, replay every input of its ResourceManager on Hadoop's, and compare every
decision. This requires a JDK (17 or later) and Maven, which downloads Hadoop on first use.`,
		Example: `  yarnlab verify scenario.yaml
  yarnlab verify --conf /etc/hadoop/conf --nodes 100 --trace day.tsv --limit 500
  yarnlab verify --random 20 --seed 1000`,
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	flags := cmd.Flags()
	flags.Uint64Var(&f.randomScenarioCount, "random", 0,
		"verify `N` random scenarios instead, with consecutive seeds from --seed")
	flags.StringVar(&f.verifier.OutputDirectory, "out", ".", "write each case that shows a difference to `DIR`")
	flags.BoolVar(&f.verifier.KeepAgreeingCases, "keep", false, "also write the cases that agree")
	flags.BoolVar(&f.printJSON, "json", false, "print the result as JSON, one object per scenario")
	for _, name := range []string{"set", "until", "conf", "nodes", "trace", "limit"} {
		cmd.MarkFlagsMutuallyExclusive("random", name)
	}
	return cmd
}

func (f *verifyFlags) runCommand(cmd *cobra.Command, paths []string) error {
	if f.randomScenarioCount > 0 && len(paths) > 0 {
		return fmt.Errorf("--random generates its own scenarios and accepts no file, got %s", paths[0])
	}
	f.verifier.Hadoop = &oracle.Hadoop{Log: cmd.ErrOrStderr()}
	err := f.verifyScenarios(cmd, paths)
	return errors.Join(err, f.verifier.Hadoop.Close())
}

// verifyScenarios continues after a scenario that differs from Hadoop, and then returns errCheckFailed at the end.
func (f *verifyFlags) verifyScenarios(cmd *cobra.Command, paths []string) error {
	var checkErr error
	scenarioCount := max(f.randomScenarioCount, uint64(len(paths)), 1) // Without a path, the flags give one scenario.
	for index := range scenarioCount {
		result, err := f.verifyScenario(cmd, paths, index)
		if err != nil {
			return err
		}
		err = printResult(cmd, result, result.Print, f.printJSON, result.Agree)
		if errors.Is(err, errCheckFailed) {
			checkErr = err
		} else if err != nil {
			return err
		}
	}
	return checkErr
}

func (f *verifyFlags) verifyScenario(cmd *cobra.Command, paths []string, index uint64) (*verify.Result, error) {
	if f.randomScenarioCount > 0 {
		return f.verifier.VerifyRandomScenario(cmd.Context(), f.scenario.seed+index)
	}
	scenario, err := f.scenario.loadScenario(cmd, paths[index:])
	if err != nil {
		return nil, err
	}
	return f.verifier.VerifyScenario(cmd.Context(), unwrapScenario(scenario))
}
