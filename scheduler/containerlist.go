package scheduler

import "iter"

// listKind selects one of the two lists that a container is in: that of its application, and that of its node.
type listKind int

const (
	appList listKind = iota
	nodeList
	listKindCount
)

type listLinks struct{ prev, next *Container }

// containerList is an intrusive doubly linked list. A container stores the links for each listKind, so it is removed
// from either list in constant time.
type containerList struct {
	first, last *Container
	length      int
}

func (l *containerList) pushBack(container *Container, kind listKind) {
	container.links[kind].prev = l.last
	if l.last == nil {
		l.first = container
	} else {
		l.last.links[kind].next = container
	}
	l.last = container
	l.length++
}

func (l *containerList) removeContainer(container *Container, kind listKind) {
	links := container.links[kind]
	if links.prev == nil {
		l.first = links.next
	} else {
		links.prev.links[kind].next = links.next
	}
	if links.next == nil {
		l.last = links.prev
	} else {
		links.next.links[kind].prev = links.prev
	}
	container.links[kind] = listLinks{}
	l.length--
}

// iterateForward reads the next link before it yields, so that the loop body may remove the current container.
func (l *containerList) iterateForward(kind listKind) iter.Seq[*Container] {
	return func(yield func(*Container) bool) {
		for container := l.first; container != nil; {
			next := container.links[kind].next
			if !yield(container) {
				return
			}
			container = next
		}
	}
}

// iterateBackward is iterateForward in reverse order.
func (l *containerList) iterateBackward(kind listKind) iter.Seq[*Container] {
	return func(yield func(*Container) bool) {
		for container := l.last; container != nil; {
			prev := container.links[kind].prev
			if !yield(container) {
				return
			}
			container = prev
		}
	}
}
