package replay

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/actors/store"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// runner runs the steps of one case. It acts as the clients, the NodeManagers and the AMs.
type runner struct {
	roleHost
	transcript *transcript
	settings   *hadoop.Settings
	// manualMode is set by the step "manual". From then on an explicit step is needed to start an application, register
	// an AM, launch a container, report the exit of a killed container, or fire a timer.
	manualMode bool

	nodesByName     map[string]*scriptedNode
	nodesByID       []*scriptedNode // The node with id N is at index N-1.
	registeredNodes []*scriptedNode // In registration order.
	appsByName      map[string]*scriptedApp
	appsByID        map[messages.AppID]*scriptedApp // Includes rejected applications.
	acceptedApps    []*scriptedApp                  // In submission order.
	launchedApps    []*scriptedApp                  // Their AMs are launched, and register in finishInput.
}

func newRunner(settings *hadoop.Settings) *runner {
	r := &runner{
		transcript:  newTranscript(settings.ResourceTypes),
		settings:    settings,
		nodesByName: map[string]*scriptedNode{},
		appsByName:  map[string]*scriptedApp{},
		appsByID:    map[messages.AppID]*scriptedApp{},
	}
	config := settings.RM
	config.Observer = r.transcript
	config.AdmitsConcurrently = true
	config.SchedulingWait = 0 // Time 0 of a case is after the start-up period, unless it uses the step "manual".
	r.roleHost = roleHost{resourceManager: rm.New(config), store: store.New(nil), intercept: r.interceptMessage}
	r.sendToRM(messages.RMAddr, actors.Start{})
	return r
}

// runStep runs one line of a script and returns its output.
func (r *runner) runStep(text string) ([]string, error) {
	step := parseStep(text)
	if step == nil {
		return nil, nil
	}
	definition, err := findStepDefinition(step)
	if err != nil {
		return nil, err
	}
	definition.run(r, step)
	r.finishInput()
	return r.transcript.takeOutput(), step.err
}

// finishInput registers the AMs that the last input launched, and formats the decisions that it caused.
func (r *runner) finishInput() {
	for _, app := range r.launchedApps {
		r.registerAM(app)
	}
	r.launchedApps = r.launchedApps[:0]
	r.transcript.flushDecisions()
}

// interceptMessage implements roleHost.intercept. It handles the messages to the NodeManagers and, in manual mode,
// holds back the record of a submission until the step "start".
func (r *runner) interceptMessage(to messages.Addr, message messages.Message) bool {
	switch message := message.(type) {
	case *messages.AppRecord:
		app := r.appsByID[message.Submit.AppID()]
		if r.manualMode && !message.Ended && message.Master == nil && app.deferredRecord == nil {
			app.deferredRecord = message
			return true
		}
	case *messages.Launch:
		r.SendMessage(messages.RMAddr, &messages.Ack{Seq: message.Seq})
		if !r.manualMode {
			r.launchedApps = append(r.launchedApps, r.appsByID[messages.ExtractAppID(message.Grant.Container)])
		}
	case *messages.Kill:
		if !r.manualMode {
			node := r.findNodeByID(to.NodeID())
			node.completedContainers = append(node.completedContainers, message.Containers...)
		}
	}
	return to != messages.RMAddr && to != messages.StoreAddr
}

func (r *runner) setClock(step *parsedStep) {
	if newTime := step.parseInt(step.args[0], longBits); newTime >= r.now {
		r.now = newTime
	} else {
		step.recordError("time %d is before the current time, %d", newTime, r.now)
	}
	if !r.manualMode {
		r.killOverdueContainers(step)
	}
}

// enableManualMode also treats time 0 as the start of the ResourceManager, as it is in a simulation.
func (r *runner) enableManualMode(*parsedStep) {
	r.manualMode = true
	r.resourceManager.ClusterState().SetNodeRegistrationDeadline(r.settings.SchedulingWait)
}

func (r *runner) addLabel(step *parsedStep) {
	name := step.args[0]
	exclusivity := step.args[1]
	cluster := r.resourceManager.ClusterState()
	switch {
	case exclusivity != "exclusive" && exclusivity != "shared":
		step.recordError("the exclusivity of a label must be exclusive or shared, got %q", exclusivity)
	case cluster.FindPartition(name) != nil:
		step.recordError("label %s is already defined", name)
	default:
		cluster.AddLabel(name, exclusivity == "exclusive")
	}
}

func (r *runner) runPreemptionMonitor(*parsedStep) { r.sendToRM(messages.RMAddr, rm.TaskMonitorRound) }

func (r *runner) killOverdueContainers(*parsedStep) {
	r.sendToRM(messages.RMAddr, rm.TaskKillOverdueContainers)
}

func (r *runner) printQueues(*parsedStep) {
	_, isFairScheduler := r.settings.Scheduler.(*fair.Config)
	r.transcript.addQueueLines(r.resourceManager.ClusterState(), isFairScheduler)
}

func (r *runner) refreshQueues(step *parsedStep) {
	version := int(step.parseInt(step.args[0], intBits))
	switch {
	case version < 1 || version > len(r.settings.Refreshes):
		step.recordError("the case has no files in the directory %s", FormatRefreshDirectory(version))
	case !hasValidPolicies(r.settings.Refreshes[version-1]):
		r.transcript.addLine(invalidConfigOutput)
	default:
		r.sendToRM(messages.DriverAddr, &messages.Refresh{Version: uint32(version)})
	}
}

// findContainers resolves the arguments of step as container names.
func (r *runner) findContainers(step *parsedStep) []*scheduler.Container {
	return resolveNames(step, "container", r.transcript.containersByName, step.args)
}
