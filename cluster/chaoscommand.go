package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	maxCommandFaultCount = 4
	maxCommandFaultTime  = 8 * messages.Second
	// A command hangs if it takes hangFactor times as long as without faults, plus hangMargin.
	hangFactor = 4
	hangMargin = 2 * time.Minute
	// targetPollInterval is how often a crash that has no target yet looks for one.
	targetPollInterval = 200 * time.Millisecond
)

// CommandChaosOptions configures [ChaosCommand].
type CommandChaosOptions struct {
	// Command is the program and its arguments.
	Command []string
	// Runs is the number of runs with faults. Their seeds are consecutive, starting at the scenario's seed.
	Runs int
	// Expect treats the scenario's expectations as invariants.
	Expect bool
	// Directory receives a subdirectory for each failed run. The default is a new temporary directory.
	Directory string
	// Serve configures each cluster. Its Output, LogDirectory, Command and Control are replaced.
	Serve ServeOptions
	// OnRun, if not nil, is called after each run with faults.
	OnRun func(CommandRun)
}

// CommandRun is one run of a command under faults.
type CommandRun struct {
	Seed uint64 `json:"seed"`
	// Faults describes the faults that the journal records.
	Faults []string `json:"faults"`
	// Failure says what went wrong. It is empty if the run passed.
	Failure string `json:"failure,omitempty"`
	// Directory has the command's output (output.log), the run directory (run) and the containers' logs (logs) of a
	// failed run.
	Directory string `json:"directory,omitempty"`

	// The period in which real applications ran.
	firstSubmitTime, lastActivityTime messages.Time
}

// CommandChaosReport is the result of [ChaosCommand].
type CommandChaosReport struct {
	Runs     int          `json:"runs"`
	Failed   int          `json:"failed"`
	Failures []CommandRun `json:"failures"`
}

// ChaosCommand runs a command against [ServeHadoop]: once without faults, which must pass, and then under random ones.
// A run fails if the command exits with a non-zero status or hangs, or if an invariant is violated.
func ChaosCommand(ctx context.Context, scenario *Scenario, options CommandChaosOptions) (*CommandChaosReport, error) {
	if options.Runs < 1 || len(options.Command) == 0 {
		return nil, fmt.Errorf("chaos needs a command and at least 1 run (--runs), got %d", options.Runs)
	}
	if options.Directory == "" {
		directory, err := os.MkdirTemp("", "yarnlab-chaos-")
		if err != nil {
			return nil, err
		}
		defer os.Remove(directory) // It fails unless the directory is empty.
		options.Directory = directory
	}
	startTime := time.Now()
	baseline, err := options.runCommand(ctx, scenario.unwrap(), nil)
	switch {
	case err != nil:
		return nil, err
	case baseline.Failure != "":
		return nil, fmt.Errorf("without faults, %s; see %s", baseline.Failure, baseline.Directory)
	case baseline.firstSubmitTime == 0:
		return nil, errors.New("the command submitted no application, so no fault would affect it")
	}
	timeout := hangFactor*time.Since(startTime) + hangMargin
	report := &CommandChaosReport{Runs: options.Runs, Failures: []CommandRun{}}
	for i := range options.Runs {
		run, err := options.runWithFaults(ctx, scenario.unwrap(), uint64(i), baseline, timeout)
		if err != nil {
			return nil, err
		}
		if run.Failure != "" {
			report.Failed++
			report.Failures = append(report.Failures, *run)
		}
		if options.OnRun != nil {
			options.OnRun(*run)
		}
	}
	return report, nil
}

var errCommandHangs = errors.New("the command hangs")

func (o *CommandChaosOptions) runWithFaults(
	ctx context.Context, input *scenario.Scenario, index uint64, baseline *CommandRun, timeout time.Duration,
) (*CommandRun, error) {
	seeded, err := input.WithSeed(input.Plan.Seed + index)
	if err != nil {
		return nil, convertError(err)
	}
	cause := fmt.Errorf("%w: it has not exited after %s", errCommandHangs, timeout.Round(time.Second))
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, cause)
	defer cancel()
	return o.runCommand(ctx, seeded, baseline)
}

// runCommand injects faults unless baseline is nil. It keeps the run's directory only after a failure.
func (o *CommandChaosOptions) runCommand(
	ctx context.Context, input *scenario.Scenario, baseline *CommandRun,
) (*CommandRun, error) {
	run := &CommandRun{Seed: input.Plan.Seed, Faults: []string{}}
	output, err := run.createDirectory(o.Directory)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	server := &hadoopServer{ServeOptions: o.Serve, input: input}
	server.Control = nil
	server.LogDirectory = filepath.Join(run.Directory, "logs")
	server.Command = exec.Command(o.Command[0], o.Command[1:]...)
	server.Command.Stdout = output
	server.Command.Stderr = output
	server.Output = Output{Directory: filepath.Join(run.Directory, "run")}
	server.OnEvent = func(event messages.Event) { run.handleEvent(&event, len(input.Plan.Apps)) }
	if baseline != nil {
		server.whileReady = func(ctx context.Context) { server.injectRandomFaults(ctx, baseline) }
	}
	result, err := server.serveClients(ctx)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errCommandHangs):
		run.Failure = cause.Error()
	case err != nil || cause != nil:
		return nil, errors.Join(err, cause, os.RemoveAll(run.Directory))
	case result.CommandStatus != 0:
		run.Failure = fmt.Sprintf("the command exited with status %d", result.CommandStatus)
	case len(result.Violations) > 0:
		run.Failure = fmt.Sprintf("an invariant is violated: %v", result.Violations[0])
	case o.Expect && len(result.Unmet) > 0:
		run.Failure = result.Unmet[0].Error()
	default:
		err = os.RemoveAll(run.Directory)
		run.Directory = ""
	}
	return run, err
}

// createDirectory creates the run's directory in parent, and returns the file for the command's output.
func (r *CommandRun) createDirectory(parent string) (output *os.File, err error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	r.Directory, err = os.MkdirTemp(parent, fmt.Sprintf("seed-%d-", r.Seed))
	if err != nil {
		return nil, err
	}
	return source.CreateNewFile(filepath.Join(r.Directory, "output.log"), 0o644)
}

// handleEvent relies on the real applications having the ids after the plannedAppCount of the scenario.
func (r *CommandRun) handleEvent(event *messages.Event, plannedAppCount int) {
	switch {
	case event.Kind == messages.EventFault:
		description := fmt.Sprintf("%s at %.0fs", strings.TrimSpace(event.Text), messages.ConvertToSeconds(event.Time))
		r.Faults = append(r.Faults, description)
	case int(event.App) <= plannedAppCount:
	case r.firstSubmitTime == 0:
		r.firstSubmitTime = max(event.Time, 1)
	default:
		r.lastActivityTime = event.Time
	}
}

// injectRandomFaults starts its faults within the period in which the applications of baseline ran. It chooses a
// crash's target at that time, because on a large cluster few nodes matter and they differ between runs.
func (s *hadoopServer) injectRandomFaults(ctx context.Context, baseline *CommandRun) {
	random := rand.New(rand.NewPCG(s.input.Plan.Seed, 0))
	startTimes := make([]messages.Time, 1+random.IntN(maxCommandFaultCount))
	for i := range startTimes {
		period := max(baseline.lastActivityTime-baseline.firstSubmitTime, 1)
		startTimes[i] = baseline.firstSubmitTime + random.Int64N(period)
	}
	slices.Sort(startTimes)
	for _, startTime := range startTimes {
		if !sleepUnlessDone(ctx, time.Duration(startTime-s.injector.Now())*time.Millisecond) {
			return
		}
		duration := messages.Second + random.Int64N(maxCommandFaultTime-messages.Second)
		// These calls fail only when the run has ended.
		switch random.IntN(5) {
		case 0:
			_ = s.Control.Crash(messages.RMAddr, duration)
		case 1:
			_ = s.Control.Drop(0.1+0.4*random.Float64(), 2*duration)
		case 2:
			s.crashRandomTarget(ctx, random.Uint32(), duration, true)
		default:
			s.crashRandomTarget(ctx, random.Uint32(), duration, false)
		}
	}
}

// crashRandomTarget waits for a node that runs a real task or, if allowsAM is set, preferably for an ApplicationMaster.
func (s *hadoopServer) crashRandomTarget(
	ctx context.Context, choice uint32, duration messages.Duration, allowsAM bool,
) {
	for {
		targets, ams := s.gateway.ListFaultTargets()
		if allowsAM && len(ams) > 0 {
			targets = ams
		}
		if len(targets) > 0 {
			_ = s.Control.Crash(targets[choice%uint32(len(targets))], duration)
			sleepUnlessDone(ctx, targetPollInterval) // The next fault must see the effect of this one.
			return
		}
		if !sleepUnlessDone(ctx, targetPollInterval) {
			return
		}
	}
}

// sleepUnlessDone returns false if ctx is done before duration has elapsed.
func sleepUnlessDone(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
