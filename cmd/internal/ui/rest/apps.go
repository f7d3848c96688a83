package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

const (
	finalStatusUndefined = "UNDEFINED"
	finalStatusSucceeded = "SUCCEEDED"
)

// All values of Hadoop's YarnApplicationState and FinalApplicationStatus. A filter may name any of them.
var (
	allAppStates = []string{
		stateNew, stateNewSaving, "SUBMITTED", stateAccepted, stateRunning, stateFinished, stateFailed, stateKilled,
	}
	allFinalStatuses = []string{finalStatusUndefined, finalStatusSucceeded, stateFailed, stateKilled, "ENDED"}
)

// resolveAppID returns the application that the {app} path parameter of request identifies.
func (h *clusterHistory) resolveAppID(request *http.Request) (messages.AppID, error) {
	text := request.PathValue("app")
	if !isApplicationID(text) {
		return 0, newBadRequestError("invalid application id %q: expected the form %s", text, h.ids.formatID(1))
	}
	prefix, number := splitApplicationID(text)
	appID := h.ids.appIDs[fmt.Sprintf("%s%04d", prefix, number)]
	if appID == 0 {
		return 0, newNotFoundError("app with id: %s not found", text) // Hadoop's message.
	}
	return appID, nil
}

func (v *clusterView) getApps(request *http.Request) (jsonObject, error) {
	query := queryParser{Values: request.URL.Query()}
	states := query.parseEnumList(allAppStates, "states", "state")
	finalStatuses := query.parseEnumList(allFinalStatuses, "finalStatus")
	applicationTypes := query.parseList("applicationTypes")
	requiresTags := len(query.parseList("applicationTags")) > 0 // No application has tags.
	startedRange := query.parseTimeRange("startedTime")
	finishedRange := query.parseTimeRange("finishedTime")
	limit := query.parseInteger("limit", 1, math.MaxInt64)
	isInQueue := v.parseQueueFilter(&query)

	builder := newAppInfoBuilder(v)
	var infos []*appInfo
	for i, app := range v.apps {
		if app == nil || requiresTags || int64(len(infos)) >= limit {
			continue
		}
		appID := messages.AppID(i)
		spec := v.lookUpAppSpec(appID)
		isMatch := matchesFilter(states, app.state) &&
			matchesFilter(finalStatuses, app.finalStatus()) &&
			matchesFilter(applicationTypes, inferApplicationType(spec)) &&
			isInQueue(app) &&
			query.matchesParameter("user", spec.User) &&
			query.matchesParameter("name", app.displayName) &&
			startedRange.containsTime(v.convertToUnixMillis(app.submitTime)) &&
			finishedRange.containsTime(v.convertToUnixMillis(app.finishTime))
		if isMatch {
			infos = append(infos, builder.buildAppInfo(appID))
		}
	}
	return jsonObject{"apps": wrapList("app", infos)}, query.err
}

// parseQueueFilter returns the predicate for the queue parameter, which is a path or a short name. As in Hadoop, a
// parent queue matches only those applications below it that have not ended, and only the Capacity Scheduler rejects
// an unknown queue.
func (v *clusterView) parseQueueFilter(query *queryParser) func(*appRecord) bool {
	name := query.Get("queue")
	if name == "" {
		return func(*appRecord) bool { return true }
	}
	path := ""
	for _, queue := range v.snapshot.Queues {
		matchesPath := queue.Path == name || queue.Path == scheduler.RootQueuePath+"."+name
		if matchesPath || path == "" && scheduler.ShortName(queue.Path) == name {
			path = queue.Path
		}
	}
	if _, isCapacityScheduler := v.snapshot.SchedulerStatus.(*capacity.QueueStatus); isCapacityScheduler && path == "" {
		query.err = newBadRequestError("queue %q does not exist", name)
	}
	path = cmp.Or(path, name)
	return func(app *appRecord) bool {
		return app.queue == path || !app.hasEnded() && strings.HasPrefix(app.queue, path+".")
	}
}

// newAppHandler returns a handler that responds with {key: selectValue(info)} for the application in the path.
func newAppHandler(key string, selectValue func(*appInfo) any) queryHandler {
	return func(view *clusterView, request *http.Request) (jsonObject, error) {
		appID, err := view.resolveAppID(request)
		if err != nil {
			return nil, err
		}
		return jsonObject{key: selectValue(newAppInfoBuilder(view).buildAppInfo(appID))}, nil
	}
}

func (v *clusterView) getAppStatistics(request *http.Request) (jsonObject, error) {
	query := queryParser{Values: request.URL.Query()}
	states := query.parseEnumList(allAppStates, "states")
	applicationTypes := query.parseList("applicationTypes")
	if len(applicationTypes) > 1 {
		return nil, newBadRequestError("applicationTypes has %d values; appstatistics accepts at most one",
			len(applicationTypes))
	}
	countByState := map[string]int{}
	for i, app := range v.apps {
		if app != nil && matchesFilter(applicationTypes, inferApplicationType(v.lookUpAppSpec(messages.AppID(i)))) {
			countByState[app.state]++
		}
	}
	typeLabel := "*"
	if len(applicationTypes) == 1 {
		typeLabel = strings.ToLower(applicationTypes[0])
	}
	var items []jsonObject
	for _, state := range allAppStates {
		if matchesFilter(states, state) {
			items = append(items, jsonObject{"state": state, "type": typeLabel, "count": countByState[state]})
		}
	}
	return jsonObject{"appStatInfo": wrapList("statItem", items)}, query.err
}

// updateAppState kills an application. The kill takes emulated time, so the response is 202 with the current state
// until the application has ended, and then 200.
func (s *Server) updateAppState(w http.ResponseWriter, request *http.Request) {
	var target struct{ State string }
	if err := json.NewDecoder(request.Body).Decode(&target); err != nil {
		writeError(w, request,
			newBadRequestError(`the request body must be JSON, such as {"state": "KILLED"}: %w`, err))
		return
	}
	var appID messages.AppID
	var app appRecord // A copy, because it is read after the mutex is released.
	err := s.readCluster(func(view *clusterView) (err error) {
		appID, err = view.resolveAppID(request)
		if err == nil {
			app = *view.apps[appID]
		}
		return err
	})
	status := http.StatusOK
	switch {
	case err != nil || target.State == app.state:
	case target.State != stateKilled:
		err = newBadRequestError("state must be %s, not %q", stateKilled, target.State)
	case !app.hasEnded():
		status = http.StatusAccepted
		err = s.control.KillApp(appID)
		w.Header().Set("Location", "http://"+request.Host+request.URL.EscapedPath())
	}
	if err != nil {
		writeError(w, request, err)
		return
	}
	writeResponse(w, request, status, jsonObject{"state": app.state})
}
