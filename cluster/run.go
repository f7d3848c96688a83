package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/liveruntime"
	"github.com/yarnlab/yarnlab/cluster/internal/supervisor"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/livelock"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// RunOptions configures [Run]. The zero value hosts every role in this process, with an embedded NATS server.
type RunOptions struct {
	Output
	// Speed is the ratio of emulated time to wall-clock time. Zero selects [live.AutoSpeed], or 1 if the scenario has
	// an external ApplicationMaster.
	Speed live.Speed
	// KeepRunning makes only the scenario's time limit or the context end the run, so that an idle cluster waits for
	// [live.Control.AddApps]. The default speed is then 1.
	KeepRunning bool
	// NATS selects the server. If its URL is empty, Run starts a private server.
	NATS live.ConnectionOptions
	// Name distinguishes runs that share a NATS server. If it is empty, Run generates a random name.
	Name string

	// ProcessCount, if at least 2, is the number of other processes that host the roles.
	ProcessCount int
	// Executable is the binary of those processes: yarnlab, or a program that passes the scenario's custom
	// ApplicationMaster kinds to cmd.Main.
	Executable string
	// ExternalProcesses makes Run start no process, and wait for processes that call [ServeComponents]. If ProcessCount
	// is not zero, Run waits for that many.
	ExternalProcesses bool

	// Control, if not nil, controls the run from other goroutines.
	Control *live.Control
	// PublishConnectionInfo, if not nil, receives the URL and subject for external ApplicationMasters. It is called
	// only if the scenario has any.
	PublishConnectionInfo func(live.ConnectionInfo) error
	// AdvertisedURL, if not empty, replaces the URL of the server in that information. It is for external
	// ApplicationMasters that reach the server at another address than this process does.
	AdvertisedURL string
	// Log, if not nil, receives the runtime's log.
	Log *zerolog.Logger

	onAddition func(*plan.Addition)
}

// Run runs scenario live: each role is an actor, and every message passes through NATS. If ctx is done first, the run
// ends with the outcome "interrupted".
func Run(ctx context.Context, scenario *Scenario, options RunOptions) (*Result, error) {
	defer liveruntime.ReleaseControl(options.Control)
	options.Name = cmp.Or(options.Name, liveruntime.GenerateRunName())
	options.Log = resolveLogger(options.Log)
	if err := validateRunOptions(&options); err != nil {
		return nil, err
	}
	input := scenario.unwrap()
	return recordRun(input, options.Output, func(recorder *rundir.Recorder, usage *results.ResourceUsage) error {
		runCtx, interruptRun := context.WithCancel(ctx)
		defer interruptRun()
		if !options.KeepRunning {
			options.onAddition = interruptOnLivelock(input.Plan, recorder, interruptRun).IncludeAddition
		}
		stats, err := options.runScenario(runCtx, input, recorder)
		recordLiveUsage(usage, stats)
		return err
	})
}

func recordLiveUsage(usage *results.ResourceUsage, stats live.Stats) {
	usage.Runtime = "live"
	usage.MessagesSent = stats.MessagesSent
	usage.Live = stats
}

// interruptOnLivelock calls interruptRun if the events that reach recorder show a livelock.
func interruptOnLivelock(runPlan *plan.Plan, recorder *rundir.Recorder, interruptRun func()) *livelock.Detector {
	detector := livelock.NewDetector(runPlan)
	recorder.InspectEvent = func(event *messages.Event) {
		if detector.InspectEvent(event) {
			interruptRun()
		}
	}
	return detector
}

func validateRunOptions(options *RunOptions) error {
	switch {
	case options.ProcessCount < 0 || options.ProcessCount > supervisor.MaxProcessCount:
		return fmt.Errorf("the process count (--procs) must be from 1 to %d, got %d",
			supervisor.MaxProcessCount, options.ProcessCount)
	case options.ExternalProcesses && options.NATS.URL == "":
		return errors.New("externally started processes require the URL of a NATS server (--nats)")
	case options.NATS.URL == "" && options.NATS != live.ConnectionOptions{}:
		return errors.New("NATS credentials require the URL of a NATS server (--nats)")
	}
	advertised, err := url.Parse(options.AdvertisedURL)
	if options.AdvertisedURL != "" && (err != nil || advertised.Host == "") {
		return errors.New("the advertised URL (--advertise-nats) must have the form nats://HOST:PORT")
	}
	return liveruntime.ValidateRunName(options.Name)
}

// runScenario hosts the roles in this process, in external processes or in child processes, as o selects.
func (o *RunOptions) runScenario(
	ctx context.Context, input *scenario.Scenario, recorder *rundir.Recorder,
) (live.Stats, error) {
	liveOptions := liveruntime.Options{
		Speed:                 o.Speed,
		NATS:                  o.NATS,
		Name:                  o.Name,
		Control:               o.Control,
		PublishConnectionInfo: o.PublishConnectionInfo,
		Log:                   o.Log,
		AdvertisedURL:         o.AdvertisedURL,
		KeepRunning:           o.KeepRunning,
		OnAddition:            o.onAddition,
		ConvertInputError:     convertError,
	}
	if o.RecordMessages {
		liveOptions.RecordMessage = recorder.RecordMessage
	}
	if o.ProcessCount <= 1 && !o.ExternalProcesses {
		return liveruntime.Run(ctx, input, recorder, liveOptions)
	}
	var archive bytes.Buffer
	if err := input.WriteArchive(&archive); err != nil {
		return live.Stats{}, err
	}
	liveOptions.Remote = &liveruntime.RemoteOptions{
		ProcessCount:   o.ProcessCount,
		PackedScenario: archive.Bytes(),
		WaitForServer:  o.ExternalProcesses,
	}
	if o.ExternalProcesses {
		return liveruntime.Run(ctx, input, recorder, liveOptions)
	}
	return o.runWithChildProcesses(ctx, input, recorder, liveOptions)
}

// runWithChildProcesses cancels the run, and returns the cause, if a child process fails permanently.
func (o *RunOptions) runWithChildProcesses(
	ctx context.Context, input *scenario.Scenario, recorder liveruntime.Recorder, liveOptions liveruntime.Options,
) (live.Stats, error) {
	runCtx, cancelRun := context.WithCancelCause(ctx)
	defer cancelRun(nil)
	group, err := supervisor.StartGroup(runCtx, supervisor.Config{
		Executable:   o.Executable,
		ProcessCount: o.ProcessCount,
		RunName:      o.Name,
		NATS:         o.NATS,
		Log:          *o.Log,
	}, cancelRun)
	if err != nil {
		return live.Stats{}, err
	}
	liveOptions.NATS = group.NATS
	liveOptions.Remote.Supervisor = group
	stats, err := liveruntime.Run(runCtx, input, recorder, liveOptions)
	if err == nil && ctx.Err() == nil {
		err = context.Cause(runCtx)
	}
	return stats, errors.Join(err, group.Close())
}
