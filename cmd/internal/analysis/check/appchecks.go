package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/scheduler"
)

// checkApps submits each application of the scenario to an idle cluster with the settings of its submission time. It
// reports those that are rejected or can never get their containers, and adds the others to c.workloads.
func (c *checker) checkApps() {
	clusters := map[*hadoop.Settings]*idleCluster{c.settings: c.cluster}
	apps := c.scenario.Plan.Apps
	for start := 0; start < len(apps) && len(c.cluster.Nodes()) > 0; {
		submitTime := apps[start].SubmitTime
		end := start + 1
		for end < len(apps) && apps[end].SubmitTime == submitTime {
			end++
		}
		settings := c.scenario.FindEffectiveSettings(submitTime)
		if clusters[settings] == nil {
			clusters[settings] = c.buildCluster(settings)
		}
		c.checkSimultaneousApps(clusters[settings], start, end)
		start = end
	}
}

// checkSimultaneousApps checks the applications Plan.Apps[start:end], which count towards the limits on the number of
// applications together.
func (c *checker) checkSimultaneousApps(cluster *idleCluster, start, end int) {
	admitted := make([]*scheduler.App, end-start)
	for i, spec := range c.scenario.Plan.Apps[start:end] {
		app, err := cluster.submitApp(scheduler.Submission{
			Name:       spec.Name,
			Queue:      spec.Queue,
			User:       spec.User,
			Label:      spec.Label,
			Priority:   spec.Priority,
			AMResource: spec.AMResource,
		})
		if err != nil {
			c.addAppFinding(start+i, Finding{Code: "app-rejected", Text: "is rejected: " + err.Error()})
			continue
		}
		cluster.StartAttempt(app, 1, true)
		admitted[i] = app
	}
	for _, app := range slices.Backward(admitted) {
		if app != nil {
			cluster.EndAttempt(app)
		}
	}
	for i, app := range admitted {
		if app != nil {
			c.checkAppAlone(cluster, start+i, app)
			c.addWorkload(start+i, app)
			cluster.RemoveApp(app)
		}
	}
}

// checkAppAlone reports the first allocation failure of app, which is Plan.Apps[index], on the idle cluster.
func (c *checker) checkAppAlone(cluster *idleCluster, index int, app *scheduler.App) {
	spec := c.scenario.Plan.Apps[index]
	for _, demands := range listSimultaneousDemands(spec) {
		key := fmt.Sprintf("%p %q %q %q %v %q %v",
			cluster, app.QueuePath(), app.User, app.Label, app.AMResource, spec.Blacklist, demands)
		blocked, isKnown := c.failuresByProbe[key]
		if !isKnown {
			blocked = cluster.probeAllocation(app, spec.Blacklist, demands)
			c.failuresByProbe[key] = blocked
		}
		if blocked == nil {
			continue
		}
		if !slices.ContainsFunc(demands, func(demand taskDemand) bool { return !c.fitsOnAnyNode(demand.size) }) {
			c.addAppFinding(index, c.describeBlockedApp(blocked, app)) // Otherwise checkRequestsFitNodes reports it.
		}
		return
	}
}

func (c *checker) describeBlockedApp(blocked *allocationFailure, app *scheduler.App) Finding {
	finding := c.describeFailure(blocked, app.QueuePath())
	finding.Code = "app-blocked"
	switch {
	case blocked.rejection != nil:
		finding.Code = "app-rejected"
		finding.Text = "fails, because its request for tasks is rejected: " + finding.Text
	case blocked.amNode == nil:
		finding.Text = "never gets its AM container, even on an idle cluster: " + finding.Text
	case blocked.taskCount > 0:
		finding.Text = fmt.Sprintf("gets only %d of the task containers that it needs at the same time, even on an "+
			"idle cluster: %s", blocked.taskCount, finding.Text)
	default:
		finding.Text = "never gets a task container, even on an idle cluster: " + finding.Text
	}
	return finding
}

// addAppFinding adds finding, whose Text is a predicate, for Plan.Apps[index]. An entry with a count gets a
// finding only for its first application.
func (c *checker) addAppFinding(index int, finding Finding) {
	finding.Position = c.scenario.AppPosition(index)
	if c.seenAppFindings[finding] {
		return
	}
	c.seenAppFindings[finding] = true
	finding.Text = c.scenario.Plan.Apps[index].Name + " " + finding.Text
	c.addFinding(finding)
}

// listSimultaneousDemands returns each set of task containers that spec must hold at the same time to make progress:
// a whole gang, or else a single task. The first set is empty if spec has no task, so that its AM is still checked.
func listSimultaneousDemands(spec *am.Spec) (sets [][]taskDemand) {
	gangs := spec.ListGangs()
	for _, gang := range gangs {
		var demands []taskDemand
		for i := range gang {
			demands = append(demands, listStageDemands(spec, &gang[i])...)
		}
		sets = append(sets, demands)
	}
	for i := 0; gangs == nil && i < len(spec.Stages); i++ {
		for _, demand := range listStageDemands(spec, &spec.Stages[i]) {
			demand.count = 1
			sets = append(sets, []taskDemand{demand})
		}
	}
	if sets == nil {
		return [][]taskDemand{nil}
	}
	return sets
}

// listStageDemands returns one demand for stage or, with strict locality, one for each of its task groups.
func listStageDemands(spec *am.Spec, stage *am.Stage) (demands []taskDemand) {
	addDemand := func(taskCount int, requiredLocations []am.Location) {
		if taskCount > 0 {
			demands = append(demands, taskDemand{
				size:              spec.ComputeContainerSize(stage),
				label:             cmp.Or(stage.Label, spec.Label),
				count:             int32(min(taskCount, math.MaxInt32)),
				requiredLocations: requiredLocations,
			})
		}
	}
	if !stage.StrictLocality {
		addDemand(stage.TaskCount(), nil)
		return demands
	}
	for _, group := range stage.Groups {
		addDemand(group.TaskCount, group.PreferredLocations)
	}
	return demands
}
