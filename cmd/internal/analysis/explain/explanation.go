// Package explain analyzes a stored run. For an application it reports why its resource requests were pending, why
// preemption did not serve them, and which configuration change would. For a container it reports why it completed.
//
// The journal gives the intervals in which the application waited. The run is then simulated again up to the time of
// interest, and its own scheduler and preemption policy are queried. A fix is found by simulating candidate changes.
// This package decides no scheduling rule: it formats the scheduler's answers and proposes the candidates.
//
// It may import cluster, internal and the core packages, but no other package under cmd.
package explain

import (
	"fmt"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// formatVersion is the version of the JSON encoding of an Explanation.
const formatVersion = 1

// PreemptionUnknown is the value of [Explanation.Preemption] if the explanation is derived from the journal alone,
// and the journal does not show the preemption status.
const PreemptionUnknown = "unknown"

// Explanation is the analysis of one application at one time, or of one of its containers.
type Explanation struct {
	FormatVersion int     `json:"format"`
	App           string  `json:"app"`
	Queue         string  `json:"queue"`
	User          string  `json:"user"`
	TimeSeconds   float64 `json:"at_s"`

	Reason     string            `json:"reason"`     // The name of a messages.WaitReason.
	Preemption string            `json:"preemption"` // The name of a messages.PreemptionStatus, or PreemptionUnknown.
	Fix        map[string]string `json:"fix"`        // Values by --set key. Empty if no simulated change helps.

	Headline string `json:"headline"`
	// Wait is the wait that contains TimeSeconds. It is nil if the journal has none.
	Wait *WaitInterval `json:"wait,omitempty"`
	// Causes lists every constraint that blocks the request. The first has Reason.
	Causes []Cause `json:"causes,omitempty"`
	// Mechanisms says how the first cause came about.
	Mechanisms []Mechanism `json:"mechanisms,omitempty"`
	// EarlierReasons describes the other reasons that applied in the same wait.
	EarlierReasons []string `json:"earlier,omitempty"`
	// Holders lists the applications whose containers count toward the first cause, largest first.
	Holders           []ResourceHolder  `json:"holders,omitempty"`
	PreemptionDetails *Description      `json:"relief,omitempty"`
	FixResult         *FixResult        `json:"trial,omitempty"`
	Container         *ContainerOutcome `json:"container,omitempty"`
	// Notes reports where the journal is incomplete or differs from the simulation.
	Notes []string `json:"notes,omitempty"`
}

func (e *Explanation) addNote(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

// Description is an explanatory text with the formulas and the settings that it is derived from.
type Description struct {
	Text     string    `json:"text"`
	Formulas []string  `json:"formulas,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
}

// Cause is one constraint that keeps a request pending.
type Cause struct {
	Reason  string `json:"reason"`
	Queue   string `json:"queue,omitempty"` // The queue that has the limit.
	UsedMB  int64  `json:"used_mb"`
	LimitMB int64  `json:"limit_mb"`
	// Resource, Used and Limit are as in [results.Wait]: they are set if another resource type than memory binds.
	Resource string `json:"resource,omitempty"`
	Used     int64  `json:"used,omitempty"`
	Limit    int64  `json:"limit,omitempty"`
	Description
}

// Mechanism is a recognized way in which a wait comes about, such as a deadlock between gangs.
type Mechanism struct {
	Name string `json:"name"`
	Description
}

// WaitInterval is the extent of a wait. One that did not end lasts to the end of the run.
type WaitInterval struct {
	FromSeconds float64 `json:"from_s"`
	ToSeconds   float64 `json:"to_s"`
}

// Setting is the effective value of a key and its source position. A default value has no position.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	source.Position
}

// isConfigured reports whether the value comes from the input and not from a default.
func (s Setting) isConfigured() bool { return s.File != "" }

// ResourceHolder is the allocation of one application, or the total of the applications that are not listed.
type ResourceHolder struct {
	App            string `json:"app,omitempty"`
	Queue          string `json:"queue,omitempty"`
	User           string `json:"user,omitempty"`
	OtherAppCount  int    `json:"other_apps,omitempty"` // Set instead of App, Queue and User in a total.
	ContainerCount int    `json:"containers"`
	MemoryMB       int64  `json:"memory_mb"`
	Amount         string `json:"amount"` // The memory and any other scarce resource, formatted for display.
}

// FixResult is the result of the search for a fix.
type FixResult struct {
	SimulationCount int    `json:"simulations"`
	Text            string `json:"text"`
	// AllocatedCount and BaselineAllocatedCount are the numbers of containers allocated to the application by
	// TimeSeconds, with and without the fix.
	TimeSeconds            float64 `json:"at_s"`
	AllocatedCount         int64   `json:"granted"`
	BaselineAllocatedCount int64   `json:"granted_before"`
	// Regressions describes the effect of the fix on the whole run, and then on each application that loses.
	Regressions []string `json:"costs,omitempty"`
	// HadoopChanges is the fix in the syntax of Hadoop's files, if that differs from its --set keys.
	HadoopChanges []string `json:"hadoop,omitempty"`
	// Alternatives describes changes that also help the application, and why they are not the fix.
	Alternatives []string `json:"alternatives,omitempty"`
}

// ContainerOutcome describes how a container completed.
type ContainerOutcome struct {
	Name     string `json:"name"`
	Node     string `json:"node"`
	MemoryMB int64  `json:"memory_mb"`
	Cause    string `json:"cause"` // As in the journal; "unfinished" if the container did not complete.

	// The following five fields are set only if the container was selected for preemption.

	PreemptionReason string           `json:"motive,omitempty"`
	ForQueue         string           `json:"for_queue,omitempty"`
	ForApp           string           `json:"for_app,omitempty"`
	Successors       []ResourceHolder `json:"successors,omitempty"` // The allocations that reused its resources.
	IneffectiveKill  bool             `json:"futile"`

	History []string `json:"story"`
}
