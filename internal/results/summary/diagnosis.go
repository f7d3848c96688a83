package summary

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// explainNoFinishedApp counts the applications by state, and gives the reason of the first in each state. It returns ""
// if an application finished, or if none was submitted.
func (a *Aggregator) explainNoFinishedApp() string {
	appsByState := map[string][]*appState{}
	for _, app := range a.apps {
		if app == nil {
			continue
		}
		if app.State == results.StateFinished {
			return ""
		}
		appsByState[app.State] = append(appsByState[app.State], app)
	}
	var clauses []string
	for _, group := range []struct{ state, predicate string }{
		{state: results.StateRejected, predicate: "rejected"},
		{state: results.StateFailed, predicate: "failed"},
		{state: results.StateWaiting, predicate: "never started"},
		{state: results.StateRunning, predicate: "still running at the end"},
	} {
		if apps := appsByState[group.state]; len(apps) > 0 {
			clause := textformat.FormatCount(len(apps), "app") + " " + group.predicate
			clauses = append(clauses, clause+apps[0].formatReason())
		}
	}
	return strings.Join(clauses, "; ")
}

// formatReason returns, in parentheses, why the application has not finished. It returns "" if no reason is known.
func (a *appState) formatReason() string {
	switch {
	case a.Diagnosis != "":
		return fmt.Sprintf(" (%s: %s)", a.name, a.Diagnosis)
	case a.Waiting != nil:
		return fmt.Sprintf(" (%s waits on %s in %s)", a.name, a.Waiting.Reason, cmp.Or(a.Waiting.Queue, a.Queue))
	}
	return ""
}
