package rest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
)

// firstReservedNumber is the number in the first id from /apps/new-application. A client gets that id before the run
// assigns an AppID, so it is above every AppID.
const firstReservedNumber = 10_000_001

var applicationIDPattern = regexp.MustCompile(`^application_\d+_\d+$`)

func isApplicationID(text string) bool { return applicationIDPattern.MatchString(text) }

// splitApplicationID returns the text up to the last underscore, and the number after it or 0.
func splitApplicationID(applicationID string) (prefix string, number int) {
	numberIndex := strings.LastIndex(applicationID, "_") + 1
	number, _ = strconv.Atoi(applicationID[numberIndex:])
	return applicationID[:numberIndex], number
}

// applicationIDTable maps Hadoop's application ids to AppIDs. The number in an id is normally the AppID. There are two
// exceptions: a submission with a reserved id, and an added application that is named after its id, as those of real
// Hadoop clients are.
type applicationIDTable struct {
	clusterTimestamp int64
	reservedCount    int
	appIDs           map[string]messages.AppID
	pending          pendingSubmission
}

// pendingSubmission describes the application that a request is adding to the run. Its id and display name are empty
// unless the request has them.
type pendingSubmission struct{ name, applicationID, displayName string }

func (t *applicationIDTable) formatID(number int) string {
	return fmt.Sprintf("application_%d_%04d", t.clusterTimestamp, number)
}

func (t *applicationIDTable) reserveID() string {
	t.reservedCount++
	return t.formatID(firstReservedNumber + t.reservedCount - 1)
}

func (t *applicationIDTable) isReserved(applicationID string) bool {
	_, number := splitApplicationID(applicationID)
	index := number - firstReservedNumber
	return 0 <= index && index < t.reservedCount && applicationID == t.formatID(number)
}

// assignID returns the application id and the display name of appID, whose name in the run is name.
func (t *applicationIDTable) assignID(appID messages.AppID, name string, isAdded bool) (id, displayName string) {
	id = t.formatID(int(appID))
	displayName = name
	if name == t.pending.name && isAdded {
		id = cmp.Or(t.pending.applicationID, id)
		displayName = cmp.Or(t.pending.displayName, name)
	} else if isAdded && isApplicationID(name) && t.appIDs[name] == 0 {
		id = name
	}
	t.appIDs[id] = appID
	return id, displayName
}

// formatIDSuffix returns the cluster timestamp and the number of appID, as the ids of its attempts and containers have
// them.
func (h *clusterHistory) formatIDSuffix(appID messages.AppID) string {
	return strings.TrimPrefix(h.apps[appID].applicationID, "application_")
}
