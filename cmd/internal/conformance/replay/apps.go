package replay

import (
	"cmp"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
)

// maxAppID bounds the option "id", because the ResourceManager has tables that are indexed by application id.
const maxAppID = 1 << 22

// scriptedApp is the client and the AM of one application.
type scriptedApp struct {
	id messages.AppID
	// deferredRecord is the record of the submission, which manual mode delivers to the store at the step "start".
	deferredRecord    *messages.AppRecord
	registeredAttempt uint32 // The attempt whose AM registered last, or 0.
	unregistered      bool

	allocateSeq  uint64
	nextAllocate *messages.Allocate // Accumulates requests until the step "poll".
}

// adaptAppStep returns a step implementation that calls run with the application that the first argument names.
func adaptAppStep(run func(*runner, *scriptedApp)) func(*runner, *parsedStep) {
	return func(r *runner, step *parsedStep) {
		if app := r.findApp(step); app != nil {
			run(r, app)
		}
	}
}

// findApp resolves the first argument of step as an application name.
func (r *runner) findApp(step *parsedStep) *scriptedApp {
	return resolveName(step, "app", r.appsByName, step.args[0])
}

func (r *runner) submitApp(step *parsedStep) {
	name := step.args[0]
	app := &scriptedApp{id: messages.AppID(len(r.appsByID) + 1), nextAllocate: &messages.Allocate{}}
	if idText, ok := step.options["id"]; ok {
		app.id = messages.AppID(step.parseInt(idText, intBits))
	}
	if app.id == 0 || app.id > maxAppID || r.appsByID[app.id] != nil || r.appsByName[name] != nil {
		step.recordError("app %s with id %d: the name must be unique, and the id unique and in [1, %d]",
			name, app.id, maxAppID)
	}
	// At is left 0, so that the ids of the case alone give the submission order, as they do in Hadoop.
	submission := &messages.Submit{
		App:    uint32(app.id),
		Name:   unescapeName(name),
		Queue:  step.options["queue"],
		User:   step.options["user"],
		Label:  step.options["label"],
		Master: messages.NewSize(step.parseResource(step.options["am"], r.settings.ResourceTypes)),
	}
	if priorityText, ok := step.options["priority"]; ok {
		submission.Priority = new(int32(step.parseInt(priorityText, intBits)))
	}
	if step.err != nil {
		return
	}
	r.appsByID[app.id] = app
	r.sendToRM(messages.DriverAddr, submission)
	if r.resourceManager.FindApp(app.id) != nil {
		r.appsByName[name] = app
		r.acceptedApps = append(r.acceptedApps, app)
	}
}

func (r *runner) startApp(app *scriptedApp) {
	if app.deferredRecord != nil {
		r.deliverTransitively(messages.DecodedEnvelope{
			From: messages.RMAddr,
			To:   messages.StoreAddr,
			Body: app.deferredRecord,
		})
	}
}

// registerAM registers the current attempt of app if it has an AM container, and discards any accumulated requests.
func (r *runner) registerAM(app *scriptedApp) {
	schedulerApp := r.resourceManager.FindApp(app.id)
	if schedulerApp == nil || schedulerApp.AMContainer == nil {
		return
	}
	app.registeredAttempt = schedulerApp.Attempt
	app.nextAllocate = &messages.Allocate{}
	r.sendToRM(messages.AMAddr(app.id), &messages.RegisterMaster{Attempt: app.registeredAttempt})
}

// isAMRunning reports whether the AM of the current attempt of app has registered and has not unregistered.
func (r *runner) isAMRunning(app *scriptedApp) bool {
	schedulerApp := r.resourceManager.FindApp(app.id)
	return schedulerApp != nil && !app.unregistered &&
		app.registeredAttempt > 0 && app.registeredAttempt == schedulerApp.Attempt
}

func (r *runner) addResourceRequest(step *parsedStep) {
	ask := &messages.Ask{
		Count:    int32(step.parseInt(step.args[1], intBits)),
		Size:     messages.NewSize(step.parseResource(step.args[2], r.settings.ResourceTypes)),
		Priority: int32(step.parseInt(cmp.Or(step.options["priority"], "1"), intBits)),
		Strict:   step.options["relax"] == "false",
		Label:    step.options["label"],
	}
	if resourceName := step.options["on"]; resourceName != "*" { // The protocol writes ANY as an empty string.
		ask.Place = resourceName
	}
	if app := r.findApp(step); app != nil {
		app.nextAllocate.Asks = append(app.nextAllocate.Asks, ask)
	}
}

func (r *runner) addReleases(step *parsedStep) {
	for _, container := range r.findContainers(step) {
		request := r.appsByID[container.App.ID].nextAllocate
		request.Releases = append(request.Releases, container.ID)
	}
}

func (r *runner) addBlacklistAdditions(step *parsedStep) {
	if app := r.findApp(step); app != nil {
		app.nextAllocate.Avoid = append(app.nextAllocate.Avoid, step.args[1:]...)
	}
}

func (r *runner) addBlacklistRemovals(step *parsedStep) {
	if app := r.findApp(step); app != nil {
		app.nextAllocate.Allow = append(app.nextAllocate.Allow, step.args[1:]...)
	}
}

// sendAllocateRequests sends the accumulated request of each running AM that step names, or of all if it names none.
func (r *runner) sendAllocateRequests(step *parsedStep) {
	_, r.transcript.showHeadroom = step.options["show"]
	apps := r.acceptedApps
	if len(step.args) > 0 {
		apps = resolveNames(step, "app", r.appsByName, step.args)
	}
	for _, app := range apps {
		if !r.isAMRunning(app) {
			continue
		}
		app.allocateSeq++
		request := app.nextAllocate
		request.Seq = app.allocateSeq
		request.Attempt = app.registeredAttempt
		app.nextAllocate = &messages.Allocate{}
		r.sendToRM(messages.AMAddr(app.id), request)
		r.finishInput()
	}
}

func (r *runner) unregisterAM(app *scriptedApp) {
	if r.isAMRunning(app) {
		app.unregistered = true
		r.sendToRM(messages.AMAddr(app.id), &messages.Finish{Attempt: app.registeredAttempt})
	}
}

// finishAM unregisters the AM of app and makes its container exit.
func (r *runner) finishAM(app *scriptedApp) {
	if r.isAMRunning(app) {
		r.unregisterAM(app)
		r.exitContainer(r.resourceManager.FindApp(app.id).AMContainer, messages.Cause_DONE)
	}
}

func (r *runner) expireAM(app *scriptedApp) { r.sendToRM(messages.RMAddr, rm.Expiry{AM: app.id}) }

func (r *runner) killApp(app *scriptedApp) {
	r.sendToRM(messages.DriverAddr, &messages.KillApp{App: uint32(app.id)})
}
