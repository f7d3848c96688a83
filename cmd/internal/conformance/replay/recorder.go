package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Recorder builds a case from a simulation. The inputs of the ResourceManager become the steps, and its decisions
// become their output. It is an [rm.DecisionObserver] for a ResourceManager that does not restart.
//
// While no application has pending requests, it omits the node heartbeats and Allocate requests that carry nothing.
type Recorder struct {
	*transcript
	recorded       *Case
	labels         []rm.NodeLabel
	nextLineNumber int

	rmStartTime messages.Time // The simulation time that corresponds to time 0 of the case.
	scriptTime  messages.Time // The argument of the last step "at".
	nodeNames   map[messages.NodeID]string
	appNames    map[messages.AppID]string // Escaped.
	liveApps    []*scheduler.App

	// The input that the ResourceManager is handling. Its steps are written once its decisions are known.
	inputSteps  []string
	inputTime   messages.Time // Relative to rmStartTime.
	isInputIdle bool          // The steps can be omitted if they lead to no decision.
}

// NewRecorder returns a recorder for a case that starts with the lines in header. The cluster has the custom resource
// types customTypes and the node labels labels.
func NewRecorder(header, customTypes []string, labels []rm.NodeLabel) *Recorder {
	r := &Recorder{
		transcript:     newTranscript(customTypes),
		recorded:       &Case{Header: header},
		labels:         labels,
		nextLineNumber: len(header) + 1,
		nodeNames:      map[messages.NodeID]string{},
		appNames:       map[messages.AppID]string{},
	}
	r.showHeadroom = true
	r.appendStep(stepsMarker, nil)
	return r
}

// FinishCase writes the steps of the last input, and returns the recorded case.
func (r *Recorder) FinishCase() *Case {
	r.flushInput()
	return r.recorded
}

// StepCount returns the number of steps that have been written.
func (r *Recorder) StepCount() int { return len(r.recorded.Steps) }

// OnSubmission implements [rm.DecisionObserver].
func (r *Recorder) OnSubmission(submission *messages.Submit, app *scheduler.App) {
	r.transcript.OnSubmission(submission, app)
	if app != nil {
		hasEnded := func(a *scheduler.App) bool { return a.Attempt > 0 && !a.AttemptRunning }
		r.liveApps = slices.DeleteFunc(r.liveApps, hasEnded)
		r.liveApps = append(r.liveApps, app)
	}
}

// OnInput implements [rm.DecisionObserver].
func (r *Recorder) OnInput(now messages.Time, from messages.Addr, message messages.Message) {
	r.flushInput()
	r.inputTime = now - r.rmStartTime
	r.isInputIdle = false
	switch message := message.(type) {
	case actors.Start:
		r.recordStart(now)
	case rm.PeriodicTask:
		r.recordPeriodicTask(message)
	case rm.Expiry:
		r.recordExpiry(message)
	case *messages.Refresh:
		r.addInputStep("refresh", fmt.Sprint(message.Version))
	case *messages.RegisterNode:
		r.nodeNames[from.NodeID()] = message.Name
		capability := r.formatResource(message.Size.ToResources())
		r.addInputStep("node", message.Name, message.Rack, capability, formatOption("label", message.Label))
	case *messages.Heartbeat:
		r.recordHeartbeat(from.NodeID(), message)
	case *messages.Submit:
		r.recordSubmission(message)
	case *messages.AppRecord:
		r.addInputStep("start", r.appNames[message.Submit.AppID()])
	case *messages.RegisterMaster:
		r.addInputStep("register", r.appNames[from.AppID()])
	case *messages.Allocate:
		r.recordAllocate(r.appNames[from.AppID()], message)
	case *messages.Finish:
		r.addInputStep("unregister", r.appNames[from.AppID()])
	case *messages.KillApp:
		r.addInputStep("kill", r.appNames[message.AppID()])
	}
}

// flushInput appends the steps of the current input to the case. The last of them gets the output.
func (r *Recorder) flushInput() {
	steps := r.inputSteps
	r.inputSteps = r.inputSteps[:0]
	output := r.takeOutput()
	hasDecision := slices.ContainsFunc(output, IsDecision)
	if len(steps) == 0 && hasDecision {
		steps = []string{"# No step corresponds to the input that caused these decisions."}
	}
	if len(steps) == 0 || r.isInputIdle && !hasDecision {
		return
	}
	if r.inputTime != r.scriptTime {
		r.scriptTime = r.inputTime
		r.appendStep("at "+strconv.FormatInt(r.inputTime, 10), nil)
	}
	for _, text := range steps[:len(steps)-1] {
		r.appendStep(text, nil)
	}
	r.appendStep(steps[len(steps)-1], output)
}

func (r *Recorder) appendStep(text string, output []string) {
	r.recorded.Steps = append(r.recorded.Steps, Step{LineNumber: r.nextLineNumber, Text: text, Output: output})
	r.nextLineNumber += 1 + len(output)
}

// addInputStep adds a step that consists of the non-empty fields.
func (r *Recorder) addInputStep(fields ...string) {
	fields = slices.DeleteFunc(fields, func(field string) bool { return field == "" })
	r.inputSteps = append(r.inputSteps, strings.Join(fields, " "))
}

// addListStep adds a step that consists of prefix and names, unless names is empty.
func (r *Recorder) addListStep(prefix string, names []string) {
	if len(names) > 0 {
		r.addInputStep(prefix, strings.Join(names, " "))
	}
}

// formatOption returns KEY=VALUE, or "" if value is empty.
func formatOption(key, value string) string {
	if value == "" {
		return ""
	}
	return key + "=" + escapeName(value)
}

func (r *Recorder) recordStart(now messages.Time) {
	r.rmStartTime = now
	r.inputTime = 0
	r.addInputStep("manual")
	for _, label := range r.labels {
		if label.Exclusive {
			r.addInputStep("label", label.Name, "exclusive")
		} else {
			r.addInputStep("label", label.Name, "shared")
		}
	}
}

func (r *Recorder) recordPeriodicTask(task rm.PeriodicTask) {
	switch task {
	case rm.TaskMonitorRound:
		r.addInputStep("monitor")
	case rm.TaskKillOverdueContainers:
		r.addInputStep("timers")
	default: // The other tasks make no decision, or report each one as an rm.Expiry.
	}
}

func (r *Recorder) recordExpiry(expiry rm.Expiry) {
	switch {
	case expiry.Node != 0:
		r.addInputStep("lose", r.nodeNames[expiry.Node])
	case expiry.AM != 0:
		r.addInputStep("silence", r.appNames[expiry.AM])
	default:
		r.addInputStep("expire", r.containerNames[expiry.Container])
	}
}

func (r *Recorder) recordSubmission(submission *messages.Submit) {
	priority := ""
	if submission.Priority != nil {
		priority = fmt.Sprint(*submission.Priority)
	}
	name := escapeName(submission.Name)
	r.appNames[submission.AppID()] = name
	r.addInputStep("submit", name,
		formatOption("id", fmt.Sprint(submission.App)),
		formatOption("queue", submission.Queue),
		formatOption("user", submission.User),
		"am="+r.formatResource(submission.Master.ToResources()),
		formatOption("priority", priority),
		formatOption("label", submission.Label))
}

func (r *Recorder) recordHeartbeat(nodeID messages.NodeID, heartbeat *messages.Heartbeat) {
	r.addListStep("run", r.listContainerNames(heartbeat.Started))
	for _, status := range heartbeat.Ended {
		causeOption := ""
		if status.Cause != messages.Cause_DONE {
			causeOption = formatOption("cause", status.Cause.DisplayName())
		}
		r.addInputStep("exit", r.containerNames[status.Container], causeOption)
	}
	r.isInputIdle = len(r.inputSteps) == 0 && !r.hasPendingRequests()
	r.addInputStep("beat", r.nodeNames[nodeID])
}

func (r *Recorder) recordAllocate(appName string, request *messages.Allocate) {
	for _, ask := range request.Asks {
		relaxOption := ""
		if ask.Strict {
			relaxOption = "relax=false"
		}
		r.addInputStep("ask", appName, fmt.Sprint(max(ask.Count, 0)), r.formatResource(ask.Size.ToResources()),
			fmt.Sprint("priority=", ask.Priority),
			formatOption("on", ask.Place),
			relaxOption,
			formatOption("label", ask.Label))
	}
	r.addListStep("release", r.listContainerNames(request.Releases))
	r.addListStep("avoid "+appName, request.Avoid)
	r.addListStep("allow "+appName, request.Allow)
	index := slices.IndexFunc(r.liveApps, func(a *scheduler.App) bool { return r.appNames[a.ID] == appName })
	hasNothingToAcquire := index >= 0 && hasAcquiredAllContainers(r.liveApps[index])
	r.isInputIdle = len(r.inputSteps) == 0 && !r.hasPendingRequests() && hasNothingToAcquire
	r.addInputStep("poll", appName, "show=headroom")
}

func (r *Recorder) hasPendingRequests() bool {
	return slices.ContainsFunc(r.liveApps, func(a *scheduler.App) bool { return !a.TotalUsage.Pending.IsZero() })
}

// hasAcquiredAllContainers checks only the newest container of app, because an Allocate acquires all of them.
func hasAcquiredAllContainers(app *scheduler.App) bool {
	for container := range app.ContainersNewestFirst() {
		return container.Acquired
	}
	return true
}

func (r *Recorder) listContainerNames(containerIDs []messages.ContainerID) []string {
	names := make([]string, len(containerIDs))
	for i, containerID := range containerIDs {
		names[i] = r.containerNames[containerID]
	}
	return names
}
