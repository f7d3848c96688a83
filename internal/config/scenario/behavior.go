package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// The kinds of ApplicationMaster that the builder treats specially.
const (
	kindBatch     = "batch"
	kindMapReduce = "mapreduce"
	kindSLS       = "sls"
	kindDAG       = "dag"
	kindTez       = "tez"
	kindSpark     = "spark"
)

// buildBehaviorSpec returns a spec with all fields of behavior except the ApplicationMaster's size. origin belongs to
// the App or Trace that contains behavior. defaultKind applies if behavior has no kind.
func (b *builder) buildBehaviorSpec(behavior *Behavior, origin *Origin, defaultKind string) (am.Spec, error) {
	kind, err := b.resolveKind(cmp.Or(behavior.Kind, defaultKind))
	if behavior.Kind == am.KindHadoop && origin.isAdded {
		kind = am.KindHadoop
	} else if err != nil {
		return am.Spec{}, source.WrapWithPosition(origin.FieldPosition("kind"), err)
	}
	spec := am.DefaultSpec(kind)
	spec.CustomKind = b.Request.Kinds[kind]
	spec.Priority = behavior.Priority
	spec.Label = behavior.Label
	spec.Negotiate = behavior.Negotiate
	spec.OnPreempt = am.PreemptionResponse(findEnumIndex(behavior.OnPreempt))
	spec.Defect = am.Defect(findEnumIndex(behavior.Defect))
	if spec.OnPreempt == am.ResponseDecommission && kind != kindSpark && spec.CustomKind == nil {
		return spec, origin.newFieldError("on_preempt",
			"on_preempt: decommission requires kind spark, found kind %s; use release or checkpoint", kind)
	}
	if spec.OnPreempt == am.ResponseFail && kind != kindBatch && kind != kindDAG && spec.CustomKind == nil {
		return spec, origin.newFieldError("on_preempt",
			"on_preempt: fail requires kind batch or dag, found kind %s", kind)
	}
	spec.MaxAttempts = cmp.Or(b.Settings.MaxAttemptsByKind[kind], spec.MaxAttempts)
	if b.Settings.UsesFirstReleaseDefaults {
		spec.MaxAttempts = 0
		spec.FailureValidityInterval = 0
		spec.AMStartup = am.DurationRange{}
		spec.AMShutdown = am.DurationRange{}
		spec.ContainerStartup = am.DurationRange{}
	}
	spec.MaxAttempts = cmp.Or(behavior.AM.MaxAttempts, spec.MaxAttempts)
	spec.MapReduce = b.Plan.Hadoop.MapReduce
	spec.SlowStart = float64(valueOrDefault(behavior.SlowStart, Percent(b.Plan.Hadoop.ReduceSlowStart)))
	spec.Slots = cmp.Or(behavior.Slots, spec.Slots)
	spec.MaxContainers = cmp.Or(behavior.MaxContainers, spec.MaxContainers)
	spec.AMStartup = delayOrDefault(behavior.AM.Startup, spec.AMStartup)
	spec.AMCleanup = messages.Duration(behavior.AM.Cleanup)
	spec.AMShutdown = delayOrDefault(behavior.AM.Shutdown, spec.AMShutdown)
	spec.ContainerStartup = delayOrDefault(behavior.Startup, spec.ContainerStartup)
	spec.IdleTimeout = durationOrDefault(behavior.Hold, spec.IdleTimeout)
	spec.MigrationDuration = durationOrDefault(behavior.Migrate, spec.MigrationDuration)
	spec.GangTimeout = durationOrDefault(behavior.Timeout, spec.GangTimeout)
	spec.Checkpoint = b.buildCheckpointConfig(&behavior.Checkpoint, spec.Checkpoint)
	for _, option := range behavior.Options {
		if spec.Options == nil {
			spec.Options = map[string]string{}
		}
		spec.Options[option.Key] = option.Value
	}
	for _, name := range behavior.Blacklist {
		location, err := b.resolveLocation(name)
		if err != nil {
			return spec, source.WrapWithPosition(origin.FieldPosition("blacklist"), err)
		}
		spec.Blacklist = append(spec.Blacklist, cmp.Or(location.Node, location.Rack))
	}
	err = b.applyExecutors(&spec, behavior, origin)
	return spec, err
}

func (b *builder) buildCheckpointConfig(checkpoint *Checkpoint, defaults am.CheckpointConfig) am.CheckpointConfig {
	return am.CheckpointConfig{
		Save:                 durationOrDefault(checkpoint.Save, defaults.Save),
		Restore:              durationOrDefault(checkpoint.Restore, defaults.Restore),
		Interval:             durationOrDefault(checkpoint.Every, defaults.Interval),
		SizeMB:               cmp.Or(int64(checkpoint.Size), defaults.SizeMB),
		GracePeriod:          durationOrDefault(checkpoint.Grace, b.computeGracePeriod(defaults.GracePeriod)),
		BandwidthMBPerSecond: b.Plan.StorageBandwidthMB,
	}
}

// computeGracePeriod returns the time from a preemption notice to the kill on this cluster, or defaultPeriod if
// the configuration defines none.
func (b *builder) computeGracePeriod(defaultPeriod messages.Duration) messages.Duration {
	if config, ok := b.Settings.Scheduler.(*fair.Config); ok {
		return config.Preemption.WaitTimeBeforeKill
	}
	if policy := b.Settings.ProportionalOptions; policy != nil && policy.MonitoringInterval > 0 {
		// The monitor kills only when it runs, so max_wait_before_kill is rounded up to its interval.
		interval := policy.MonitoringInterval
		return (policy.MaxWaitBeforeKill + interval - 1) / interval * interval
	}
	return defaultPeriod
}

// resolveKind returns the canonical spelling of a built-in or custom kind of ApplicationMaster. It matches name
// case-insensitively.
func (b *builder) resolveKind(name string) (string, error) {
	kinds := append(am.KindNames(), slices.Sorted(maps.Keys(b.Request.Kinds))...)
	for _, kind := range kinds {
		if strings.EqualFold(kind, name) {
			return kind, nil
		}
	}
	return "", fmt.Errorf("there is no kind of ApplicationMaster named %s; %s "+
		"(a custom kind requires a binary that registers it with cmd.Main)",
		name, source.FormatSuggestion(name, kinds))
}
