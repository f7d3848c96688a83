// Package cmd is yarnlab's command line. A program that calls [Main] is a yarnlab binary with its own [Extensions].
//
// Each subcommand has its own file, which converts flags into one call to another package. This is the top layer: it
// may import any package of the module.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/actors/am"
)

const (
	exitSuccess     = 0
	exitCheckFailed = 1 // An expectation, an invariant or a check failed.
	exitError       = 2 // Invalid usage or input, or any other error.
)

// errCheckFailed makes the process exit with exitCheckFailed and print nothing more. The subcommand's output already
// says what failed.
var errCheckFailed = errors.New("check failed")

// Extensions are the additions of a user's binary. The zero value gives the standard yarnlab.
type Extensions struct {
	// Kinds registers custom ApplicationMasters, by the name that an application's kind field refers to. Every
	// subcommand has them, including the child processes of `run --procs`. Workers and separately started roles have
	// them if they run the same binary.
	Kinds map[string]am.Kind
}

// Main runs the subcommand in os.Args and exits the process: with status 0 on success, 1 if an expectation, an
// invariant or a check failed, 2 on any other error, and 128 plus the signal's number if a signal interrupted it.
func Main(extensions Extensions) { os.Exit(executeCommandLine(extensions)) }

// executeCommandLine runs the subcommand in os.Args, and returns the exit status.
func executeCommandLine(extensions Extensions) int {
	defer runtime.KeepAlive(heapBallast)
	ctx := newSignalContext()
	err := newRootCommand(extensions).ExecuteContext(ctx)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil && !errors.Is(err, errCheckFailed) {
		fmt.Fprintln(os.Stderr, "yarnlab:", err)
	}
	signalStatus, isInterrupted := findSignalStatus(ctx)
	commandErr, hasCommandFailed := errors.AsType[commandStatusError](err)
	switch {
	case isInterrupted:
		return signalStatus
	case hasCommandFailed:
		return commandErr.status
	case err == nil:
		return exitSuccess
	case errors.Is(err, errCheckFailed):
		return exitCheckFailed
	}
	return exitError
}

func newRootCommand(extensions Extensions) *cobra.Command {
	root := &cobra.Command{
		Use:           "yarnlab",
		Short:         "Emulate a Hadoop YARN cluster on one machine",
		Version:       readBuildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath())
	})
	root.AddCommand(
		newRunCommand(extensions),
		newSimCommand(extensions),
		newServeCommand(extensions),
		newExplainCommand(extensions),
		newCheckCommand(extensions),
		newInitCommand(),
		newImportCommand(),
		newCompareCommand(extensions),
		newTuneCommand(extensions),
		newChaosCommand(extensions),
		newReportCommand(extensions),
		newEventsCommand(),
		newReplayCommand(),
		newVerifyCommand(extensions),
		newRoleCommand(extensions),
		newWorkerCommand(extensions),
	)
	return root
}

// readBuildVersion returns the tag or commit from which the binary was built.
func readBuildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// addUsageToError appends the usage line to the error of validateArgs. Cobra's own error gives only argument counts.
func addUsageToError(validateArgs cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := validateArgs(cmd, args); err != nil {
			return fmt.Errorf("%w; usage: %s", err, cmd.UseLine())
		}
		return nil
	}
}
