// Package waiting defines the waits of an application, and derives them from a journal. The report and
// `yarnlab explain` both use it, so they agree on when a wait starts and ends, and on its reason.
//
// Of this module, it may import only messages and the journal.
package waiting

import (
	"cmp"
	"iter"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// MinDuration is the duration below which an interval is not a wait. The ResourceManager records no shorter one.
const MinDuration = 3 * messages.Second

// Wait is an interval in which an application had pending requests and was allocated no container. Its reason may
// change within it.
type Wait struct {
	Start, End messages.Time
	// Open is set if the wait had not ended by the last event, whose time is then End.
	Open bool
	// Permanent is set if the run stalled, so that the last segment would last for ever.
	Permanent bool
	Segments  []Segment // Never empty.
}

// Segment is a part of a [Wait] with one reason.
type Segment struct {
	ReportTime messages.Time // When the journal recorded the reason.
	messages.EventDetail
}

// Span is the interval in which a reason applied.
type Span struct {
	Start, End messages.Time
	Reason     messages.WaitReason
}

// ReasonDuration is the total time for which a reason applied.
type ReasonDuration struct {
	Reason   messages.WaitReason
	Duration messages.Duration
}

// Duration returns the length of the wait.
func (w *Wait) Duration() messages.Duration { return w.End - w.Start }

// CompareLongestFirst orders waits by descending duration, and the later of two equally long ones first. A permanent
// wait is longer than any other.
func CompareLongestFirst(a, b Wait) int {
	switch {
	case a.Permanent && !b.Permanent:
		return -1
	case b.Permanent && !a.Permanent:
		return 1
	}
	return cmp.Or(cmp.Compare(b.Duration(), a.Duration()), cmp.Compare(b.Start, a.Start))
}

// Spans yields the interval of each segment. The first reason applies from the start of the wait.
func (w *Wait) Spans() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := w.Start
		for i := range w.Segments {
			end := w.End
			if i+1 < len(w.Segments) {
				end = max(min(end, w.Segments[i+1].ReportTime), start)
			}
			if !yield(Span{Start: start, End: end, Reason: w.Segments[i].WaitReason}) {
				return
			}
			start = end
		}
	}
}

// SumReasons returns the duration of each reason up to endTime, the longest first.
func (w *Wait) SumReasons(endTime messages.Time) []ReasonDuration {
	var sums []ReasonDuration
	for span := range w.Spans() {
		index := slices.IndexFunc(sums, func(sum ReasonDuration) bool { return sum.Reason == span.Reason })
		if index < 0 {
			index = len(sums)
			sums = append(sums, ReasonDuration{Reason: span.Reason})
		}
		sums[index].Duration += max(min(span.End, endTime)-span.Start, 0)
	}
	slices.SortStableFunc(sums, func(a, b ReasonDuration) int { return cmp.Compare(b.Duration, a.Duration) })
	return sums
}

// FindMainReason returns the reason that took most of the wait. That is the last one if the wait is permanent.
func (w *Wait) FindMainReason() messages.WaitReason {
	if w.Permanent {
		return w.Segments[len(w.Segments)-1].WaitReason
	}
	return w.SumReasons(w.End)[0].Reason
}

// FindSegment returns the last segment that was reported by time, or the first segment if none was.
func (w *Wait) FindSegment(time messages.Time) Segment {
	latest := w.Segments[0]
	for _, segment := range w.Segments {
		// A reason that is recorded when the ResourceManager halts also applies to the preceding millisecond.
		if segment.ReportTime <= time+1 {
			latest = segment
		}
	}
	return latest
}
