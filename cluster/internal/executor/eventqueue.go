package executor

import (
	"time"

	"github.com/yarnlab/yarnlab/messages"
)

// delivery is a received message or a timer. It is in the eventQueue until it is due, and then in a mailbox.
type delivery struct {
	messages.DecodedEnvelope
	// timerOwner is the actor that started a timer, and incarnation is that of its role at the time.
	timerOwner  *roleActor
	incarnation uint32

	// The emulated and the wall-clock time at which the delivery entered the mailbox.
	postTime     messages.Time
	postWallTime time.Time
	// previous and next link the deliveries of a pendingList.
	previous, next *delivery
}

// pendingList holds the deliveries that are in a mailbox or being handled, oldest first. It is intrusive, so that it
// does not allocate.
type pendingList struct{ oldest, newest *delivery }

func (l *pendingList) appendDelivery(d *delivery) {
	d.previous = l.newest
	if l.newest == nil {
		l.oldest = d
	} else {
		l.newest.next = d
	}
	l.newest = d
}

func (l *pendingList) removeDelivery(d *delivery) {
	if d.previous == nil {
		l.oldest = d.next
	} else {
		d.previous.next = d.next
	}
	if d.next == nil {
		l.newest = d.previous
	} else {
		d.next.previous = d.previous
	}
	d.previous = nil
	d.next = nil
}

// eventQueue is a container/heap of *delivery, ordered by due time and then by insertion.
type eventQueue struct {
	entries   []queueEntry
	pushCount uint64
}

// queueEntry copies the due time, so that ordering a large heap dereferences no delivery.
type queueEntry struct {
	due      messages.Time
	sequence uint64
	delivery *delivery
}

func (q *eventQueue) Len() int      { return len(q.entries) }
func (q *eventQueue) Swap(i, j int) { q.entries[i], q.entries[j] = q.entries[j], q.entries[i] }

func (q *eventQueue) Less(i, j int) bool {
	x := &q.entries[i]
	y := &q.entries[j]
	return x.due < y.due || x.due == y.due && x.sequence < y.sequence
}

func (q *eventQueue) Push(item any) {
	d := item.(*delivery)
	q.pushCount++
	q.entries = append(q.entries, queueEntry{due: d.Due, sequence: q.pushCount, delivery: d})
}

func (q *eventQueue) Pop() any {
	last := len(q.entries) - 1
	d := q.entries[last].delivery
	q.entries[last].delivery = nil
	q.entries = q.entries[:last]
	return d
}

// peekDueTime returns the due time of the first delivery, or Never.
func (q *eventQueue) peekDueTime() messages.Time {
	if len(q.entries) == 0 {
		return messages.Never
	}
	return q.entries[0].due
}
