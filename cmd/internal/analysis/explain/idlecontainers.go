package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file detects the mechanisms in which applications hold containers that run no task.

const slowStartKey = "mapreduce.job.reduce.slowstart.completedmaps"

// idleAllocation is the idle containers of one application that count toward the constraint.
type idleAllocation struct {
	app            *scheduler.App
	containerCount int
	resources      messages.Resources
}

// listIdleAllocations returns the applications that hold containers which are idle for reason. It returns nil if
// releasing all of those would not make up for one requested container.
func (d *diagnosisContext) listIdleAllocations(reason am.IdleReason) (idleApps []idleAllocation) {
	var total messages.Resources
	for _, app := range d.allApps {
		role := d.simulator.FindApplicationMaster(app.ID)
		if role == nil || d.isOnlyDelayedByOrder() {
			continue
		}
		idle := idleAllocation{app: app}
		for id, idleReason := range role.ListIdleContainers() {
			container := app.FindContainer(id)
			if idleReason == reason && container != nil && d.countsTowardConstraint(app, container.Node) {
				idle.containerCount++
				idle.resources = idle.resources.Add(container.Resource)
			}
		}
		if idle.containerCount > 0 {
			idleApps = append(idleApps, idle)
			total = total.Add(idle.resources)
		}
	}
	if d.computeRatio(total, d.request.Capability) < 1 {
		return nil
	}
	return idleApps
}

// describeIdleAllocations returns text with a line for each of the first idleApps.
func (d *diagnosisContext) describeIdleAllocations(text string, idleApps []idleAllocation) *Description {
	description := &Description{Text: text}
	for _, idle := range idleApps[:min(len(idleApps), maxListedHolders)] {
		line := fmt.Sprintf("%s: %s in %s", idle.app.Name, d.formatResources(idle.resources),
			textformat.FormatCount(idle.containerCount, "idle container"))
		if pending := idle.app.PendingResources(); !pending.IsZero() {
			line += fmt.Sprintf(", and %s pending", d.formatResources(pending))
		}
		description.Formulas = append(description.Formulas, line)
	}
	return description
}

func (d *diagnosisContext) includesOwnApp(idleApps []idleAllocation) bool {
	return slices.ContainsFunc(idleApps, func(idle idleAllocation) bool { return idle.app == d.app })
}

func formatHolderNames(idleApps []idleAllocation) string {
	var names []string
	for _, idle := range idleApps {
		names = append(names, idle.app.Name)
	}
	return formatNames(names)
}

// proposeForHolders proposes the same change for every application in idleApps. fieldsAndValues alternates the
// scenario's fields and their values.
func (d *diagnosisContext) proposeForHolders(cost int, idleApps []idleAllocation, fieldsAndValues ...any) {
	var changes []any
	for _, idle := range idleApps {
		entry, keyPrefix := d.findScenarioEntry(idle.app)
		if entry == nil {
			continue
		}
		for pair := range slices.Chunk(fieldsAndValues, 2) {
			changes = append(changes, fmt.Sprint(keyPrefix, pair[0]), pair[1])
		}
	}
	d.proposeFix(cost, changes...)
}

// detectGangDeadlock finds several gangs that each hold a part of their containers.
func (d *diagnosisContext) detectGangDeadlock() *Description {
	idleApps := d.listIdleAllocations(am.IdleUntilGang)
	if len(idleApps) < 2 {
		return nil
	}
	text := fmt.Sprintf("%s each hold a part of their gang, and wait for the containers that the others hold. A gang "+
		"runs no task until it has all its containers, so this does not resolve itself.", formatHolderNames(idleApps))
	return d.describeGangTimeouts(text, idleApps)
}

// detectPartialGang finds a single gang that holds a part of its containers.
func (d *diagnosisContext) detectPartialGang() *Description {
	idleApps := d.listIdleAllocations(am.IdleUntilGang)
	if len(idleApps) != 1 {
		return nil
	}
	text := fmt.Sprintf("%s holds a part of its gang, and runs no task until it has all its containers.",
		idleApps[0].app.Name)
	return d.describeGangTimeouts(text, idleApps)
}

// describeGangTimeouts describes idleApps, and proposes a timeout for the gangs that have none.
func (d *diagnosisContext) describeGangTimeouts(text string, idleApps []idleAllocation) *Description {
	description := d.describeIdleAllocations(text, idleApps)
	withoutTimeout := slices.DeleteFunc(slices.Clone(idleApps), func(idle idleAllocation) bool {
		return d.lookupSpec(idle.app).GangTimeout > 0
	})
	if len(withoutTimeout) > 0 && (len(idleApps) > 1 || !d.includesOwnApp(idleApps)) {
		description.Text += " With a timeout, a gang releases its part and tries again later."
		for _, timeout := range [...]string{"1m", "10s"} {
			d.proposeForHolders(costTargeted, withoutTimeout, "timeout", timeout)
		}
	}
	return description
}

// detectIdleReducers finds reduces that were allocated before the last map of their job has finished.
func (d *diagnosisContext) detectIdleReducers() *Description {
	idleApps := d.listIdleAllocations(am.IdleUntilMaps)
	if idleApps == nil {
		return nil
	}
	text := fmt.Sprintf("Reducers of %s hold containers, and do nothing until the last map of their job has finished.",
		formatHolderNames(idleApps))
	if d.includesOwnApp(idleApps) {
		text = "The app's own reducers hold the resources that its maps wait for, and do nothing until the last map " +
			"has finished." + d.describeMisleadingHeadroom()
	}
	description := d.describeIdleAllocations(text, idleApps)
	description.Settings = []Setting{d.lookupProperty(slowStartKey, d.settings.ReduceSlowStart)}
	d.proposeFix(costTargeted, slowStartKey, 1)
	d.proposeForHolders(costTargeted+1, idleApps, "slow_start", "100%")
	return description
}

// describeMisleadingHeadroom returns a sentence if the headroom of d.app suggests that a map fits, and otherwise "".
func (d *diagnosisContext) describeMisleadingHeadroom() string {
	headroom := d.cluster.ComputeHeadroom(d.app)
	if headroom.MemoryMB < d.request.Capability.MemoryMB {
		return ""
	}
	var blacklistedNodes []string
	for _, node := range d.cluster.Nodes() {
		if d.app.IsNodeBlacklisted(node) && d.fitsOnNode(node) {
			blacklistedNodes = append(blacklistedNodes, node.Name)
		}
	}
	unusable := "resources that a map cannot use"
	if blacklistedNodes != nil {
		unusable = "the blacklisted " + formatNames(blacklistedNodes)
	}
	return fmt.Sprintf(" Its headroom of %s counts %s, so its ApplicationMaster delays preempting them.",
		d.formatResources(headroom), unusable)
}

// detectIdleExecutors finds other applications that keep containers without a task.
func (d *diagnosisContext) detectIdleExecutors() *Description {
	idleApps := slices.DeleteFunc(d.listIdleAllocations(am.IdleWithoutTask), func(idle idleAllocation) bool {
		return idle.app == d.app
	})
	var idleMB, heldMB int64
	for _, idle := range idleApps {
		idleMB += idle.resources.MemoryMB
	}
	for _, holder := range d.holders {
		heldMB += holder.MemoryMB
	}
	const minIdleFraction = 0.2 // A few executors are idle at any time, while they start or are between two tasks.
	if len(idleApps) == 0 || float64(idleMB) < minIdleFraction*float64(heldMB) {
		return nil
	}
	d.proposeForHolders(costTargeted+1, idleApps, "hold", "10s")
	d.proposeForHolders(costTargeted+2, idleApps, "hold", "10s", "shuffle_service", true)
	text := fmt.Sprintf("Executors of %s hold containers and run no task. An executor is kept until "+
		"its idle timeout, for as long as it stores shuffle output, and always with static allocation.",
		formatHolderNames(idleApps))
	return d.describeIdleAllocations(text, idleApps)
}
