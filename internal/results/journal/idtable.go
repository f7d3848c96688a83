package journal

import "github.com/yarnlab/yarnlab/messages"

// IDList is a slice that is indexed by the dense ids of a run, and grows on demand. Consumers of the journal use it
// because a map lookup for each event would be too slow.
type IDList[ID ~uint32, T any] []T

// EnsureEntry returns a pointer to the entry for id, after extending the list with zero values if necessary. The
// pointer is valid until the next call that extends the list.
func (l *IDList[ID, T]) EnsureEntry(id ID) *T {
	if int(id) >= len(*l) {
		l.growToInclude(id)
	}
	return &(*l)[id]
}

func (l *IDList[ID, T]) growToInclude(id ID) {
	*l = append(*l, make([]T, int(id)+1-len(*l))...)
}

// IDGrid is a two-dimensional [IDList], indexed by a pair of ids such as a stage and a task.
type IDGrid[T any] struct {
	rows IDList[uint32, IDList[uint32, T]]
}

// EnsureEntry returns a pointer to the entry at row and column, as [IDList.EnsureEntry] does.
func (g *IDGrid[T]) EnsureEntry(row, column uint32) *T {
	return g.rows.EnsureEntry(row).EnsureEntry(column)
}

// EnsureContainerEntry returns a pointer to the entry for the epoch and sequence number of containerID. Those are
// unique only within an application, so each application needs its own grid.
func (g *IDGrid[T]) EnsureContainerEntry(containerID messages.ContainerID) *T {
	return g.EnsureEntry(messages.ExtractEpoch(containerID), messages.ExtractSequenceNumber(containerID))
}

// All iterates over all entries, including the zero values that were added to fill gaps between ids.
func (g *IDGrid[T]) All(yield func(*T) bool) {
	for _, row := range g.rows {
		for i := range row {
			if !yield(&row[i]) {
				return
			}
		}
	}
}
