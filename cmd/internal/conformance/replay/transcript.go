package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// transcript formats the decisions of a ResourceManager as the output of steps. It implements rm.DecisionObserver.
//
// The Java harness derives Hadoop's decisions from its state between two messages, so it cannot see a decision that is
// undone within one message, such as a reservation that is made and removed. The transcript omits those too.
type transcript struct {
	customTypes  []string
	lines        []string
	showHeadroom bool

	containersByName map[string]*scheduler.Container
	containerNames   map[messages.ContainerID]string
	allocationCounts map[messages.AppID]int
	reservations     map[*scheduler.Node]string // The reservation that was last printed for each node.

	// The decisions since the last flushDecisions.
	allocated            []*scheduler.Container
	markedKillable       []*scheduler.Container
	preempted            []*scheduler.Container
	reservationChangedOn []*scheduler.Node
}

// newTranscript returns a transcript for a cluster with the custom resource types customTypes.
func newTranscript(customTypes []string) *transcript {
	return &transcript{
		customTypes:      customTypes,
		containersByName: map[string]*scheduler.Container{},
		containerNames:   map[messages.ContainerID]string{},
		allocationCounts: map[messages.AppID]int{},
		reservations:     map[*scheduler.Node]string{},
	}
}

// IsDecision reports whether outputLine is a decision, as opposed to a headroom or the metrics of a queue.
func IsDecision(outputLine string) bool {
	return !strings.HasPrefix(outputLine, "headroom ") && !strings.HasPrefix(outputLine, "queue ")
}

func (t *transcript) OnInput(messages.Time, messages.Addr, messages.Message) {}

func (t *transcript) OnSubmission(submission *messages.Submit, app *scheduler.App) {
	if app == nil {
		t.addLine("reject %s", escapeName(submission.Name))
	} else {
		t.addLine("accept %s %s", escapeName(submission.Name), app.QueuePath())
	}
}

func (t *transcript) OnAllocateReply(app *scheduler.App, reply *messages.AllocateReply) {
	if reply.Refusal != "" {
		t.addLine("refuse %s", escapeName(app.Name))
	} else if t.showHeadroom {
		t.addLine("headroom %s %d", escapeName(app.Name), reply.HeadroomMb)
	}
}

func (t *transcript) OnRefresh(err error) {
	if err != nil {
		t.addLine(invalidConfigOutput)
	}
}

func (t *transcript) OnContainerAllocated(container *scheduler.Container) {
	t.allocated = append(t.allocated, container)
}

func (t *transcript) OnNodeReserved(_ *scheduler.App, node *scheduler.Node, _ messages.Resources) {
	t.reservationChangedOn = append(t.reservationChangedOn, node)
}

func (t *transcript) OnNodeUnreserved(_ *scheduler.App, node *scheduler.Node, _ messages.Resources) {
	t.reservationChangedOn = append(t.reservationChangedOn, node)
}

func (t *transcript) OnMarkForPreemption(container *scheduler.Container) {
	t.addLine("warn %s", t.containerNames[container.ID])
}

func (t *transcript) OnMarkKillable(container *scheduler.Container) {
	t.markedKillable = append(t.markedKillable, container)
}

func (t *transcript) OnContainerPreempted(container *scheduler.Container) {
	t.preempted = append(t.preempted, container)
}

// addLine adds a line to the output of the current step.
func (t *transcript) addLine(format string, args ...any) {
	t.lines = append(t.lines, fmt.Sprintf(format, args...))
}

// takeOutput returns the sorted lines since the previous call.
func (t *transcript) takeOutput() []string {
	t.flushDecisions()
	lines := t.lines
	t.lines = nil
	slices.Sort(lines)
	return lines
}

// flushDecisions adds a line for each decision of the last message that is still in effect.
func (t *transcript) flushDecisions() {
	slices.SortStableFunc(t.allocated, func(a, b *scheduler.Container) int {
		return cmp.Compare(a.SequenceNumber, b.SequenceNumber)
	})
	for _, container := range t.allocated {
		// A container is released at once if the heartbeat that allocates it also reports the exit of its AM.
		if !container.ReleasedFromNode {
			t.addAllocationLine(container)
		}
	}
	for _, container := range t.preempted {
		t.addLine("kill %s", t.containerNames[container.ID])
	}
	for _, container := range t.markedKillable {
		if !container.ReleasedFromNode {
			t.addLine("killable %s", t.containerNames[container.ID])
		}
	}
	for _, node := range t.reservationChangedOn {
		t.addReservationLines(node)
	}
	t.allocated = t.allocated[:0]
	t.preempted = t.preempted[:0]
	t.markedKillable = t.markedKillable[:0]
	t.reservationChangedOn = t.reservationChangedOn[:0]
}

// addAllocationLine names container APP.N, where N counts the allocations of its application, and prints it.
func (t *transcript) addAllocationLine(container *scheduler.Container) {
	t.allocationCounts[container.App.ID]++
	name := fmt.Sprintf("%s.%d", escapeName(container.App.Name), t.allocationCounts[container.App.ID])
	t.containersByName[name] = container
	t.containerNames[container.ID] = name
	t.addLine("grant %s %s %s priority=%d",
		name, container.Node.Name, t.formatResource(container.Resource), container.Priority)
}

// addReservationLines prints the change between the reservation that was last printed for node and its current one.
func (t *transcript) addReservationLines(node *scheduler.Node) {
	previous := t.reservations[node]
	current := ""
	if reservation := node.Reservation; reservation != nil {
		resource := t.formatResource(reservation.Resource)
		current = fmt.Sprintf("%s %s %s", escapeName(reservation.App.Name), node.Name, resource)
	}
	if current == previous {
		return
	}
	t.reservations[node] = current
	if current != "" {
		t.addLine("reserve %s", current)
	}
	if previous != "" {
		t.addLine("unreserve %s", previous)
	}
}

// addQueueLines adds a line for each queue of cluster, with the metrics that its scheduler defines.
func (t *transcript) addQueueLines(cluster *scheduler.ClusterState, isFairScheduler bool) {
	for queue := range cluster.QueueMetrics() {
		used := t.formatResource(queue.Used)
		if isFairScheduler {
			t.addLine("queue %s share=%d steady=%d used=%s",
				queue.Path, queue.FairShare.MemoryMB, queue.SteadyFairShare.MemoryMB, used)
			continue
		}
		leafMetrics := ""
		if queue.Leaf {
			leafMetrics = fmt.Sprintf(" am-limit=%d active=%d", queue.AMLimit.MemoryMB, queue.ActiveAppCount)
		}
		t.addLine("queue %s min=%s max=%s used=%s pending=%s%s", queue.Path, t.formatResource(queue.Guarantee),
			t.formatResource(queue.Max), used, t.formatResource(queue.Pending), leafMetrics)
	}
}

func (t *transcript) formatResource(resource messages.Resources) string {
	return formatResource(resource, t.customTypes)
}
