package liveruntime

import (
	"math"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// appListing is the reply to a request on the run's "apps" subject. Its JSON keys are part of the protocol.
type appListing struct {
	Apps        []listedApp `json:"apps"`
	HeartbeatMs int64       `json:"heartbeat_ms"`
	Speed       live.Speed  `json:"speed"`
}

// listedApp is the scenario's description of an external application, with the protocol's field names where it has
// them. It is advisory: the ApplicationMaster may ignore it.
type listedApp struct {
	Address       string            `json:"address"`
	Name          string            `json:"name"`
	Stages        []listedStage     `json:"stages"`
	StartupMs     int64             `json:"startup_ms"`
	Blacklist     []string          `json:"blacklist,omitempty"`
	OnPreempt     string            `json:"on_preempt"`
	Checkpointing map[string]int64  `json:"checkpointing"`
	Options       map[string]string `json:"options,omitempty"`
}

type listedStage struct {
	Name           string         `json:"name"`
	Size           *messages.Size `json:"size"`
	Label          string         `json:"label"`
	StrictLocality bool           `json:"strict"`
	DelayMs        int64          `json:"delay_ms"`
	Groups         []listedGroup  `json:"groups"`
}

type listedGroup struct {
	TaskCount          int                  `json:"tasks"`
	MinDurationMs      int64                `json:"shortest_ms"`
	MaxDurationMs      int64                `json:"longest_ms"`
	PreferredLocations []am.Location        `json:"places,omitempty"`
	Distribution       *actors.Distribution `json:"distribution,omitempty"`
}

func newListedApp(addr messages.Addr, spec *am.Spec) listedApp {
	app := listedApp{
		Address:   addr.String(),
		Name:      spec.Name,
		Stages:    []listedStage{}, // Not nil, so that it is encoded as [].
		StartupMs: (spec.ContainerStartup.Min + spec.ContainerStartup.Max) / 2,
		Blacklist: spec.Blacklist,
		OnPreempt: am.PreemptionResponseNames()[spec.OnPreempt],
		Checkpointing: map[string]int64{
			"save_ms":    spec.Checkpoint.Save,
			"restore_ms": spec.Checkpoint.Restore,
			"every_ms":   spec.Checkpoint.Interval,
			"size_mb":    spec.Checkpoint.SizeMB,
		},
		Options: spec.Options,
	}
	for _, stage := range spec.Stages {
		app.Stages = append(app.Stages, newListedStage(stage))
	}
	return app
}

func newListedStage(stage am.Stage) listedStage {
	listed := listedStage{
		Name:           stage.Name,
		Size:           messages.NewSize(stage.Size),
		Label:          stage.Label,
		StrictLocality: stage.StrictLocality,
		DelayMs:        stage.Delay,
	}
	for _, group := range stage.Groups {
		if group.Distribution != nil {
			// A client that ignores the distribution samples between the bounds, which may be years apart.
			median := min(math.Round(group.Distribution.ComputeMedian()), float64(group.MaxDuration))
			group.MaxDuration = max(messages.Duration(median), group.MinDuration)
			group.MinDuration = group.MaxDuration
		}
		listed.Groups = append(listed.Groups, listedGroup{
			Distribution:       group.Distribution,
			TaskCount:          group.TaskCount,
			MinDurationMs:      group.MinDuration,
			MaxDurationMs:      group.MaxDuration,
			PreferredLocations: group.PreferredLocations,
		})
	}
	return listed
}
