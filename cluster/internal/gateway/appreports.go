package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

func (g *Gateway) buildClientProtocol() hadooprpc.Protocol {
	return hadooprpc.Protocol{
		"getNewApplication":           newQueryHandler(g, g.getNewApplication),
		"submitApplication":           hadooprpc.NewHandler(g.submitApplication),
		"forceKillApplication":        hadooprpc.NewHandler(g.forceKillApplication),
		"failApplicationAttempt":      hadooprpc.NewHandler(g.failApplicationAttempt),
		"getApplicationReport":        hadooprpc.NewHandler(g.getApplicationReport),
		"getApplications":             newQueryHandler(g, g.getApplications),
		"getApplicationAttemptReport": newQueryHandler(g, g.getApplicationAttemptReport),
		"getApplicationAttempts":      newQueryHandler(g, g.getApplicationAttempts),
		"getContainerReport":          newQueryHandler(g, g.getContainerReport),
		"getContainers":               newQueryHandler(g, g.getContainers),
		"signalToContainer":           hadooprpc.NewHandler(g.signalToContainer),
		"getClusterMetrics":           newSnapshotHandler(g, g.getClusterMetrics),
		"getClusterNodes":             newSnapshotHandler(g, g.getClusterNodes),
		"getQueueInfo":                newSnapshotHandler(g, g.getQueueInfo),
		"getQueueUserAcls":            newSnapshotHandler(g, g.getQueueUserAcls),
		"getClusterNodeLabels":        newQueryHandler(g, g.getClusterNodeLabels),
		"getResourceTypeInfo":         newQueryHandler(g, g.getResourceTypeInfo),
		"getResourceProfiles":         newQueryHandler(g, getResourceProfiles),
	}
}

// newQueryHandler returns the handler of a method that anyone may call, and that runs with the mutex held.
func newQueryHandler[Request any, RequestPointer interface {
	*Request
	proto.Message
}, Response proto.Message](g *Gateway, answer func(RequestPointer) (Response, error)) hadooprpc.Handler {
	return hadooprpc.NewHandler(func(_ context.Context, _ *hadooprpc.Caller, request RequestPointer) (Response, error) {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		return answer(request)
	})
}

// getApplicationReport gives the owner the token with which an unmanaged ApplicationMaster registers.
func (g *Gateway) getApplicationReport(
	_ context.Context, caller *hadooprpc.Caller, request *pb.GetApplicationReportRequest,
) (*pb.GetApplicationReportResponse, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	record, err := g.findApp(request.ApplicationId)
	if err != nil {
		return nil, err
	}
	report := g.buildAppReport(record)
	awaitsAM := record.submission.GetUnmanagedAm() && record.state == pb.YarnApplicationState_ACCEPTED
	if awaitsAM && g.checkOwner(caller) == nil {
		report.AmRmToken = g.issueAMRMToken(record, 1)
	}
	return &pb.GetApplicationReportResponse{ApplicationReport: report}, nil
}

func (g *Gateway) getApplications(request *pb.GetApplicationsRequest) (*pb.GetApplicationsResponse, error) {
	response := &pb.GetApplicationsResponse{}
	for _, record := range g.listApps() {
		isBelowLimit := request.Limit == nil || int64(len(response.Applications)) < request.GetLimit()
		if isBelowLimit && record.matchesFilters(request) {
			response.Applications = append(response.Applications, g.buildAppReport(record))
		}
	}
	return response, nil
}

// matchesFilter reports whether filter is empty, or isMatch is true for one of its values.
func matchesFilter[Value any](filter []Value, isMatch func(Value) bool) bool {
	return len(filter) == 0 || slices.ContainsFunc(filter, isMatch)
}

func (a *app) matchesFilters(request *pb.GetApplicationsRequest) bool {
	hasType := func(name string) bool { return strings.EqualFold(name, a.submission.GetApplicationType()) }
	hasTag := func(tag string) bool { return slices.Contains(a.submission.GetApplicationTags(), tag) }
	isInQueue := func(queue string) bool {
		return scheduler.IsInSubtree(a.queue, scheduler.FullPath(queue)) || scheduler.ShortName(a.queue) == queue
	}
	return matchesFilter(request.ApplicationStates, func(s pb.YarnApplicationState) bool { return s == a.state }) &&
		matchesFilter(request.Users, func(user string) bool { return user == a.user }) &&
		matchesFilter(request.ApplicationTypes, hasType) &&
		matchesFilter(request.ApplicationTags, hasTag) &&
		matchesFilter(request.Queues, isInQueue) &&
		(request.Name == nil || request.GetName() == a.name)
}

// buildAppReport copies each value, because the response is encoded after the mutex is released.
func (g *Gateway) buildAppReport(record *app) *pb.ApplicationReport {
	last := record.ensureLastAttempt()
	progress := last.progress
	if record.hasEnded() {
		progress = 1
	}
	return &pb.ApplicationReport{
		ApplicationId:               record.hadoopID.encodeID(),
		User:                        new(record.user),
		Queue:                       new(record.queue),
		Name:                        new(record.name),
		Host:                        new(last.host),
		RpcPort:                     new(last.rpcPort),
		YarnApplicationState:        new(record.state),
		TrackingUrl:                 new(cmp.Or(last.trackingURL, "N/A")),
		OriginalTrackingUrl:         new(cmp.Or(last.trackingURL, "N/A")),
		Diagnostics:                 new(record.diagnostics),
		SubmitTime:                  g.convertToUnixTime(record.submitTime),
		StartTime:                   g.convertToUnixTime(record.submitTime),
		LaunchTime:                  g.convertToUnixTime(record.launchTime),
		FinishTime:                  g.convertToUnixTime(record.endTime),
		FinalApplicationStatus:      new(record.finalStatus),
		AppResourceUsage:            g.buildUsageReport(record),
		CurrentApplicationAttemptId: record.hadoopID.encodeAttemptID(last.number),
		Progress:                    &progress,
		ApplicationType:             new(record.submission.GetApplicationType()),
		ApplicationTags:             record.submission.GetApplicationTags(),
		UnmanagedApplication:        new(record.submission.GetUnmanagedAm()),
		Priority:                    &pb.Priority{Priority: new(record.submission.GetPriority().GetPriority())},
	}
}

func (g *Gateway) buildUsageReport(record *app) *pb.ApplicationResourceUsageReport {
	usage := record.usage
	usage.addUsage(g.now, messages.Resources{})
	memorySeconds := usage.memoryMs / messages.Second
	vcoreSeconds := usage.vcoresMs / messages.Second
	return &pb.ApplicationResourceUsageReport{
		NumUsedContainers:     new(int32(len(record.listAllocatedContainers()))),
		NumReservedContainers: new(int32(0)),
		UsedResources:         g.encodeResource(usage.current),
		ReservedResources:     g.encodeResource(messages.Resources{}),
		NeededResources:       g.encodeResource(usage.current),
		MemorySeconds:         &memorySeconds,
		VcoreSeconds:          &vcoreSeconds,
		ApplicationResourceUsageMap: []*pb.StringLongMap{
			{Key: new(memoryTypeName), Value: &memorySeconds},
			{Key: new("vcores"), Value: &vcoreSeconds},
		},
	}
}

func (a *app) listAllocatedContainers() []*container {
	containers := slices.Collect(maps.Values(a.containers))
	return slices.DeleteFunc(containers, func(c *container) bool { return !c.isAllocated })
}

func (g *Gateway) getApplicationAttemptReport(
	request *pb.GetApplicationAttemptReportRequest,
) (*pb.GetApplicationAttemptReportResponse, error) {
	record, err := g.findAttempt(request.ApplicationAttemptId)
	if err != nil {
		return nil, err
	}
	return &pb.GetApplicationAttemptReportResponse{ApplicationAttemptReport: g.buildAttemptReport(record)}, nil
}

func (g *Gateway) getApplicationAttempts(
	request *pb.GetApplicationAttemptsRequest,
) (*pb.GetApplicationAttemptsResponse, error) {
	record, err := g.findApp(request.ApplicationId)
	if err != nil {
		return nil, err
	}
	response := &pb.GetApplicationAttemptsResponse{}
	for _, attempt := range record.attempts {
		response.ApplicationAttempts = append(response.ApplicationAttempts, g.buildAttemptReport(attempt))
	}
	return response, nil
}

func (g *Gateway) buildAttemptReport(record *attempt) *pb.ApplicationAttemptReport {
	report := &pb.ApplicationAttemptReport{
		ApplicationAttemptId:        record.app.hadoopID.encodeAttemptID(record.number),
		Host:                        new(record.host),
		RpcPort:                     new(record.rpcPort),
		TrackingUrl:                 new(cmp.Or(record.trackingURL, "N/A")),
		OriginalTrackingUrl:         new(cmp.Or(record.trackingURL, "N/A")),
		Diagnostics:                 new(record.finishRequest.GetDiagnostics()),
		YarnApplicationAttemptState: new(record.state),
		StartTime:                   g.convertToUnixTime(record.startTime),
		FinishTime:                  g.convertToUnixTime(record.endTime),
	}
	if record.amContainer != nil {
		report.AmContainerId = record.amContainer.encodeID()
		if record.state == pb.YarnApplicationAttemptState_APP_ATTEMPT_FAILED {
			report.Diagnostics = new(record.describeAMExit())
		}
	}
	return report
}

func (t *attempt) describeAMExit() string {
	cause := t.amContainer.cause
	if t.amContainer.hasExited {
		cause = t.amContainer.exitCause
	}
	exitStatus, diagnostics := t.amContainer.describeExit(cause)
	return fmt.Sprintf("AM container %s exited with exitCode: %d. %s", t.amContainer, exitStatus, diagnostics)
}

func (g *Gateway) getContainerReport(request *pb.GetContainerReportRequest) (*pb.GetContainerReportResponse, error) {
	record, err := g.findContainer(request.ContainerId)
	if err != nil {
		return nil, err
	}
	return &pb.GetContainerReportResponse{ContainerReport: g.buildContainerReport(record)}, nil
}

// getContainers returns only the allocated containers, as a ResourceManager without a timeline server does.
func (g *Gateway) getContainers(request *pb.GetContainersRequest) (*pb.GetContainersResponse, error) {
	attempt, err := g.findAttempt(request.ApplicationAttemptId)
	if err != nil {
		return nil, err
	}
	containers := attempt.app.listAllocatedContainers()
	slices.SortFunc(containers, func(a, b *container) int { return cmp.Compare(a.id, b.id) })
	response := &pb.GetContainersResponse{}
	for _, record := range containers {
		if record.attempt == attempt {
			response.Containers = append(response.Containers, g.buildContainerReport(record))
		}
	}
	return response, nil
}

func (g *Gateway) buildContainerReport(record *container) *pb.ContainerReport {
	report := &pb.ContainerReport{
		ContainerId:     record.encodeID(),
		Resource:        g.encodeResource(record.grant.Size.ToResources()),
		NodeId:          g.encodeNodeID(record.grant.NodeID()),
		Priority:        &pb.Priority{Priority: new(record.attempt.priorities.findKey(record.grant.Priority).priority)},
		CreationTime:    g.convertToUnixTime(record.grant.GrantedAt),
		FinishTime:      g.convertToUnixTime(record.endTime),
		DiagnosticsInfo: new(""),
		LogUrl:          new("N/A"),
		ContainerState:  pb.ContainerState_C_RUNNING.Enum(),
		NodeHttpAddress: new("http://" + g.formatNodeAddress(record.grant.NodeID())),
	}
	if record.stopProcess != nil {
		report.LogUrl = new((&url.URL{Scheme: "file", Path: g.locateLogs(record)}).String())
	}
	if record.endTime != 0 {
		exitStatus, diagnostics := record.describeExit(record.cause)
		report.ContainerState = pb.ContainerState_C_COMPLETE.Enum()
		report.ContainerExitStatus = &exitStatus
		report.DiagnosticsInfo = &diagnostics
	}
	return report
}
