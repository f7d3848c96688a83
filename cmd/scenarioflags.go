package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// scenarioFlags are the flags of every subcommand that loads a scenario.
type scenarioFlags struct {
	request cluster.Request
	seed    uint64
}

func (f *scenarioFlags) registerFlags(cmd *cobra.Command, extensions Extensions) {
	f.request.Kinds = extensions.Kinds
	flags := cmd.Flags()
	flags.StringArrayVar(&f.request.Set, "set", nil,
		"override a Hadoop property or a scenario field, as `KEY=VALUE` (repeatable)")
	flags.Uint64Var(&f.seed, "seed", 1, "seed of all random values")
	flags.StringVar(&f.request.Until, "until", "", "stop at this emulated `TIME`, such as 30m")
	flags.StringArrayVar(&f.request.Conf, "conf", nil,
		"`PATH` of a Hadoop configuration directory or file (repeatable)")
	flags.StringVar(&f.request.Nodes, "nodes", "",
		"SLS node file, or number of nodes of the configured size (`FILE|COUNT`)")
	flags.StringVar(&f.request.Trace, "trace", "", "job trace `FILE`: CSV, Alibaba, SLS JSON, Rumen, SYNTH or SWIM")
	flags.IntVar(&f.request.Limit, "limit", 0, "maximum number of `JOBS` to read from the trace")
}

// buildRequest overrides the scenario's seed only if --seed is on the command line.
func (f *scenarioFlags) buildRequest(cmd *cobra.Command) cluster.Request {
	request := f.request
	if cmd.Flags().Changed("seed") {
		request.Seed = &f.seed
	}
	return request
}

// loadScenario loads the scenario file args[0], or only the flags if args is empty, and prints the warnings.
func (f *scenarioFlags) loadScenario(cmd *cobra.Command, args []string) (*cluster.Scenario, error) {
	request := f.buildRequest(cmd)
	if len(args) > 0 {
		request.Path = args[0]
	}
	loaded, err := runUntilCanceled(cmd.Context(), func() (*cluster.Scenario, error) { return cluster.Load(request) })
	if err != nil {
		return nil, err
	}
	for _, warning := range loaded.Warnings() {
		printWarning(cmd, warning)
	}
	return loaded, nil
}

// unwrapScenario returns the internal form of loaded, which has its plan.
func unwrapScenario(loaded *cluster.Scenario) *scenario.Scenario {
	return (*scenario.Handle)(loaded).Unwrap()
}
