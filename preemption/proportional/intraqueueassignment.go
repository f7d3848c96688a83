package proportional

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// This file corresponds to Hadoop's FifoIntraQueuePreemptionPlugin.

// intraQueueAssignment is the ideal distribution of a leaf's usage in one partition among its applications.
// It excludes AM containers, which intra-queue preemption never selects.
type intraQueueAssignment struct {
	leaf        *queueSnapshot
	partition   *scheduler.Partition
	apps        []*tempApp // In preemption order.
	usersByName map[string]*tempUser
}

// tempApp is the state of one application in an intraQueueAssignment: Hadoop's TempAppPerPartition.
type tempApp struct {
	source *capacity.App
	user   *tempUser

	used, amUsed  resources
	selected      resources // By earlier selectors.
	idealAssigned resources
	// toBePreemptedFromOthers is the deficit below idealAssigned that is not yet matched with another
	// application's excess.
	toBePreemptedFromOthers resources
	// toBePreempted is the most that this round may preempt from the application, and actuallyToBePreempted
	// is the part of that which is matched with another application's deficit.
	toBePreempted, actuallyToBePreempted resources
	victimTemplate                       preemption.Victim // Names the first matched application.
}

// tempUser is the state of one user in an intraQueueAssignment: Hadoop's TempUserPerPartition.
type tempUser struct {
	amUsed        resources
	usedDeductAM  resources
	limitDeductAM resources // The user limit minus amUsed.
	selected      resources // By earlier selectors.
	idealAssigned resources
	// remainingUsage is the total usage minus the selections of the intra-queue selector.
	remainingUsage resources
	// isExcessMatched is true once the usage above the user limit has been matched in full.
	isExcessMatched bool
}

// computeIntraQueueAssignment computes actuallyToBePreempted for the applications of leaf, and stores the
// result in the leaf's state for partition.
func (r *round) computeIntraQueueAssignment(leaf *queueSnapshot, partition *scheduler.Partition) *intraQueueAssignment {
	state := leaf.partitionState(partition)
	assignment := &intraQueueAssignment{leaf: leaf, partition: partition, usersByName: map[string]*tempUser{}}
	state.intraQueue = assignment
	activeApps := r.listActiveApps(leaf)
	allApps := slices.Concat(leaf.source.PendingApps(), activeApps)
	if len(allApps) < 2 {
		return assignment
	}
	reassignable := state.Used.Sub(state.toBePreempted)
	amUsedByUser := map[string]resources{}
	for _, app := range activeApps {
		if app.AMPartition == partition {
			reassignable = reassignable.Sub(app.AMResource)
			amUsedByUser[app.User] = amUsedByUser[app.User].Add(app.AMResource)
		}
	}
	var apps []*tempApp
	for _, app := range allApps {
		apps = append(apps, r.createTempApp(assignment, app, amUsedByUser[app.User]))
	}
	assignmentOrder, preemptionOrder := sortApps(apps, r.selectAppComparator(leaf))
	assignment.apps = preemptionOrder
	r.computeIdealAssignedPerApp(assignmentOrder, partition, reassignable)
	r.computeToBePreemptedPerApp(assignment)
	for _, beneficiary := range slices.Backward(assignment.apps) {
		if r.isPositive(beneficiary.toBePreemptedFromOthers) {
			for _, victim := range assignment.apps {
				r.matchDeficitWithExcess(beneficiary, victim)
			}
		}
	}
	return assignment
}

// createTempApp returns the state for app, and adds its user to assignment if necessary.
func (r *round) createTempApp(assignment *intraQueueAssignment, app *capacity.App, userAMUsed resources) *tempApp {
	partition := assignment.partition
	user := assignment.usersByName[app.User]
	if user == nil {
		userUsed := app.UserUsed(partition)
		user = &tempUser{
			amUsed:         userAMUsed,
			usedDeductAM:   userUsed.Sub(userAMUsed),
			limitDeductAM:  r.computeUserLimit(app, partition).Sub(userAMUsed),
			remainingUsage: userUsed,
		}
		assignment.usersByName[app.User] = user
	}
	created := &tempApp{source: app, user: user, used: app.PartitionUsage(partition).Used}
	if !app.WaitingForAMContainer && app.AMPartition == partition {
		created.amUsed = app.AMResource
	}
	return created
}

// computeIdealAssignedPerApp assigns each of apps in turn its whole demand, capped by its user's limit and by
// what remains of reassignable.
func (r *round) computeIdealAssignedPerApp(apps []*tempApp, partition *scheduler.Partition, reassignable resources) {
	for _, app := range apps {
		if !r.isPositive(reassignable) {
			return
		}
		if r.config.IntraQueue.ConservativeDRF && r.calculator.IsAnyMajorResourceZeroOrNegative(reassignable) {
			return
		}
		for _, selected := range r.selected {
			if selected.app == app.source.App && selected.requestedPartition == partition {
				app.selected = app.selected.Add(selected.resource)
			}
		}
		user := app.user
		user.selected = user.selected.Add(app.selected)
		if r.compareResources(user.idealAssigned, user.limitDeductAM) >= 0 {
			continue
		}
		retained := app.used.Sub(app.amUsed).Sub(app.selected)
		demand := retained.Add(app.source.PartitionUsage(partition).Pending)
		userHeadroom := user.limitDeductAM.Sub(user.idealAssigned)
		app.idealAssigned = r.minResource(reassignable, r.minResource(demand, userHeadroom))
		if r.compareResources(app.idealAssigned, retained) > 0 {
			app.toBePreemptedFromOthers = app.idealAssigned.Sub(retained)
		}
		user.idealAssigned = user.idealAssigned.Add(app.idealAssigned)
		reassignable = scheduler.SubtractNonNegative(reassignable, app.idealAssigned)
	}
}

// computeToBePreemptedPerApp distributes the leaf's MaxAllowableLimit, minus what is preempted for other
// queues, over the applications above their ideal shares, in preemption order.
func (r *round) computeToBePreemptedPerApp(assignment *intraQueueAssignment) {
	state := assignment.leaf.partitionState(assignment.partition)
	allowed := scheduler.MultiplyAndRoundDown(state.Guarantee, float64(r.config.IntraQueue.MaxAllowableLimit))
	if r.compareResources(allowed, state.toBePreempted) <= 0 {
		return
	}
	allowed = r.minResource(allowed.Sub(state.toBePreempted), r.totalPreemptionAllowed)
	for _, app := range assignment.apps {
		if !r.isPositive(allowed) || !r.isPositive(app.used) {
			continue
		}
		excess := scheduler.SubtractNonNegative(app.used.Sub(app.idealAssigned), app.selected)
		excess = scheduler.SubtractNonNegative(excess, app.amUsed)
		if !r.config.IntraQueue.PriorityFirst {
			excess = scheduler.SubtractNonNegative(excess, r.cluster.Config.MinimumAllocation)
		}
		excess = r.calculator.Max(r.cluster.ClusterResource, excess, resources{})
		app.toBePreempted = r.minResource(excess, allowed)
		allowed = scheduler.SubtractNonNegative(allowed, app.toBePreempted)
	}
}

// matchDeficitWithExcess moves as much of beneficiary.toBePreemptedFromOthers to victim.actuallyToBePreempted
// as victim.toBePreempted allows. If the two have the same user, victim must have the lower priority.
// Otherwise its user must be above the user limit, unless PriorityFirst is set.
func (r *round) matchDeficitWithExcess(beneficiary, victim *tempApp) {
	if beneficiary.toBePreemptedFromOthers.IsZero() || !r.isPositive(victim.toBePreempted) ||
		r.compareResources(victim.toBePreempted, victim.actuallyToBePreempted) <= 0 {
		return
	}
	preemptable := victim.toBePreempted.Sub(victim.actuallyToBePreempted)
	reason := messages.PreemptForAppPriority
	switch {
	case victim.user == beneficiary.user:
		if victim.source.Priority >= beneficiary.source.Priority {
			return
		}
	case r.compareResources(victim.user.usedDeductAM, victim.user.limitDeductAM) > 0:
		reason = messages.PreemptForUserLimit
		if victim.source.Priority == beneficiary.source.Priority {
			preemptable = r.capAtUserExcess(victim.user, preemptable)
		}
	case !r.config.IntraQueue.PriorityFirst:
		return
	}
	if !r.isPositive(preemptable) {
		return
	}
	amount := r.minResource(beneficiary.toBePreemptedFromOthers, preemptable)
	beneficiary.toBePreemptedFromOthers = beneficiary.toBePreemptedFromOthers.Sub(amount)
	victim.actuallyToBePreempted = victim.actuallyToBePreempted.Add(amount)
	if victim.victimTemplate.Beneficiary == nil {
		victim.victimTemplate = r.newVictimTemplate(reason, beneficiary.source.App)
	}
}

// capAtUserExcess caps preemptable at the usage of user above the user limit. After the first call in which
// the cap applies, the excess counts as zero, so nothing more is preempted from user at equal priority.
func (r *round) capAtUserExcess(user *tempUser, preemptable resources) resources {
	var excess resources
	if !user.isExcessMatched {
		excess = user.usedDeductAM.Sub(user.selected).Sub(user.limitDeductAM)
	}
	if r.compareResources(excess, preemptable) < 0 {
		user.isExcessMatched = true
		return excess
	}
	return preemptable
}
