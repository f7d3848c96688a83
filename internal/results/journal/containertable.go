package journal

import "github.com/yarnlab/yarnlab/messages"

// containersPerPage keeps the table of a small application small.
const containersPerPage = 32

// containerTable holds the containers of one application, by epoch and sequence number. It is paged, because copying
// a flat slice as it grows would be the largest cost of tracking an application that has millions of containers.
type containerTable struct {
	pages IDGrid[*[containersPerPage]Container]
}

// ensureContainer returns the entry for containerID, which is initially zero.
func (t *containerTable) ensureContainer(containerID messages.ContainerID) *Container {
	sequenceNumber := messages.ExtractSequenceNumber(containerID)
	page := t.pages.EnsureEntry(messages.ExtractEpoch(containerID), sequenceNumber/containersPerPage)
	if *page == nil {
		*page = new([containersPerPage]Container)
	}
	return &(*page)[sequenceNumber%containersPerPage]
}

// iterateContainers yields all entries, including the unused ones of each page.
func (t *containerTable) iterateContainers(yield func(*Container) bool) {
	for page := range t.pages.All {
		for i := 0; *page != nil && i < containersPerPage; i++ {
			if !yield(&(*page)[i]) {
				return
			}
		}
	}
}
