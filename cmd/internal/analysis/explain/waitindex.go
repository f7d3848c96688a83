package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/messages"
)

// waitIndex holds the waits of every application of a run, as read from the journal.
type waitIndex struct {
	directory     *rundir.Directory
	appsByName    map[string]*appWaitHistory
	appsByID      map[messages.AppID]*appWaitHistory
	endTime       messages.Time
	outcome       string // Empty if the journal has no EventEnd.
	tracker       waiting.Tracker
	nodeDownTimes map[messages.NodeID]messages.Time // Of the nodes that are down.
	eventCount    int64
	notes         []string
	additions     []messages.Event // The events that added applications or nodes to the run.
}

// appWaitHistory holds the waits of one application.
type appWaitHistory struct {
	id                messages.AppID
	name, queue, user string
	submitTime        messages.Time
	finishTime        messages.Time // Never until the application finishes or is rejected.
	finishText        string
	rejected          bool
	waits             []waiting.Wait
	outage            nodeOutage
	killTimes         []messages.Time // When containers were preempted for this application.
}

func readWaitIndex(directory *rundir.Directory) (*waitIndex, error) {
	index := &waitIndex{
		directory:     directory,
		appsByName:    map[string]*appWaitHistory{},
		appsByID:      map[messages.AppID]*appWaitHistory{},
		nodeDownTimes: map[messages.NodeID]messages.Time{},
	}
	err := directory.ReadEvents(index.addEvent)
	if errors.Is(err, journal.ErrTruncated) {
		index.notes = append(index.notes, fmt.Sprintf(
			"The journal is truncated at %s: the run was killed or is still in progress.", formatTime(index.endTime)))
		err = nil
	}
	for _, app := range index.appsByID {
		if wait := index.tracker.FindOpenWait(app.id); wait != nil {
			app.waits = append(app.waits, *wait)
		}
	}
	return index, err
}

// isInterrupted reports whether the journal ends before the scenario does.
func (x *waitIndex) isInterrupted() bool {
	return x.outcome == "" || x.outcome == messages.OutcomeInterrupted
}

// rereadEvents passes each event of the journal to handleEvent. It ignores truncation, which readWaitIndex has
// already reported in a note.
func (x *waitIndex) rereadEvents(handleEvent func(*messages.Event)) error {
	if err := x.directory.ReadEvents(handleEvent); !errors.Is(err, journal.ErrTruncated) {
		return err
	}
	return nil
}

func (x *waitIndex) addEvent(event *messages.Event) {
	x.endTime = max(x.endTime, event.Time)
	x.eventCount++
	x.trackNodeOutages(event)
	if wait := x.tracker.AddEvent(event); wait != nil && x.appsByID[event.App] != nil {
		app := x.appsByID[event.App]
		app.waits = append(app.waits, *wait)
	}
	switch event.Kind {
	case messages.EventSubmit:
		x.addApp(event)
	case messages.EventAccept, messages.EventReject, messages.EventFinish:
		if app := x.appsByID[event.App]; app != nil {
			app.addEvent(event)
		}
	case messages.EventKill:
		if app := x.appsByID[event.ForApp]; app != nil {
			app.killTimes = append(app.killTimes, event.Time)
		}
	case messages.EventAddApps, messages.EventAddNodes:
		x.additions = append(x.additions, *event)
	case messages.EventGap:
		x.notes = append(x.notes, fmt.Sprintf("Events from %s to %s are missing from the journal: %s.",
			formatTime(event.Since), formatTime(event.Until), event.Text))
	case messages.EventEnd:
		x.outcome = event.Outcome
		if event.Outcome == messages.OutcomeLivelock {
			x.notes = append(x.notes, fmt.Sprintf("The run ended in a livelock: %s.", event.Text))
		}
	}
}

func (x *waitIndex) addApp(submit *messages.Event) {
	app := &appWaitHistory{
		id:         submit.App,
		name:       submit.Name,
		queue:      submit.Queue,
		user:       submit.User,
		submitTime: submit.Time,
		finishTime: messages.Never,
	}
	x.appsByName[app.name] = app
	x.appsByID[app.id] = app
}

// findLongestWaitingApp returns the name of the application with the longest wait of the run or, if requestedTime is
// not nil, the one whose wait has lasted longest at that time. Ties, including the case that no application waits,
// go to the earliest submission.
func (x *waitIndex) findLongestWaitingApp(requestedTime *messages.Time) string {
	computeWaitDuration := func(app *appWaitHistory) messages.Duration {
		if requestedTime != nil {
			if wait := app.findWait(*requestedTime); wait != nil {
				return *requestedTime - wait.Start
			}
		} else if wait := app.findLongestWait(); wait != nil {
			if wait.Permanent {
				return x.endTime + wait.Duration() // Longer than any wait that ended.
			}
			return wait.Duration()
		}
		return -1
	}
	longest := slices.MinFunc(slices.Collect(maps.Values(x.appsByName)), func(a, b *appWaitHistory) int {
		return cmp.Or(
			cmp.Compare(computeWaitDuration(b), computeWaitDuration(a)),
			cmp.Compare(a.submitTime, b.submitTime),
			cmp.Compare(a.id, b.id),
		)
	})
	return longest.name
}

// computeLastWaitingTime returns the last millisecond of wait. The ResourceManager records every reason again when it
// halts, which is shortly before the end of the run, so the last segment of an open wait gives the time of the halt.
func (x *waitIndex) computeLastWaitingTime(wait *waiting.Wait) messages.Time {
	lastSegment := wait.Segments[len(wait.Segments)-1]
	switch {
	case !wait.Open:
		return wait.End - 1
	case x.outcome != "" && lastSegment.WaitReason != messages.ReasonUnreachable:
		return lastSegment.ReportTime - 1
	}
	return max(x.endTime-1, wait.Start)
}

func (h *appWaitHistory) addEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventAccept:
		h.queue = event.Queue
	case messages.EventReject:
		h.finishTime = event.Time
		h.rejected = true
		h.finishText = fmt.Sprintf("It was rejected at %s: %s.", formatTime(event.Time), event.Text)
	case messages.EventFinish:
		h.finishTime = event.Time
		h.finishText = fmt.Sprintf("It finished at %s.", formatTime(event.Time))
		if event.Cause != messages.Cause_DONE {
			h.finishText = fmt.Sprintf("It ended at %s (%s): %s.",
				formatTime(event.Time), event.Cause.DisplayName(), event.Text)
		}
	}
}

// findLongestWait returns the wait that the report also shows first, or nil if there is none.
func (h *appWaitHistory) findLongestWait() *waiting.Wait {
	if len(h.waits) == 0 {
		return nil
	}
	return new(slices.MinFunc(h.waits, waiting.CompareLongestFirst))
}

// findWait returns the wait that contains time, or nil.
func (h *appWaitHistory) findWait(time messages.Time) *waiting.Wait {
	for i := range h.waits {
		if wait := &h.waits[i]; wait.Start <= time && (time < wait.End || wait.Open) {
			return wait
		}
	}
	return nil
}

// describeOtherReasons returns one line for each reason other than q's that applied for at least waiting.MinDuration.
// If the user selected the time, only the part of the wait before it counts.
func (q *waitQuery) describeOtherReasons(explainedReason messages.WaitReason) (lines []string) {
	endTime := q.wait.End
	if q.isTimeRequested {
		endTime = q.time
	}
	for _, sum := range q.wait.SumReasons(endTime) {
		// The ResourceManager cannot detect lost messages, so it may have recorded another reason for this segment.
		isSameSegment := explainedReason == messages.ReasonUnreachable &&
			sum.Reason == q.wait.FindSegment(q.time).WaitReason
		if sum.Reason != explainedReason && !isSameSegment && sum.Duration >= waiting.MinDuration {
			lines = append(lines,
				fmt.Sprintf("For about %s of this wait the reason was %s.", formatTime(sum.Duration), sum.Reason))
		}
	}
	return lines
}
