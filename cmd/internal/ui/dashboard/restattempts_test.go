package dashboard

import (
	"encoding/xml"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestRESTListsAttemptsAndContainers(t *testing.T) {
	t.Parallel()
	run := startBusyRun(t)
	apps := run.fetchJSON("/apps")
	// The first app has finished. The third lost its first attempt.
	runningCount := extractField(apps, "apps.app.2.runningContainers")
	for index, expected := range map[string]string{"0": "FINISHED:0", "2": "FAILED:0 RUNNING:" + runningCount} {
		attemptsPath := "/apps/" + extractField(apps, "apps.app."+index+".id") + "/appattempts"
		attempts := run.fetchJSON(attemptsPath)
		actual := strings.Fields(extractField(attempts, "appAttempts.appAttempt.*.appAttemptState"))
		for i, attemptID := range strings.Fields(extractField(attempts, "appAttempts.appAttempt.*.appAttemptId")) {
			containers := run.fetchJSON(attemptsPath + "/" + attemptID + "/containers")
			containerIDs := extractField(containers, "containers.container.*.containerId")
			actual[i] += ":" + strconv.Itoa(strings.Count(containerIDs, "container_"))
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("app %s has the attempt states and container counts %v, expected %s", index, actual, expected)
		}
	}
}

func TestRESTRespondsWithXMLOnRequest(t *testing.T) {
	t.Parallel()
	run := startBusyRun(t)
	var response struct {
		XMLName xml.Name
		Names   []string `xml:"app>name"`
	}
	for _, path := range []string{"/info", "/metrics", "/scheduler", "/nodes", "/nodes/x", "/appstatistics", "/apps"} {
		_, body := run.sendRequest(http.MethodGet, restBasePath+path, "", "Accept", "application/xml")
		if err := xml.Unmarshal([]byte(body), &response); err != nil {
			t.Fatalf("GET %s: %v: %s", path, err, body)
		}
	}
	expected := []string{"quick", "<script>", "etl"}
	if response.XMLName.Local != "apps" || !slices.Equal(response.Names, expected) {
		t.Errorf("response %+v, expected <apps> with the names %q", response, expected)
	}
}
