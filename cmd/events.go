package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
)

type eventsFlags struct {
	printMessages bool
	filter        terminal.FilterOptions
}

func newEventsCommand() *cobra.Command {
	var f eventsFlags
	cmd := &cobra.Command{
		Use:   "events DIR",
		Short: "Print the journal of a run, or its messages, as JSON lines",
		Example: `  yarnlab events out --type kill
  yarnlab events out --messages --app etl --type Preempt,Kill`,
		Args: addUsageToError(cobra.ExactArgs(1)),
		RunE: f.runCommand,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.printMessages, "messages", false, "print the messages of a run with --record-messages")
	flags.StringSliceVar(&f.filter.AppNames, "app", nil, "print only what concerns the apps with these `NAMES`")
	flags.StringSliceVar(&f.filter.NodeNames, "node", nil, "print only what concerns the nodes with these `NAMES`")
	flags.StringSliceVar(&f.filter.TypeNames, "type", nil, "print only the events or messages of these `TYPES`")
	return cmd
}

func (f *eventsFlags) runCommand(cmd *cobra.Command, args []string) error {
	runDirectory, err := rundir.OpenContext(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	var names journal.NameIndex
	if f.printMessages || len(f.filter.AppNames)+len(f.filter.NodeNames) > 0 {
		if err := runDirectory.ReadEvents(names.AddEvent); err != nil && !errors.Is(err, journal.ErrTruncated) {
			return err
		}
	}
	printLines := f.printEvents
	if f.printMessages {
		printLines = f.printMessageLog
	}
	err = printLines(cmd, runDirectory, &names)
	if errors.Is(err, journal.ErrTruncated) { // A killed run leaves truncated files, whose records are still valid.
		printWarning(cmd, err)
		return nil
	}
	return err
}

func (f *eventsFlags) printEvents(cmd *cobra.Command, runDirectory *rundir.Directory, names *journal.NameIndex) error {
	filter, err := terminal.NewFilter(f.filter, names, messages.ListEventNames())
	if err != nil {
		return err
	}
	return terminal.WriteEvents(cmd.OutOrStdout(), filter, runDirectory.ReadEvents)
}

func (f *eventsFlags) printMessageLog(
	cmd *cobra.Command, runDirectory *rundir.Directory, names *journal.NameIndex,
) error {
	filter, err := terminal.NewFilter(f.filter, names, messages.NewCodec().ListMessageTypes())
	if err != nil {
		return err
	}
	var header journal.MessageLogHeader
	readRecords := func(handleRecord func(*messages.MessageRecord)) (err error) {
		header, err = runDirectory.ReadMessages(handleRecord)
		return err
	}
	err = terminal.WriteMessages(cmd.OutOrStdout(), names, filter, readRecords)
	if header.OmitsIdleHeartbeats {
		cmd.PrintErrln("note: sim skipped idle Heartbeat and Allocate messages, and their replies; " +
			"to record them too, add --every-heartbeat to sim")
	}
	return err
}
