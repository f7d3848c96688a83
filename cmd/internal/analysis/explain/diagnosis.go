package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// diagnosis holds the constraints that block an application at one time, and the changes that might remove them.
type diagnosis struct {
	reason            messages.WaitReason
	requestText       string // Describes the pending request at the end of the headline.
	pendingCount      int64  // The pending containers of that request.
	waitingForAM      bool
	causes            []Cause
	mechanisms        []Mechanism
	holders           []ResourceHolder
	preemptionStatus  string
	preemptionDetails Description
	candidates        []candidateFix
}

// diagnosisContext is the state of a simulation at one time, from which the diagnosis of one application is built.
// Its describe methods also propose the candidate fixes for what they describe.
type diagnosisContext struct {
	diagnosis
	resourceView
	scenario   *scenario.Scenario
	settings   *hadoop.Settings // Those in effect at now.
	now        messages.Time
	simulator  *cluster.Simulator
	cluster    *scheduler.ClusterState // Nil while the ResourceManager is down.
	allApps    []*scheduler.App        // All applications of cluster, in submission order.
	app        *scheduler.App
	request    *scheduler.PriorityRequests
	constraint *scheduler.BlockingConstraint // The first one that blocks request.
	explainer  schedulerExplainer
}

// schedulerExplainer is the part of a diagnosis that differs between the Capacity Scheduler and the Fair Scheduler.
type schedulerExplainer interface {
	// describeLimit describes a queue limit or a user limit, and proposes fixes for it.
	describeLimit(constraint *scheduler.BlockingConstraint) Description
	// describePreemptionStatus describes the status that the preemption policy reports, and proposes fixes for it.
	describePreemptionStatus(report *preemption.StatusReport) Description
	// proposeShareFixes proposes changes that give the application a larger share of a full cluster.
	proposeShareFixes()
	// proposeAllocationRateFixes proposes changes that allocate available resources sooner, and returns the current
	// settings.
	proposeAllocationRateFixes() []Setting
}

// isSchedulerLimit reports whether reason is a configured limit of a queue or a user.
func isSchedulerLimit(reason messages.WaitReason) bool {
	return reason >= messages.ReasonMaxRunningApps && reason <= messages.ReasonQueueMax
}

// isNodeConstraint reports whether reason concerns the available resources of the registered nodes.
func isNodeConstraint(reason messages.WaitReason) bool {
	return reason >= messages.ReasonPartition && reason <= messages.ReasonBehindOthers
}

// diagnoseApp queries the scheduler and the preemption monitor of run about application appID. wait is the journal's
// wait at that time, or nil. It is the only evidence that the ApplicationMaster has stopped sending heartbeats.
func diagnoseApp(run *simulation, appID messages.AppID, wait *waiting.Wait) *diagnosis {
	resourceManager := run.simulator.ResourceManager()
	d := &diagnosisContext{
		diagnosis: diagnosis{preemptionStatus: messages.PreemptionNotNeeded.String()},
		scenario:  run.scenario,
		settings:  run.scenario.FindEffectiveSettings(run.now),
		now:       run.now,
		simulator: run.simulator,
		cluster:   resourceManager.ClusterState(),
		app:       resourceManager.FindApp(appID),
	}
	d.diagnoseLostMessages(wait)
	if d.reason == messages.ReasonNone && d.app != nil {
		d.diagnosePendingRequest()
	}
	d.detectMechanisms()
	return &d.diagnosis
}

// diagnosePendingRequest describes the constraints that the scheduler reports for d.app, if there are any.
func (d *diagnosisContext) diagnosePendingRequest() {
	constraints := d.cluster.FindBlockingConstraints(d.app)
	if len(constraints) == 0 {
		return
	}
	d.constraint = &constraints[0]
	resourceManager := d.simulator.ResourceManager()
	for i := range messages.AppID(len(d.scenario.Plan.Apps)) {
		if app := resourceManager.FindApp(i + 1); app != nil {
			d.allApps = append(d.allApps, app)
		}
	}
	d.explainer = d.newSchedulerExplainer()
	d.selectRequest(constraints)
	d.diagnoseUnreachableNodes(constraints[0].Reason)
	if d.reason != messages.ReasonUnreachable {
		d.describeConstraints(constraints, resourceManager.PreemptionMonitor().ComputeStatus(d.app))
	}
}

func (d *diagnosisContext) newSchedulerExplainer() schedulerExplainer {
	if config, ok := d.settings.Scheduler.(*fair.Config); ok {
		return &fairExplainer{diagnosisContext: d, config: config, scheduler: d.cluster.Scheduler.(*fair.Scheduler)}
	}
	capacityApp := capacity.LookupAttempt(d.app)
	return &capacityExplainer{
		diagnosisContext: d,
		config:           d.settings.Scheduler.(*capacity.Config),
		capacityApp:      capacityApp,
		leaf:             capacityApp.LeafQueue,
	}
}

// selectRequest determines the pending request that constraints block, and the resource types that are scarce for it.
func (d *diagnosisContext) selectRequest(constraints []scheduler.BlockingConstraint) {
	requests := d.app.PendingRequests()
	requestIndex := slices.IndexFunc(requests, func(request *scheduler.PriorityRequests) bool {
		return request.Capability == constraints[0].Requested
	})
	d.request = requests[max(requestIndex, 0)]
	d.pendingCount = int64(d.request.Count)
	d.waitingForAM = d.app.WaitingForAMContainer
	d.commonConfig = &d.cluster.Config
	for dimension := vcoresDimension; dimension < d.commonConfig.Calculator.DimensionCount(); dimension++ {
		if d.isDimensionScarce(dimension, constraints) {
			d.scarceDimensions = append(d.scarceDimensions, dimension)
		}
	}
	capability := d.formatResources(d.request.Capability)
	if d.waitingForAM {
		d.requestText = " for its ApplicationMaster container of " + capability
	} else {
		d.requestText = fmt.Sprintf(" for %s of %s, with %d allocated",
			textformat.FormatCount(d.pendingCount, "container"), capability, d.app.NumContainers())
	}
}

// isDimensionScarce reports whether the request exceeds a limit in dimension, or is blocked by the nodes while one
// of them has enough memory but too little of dimension.
func (d *diagnosisContext) isDimensionScarce(dimension int, constraints []scheduler.BlockingConstraint) bool {
	requested := d.request.Capability.AmountAt(dimension)
	exceedsLimit := func(constraint scheduler.BlockingConstraint) bool {
		return constraint.Reason > messages.ReasonMaxRunningApps && requested > 0 &&
			constraint.Used.AmountAt(dimension)+requested > constraint.Limit.AmountAt(dimension)
	}
	lacksDimension := func(node *scheduler.Node) bool {
		available := node.Unallocated
		return available.MemoryMB >= d.request.Capability.MemoryMB && available.AmountAt(dimension) < requested
	}
	hasNodeConstraint := isNodeConstraint(constraints[len(constraints)-1].Reason)
	return slices.ContainsFunc(constraints, exceedsLimit) ||
		hasNodeConstraint && slices.ContainsFunc(d.cluster.Nodes(), lacksDimension)
}

// describeConstraints completes the diagnosis from the answers of the scheduler and the preemption monitor.
func (d *diagnosisContext) describeConstraints(
	constraints []scheduler.BlockingConstraint, report preemption.StatusReport,
) {
	primary := &constraints[0]
	d.reason = primary.Reason
	d.preemptionStatus = report.Status.String()
	d.holders = selectHolders(d.collectAllocations(d.reason), d.reason, primary.Queue, d.app.User, &d.resourceView)
	for i := range constraints {
		constraint := &constraints[i]
		candidateCount := len(d.candidates)
		cause := d.describeCause(constraint)
		repeatsPrimary := constraint.Used == primary.Used && constraint.Limit == primary.Limit
		if i > 0 && constraint.Reason == messages.ReasonUserAMLimit && repeatsPrimary {
			cause.Description = Description{
				Text: "The user's ApplicationMaster limit equals the queue's limit, and is also reached.",
			}
		}
		if i > 0 && !isNodeConstraint(primary.Reason) {
			// A fix for a later constraint has no effect until the primary limit is raised.
			d.candidates = d.candidates[:candidateCount]
		}
		d.causes = append(d.causes, cause)
	}
	d.preemptionDetails = d.describePreemption(&report)
	if d.reason != messages.ReasonNoNodes {
		d.proposeAdditionalNodes()
	}
}

func (d *diagnosisContext) describeCause(constraint *scheduler.BlockingConstraint) Cause {
	cause := Cause{
		Reason:  constraint.Reason.String(),
		Queue:   constraint.Queue,
		UsedMB:  constraint.Used.MemoryMB,
		LimitMB: constraint.Limit.MemoryMB,
	}
	if isSchedulerLimit(constraint.Reason) {
		cause.Description = d.explainer.describeLimit(constraint)
	} else {
		cause.Description = d.describeNodeConstraint(constraint)
	}
	if dimension := d.cluster.FindBindingDimension(constraint); dimension > 0 {
		cause.Resource = d.commonConfig.ResourceTypeName(dimension)
		cause.Used = constraint.Used.AmountAt(dimension)
		cause.Limit = constraint.Limit.AmountAt(dimension)
		cause.Text += fmt.Sprintf(" The resource that binds is %s, not memory.", cause.Resource)
	}
	return cause
}

// fitsOnNode reports whether the available resources of node suffice for one container of the request.
func (d *diagnosisContext) fitsOnNode(node *scheduler.Node) bool {
	return d.commonConfig.Calculator.FitsIn(d.request.Capability, node.Unallocated)
}
