package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/oracle"
	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
)

type replayFlags struct {
	useHadoop bool
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay [PATH...]",
		Short: "Replay recorded cases on yarnlab's ResourceManager",
		Long: `A case is a configuration and a script of steps, with Hadoop's decisions under each step.

Without a PATH, read a case from standard input and print it with yarnlab's decisions.
With files or directories, check their cases and print the first difference in each.`,
		RunE: f.runCommand,
	}
	cmd.Flags().BoolVar(&f.useHadoop, "hadoop", false, "print Hadoop's decisions instead (requires Java and Maven)")
	return cmd
}

func (f *replayFlags) runCommand(cmd *cobra.Command, paths []string) error {
	switch {
	case f.useHadoop && len(paths) > 0:
		return fmt.Errorf("--hadoop reads a case from standard input and accepts no path, got %s", paths[0])
	case f.useHadoop:
		return annotateWithHadoop(cmd)
	}
	allCasesAgree, err := runUntilCanceled(cmd.Context(), func() (bool, error) {
		if len(paths) == 0 {
			return true, replay.AnnotateCases(cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), replay.RunCase)
		}
		return replay.CheckPaths(paths, cmd.OutOrStdout())
	})
	if err == nil && !allCasesAgree {
		return errCheckFailed
	}
	return err
}

// annotateWithHadoop prints the case on standard input with the decisions of Hadoop's ResourceManager.
func annotateWithHadoop(cmd *cobra.Command) error {
	hadoop := &oracle.Hadoop{Log: cmd.ErrOrStderr()}
	runCase := func(c *replay.Case) (replay.Result, error) { return hadoop.RunCase(cmd.Context(), c) }
	err := replay.AnnotateCases(cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), runCase)
	return errors.Join(err, hadoop.Close())
}
