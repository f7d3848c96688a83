package rest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// attemptRecord corresponds to Hadoop's RMAppAttempt, from the allocation of its ApplicationMaster's container.
type attemptRecord struct {
	number        uint32
	state         string
	amContainerID messages.ContainerID
	amNodeID      messages.NodeID
	startTime     messages.Time
	finishTime    messages.Time // messages.Never until the attempt ends.
}

// containerRecord holds what a journal.Container lacks.
type containerRecord struct {
	*journal.Container
	id       messages.ContainerID
	attempt  uint32
	priority int32
}

// trackAttempts updates the attempts and the allocated containers with change, an effect of event.
func (a *appRecord) trackAttempts(event *messages.Event, change journal.ContainerChange) {
	container := change.Container
	if change.Kind == journal.ContainerFreed {
		delete(a.containers, container)
	}
	if change.Kind != journal.ContainerAllocated {
		return
	}
	if a.containers == nil {
		a.containers = map[*journal.Container]containerRecord{}
	}
	a.containers[container] = containerRecord{
		Container: container, id: event.Container, attempt: event.Attempt, priority: event.Priority,
	}
	if container.IsAM {
		// An attempt gets another container if the ResourceManager restarts before the first is launched.
		isSameAttempt := func(other attemptRecord) bool { return other.number == event.Attempt }
		a.attempts = slices.DeleteFunc(a.attempts, isSameAttempt)
		a.attempts = append(a.attempts, attemptRecord{
			number:        event.Attempt,
			state:         "LAUNCHED",
			amContainerID: event.Container,
			amNodeID:      container.NodeID,
			startTime:     event.Time,
			finishTime:    messages.Never,
		})
	}
}

// updateLatestAttempt applies an event of the application to its latest attempt, unless that has ended.
func (a *appRecord) updateLatestAttempt(event *messages.Event) {
	if len(a.attempts) == 0 {
		return
	}
	attempt := &a.attempts[len(a.attempts)-1]
	switch {
	case attempt.finishTime != messages.Never:
	case event.Kind == messages.EventStart:
		attempt.state = stateRunning
	case event.Kind == messages.EventAttemptEnd, event.Kind == messages.EventFinish:
		attempt.state = convertCauseToState(event.Cause)
		attempt.finishTime = event.Time
	}
}

func (h *clusterHistory) formatAttemptID(appID messages.AppID, attempt uint32) string {
	return fmt.Sprintf("appattempt_%s_%06d", h.formatIDSuffix(appID), attempt)
}

func (h *clusterHistory) formatContainerID(id messages.ContainerID, attempt uint32) string {
	epochPrefix := ""
	if epoch := messages.ExtractEpoch(id); epoch > 0 {
		epochPrefix = fmt.Sprintf("e%02d_", epoch)
	}
	return fmt.Sprintf("container_%s%s_%02d_%06d",
		epochPrefix, h.formatIDSuffix(messages.ExtractAppID(id)), attempt, messages.ExtractSequenceNumber(id))
}

func (v *clusterView) getAppAttempts(request *http.Request) (jsonObject, error) {
	appID, err := v.resolveAppID(request)
	if err != nil {
		return nil, err
	}
	var infos []jsonObject
	for _, attempt := range v.apps[appID].attempts {
		hostName := v.lookUpNode(attempt.amNodeID).Name
		infos = append(infos, jsonObject{
			"id":              attempt.number,
			"appAttemptId":    v.formatAttemptID(appID, attempt.number),
			"appAttemptState": attempt.state,
			"startTime":       v.convertToUnixMillis(attempt.startTime),
			"finishedTime":    v.convertToUnixMillis(attempt.finishTime),
			"containerId":     v.formatContainerID(attempt.amContainerID, attempt.number),
			"nodeId":          hostName + nodePortSuffix,
			"nodeHttpAddress": hostName + nodeHTTPPortSuffix,
		})
	}
	return jsonObject{"appAttempts": wrapList("appAttempt", infos)}, nil
}

// getContainers lists the allocated containers of an attempt. As in Hadoop, completed ones are not listed.
func (v *clusterView) getContainers(request *http.Request) (jsonObject, error) {
	appID, err := v.resolveAppID(request)
	if err != nil {
		return nil, err
	}
	app := v.apps[appID]
	attemptID := request.PathValue("attempt")
	index := slices.IndexFunc(app.attempts, func(attempt attemptRecord) bool {
		return v.formatAttemptID(appID, attempt.number) == attemptID
	})
	if index < 0 {
		return nil, newNotFoundError("app attempt with id: %s not found", attemptID)
	}
	compareIDs := func(left, right containerRecord) int { return cmp.Compare(left.id, right.id) }
	var infos []jsonObject
	for _, container := range slices.SortedFunc(maps.Values(app.containers), compareIDs) {
		if container.attempt == app.attempts[index].number {
			infos = append(infos, v.buildContainerInfo(container))
		}
	}
	return jsonObject{"containers": wrapList("container", infos)}, nil
}

func (v *clusterView) buildContainerInfo(container containerRecord) jsonObject {
	hostName := v.lookUpNode(container.NodeID).Name
	return jsonObject{
		"containerId":     v.formatContainerID(container.id, container.attempt),
		"containerState":  stateRunning,
		"allocatedMB":     container.MemoryMB,
		"allocatedVCores": container.VCores,
		"priority":        container.priority,
		"assignedNodeId":  hostName + nodePortSuffix,
		"nodeId":          hostName + nodePortSuffix,
		"nodeHttpAddress": "http://" + hostName + nodeHTTPPortSuffix,
		"startedTime":     v.convertToUnixMillis(container.AllocatedAt),
		"finishedTime":    0,
		"elapsedTime":     v.now - container.AllocatedAt,
	}
}
