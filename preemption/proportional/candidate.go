package proportional

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// candidate is a container or a reservation that could be preempted. Hadoop models both as an RMContainer.
type candidate struct {
	// Exactly one of container and reservation is not nil.
	container   *scheduler.Container
	reservation *scheduler.Reservation

	app                *scheduler.App
	resource           resources
	partition          *scheduler.Partition // The partition of its node.
	requestedPartition *scheduler.Partition
}

func newContainerCandidate(container *scheduler.Container) candidate {
	return candidate{
		container:          container,
		app:                container.App,
		resource:           container.Resource,
		partition:          container.Node.Partition,
		requestedPartition: container.RequestedPartition,
	}
}

func newReservationCandidate(reservation *scheduler.Reservation) candidate {
	return candidate{
		reservation:        reservation,
		app:                reservation.App,
		resource:           reservation.Resource,
		partition:          reservation.Node.Partition,
		requestedPartition: reservation.RequestedPartition,
	}
}

func (c candidate) sequenceNumber() uint32 {
	if c.reservation != nil {
		return c.reservation.SequenceNumber
	}
	return c.container.SequenceNumber
}

// selectedCandidate is a candidate that a selector has selected.
type selectedCandidate struct {
	candidate
	// victim is the result for a container. For a reservation, only its GracePeriod is used.
	victim preemption.Victim
}

// groupByApp returns a copy of selections that is stably grouped by application, in order of each
// application's first selection.
func groupByApp(selections []selectedCandidate) []selectedCandidate {
	if len(selections) == 0 {
		return nil
	}
	firstIndex := map[*scheduler.App]int{}
	for i, selected := range slices.Backward(selections) {
		firstIndex[selected.app] = i
	}
	grouped := slices.Clone(selections)
	slices.SortStableFunc(grouped, func(a, b selectedCandidate) int {
		return cmp.Compare(firstIndex[a.app], firstIndex[b.app])
	})
	return grouped
}

func sumResources(containers []*scheduler.Container) (sum resources) {
	for _, container := range containers {
		sum = sum.Add(container.Resource)
	}
	return sum
}
