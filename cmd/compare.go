package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/comparison"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/results"
)

type compareFlags struct {
	scenario    scenarioFlags
	runner      runnerFlags
	varyFlags   []string
	options     cluster.CompareOptions
	sweep       cluster.Sweep
	metricFlags []string
	files       comparison.OutputFiles
	printJSON   bool
	failOnLoss  bool
}

func newCompareCommand(extensions Extensions) *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare [SCENARIO...] [CONFIGURATION...]",
		Short: "Measure the effect of a change on each queue",
		Long: `Simulate each variant on the same seeds, and compare it with the first variant, queue by queue.
Variants are scenarios, Hadoop configurations (directories or XML files), or the values of --vary.
With --steps, a --vary range is swept: one key gives curves, and two give heat maps.`,
		Example: `  yarnlab compare scenario.yaml --vary queues.root.etl.capacity=60,40 --seeds 20
  yarnlab compare today.yaml proposed.yaml --html compare.html
  yarnlab compare fair-conf/ capacity-conf/ --nodes 600 --trace day.tsv
  yarnlab compare job.yaml --vary apps.job.checkpoint.every=1m..30m --steps 12 \
      --metric waste=totals.waste_gbs --svg waste.svg --export runs.csv`,
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	f.runner.registerFlags(cmd, "")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.varyFlags, "vary", nil,
		"values of a --set key to compare, as `KEY=A,B` or KEY=LOW..HIGH (repeatable; every combination is a variant)")
	flags.IntVar(&f.sweep.StepCount, "steps", 0, "sweep each --vary range in `N` values, including both bounds")
	flags.BoolVar(&f.sweep.IsLogarithmic, "log-scale", false, "space the steps by equal ratios")
	flags.StringArrayVar(&f.metricFlags, "metric", nil,
		"also compare an expression over the summary, lower being better, as `NAME=EXPR` (repeatable)")
	flags.IntVar(&f.options.SeedCount, "seeds", 10,
		"number of consecutive seeds, starting at the scenario's seed")
	flags.StringVar(&f.files.PagePath, "html", "", "also write an HTML page with plots to `FILE`")
	flags.StringVar(&f.files.PlotPath, "svg", "", "also write the curves or heat maps to the SVG `FILE`")
	flags.StringArrayVar(&f.files.TablePaths, "export", nil,
		"also write one row per run to `FILE`, which ends in .csv or .parquet (repeatable)")
	flags.BoolVar(&f.failOnLoss, "fail-on-loss", false, "exit with status 1 if any queue loses, for a CI gate")
	flags.BoolVar(&f.printJSON, "json", false, "print the comparison as JSON")
	return cmd
}

func (f *compareFlags) runCommand(cmd *cobra.Command, paths []string) error {
	variants, err := cluster.BuildVariants(f.scenario.buildRequest(cmd), paths, f.varyFlags, f.sweep)
	if err != nil {
		return err
	}
	if err := f.files.CheckPaths(); err != nil {
		return err
	}
	for _, metricFlag := range f.metricFlags {
		name, text, _ := strings.Cut(metricFlag, "=")
		metric := results.CustomMetric{Name: strings.TrimSpace(name), Expression: strings.TrimSpace(text)}
		f.options.Metrics = append(f.options.Metrics, metric)
	}
	f.options.Runner, err = f.runner.buildRunner(cmd)
	if err != nil {
		return err
	}
	progressBar := &terminal.ExperimentProgressBar{Output: cmd.ErrOrStderr()}
	f.options.Runner.OnProgress = progressBar.SetProgress
	f.options.OnWarning = func(warning cluster.Warning) { printWarning(cmd, warning) }
	result, err := cluster.Compare(cmd.Context(), variants, f.options)
	progressBar.Stop()
	if err != nil {
		return f.addStepsHint(err)
	}
	// The comparison is printed even if a file cannot be written, so that the runs are not wasted.
	writeErr := f.files.WriteFiles(result)
	writeText := func(w io.Writer) error { return comparison.WriteText(w, result) }
	if f.sweep.StepCount > 0 {
		writeText = func(w io.Writer) error { return comparison.WriteSweepText(w, result) }
	}
	passed := result.Passed() && (!f.failOnLoss || !result.HasLoss())
	printErr := printResult(cmd, result, writeText, f.printJSON, passed)
	return cmp.Or(writeErr, printErr)
}

// addStepsHint extends an error about the input if a range was given without --steps, and so taken as a single value.
func (f *compareFlags) addStepsHint(err error) error {
	_, isInputError := errors.AsType[*cluster.InputError](err)
	hasRange := slices.ContainsFunc(f.varyFlags, func(varyFlag string) bool { return strings.Contains(varyFlag, "..") })
	if isInputError && hasRange && f.sweep.StepCount == 0 {
		return fmt.Errorf("%w (to sweep LOW..HIGH, add --steps N)", err)
	}
	return err
}
