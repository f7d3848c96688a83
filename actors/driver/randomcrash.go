package driver

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// RandomCrash crashes one role repeatedly, after exponentially distributed uptimes.
type RandomCrash struct {
	// Fault is the template of each crash. Its StartTime is the start of the first uptime, and its EndTime is unused.
	Fault Fault
	// MeanUptime is the mean time between failures, excluding the outages.
	MeanUptime messages.Duration
	// Outage is the duration of each crash. With [messages.Never], the first crash is permanent.
	Outage messages.Duration
	// Key selects the sequence of uptimes, which is therefore independent of all other events of the run.
	Key actors.Key
}

// randomCrashTimer is the timer message for the crash with the 0-based number crashIndex.
type randomCrashTimer struct {
	process    *RandomCrash
	crashIndex uint64
}

func (d *Driver) startRandomCrashes(env actors.Env) {
	for i := range d.config.RandomCrashes {
		process := &d.config.RandomCrashes[i]
		randomCrashTimer{process: process}.startUptime(env, process.Fault.StartTime)
	}
}

// startUptime starts t, which expires at the end of an uptime that begins at startTime.
func (t randomCrashTimer) startUptime(env actors.Env, startTime messages.Time) {
	uptimes := actors.Distribution{Kind: actors.Exponential, Scale: float64(t.process.MeanUptime)}
	randomValue := env.ComputeRandomValue(t.process.Key.DeriveKey(t.crashIndex))
	env.StartTimer(max(startTime-env.Now(), 0)+uptimes.SampleInt(randomValue, 1, messages.Never), t)
}

// injectRandomCrash injects the crash of timer, and schedules the next one. The run cannot stall during the outage, or
// before the ResourceManager has expired a node that does not return.
func (d *Driver) injectRandomCrash(env actors.Env, timer randomCrashTimer) {
	crash := timer.process.Fault
	crash.StartTime = env.Now()
	crash.EndTime = messages.Never
	lastEffectTime := env.Now() + d.config.RMResponseTimeout
	if timer.process.Outage < messages.Never {
		crash.EndTime = env.Now() + timer.process.Outage
		lastEffectTime = crash.EndTime
		timer.crashIndex++
		timer.startUptime(env, crash.EndTime)
	}
	d.config.LastChangeTime = max(d.config.LastChangeTime, lastEffectTime)
	d.injectFault(env, crash)
}
