package preemption

import (
	"iter"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Mark records that a container is marked for preemption.
type Mark struct {
	// Victim is the policy's most recent selection of the container.
	Victim
	// MarkedAt is the start of the grace period.
	MarkedAt messages.Time

	lastSelectedRound uint64
	removed           bool
}

// Deadline returns the end of the grace period.
func (m *Mark) Deadline() messages.Time { return m.MarkedAt + m.GracePeriod }

// MarkSet holds the active marks. Policies read it, and only the [Monitor] modifies it. The zero
// value is an empty set.
type MarkSet struct {
	oldestFirst []*Mark // Includes removed marks until the next call of purgeMarks.
	byContainer map[*scheduler.Container]*Mark
}

// FindMark returns the mark of container, or nil. A completed container keeps its mark until its
// node has released it.
func (s *MarkSet) FindMark(container *scheduler.Container) *Mark { return s.byContainer[container] }

// All yields the marks of the containers that have not completed, oldest first.
func (s *MarkSet) All() iter.Seq[*Mark] {
	return func(yield func(*Mark) bool) {
		for _, mark := range s.oldestFirst {
			if mark.removed || mark.Container.Completed {
				continue
			}
			if !yield(mark) {
				return
			}
		}
	}
}

func (s *MarkSet) addMark(mark *Mark) {
	if s.byContainer == nil {
		s.byContainer = map[*scheduler.Container]*Mark{}
	}
	s.byContainer[mark.Container] = mark
	s.oldestFirst = append(s.oldestFirst, mark)
}

// removeMark leaves mark in oldestFirst, so it is safe to call during an iteration.
func (s *MarkSet) removeMark(mark *Mark) {
	mark.removed = true
	delete(s.byContainer, mark.Container)
}

// purgeMarks removes the marks of containers that their node has released, and compacts oldestFirst.
// A completed container that still occupies its node keeps its mark, so that it is not marked twice.
func (s *MarkSet) purgeMarks() {
	s.oldestFirst = slices.DeleteFunc(s.oldestFirst, func(mark *Mark) bool {
		if !mark.removed && mark.Container.ReleasedFromNode {
			s.removeMark(mark)
		}
		return mark.removed
	})
}
