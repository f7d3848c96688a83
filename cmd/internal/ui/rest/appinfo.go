package rest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
)

// notApplicable is what Hadoop reports for the current usage of an application that has ended.
const notApplicable = -1

// appInfo is Hadoop's AppInfo. It is a struct and not a jsonObject to save memory, because a response can contain all
// applications of a day.
type appInfo struct {
	ID                string  `json:"id"`
	User              string  `json:"user"`
	Name              string  `json:"name"`
	Queue             string  `json:"queue"`
	State             string  `json:"state"`
	FinalStatus       string  `json:"finalStatus"`
	Progress          float32 `json:"progress"`
	TrackingUI        string  `json:"trackingUI"`
	Diagnostics       string  `json:"diagnostics"`
	ClusterID         int64   `json:"clusterId"`
	ApplicationType   string  `json:"applicationType"`
	ApplicationTags   string  `json:"applicationTags"`
	Priority          int32   `json:"priority"`
	StartedTime       int64   `json:"startedTime"`
	LaunchTime        int64   `json:"launchTime"`
	FinishedTime      int64   `json:"finishedTime"`
	ElapsedTime       int64   `json:"elapsedTime"`
	AMHostHTTPAddress string  `json:"amHostHttpAddress,omitempty"`
	AMNodeID          string  `json:"masterNodeId,omitempty"`

	AllocatedMB            int64   `json:"allocatedMB"`
	AllocatedVCores        int64   `json:"allocatedVCores"`
	ReservedMB             int64   `json:"reservedMB"`
	ReservedVCores         int64   `json:"reservedVCores"`
	RunningContainers      int64   `json:"runningContainers"`
	MemorySeconds          int64   `json:"memorySeconds"`
	VCoreSeconds           int64   `json:"vcoreSeconds"`
	QueueUsagePercentage   float32 `json:"queueUsagePercentage"`
	ClusterUsagePercentage float32 `json:"clusterUsagePercentage"`

	PreemptedResourceMB        int64 `json:"preemptedResourceMB"`
	PreemptedResourceVCores    int64 `json:"preemptedResourceVCores"`
	NumNonAMContainerPreempted int64 `json:"numNonAMContainerPreempted"`
	NumAMContainerPreempted    int64 `json:"numAMContainerPreempted"`
	PreemptedMemorySeconds     int64 `json:"preemptedMemorySeconds"`
	PreemptedVCoreSeconds      int64 `json:"preemptedVcoreSeconds"`

	LogAggregationStatus   string `json:"logAggregationStatus"`
	UnmanagedApplication   bool   `json:"unmanagedApplication"`
	AppNodeLabelExpression string `json:"appNodeLabelExpression,omitempty"`
	AMNodeLabelExpression  string `json:"amNodeLabelExpression"`
}

// appInfoBuilder builds appInfo values. It caches what they need from the snapshot.
type appInfoBuilder struct {
	view               *clusterView
	guaranteeMBByQueue map[string]int64
	statusByApp        map[messages.AppID]rm.AppStatus
}

func newAppInfoBuilder(view *clusterView) *appInfoBuilder {
	builder := &appInfoBuilder{
		view:               view,
		guaranteeMBByQueue: map[string]int64{},
		statusByApp:        map[messages.AppID]rm.AppStatus{},
	}
	for _, queue := range view.snapshot.Queues {
		builder.guaranteeMBByQueue[queue.Path] = queue.Guarantee.MemoryMB
	}
	for _, status := range view.snapshot.Apps {
		builder.statusByApp[status.ID] = status
	}
	return builder
}

func (b *appInfoBuilder) buildAppInfo(appID messages.AppID) *appInfo {
	info := b.view.buildHistoricalAppInfo(appID)
	app := b.view.apps[appID]
	if app.hasEnded() {
		return info
	}
	status := b.statusByApp[appID] // Zero until the scheduler has admitted the application.
	info.AllocatedMB = status.Used.MemoryMB
	info.AllocatedVCores = status.Used.VCores
	info.RunningContainers = status.AllocatedContainerCount
	info.ReservedMB = status.Reserved.MemoryMB
	info.ReservedVCores = status.Reserved.VCores
	info.QueueUsagePercentage = computePercentage(status.Used.MemoryMB, b.guaranteeMBByQueue[app.queue])
	info.ClusterUsagePercentage = computePercentage(status.Used.MemoryMB, b.view.snapshot.ClusterResource.MemoryMB)
	return info
}

// buildHistoricalAppInfo sets the fields that come from the journal, and reports the current usage as notApplicable.
func (h *clusterHistory) buildHistoricalAppInfo(appID messages.AppID) *appInfo {
	common := &h.plan.Hadoop.Common
	app := h.apps[appID]
	spec := h.lookUpAppSpec(appID)
	resourceMillis := app.computeAggregateUsage(h.now)
	info := &appInfo{
		ID:              app.applicationID,
		User:            spec.User,
		Name:            app.displayName,
		Queue:           app.queue,
		State:           app.state,
		FinalStatus:     app.finalStatus(),
		Progress:        app.computeProgress(spec),
		TrackingUI:      "UNASSIGNED",
		Diagnostics:     app.diagnostics,
		ClusterID:       h.clusterTimestamp,
		ApplicationType: inferApplicationType(spec),
		Priority:        app.priority,
		StartedTime:     h.convertToUnixMillis(app.submitTime),
		LaunchTime:      h.convertToUnixMillis(app.launchTime),
		FinishedTime:    h.convertToUnixMillis(app.finishTime),
		ElapsedTime:     min(app.finishTime, h.now) - app.submitTime,

		AllocatedMB:       notApplicable,
		AllocatedVCores:   notApplicable,
		ReservedMB:        notApplicable,
		ReservedVCores:    notApplicable,
		RunningContainers: notApplicable,
		MemorySeconds:     resourceMillis.MemoryMB / messages.Second,
		VCoreSeconds:      resourceMillis.VCores / messages.Second,

		PreemptedResourceMB:        app.preempted.MemoryMB,
		PreemptedResourceVCores:    app.preempted.VCores,
		NumNonAMContainerPreempted: app.preemptedNonAMCount,
		NumAMContainerPreempted:    app.preemptedAMCount,
		PreemptedMemorySeconds:     app.preemptedResourceMillis.MemoryMB / messages.Second,
		PreemptedVCoreSeconds:      app.preemptedResourceMillis.VCores / messages.Second,

		LogAggregationStatus:   "DISABLED",
		AppNodeLabelExpression: spec.Label,
		AMNodeLabelExpression:  cmp.Or(common.AMNodeLabel, spec.Label, common.DefaultAMNodeLabel),
	}
	if app.amNodeID != 0 {
		hostName := h.lookUpNode(app.amNodeID).Name
		info.AMHostHTTPAddress = hostName + nodeHTTPPortSuffix
		info.AMNodeID = hostName + nodePortSuffix
	}
	return info
}

// lookUpAppSpec returns the description of appID. Ids start at 1.
func (h *clusterHistory) lookUpAppSpec(appID messages.AppID) *am.Spec {
	return h.control.Apps()[appID-1]
}

// computeProgress returns the percentage of the tasks in spec that have completed, or 100 once the application ends.
func (a *appRecord) computeProgress(spec *am.Spec) float32 {
	if a.hasEnded() {
		return 100
	}
	taskCount := int64(spec.TaskCount())
	return computePercentage(min(a.completedTaskCount, taskCount), taskCount)
}

// finalStatus returns Hadoop's FinalApplicationStatus.
func (a *appRecord) finalStatus() string {
	switch {
	case !a.hasEnded():
		return finalStatusUndefined
	case a.state == stateFinished:
		return finalStatusSucceeded
	}
	return a.state
}

// frameworkKinds lists the kinds whose name, in upper case, is the application type of the real framework.
var frameworkKinds = []string{"mapreduce", "spark", "tez"}

// inferApplicationType returns the type that the real framework for spec.Kind sets, or else YARN's default.
func inferApplicationType(spec *am.Spec) string {
	switch {
	case slices.Contains(frameworkKinds, spec.Kind):
		return strings.ToUpper(spec.Kind)
	case spec.Kind == "sls":
		return "MAPREDUCE"
	}
	return "YARN"
}
