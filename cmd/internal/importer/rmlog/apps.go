package rmlog

import (
	"bytes"
	"math"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	appPrefix       = "application_"
	attemptPrefix   = "appattempt_"
	containerPrefix = "container_"
)

// appLog is a record.Log under construction. Its times are in the log's time zone, and Containers includes those of the
// ApplicationMasters.
type appLog struct {
	record.Log
	app *record.App
	// acceptTime follows SubmitTime closely, but is also logged when a restarted ResourceManager recovers the app.
	acceptTime        messages.Time
	registerTimes     map[int32]messages.Time // By attempt number.
	containerIndexes  map[record.ContainerID]int32
	hasFinalSavingEnd bool // EndTime is that of the transition to FINAL_SAVING, which is YARN's finishTime.
}

// findApp returns the application whose ID ends with appSuffix, and adds it if it is new.
func (r *Reader) findApp(appSuffix []byte) *appLog {
	log := r.appsBySuffix[string(appSuffix)]
	if log == nil {
		log = &appLog{app: r.apps.FindOrAdd(appPrefix+string(appSuffix), r.position)}
		r.appsBySuffix[string(appSuffix)] = log
	}
	return log
}

// parseAppID returns the application whose ID starts text, or nil.
func (r *Reader) parseAppID(text []byte) *appLog {
	text, hasPrefix := bytes.CutPrefix(text, []byte(appPrefix))
	appSuffix, _, ok := record.CutAppSuffix(text)
	if !hasPrefix || !ok {
		return nil
	}
	return r.findApp(appSuffix)
}

// parseContainerID returns the container whose ID starts text, and its application, or nil. The pointer is valid until
// the next call.
func (r *Reader) parseContainerID(text []byte) (*record.Container, *appLog) {
	id, appSuffix, ok := record.ParseContainerID(text)
	if !ok {
		return nil, nil
	}
	log := r.findApp(appSuffix)
	index, exists := log.containerIndexes[id]
	if !exists {
		if log.containerIndexes == nil {
			log.containerIndexes = map[record.ContainerID]int32{}
		}
		index = int32(len(log.Containers))
		log.containerIndexes[id] = index
		log.Containers = append(log.Containers, record.Container{ID: id})
	}
	return &log.Containers[index], log
}

// parseContainerTransition parses "CONTAINER Container Transitioned from STATE to STATE".
func (r *Reader) parseContainerTransition(before, after []byte) bool {
	oldState, newState := parseStates(after)
	if string(oldState) == "RESERVED" && string(newState) != "ALLOCATED" || string(newState) == "RESERVED" {
		return true // A reservation consumes a container ID, but is not a container.
	}
	container, _ := r.parseContainerID(findLastID(before, containerPrefix))
	if container == nil {
		return false
	}
	switch string(newState) {
	case "ALLOCATED":
		keepEarliest(&container.AllocateTime, r.now)
	case "ACQUIRED":
		keepEarliest(&container.AcquireTime, r.now)
	case "RUNNING":
		container.HasLaunched = true
	case "COMPLETED":
		container.HasLaunched = true
		r.endContainer(container, record.StateCompleted)
	case "RELEASED", "EXPIRED":
		r.endContainer(container, record.StateReleased)
	case "KILLED":
		r.endContainer(container, record.StateKilled)
	default:
		return false
	}
	container.HasLaunched = container.HasLaunched || string(oldState) == "RUNNING"
	return true
}

func (r *Reader) endContainer(container *record.Container, state record.ContainerState) {
	container.State = state
	container.EndTime = r.now
}

// parseContainerAudit parses the audit lines "AM Allocated Container" and "AM Released Container". Under the Fair
// Scheduler they are the only source of a container's size.
func (r *Reader) parseContainerAudit(before, after []byte) bool {
	if !bytes.HasPrefix(after, []byte("Allocated Container")) && !bytes.HasPrefix(after, []byte("Released Container")) {
		return true
	}
	container, log := r.parseContainerID(cutAfter(after, "CONTAINERID="))
	if container == nil {
		return false
	}
	if log.User == "" {
		log.User = copyWord(cutAfter(before, "USER="))
	}
	if log.Queue == "" {
		log.Queue = copyWord(cutAfter(after, "QUEUENAME="))
	}
	if label := cutAfter(after, "NODELABEL="); log.Label == "" && container.ID.Sequence > 1 {
		log.Label = copyWord(label)
	}
	resource := cutAfter(after, "RESOURCE=")
	return resource == nil || setContainerSize(container, resource) // Hadoop 2.7 logs no size here.
}

// parseAssignment parses "Assigned container CONTAINER of capacity SIZE on host NODE, which has N containers, SIZE used
// and SIZE available after allocation".
func (r *Reader) parseAssignment(_, after []byte) bool {
	r.scratch = append(append(r.scratch[:0], containerPrefix...), cutWord(after)...)
	container, _ := r.parseContainerID(r.scratch)
	if container == nil {
		return false
	}
	keepEarliest(&container.AllocateTime, r.now)
	r.inferNode(cutAfter(after, " on host "))
	return setContainerSize(container, cutAfter(after, " of capacity "))
}

// parsePreemption parses "[Non-]AM container preempted, current appAttemptId=ATTEMPT, containerId=CONTAINER, …".
func (r *Reader) parsePreemption(_, after []byte) bool {
	container, _ := r.parseContainerID(cutAfter(after, "containerId="))
	if container != nil {
		container.IsPreempted = true
	}
	return container != nil
}

// parseStateChange parses "APP State change from STATE to STATE", and the same for an attempt.
func (r *Reader) parseStateChange(before, after []byte) bool {
	_, newState := parseStates(after)
	if attemptID := findLastID(before, attemptPrefix); attemptID != nil {
		return r.recordAttemptState(attemptID[len(attemptPrefix):], newState)
	}
	log := r.parseAppID(findLastID(before, appPrefix))
	if log == nil {
		return false
	}
	switch string(newState) {
	case "NEW_SAVING":
		keepEarliest(&log.SubmitTime, r.now)
	case "FINAL_SAVING":
		log.EndTime = r.now
		log.hasFinalSavingEnd = true
	case "FINISHED", "FAILED", "KILLED":
		if !log.hasFinalSavingEnd {
			keepEarliest(&log.EndTime, r.now)
		}
	}
	return true
}

func (r *Reader) recordAttemptState(attemptSuffix, newState []byte) bool {
	appSuffix, remainder, hasApp := record.CutAppSuffix(attemptSuffix)
	attempt, _, hasAttempt := record.CutNumber(bytes.TrimPrefix(remainder, []byte("_")))
	if !hasApp || !hasAttempt || string(newState) != "RUNNING" {
		return hasApp && hasAttempt
	}
	log := r.findApp(appSuffix)
	if log.registerTimes == nil {
		log.registerTimes = map[int32]messages.Time{}
	}
	registerTime := log.registerTimes[int32(attempt)]
	keepEarliest(&registerTime, r.now) // An AM registers again after a restart of the ResourceManager.
	log.registerTimes[int32(attempt)] = registerTime
	keepEarliest(&log.RegisterTime, r.now)
	return true
}

// parseAcceptance parses "Accepted application APP from user: USER, in queue: QUEUE". The FIFO Scheduler has no queue.
func (r *Reader) parseAcceptance(_, after []byte) bool {
	log := r.parseAppID(after)
	if log == nil {
		return false
	}
	keepEarliest(&log.acceptTime, r.now)
	log.User = copyWord(cutAfter(after, " from user: "))
	if queue := copyWord(cutAfter(after, ", in queue: ")); queue != "" {
		log.Queue = queue
	}
	return true
}

// parseDeactivation parses "checking for deactivate of application :APP".
func (r *Reader) parseDeactivation(_, after []byte) bool {
	log := r.parseAppID(after)
	if log != nil {
		log.DeactivationTimes = append(log.DeactivationTimes, r.now)
	}
	return log != nil
}

func setContainerSize(container *record.Container, text []byte) bool {
	size, ok := parseResource(text)
	if ok {
		container.MemoryMB = int32(size.MemoryMB)
		container.VCores = int32(size.VCores)
	}
	return ok
}

// parseResource parses "<memory:1024, vCores:1>" at the start of text, and ignores further resource types.
func parseResource(text []byte) (size record.Resource, ok bool) {
	text, hasMemory := bytes.CutPrefix(text, []byte("<memory:"))
	memoryMB, text, isMemoryValid := record.CutNumber(text)
	text, hasVCores := bytes.CutPrefix(text, []byte(", vCores:"))
	text, isNegative := bytes.CutPrefix(text, []byte("-")) // The DefaultResourceCalculator overcommits vcores.
	vcores, text, isVCoresValid := record.CutNumber(text)
	ok = hasMemory && isMemoryValid && hasVCores && isVCoresValid && len(text) > 0 &&
		max(memoryMB, vcores) <= math.MaxInt32
	if isNegative {
		vcores = -vcores
	}
	return record.Resource{MemoryMB: memoryMB, VCores: vcores}, ok
}

// parseStates parses "STATE to STATE".
func parseStates(text []byte) (oldState, newState []byte) {
	oldState, newState, _ = bytes.Cut(text, []byte(" to "))
	return oldState, cutWord(newState)
}

// findLastID returns the last word of text, from prefix on, or nil if that word does not contain prefix.
func findLastID(text []byte, prefix string) []byte {
	word := text[bytes.LastIndexByte(text, ' ')+1:]
	index := bytes.Index(word, []byte(prefix))
	if index < 0 {
		return nil
	}
	return word[index:]
}

// cutAfter returns the text after the first marker, or nil if there is none.
func cutAfter(text []byte, marker string) []byte {
	_, after, _ := bytes.Cut(text, []byte(marker))
	return after
}

// cutWord returns text up to the first separator. A JSON layout ends a message with a quote, and escapes its tabs.
func cutWord(text []byte) []byte {
	for i, character := range text {
		switch character {
		case ' ', '\t', ',', '"', '\\':
			return text[:i]
		}
	}
	return text
}

func copyWord(text []byte) string { return strings.ToValidUTF8(string(cutWord(text)), "?") }
