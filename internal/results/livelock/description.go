package livelock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

// maxDescribedApps limits the applications that the description of a loop names.
const maxDescribedApps = 3

// activityLog counts what happens to each application during the rounds of a possible livelock.
type activityLog map[messages.AppID]*appActivity

type appActivity struct {
	allocationCount     int
	abortedAttemptCount int
	abortCountByCause   map[messages.Cause]int // Of containers.
	beneficiaryQueue    string                 // Of its latest preemption notice or kill.
}

func (l activityLog) addEvent(event *messages.Event) {
	switch {
	case event.Kind == messages.EventGrant:
		l.ensureApp(event.App).allocationCount++
	case event.Kind == messages.EventWarn || event.Kind == messages.EventKill:
		l.ensureApp(event.App).beneficiaryQueue = event.ForQueue
	case isAbort(event) && event.Kind == messages.EventFree:
		l.ensureApp(event.App).abortCountByCause[event.Cause]++
	case isAbort(event):
		l.ensureApp(event.App).abortedAttemptCount++
	}
}

func (l activityLog) ensureApp(appID messages.AppID) *appActivity {
	if l[appID] == nil {
		l[appID] = &appActivity{abortCountByCause: map[messages.Cause]int{}}
	}
	return l[appID]
}

// describeLoop names the applications with the most allocations, and how their containers end.
func (l activityLog) describeLoop(names *journal.NameIndex, lastProgressTime messages.Time) string {
	appIDs := slices.SortedFunc(maps.Keys(l), func(left, right messages.AppID) int {
		return cmp.Or(cmp.Compare(l[right].allocationCount, l[left].allocationCount), cmp.Compare(left, right))
	})
	var clauses []string
	for _, appID := range appIDs[:min(len(appIDs), maxDescribedApps)] {
		clauses = append(clauses, names.AppName(appID)+" "+l[appID].describeActivity())
	}
	if omittedCount := len(appIDs) - maxDescribedApps; omittedCount > 0 {
		clauses = append(clauses, "likewise "+textformat.FormatCount(omittedCount, "more app"))
	}
	return fmt.Sprintf("no work has been retained since %s, while %s",
		textformat.FormatDuration(messages.ConvertToSeconds(lastProgressTime)), strings.Join(clauses, "; "))
}

func (a *appActivity) describeActivity() string {
	if len(a.abortCountByCause) == 0 {
		return "restarted " + textformat.FormatCount(a.abortedAttemptCount, "task attempt")
	}
	mainCause := slices.MaxFunc(slices.Sorted(maps.Keys(a.abortCountByCause)), func(left, right messages.Cause) int {
		return cmp.Compare(a.abortCountByCause[left], a.abortCountByCause[right])
	})
	ending := "ended as " + mainCause.DisplayName()
	switch {
	case mainCause == messages.Cause_PREEMPTED:
		ending = "killed by preemption for " + cmp.Or(a.beneficiaryQueue, "another queue")
	case a.beneficiaryQueue != "":
		ending += " under preemption for " + a.beneficiaryQueue
	}
	return fmt.Sprintf("had %s %s, and was allocated %s again",
		textformat.FormatCount(a.abortCountByCause[mainCause], "container"), ending,
		textformat.FormatInteger(float64(a.allocationCount)))
}
