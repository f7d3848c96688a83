package hadoop

import (
	"github.com/yarnlab/yarnlab/actors/rm"
)

const (
	// DefaultsKey selects the release of yarnlab whose defaults apply.
	DefaultsKey = "yarnlab.defaults"
	// FirstReleaseDefaults is the value of [DefaultsKey] for the defaults of yarnlab 0.1.0.
	FirstReleaseDefaults = "0.1"
	// RecoveryKey enables the recovery of applications after a ResourceManager restart.
	RecoveryKey = "yarn.resourcemanager.recovery.enabled"

	currentDefaults       = "current"
	outOfBandHeartbeatKey = "yarnlab.nodemanager.out-of-band-heartbeat"
	workPreservingKey     = "yarn.resourcemanager.work-preserving-recovery.enabled"
)

// parseModelSettings reads yarnlab's own settings that select the behavior of nodes and frameworks.
func parseModelSettings(r *propertyReader, settings *Settings) {
	switch defaults := r.readString(DefaultsKey, currentDefaults); defaults {
	case FirstReleaseDefaults:
		settings.UsesFirstReleaseDefaults = true
		settings.OutOfBandHeartbeats = new(false)
	case currentDefaults:
	default:
		r.rejectKey(DefaultsKey, "%q is neither %s nor %s", defaults, currentDefaults, FirstReleaseDefaults)
	}
	if r.isSet(outOfBandHeartbeatKey) {
		settings.OutOfBandHeartbeats = new(r.readBool(outOfBandHeartbeatKey, true))
	}
}

// parseRecovery reads what a ResourceManager restart preserves. Recovery is on unless the configuration disables it,
// because a scenario that crashes the ResourceManager usually has no yarn-site.xml.
func parseRecovery(r *propertyReader) rm.Recovery {
	preservesWork := r.readBool(workPreservingKey, true)
	switch {
	case !r.readBool(RecoveryKey, true):
		return rm.RecoveryDisabled
	case !preservesWork:
		return rm.RecoveryRestartsAttempts
	}
	return rm.RecoveryPreservesWork
}
