package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// ignoredSubmissionFields lists the fields of Hadoop's ApplicationSubmissionContextInfo that have no effect. The first
// holds the command, which this API never executes.
var ignoredSubmissionFields = []string{
	"am-container-spec", "max-app-attempts", "unmanaged-AM", "keep-containers-across-application-attempts",
	"cancel-tokens-when-complete", "application-tags", "log-aggregation-context", "attempt-failures-validity-interval",
	"reservation-id", "am-black-listing-requests", "am-container-node-label-expression",
}

// submission is the body of POST /apps. It has Hadoop's fields, those of a scenario's apps entry, or both.
type submission struct {
	ApplicationID   string `json:"application-id"`
	ApplicationName string `json:"application-name"`
	ApplicationType string `json:"application-type"`
	Label           string `json:"app-node-label-expression"`
	AMResource      *struct {
		MemoryMB json.Number `json:"memory"`
		VCores   json.Number `json:"vCores"`
	} `json:"resource"`
	Name string `json:"name"`
	Kind string `json:"kind"`

	entry         jsonObject // The fields for the scenario's entry.
	ignoredFields []string
}

// createNewApplication reserves an application id for a later submission.
func (s *Server) createNewApplication(w http.ResponseWriter, request *http.Request) {
	var body jsonObject
	err := s.readCluster(func(view *clusterView) error {
		body = jsonObject{
			"application-id":              view.ids.reserveID(),
			"maximum-resource-capability": view.encodeResource(view.computeMaxAllocation()),
		}
		return nil
	})
	if err != nil {
		writeError(w, request, err)
		return
	}
	writeResponse(w, request, http.StatusOK, body)
}

// computeMaxAllocation returns the configured maximum or, as in Hadoop, the largest node if that is smaller.
func (v *clusterView) computeMaxAllocation() messages.Resources {
	configured := v.plan.FindEffectiveSettings(v.now).Common.MaximumAllocation
	if len(v.snapshot.Nodes) == 0 {
		return configured
	}
	var largest messages.Resources
	for _, node := range v.snapshot.Nodes {
		largest = largest.Max(node.Capability)
	}
	return configured.Min(largest)
}

// submitApplication adds an emulated application to the run. As in Hadoop, it responds with 202 and the application's
// URL, also to a repeated submission of the same id.
func (s *Server) submitApplication(w http.ResponseWriter, request *http.Request) {
	body, err := parseSubmission(request)
	var applicationID string
	if err == nil {
		applicationID, err = s.addApplication(body)
	}
	if err != nil {
		writeError(w, request, err)
		return
	}
	w.Header().Set("Location", "http://"+request.Host+basePath+"/apps/"+applicationID)
	response := jsonObject{"application-id": applicationID, "ignored": body.ignoredFields}
	writeResponse(w, request, http.StatusAccepted, response)
}

// parseSubmission requires the JSON content type, which an HTML form cannot send and a cross-origin script may not.
func parseSubmission(request *http.Request) (*submission, error) {
	contentType := request.Header.Get("Content-Type")
	if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != "application/json" {
		err := fmt.Errorf("the Content-Type must be application/json, not %q", contentType)
		return nil, webAppError{error: err, status: http.StatusUnsupportedMediaType, exception: "WebAppException"}
	}
	content, err := io.ReadAll(request.Body)
	body := &submission{entry: jsonObject{}, ignoredFields: []string{}}
	var fields map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(content, &fields)
	}
	if err == nil && fields == nil {
		err = errors.New("it is null")
	}
	if err == nil {
		err = json.Unmarshal(content, body)
	}
	if err != nil {
		return nil, newBadRequestError("the request body must be a JSON object that describes an application: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case slices.Contains(ignoredSubmissionFields, name):
			body.ignoredFields = append(body.ignoredFields, name)
		case !slices.Contains(translatedSubmissionFields, name):
			body.entry[name] = fields[name]
		}
	}
	return body, body.translateHadoopFields(request.URL.Query().Get("user.name"))
}

// translatedSubmissionFields lists the fields of Hadoop's submission that have an effect, and that a scenario names
// otherwise. The fields queue and priority are the same in both.
var translatedSubmissionFields = []string{
	"application-id", "application-name", "application-type", "app-node-label-expression", "resource",
}

// translateHadoopFields sets the fields of b.entry that the body leaves to Hadoop's fields and to userName.
func (b *submission) translateHadoopFields(userName string) error {
	switch {
	case b.entry["count"] != nil && b.ApplicationID != "":
		return newBadRequestError("count cannot be combined with application-id, which identifies one application")
	case strings.EqualFold(b.Kind, am.KindHadoop):
		return newBadRequestError("kind %s has real processes, which this API does not start", b.Kind)
	case isApplicationID(b.Name) || isApplicationID(b.ApplicationName):
		return newBadRequestError("the name must not have the form of an application id")
	}
	defaults := jsonObject{"user": userName, "label": b.Label}
	if kind := strings.ToLower(b.ApplicationType); slices.Contains(frameworkKinds, kind) {
		defaults["kind"] = kind
	}
	if b.AMResource != nil {
		resource := jsonObject{}
		if b.AMResource.MemoryMB != "" {
			resource["memory"] = b.AMResource.MemoryMB.String() + "MiB"
		}
		if b.AMResource.VCores != "" {
			resource["vcores"] = b.AMResource.VCores
		}
		defaults["am"] = resource
	}
	for name, value := range defaults {
		if b.entry[name] == nil && value != "" {
			b.entry[name] = value
		}
	}
	return nil
}

// addApplication adds body to the run, and returns the id of its first application.
func (s *Server) addApplication(body *submission) (applicationID string, err error) {
	s.submissionMutex.Lock()
	defer s.submissionMutex.Unlock()
	isRepeated, err := s.prepareSubmission(body)
	if isRepeated || err != nil {
		return body.ApplicationID, err
	}
	text, err := json.Marshal(body.entry)
	var appIDs []messages.AppID
	if err == nil {
		appIDs, err = s.control.AddApps(string(text))
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, appID := range appIDs {
		s.history.ensureApp(appID, s.history.now)
	}
	s.history.ids.pending = pendingSubmission{}
	switch {
	case err == nil:
		return s.history.apps[appIDs[0]].applicationID, nil
	case errors.Is(err, live.ErrRunEnded) || errors.Is(err, live.ErrRunNotStarted):
		return "", err
	}
	return "", newBadRequestError("%w", err)
}

// prepareSubmission chooses the application's name in the run. Hadoop's names need not be unique, so one that is taken
// gets a number. It registers the ids first, because the submit event can precede the return of AddApps.
func (s *Server) prepareSubmission(body *submission) (isRepeated bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ids := &s.history.ids
	if body.ApplicationID != "" && !ids.isReserved(body.ApplicationID) {
		return false, newBadRequestError("application-id %q does not come from POST %s/apps/new-application",
			body.ApplicationID, basePath)
	}
	if ids.appIDs[body.ApplicationID] != 0 {
		return true, nil
	}
	name := body.Name
	if name == "" && body.ApplicationID+body.ApplicationName != "" {
		name = findUnusedName(cmp.Or(body.ApplicationName, "app"), s.control.Apps())
		body.entry["name"] = name
	}
	ids.pending = pendingSubmission{name: name, applicationID: body.ApplicationID, displayName: body.ApplicationName}
	return false, nil
}

// findUnusedName returns the first of baseName, baseName-2, baseName-3 and so on that none of specs has.
func findUnusedName(baseName string, specs []*am.Spec) string {
	isTaken := map[string]bool{}
	for _, spec := range specs {
		if strings.HasPrefix(spec.Name, baseName) {
			isTaken[spec.Name] = true
		}
	}
	name := baseName
	for number := 2; isTaken[name]; number++ {
		name = fmt.Sprintf("%s-%d", baseName, number)
	}
	return name
}
