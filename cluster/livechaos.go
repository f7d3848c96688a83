package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/yarnlab/yarnlab/cluster/internal/chaos"
	"github.com/yarnlab/yarnlab/cluster/internal/launcher"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	// defaultExternalSpeed leaves an external ApplicationMaster 50 ms of wall-clock time for each heartbeat.
	defaultExternalSpeed live.Speed = 20
	// clockPollInterval is the wall-clock resolution of the time of a process fault.
	clockPollInterval = 5 * time.Millisecond
	externalAMLogFile = "external-am.log"
)

// executeLiveRun implements [chaos.LiveOptions].ExecuteRun.
func (o *ChaosOptions) executeLiveRun(
	ctx context.Context, input *scenario.Scenario, run *chaos.LiveRun,
) (*results.Summary, error) {
	// The helpers end with the run. One that fails ends the run, with its error as the cause.
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancelRun := context.WithCancelCause(ctx)
	defer cancelRun(nil)
	startHelper := func(helper func() error) {
		helpers.Go(func() {
			if err := helper(); err != nil {
				cancelRun(err)
			}
		})
	}

	options := RunOptions{
		Output:       Output{Directory: run.Directory, RecordMessages: true},
		Speed:        o.Speed,
		ProcessCount: run.ProcessCount,
		Executable:   o.Executable,
		Control:      live.NewControl(),
	}
	if len(o.ExternalAM) > 0 && o.Speed == 0 {
		options.Speed = defaultExternalSpeed
	}
	options.PublishConnectionInfo = func(info live.ConnectionInfo) error {
		removeFile, err := rundir.WriteConnectionInfo(run.Directory, info)
		if err == nil {
			startHelper(func() error {
				defer removeFile()
				return runExternalAM(ctx, o.ExternalAM, run.Directory)
			})
		}
		return err
	}
	startHelper(func() error { return injectProcessFaults(ctx, options.Control, run) })
	result, err := Run(ctx, (*Scenario)(scenario.NewHandle(input)), options)
	if err != nil {
		return nil, err
	}
	if result.Outcome == messages.OutcomeInterrupted {
		return nil, context.Cause(ctx)
	}
	return result.Summary, nil
}

// injectProcessFaults injects each of run.ProcessFaults when the emulated clock has reached its time. It postpones a
// fault while its process is being replaced.
func injectProcessFaults(ctx context.Context, control *live.Control, run *chaos.LiveRun) error {
	ticker := time.NewTicker(clockPollInterval)
	defer ticker.Stop()
	for run.InjectedFaultCount < len(run.ProcessFaults) {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		fault := run.ProcessFaults[run.InjectedFaultCount]
		clock, err := control.State()
		if err != nil || clock.Now < fault.Time {
			continue
		}
		if fault.FreezeDuration > 0 {
			err = control.FreezeProcess(fault.Component, fault.Index, fault.FreezeDuration)
		} else {
			err = control.KillProcess(fault.Component, fault.Index)
		}
		switch {
		case err == nil:
			run.InjectedFaultCount++
		case errors.Is(err, errors.ErrUnsupported): // The operating system cannot freeze a process.
			run.ProcessFaults[run.InjectedFaultCount].FreezeDuration = 0
		case !errors.Is(err, live.ErrNoSuchProcess) && !errors.Is(err, live.ErrRunEnded):
			return err
		}
	}
	return nil
}

// runExternalAM runs arguments with runDirectory appended, until the process exits or ctx is done. It returns an error
// if the process fails before that.
func runExternalAM(ctx context.Context, arguments []string, runDirectory string) error {
	logFile, err := os.Create(filepath.Join(runDirectory, externalAMLogFile))
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, arguments[0], slices.Concat(arguments[1:], []string{runDirectory})...)
	command.Stdout = logFile
	command.Stderr = logFile
	if err := launcher.RunInProcessGroup(command); err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the external ApplicationMaster, whose output is in %s: %w", externalAMLogFile, err)
		return errors.Join(err, logFile.Close())
	}
	return logFile.Close()
}
