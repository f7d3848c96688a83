package explain

import (
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// This file handles a run that a release with another model wrote. A simulation of its scenario can be a different run,
// so it is used only if every decision so far equals the journal's.

const firstReleaseOverride = hadoop.DefaultsKey + "=" + hadoop.FirstReleaseDefaults

// restoreModelDefaults returns stored with the defaults of the release that wrote header.
func restoreModelDefaults(stored *scenario.Scenario, header journal.Header) (*scenario.Scenario, error) {
	if header.ModelVersion > 0 {
		return stored, nil
	}
	return stored.WithOverrides(firstReleaseOverride)
}

// selectMedianTime returns a time that is typical of the wait. At its end, the constraint is already removed.
func (q *waitQuery) selectMedianTime() messages.Time { return q.sampleTimes[len(q.sampleTimes)/2] }

// requireExactSimulation discards the simulated diagnosis of a run of another model, and the time that the simulation
// selected, unless the simulation reproduced journalSnapshot.
func (q *waitQuery) requireExactSimulation(header journal.Header, journalSnapshot allocationSnapshot) {
	switch {
	case header.ModelVersion == journal.CurrentModelVersion || q.simulatedDiagnosis == nil:
	case q.simulatedSnapshot.digest != journalSnapshot.digest:
		q.simulatedDiagnosis = nil
		q.time = q.selectMedianTime()
		q.addNote("Another release of yarnlab wrote this run, and this one simulates it differently. This " +
			"explanation therefore uses only the journal. For the formulas and a fix, run `yarnlab sim` again.")
	case header.ModelVersion == 0:
		q.addNote("yarnlab 0.1.0 wrote this run. To reproduce it, or the effect of a fix, add --set %s.",
			firstReleaseOverride)
	}
}
