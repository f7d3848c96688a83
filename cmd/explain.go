package cmd

import (
	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/analysis/explain"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
)

type explainFlags struct {
	options   explain.Options
	timeText  string
	printJSON bool
}

func newExplainCommand(extensions Extensions) *cobra.Command {
	f := explainFlags{options: explain.Options{Kinds: extensions.Kinds}}
	cmd := &cobra.Command{
		Use:   "explain DIR [APP|CONTAINER]",
		Short: "Explain why an app waited and which change fixes it, or why a container was killed",
		Long: `For an app, report the limit or resource shortage that blocked it, where that is configured, which
apps held the resources, and why preemption did not help. Then simulate changes to find the smallest
one that unblocks it. Without a name, explain the app that waited longest.
For a container, report why it ended, for which queue, and which app received its resources.`,
		Example: `  yarnlab explain out
  yarnlab explain out nightly
  yarnlab explain out nightly --at 2h30m --json
  yarnlab explain out nightly.7`,
		Args: addUsageToError(cobra.RangeArgs(1, 2)),
		RunE: f.runCommand,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.timeText, "at", "",
		"emulated `TIME` to explain, such as 90s (default: within the app's longest wait)")
	flags.BoolVar(&f.options.SkipFixSearch, "no-fix", false,
		"skip the search for a fix, which runs several simulations")
	flags.BoolVar(&f.printJSON, "json", false, "print the result as JSON")
	return cmd
}

func (f *explainFlags) runCommand(cmd *cobra.Command, args []string) error {
	f.options.ProgressLog = cmd.ErrOrStderr()
	if cmd.Flags().Changed("at") {
		var sinceStart scenario.Duration
		if err := sinceStart.UnmarshalText([]byte(f.timeText)); err != nil {
			return source.WrapWithPosition(source.Position{File: "--at"}, err)
		}
		f.options.At = new(messages.Time(sinceStart))
	}
	runDirectory, err := rundir.OpenContext(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	var appOrContainer string
	if len(args) > 1 {
		appOrContainer = args[1]
	}
	explanation, err := explain.ExplainRun(cmd.Context(), runDirectory, appOrContainer, f.options)
	if err != nil {
		return err
	}
	return printResult(cmd, explanation, explanation.Print, f.printJSON, true)
}
