package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/cluster/internal/launcher"
	"github.com/yarnlab/yarnlab/messages"
)

// empty stands for a request or response of which no field is used.
type empty = emptypb.Empty

// newRealAppID returns the id of a real application. A client gets it before the run assigns an AppID, so real
// applications have their own numbers. Their cluster timestamp is one above that of the emulated ones.
func (g *Gateway) newRealAppID(number int32) applicationID {
	return applicationID{clusterTimestamp: g.config.StartTime.UnixMilli() + 1, number: number}
}

func (g *Gateway) getNewApplication(*empty) (*pb.GetNewApplicationResponse, error) {
	g.lastAppNumber++
	return &pb.GetNewApplicationResponse{
		ApplicationId:     g.newRealAppID(g.lastAppNumber).encodeID(),
		MaximumCapability: g.encodeResource(g.computeMaxAllocation()),
	}, nil
}

// computeMaxAllocation returns the configured maximum or, as in Hadoop, the largest node if that is smaller.
func (g *Gateway) computeMaxAllocation() messages.Resources {
	largest := messages.Resources{Custom: g.maxAllocation.Custom}
	for _, node := range g.config.Plan.Nodes {
		largest = largest.Max(node.Capability)
	}
	for _, node := range g.nodes {
		largest = largest.Max(node.capability)
	}
	if largest.MemoryMB == 0 {
		return g.maxAllocation
	}
	return g.maxAllocation.Min(largest)
}

func (g *Gateway) submitApplication(
	_ context.Context, caller *hadooprpc.Caller, request *pb.SubmitApplicationRequest,
) (*empty, error) {
	if err := g.requireOwner(caller, "submit an application"); err != nil {
		return nil, err
	}
	submission := request.GetApplicationSubmissionContext()
	user := cmp.Or(caller.User, findOSUserName())
	text, err := g.formatAppEntry(submission, user)
	if err != nil {
		return nil, err
	}
	g.submitMutex.Lock()
	defer g.submitMutex.Unlock()
	record, err := g.createRealApp(submission, user)
	if record == nil {
		return &empty{}, err
	}
	appIDs, err := g.config.Runtime.AddApps(text)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.pendingAppNumber = 0
	if err != nil {
		delete(g.appsByHadoopID, record.hadoopID)
		return nil, hadooprpc.NewException(classYarn, "cannot submit %s: %v", record.hadoopID, err)
	}
	g.bindApp(record, appIDs[0])
	return &empty{}, nil
}

// createRealApp returns neither a record nor an error for a repeated submission, which Hadoop ignores too.
func (g *Gateway) createRealApp(submission *pb.ApplicationSubmissionContext, user string) (*app, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	hadoopID := decodeApplicationID(submission.GetApplicationId())
	if hadoopID != g.newRealAppID(hadoopID.number) || hadoopID.number < 1 || hadoopID.number > g.lastAppNumber {
		return nil, hadooprpc.NewException(classYarn, "%s is not an id from getNewApplication", hadoopID)
	}
	if g.appsByHadoopID[hadoopID] != nil {
		return nil, nil
	}
	record := g.createApp(hadoopID, submission.GetApplicationName(), user, submission.GetQueue())
	record.submission = submission
	record.localizer = launcher.NewLocalizer(filepath.Join(g.locateAppData(record), "filecache"))
	g.pendingAppNumber = hadoopID.number
	return record, nil
}

// formatAppEntry returns the scenario's entry for submission, in JSON. It has no command: the gateway keeps that.
func (g *Gateway) formatAppEntry(submission *pb.ApplicationSubmissionContext, user string) (string, error) {
	capability := submission.GetResource()
	label := submission.GetNodeLabelExpression()
	if requests := submission.GetAmContainerResourceRequest(); len(requests) > 0 {
		capability = requests[0].Capability
		label = cmp.Or(label, requests[0].GetNodeLabelExpression())
	}
	if capability == nil && !submission.GetUnmanagedAm() {
		return "", hadooprpc.NewException(classInvalidResource, "the submission has no resources for the AM container")
	}
	resources, err := g.decodeResource(capability)
	if err != nil {
		return "", err
	}
	resources = resources.Max(messages.Resources{MemoryMB: 1, VCores: 1})
	amEntry := map[string]any{"memory": fmt.Sprintf("%dMiB", resources.MemoryMB), "vcores": resources.VCores}
	customAmounts := map[string]int64{}
	for i, name := range g.config.Plan.Hadoop.ResourceTypes {
		customAmounts[name] = resources.Custom[i]
		amEntry["resources"] = customAmounts
	}
	entry := map[string]any{
		"name":  decodeApplicationID(submission.GetApplicationId()).String(),
		"kind":  am.KindHadoop,
		"queue": cmp.Or(submission.GetQueue(), "default"),
		"user":  user,
		"am":    amEntry,
		"options": map[string]string{
			am.OptionUnmanaged:   strconv.FormatBool(submission.GetUnmanagedAm()),
			am.OptionMaxAttempts: strconv.Itoa(int(max(submission.GetMaxAppAttempts(), 0))),
		},
	}
	if label != "" {
		entry["label"] = label
	}
	if priority := submission.GetPriority(); priority != nil {
		entry["priority"] = priority.GetPriority()
	}
	text, err := json.Marshal(entry)
	return string(text), err
}

// forceKillApplication reports completion only once the application has ended. The client repeats the call until then.
func (g *Gateway) forceKillApplication(
	_ context.Context, caller *hadooprpc.Caller, request *pb.KillApplicationRequest,
) (*pb.KillApplicationResponse, error) {
	if err := g.requireOwner(caller, "kill an application"); err != nil {
		return nil, err
	}
	g.mutex.Lock()
	record, err := g.findApp(request.ApplicationId)
	hasEnded := err == nil && record.hasEnded()
	needsKill := err == nil && !hasEnded && record.submitTime != 0 && !record.isKillRequested
	if needsKill {
		record.isKillRequested = true
	}
	g.mutex.Unlock()
	if needsKill {
		err = g.config.Runtime.KillApp(record.id)
	}
	return &pb.KillApplicationResponse{IsKillCompleted: &hasEnded}, err
}

// failApplicationAttempt crashes the ApplicationMaster if the attempt is the running one.
func (g *Gateway) failApplicationAttempt(
	_ context.Context, caller *hadooprpc.Caller, request *pb.FailApplicationAttemptRequest,
) (*empty, error) {
	if err := g.requireOwner(caller, "fail an attempt"); err != nil {
		return nil, err
	}
	g.mutex.Lock()
	record, err := g.findAttempt(request.ApplicationAttemptId)
	isRunning := err == nil && record.endTime == 0
	g.mutex.Unlock()
	if isRunning {
		err = g.config.Runtime.Crash(messages.AMAddr(record.app.id), messages.Second)
	}
	return &empty{}, err
}

// refreshQueues applies the scheduler's configuration as the scenario's files have it now.
func (g *Gateway) refreshQueues(ctx context.Context, caller *hadooprpc.Caller, _ *empty) (*empty, error) {
	if err := g.requireOwner(caller, "refresh the queues"); err != nil {
		return nil, err
	}
	policies, err := g.config.ReloadPolicies()
	if err == nil {
		err = g.applyPolicies(ctx, policies)
	}
	if err != nil {
		return nil, hadooprpc.NewException(classYarn, "Failed to re-init queues: %v", err)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.maxAllocation = policies.Common.MaximumAllocation
	return &empty{}, nil
}

func (g *Gateway) applyPolicies(ctx context.Context, policies rm.Policies) error {
	results := make(chan error, 1)
	update := &rm.PolicyUpdate{Policies: policies, OnResult: func(err error) { results <- err }}
	g.config.Runtime.InjectMessage(messages.RMAddr, update)
	select {
	case err := <-results:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// snapshotRetryDelay is the interval at which a call polls a ResourceManager that is down.
const snapshotRetryDelay = 200 * time.Millisecond

// waitForSnapshot blocks while the ResourceManager is down, as a real client retries its connection.
func (g *Gateway) waitForSnapshot(ctx context.Context) (*rm.Snapshot, error) {
	for {
		snapshot, err := g.config.Runtime.TakeRMSnapshot()
		if err == nil {
			return snapshot, nil
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		case <-time.After(snapshotRetryDelay):
		}
	}
}
