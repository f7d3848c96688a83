package rmlog

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

// zoneGranularity divides the offset of every time zone from UTC.
const zoneGranularity = 15 * messages.Minute

// AttachLogs sets the Log of each application, with Unix timestamps. Call it after every source has been read: a log
// line has no time zone, so its offset is derived from the Unix timestamps that the other parts of an application have.
//
// An application gets no Log if the offset changed while it ran, as it does when daylight saving time starts or ends,
// and it has totals. AttachLogs returns the number of those applications.
func (r *Reader) AttachLogs() (clockChangeCount int) {
	logs := slices.SortedFunc(maps.Values(r.appsBySuffix), func(a, b *appLog) int {
		return cmp.Or(cmp.Compare(a.acceptTime, b.acceptTime), cmp.Compare(a.app.ID, b.app.ID))
	})
	offset := r.findInitialOffset(logs)
	for _, log := range logs {
		startOffset, hasStartOffset := log.measureStartOffset()
		if hasStartOffset {
			offset = startOffset
		}
		if endOffset, hasEndOffset := log.measureEndOffset(); hasEndOffset && hasStartOffset && endOffset != offset {
			clockChangeCount++
			continue
		}
		log.completeLog(r.span, offset)
	}
	return clockChangeCount
}

// findInitialOffset returns the first offset that logs yield, or else that of the local time zone.
func (r *Reader) findInitialOffset(logs []*appLog) messages.Duration {
	for _, log := range logs {
		if offset, ok := log.measureStartOffset(); ok {
			return offset
		}
		if offset, ok := log.measureEndOffset(); ok {
			return offset
		}
	}
	_, secondsEastOfUTC := time.UnixMilli(r.span.Start).Zone()
	return -messages.Duration(secondsEastOfUTC) * messages.Second
}

// measureStartOffset returns what must be added to the log's times at the submission to obtain Unix timestamps.
func (l *appLog) measureStartOffset() (offset messages.Duration, ok bool) {
	switch app := l.app; {
	case l.SubmitTime == 0:
		return 0, false
	case app.Totals != nil:
		return roundOffset(app.Totals.SubmitTime - l.SubmitTime), true
	case app.Job != nil && app.Job.InitTime > 0 && l.RegisterTime > 0:
		return roundOffset(app.Job.InitTime - l.RegisterTime), true
	case app.Spark != nil && app.Spark.LaunchTime > 0 && l.RegisterTime > 0:
		return roundOffset(app.Spark.LaunchTime - l.RegisterTime), true
	}
	return 0, false
}

// measureEndOffset is measureStartOffset for the end of the application.
func (l *appLog) measureEndOffset() (offset messages.Duration, ok bool) {
	totals := l.app.Totals
	if !l.hasFinalSavingEnd || totals == nil || totals.IsRunning {
		return 0, false
	}
	return roundOffset(totals.EndTime - l.EndTime), true
}

func roundOffset(offset messages.Duration) messages.Duration {
	return messages.Duration(math.Round(float64(offset)/float64(zoneGranularity))) * zoneGranularity
}

// completeLog completes l.Log and attaches it to the application. span is that of the entire log.
func (l *appLog) completeLog(span record.Interval, offset messages.Duration) {
	l.containerIndexes = nil
	l.SubmitTime = cmp.Or(l.SubmitTime, l.acceptTime)
	if l.SubmitTime == 0 || len(l.Containers) == 0 {
		// The application started before the log, so totals describe it better than the remaining containers.
		if l.app.Totals != nil || len(l.Containers) == 0 {
			return
		}
		l.SubmitTime = span.Start
	}
	if l.EndTime == 0 {
		l.IsRunning = true
		l.EndTime = span.End
	}
	for i := range l.Containers {
		container := &l.Containers[i]
		container.AllocateTime = cmp.Or(container.AllocateTime, container.AcquireTime, l.SubmitTime)
		container.EndTime = cmp.Or(container.EndTime, l.EndTime)
	}
	slices.SortFunc(l.Containers, func(a, b record.Container) int {
		return cmp.Or(cmp.Compare(a.AllocateTime, b.AllocateTime), cmp.Compare(a.ID.Sequence, b.ID.Sequence))
	})
	slices.Sort(l.DeactivationTimes)
	l.separateAMContainers()
	l.shiftTimes(offset)
	l.app.Log = &l.Log
}

// separateAMContainers moves to AMContainers the first container of each attempt, if it was allocated before that
// attempt registered. Its sequence number need not be 1, because reservations consume numbers.
func (l *appLog) separateAMContainers() {
	seenAttempts := map[int32]bool{}
	l.Containers = slices.DeleteFunc(l.Containers, func(container record.Container) bool {
		attempt := container.ID.Attempt
		registerTime, isRegistered := l.registerTimes[attempt]
		isAM := container.ID.Sequence == 1
		if isRegistered {
			isAM = container.AllocateTime <= registerTime
		}
		isAM = isAM && !seenAttempts[attempt]
		seenAttempts[attempt] = true
		if isAM {
			l.AMContainers = append(l.AMContainers, container)
		}
		return isAM
	})
	if len(l.AMContainers) > 0 {
		l.LaunchTime = l.AMContainers[0].RunInterval().Start
	}
}

func (l *appLog) shiftTimes(offset messages.Duration) {
	shiftTimes := func(times ...*messages.Time) {
		for _, timestamp := range times {
			if *timestamp != 0 {
				*timestamp += offset
			}
		}
	}
	shiftTimes(&l.SubmitTime, &l.LaunchTime, &l.RegisterTime, &l.EndTime)
	for container := range l.ListContainers() {
		shiftTimes(&container.AllocateTime, &container.AcquireTime, &container.EndTime)
	}
	for i := range l.DeactivationTimes {
		shiftTimes(&l.DeactivationTimes[i])
	}
}
