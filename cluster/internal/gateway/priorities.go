package gateway

import "math"

// schedulerKey is what distinguishes an ApplicationMaster's requests; Hadoop's SchedulerRequestKey.
type schedulerKey struct {
	priority            int32
	allocationRequestID int64
}

const (
	// idsPerPriority is the number of allocation request ids of one priority that keep their order among priorities.
	idsPerPriority = 1 << 14
	// maxOrderedPriority leaves half of the scheduler's priorities for further ids.
	maxOrderedPriority = math.MaxInt32 / 2 / idsPerPriority
)

// priorityTable gives each schedulerKey its own priority in the scheduler, which has no allocation request ids, and
// reserves priority 0 for the AM container. Keys of one priority are ordered by first use. The zero value is empty.
type priorityTable struct {
	priorities map[schedulerKey]int32
	keys       map[int32]schedulerKey
	lastUsed   map[int32]int32 // By the first scheduler priority of a key's priority.
}

// assignPriority returns the scheduler's priority for key.
func (t *priorityTable) assignPriority(key schedulerKey) int32 {
	if priority, exists := t.priorities[key]; exists {
		return priority
	}
	if t.priorities == nil {
		*t = priorityTable{map[schedulerKey]int32{}, map[int32]schedulerKey{}, map[int32]int32{}}
	}
	first := 1 + (1+min(max(key.priority, -1), maxOrderedPriority))*idsPerPriority
	priority := max(first, t.lastUsed[first])
	for t.isUsed(priority) {
		priority++
	}
	t.lastUsed[first] = priority
	t.priorities[key] = priority
	t.keys[priority] = key
	return priority
}

func (t *priorityTable) isUsed(priority int32) bool {
	_, exists := t.keys[priority]
	return exists
}

// findKey is the inverse of assignPriority. Any other priority stands for itself.
func (t *priorityTable) findKey(priority int32) schedulerKey {
	if key, exists := t.keys[priority]; exists {
		return key
	}
	return schedulerKey{priority: priority}
}
