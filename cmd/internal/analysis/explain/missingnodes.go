package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file detects the mechanisms in which nodes have crashed, are cut off or have not started.

func (d *diagnosisContext) isNodeUnreachable(node *scheduler.Node) bool {
	return d.isLinkDown(node, messages.RMAddr, messages.TopicHeartbeat)
}

// detectLostAMNode finds an ApplicationMaster on a node from which no heartbeats arrive.
func (d *diagnosisContext) detectLostAMNode() *Description {
	if d.app == nil || d.app.AMContainer == nil || !d.isNodeUnreachable(d.app.AMContainer.Node) {
		return nil
	}
	return &Description{
		Text: fmt.Sprintf("The app's ApplicationMaster was on %s, which has crashed or is cut off. The "+
			"ResourceManager notices that only when the node or the attempt expires, and the app keeps its %s "+
			"until then.",
			d.app.AMContainer.Node.Name, textformat.FormatCount(d.app.NumContainers(), "container")),
		Settings: []Setting{d.proposeShorterExpiry(nodeExpiryKey, d.settings.NodeExpiryInterval)},
	}
}

// sumPlannedNodes returns the names and the total resources of the scenario's nodes in the requested partition for
// which isSelected is true.
func (d *diagnosisContext) sumPlannedNodes(
	isSelected func(messages.NodeID, *plan.Node) bool,
) (names []string, total messages.Resources) {
	for i := range d.scenario.Plan.Nodes {
		planned := &d.scenario.Plan.Nodes[i]
		isInPartition := planned.Label == d.request.Partition.Name || d.commonConfig.IgnoreNodeLabels
		if isInPartition && isSelected(messages.NodeID(i+1), planned) {
			names = append(names, planned.Name)
			total = total.Add(planned.Capability)
		}
	}
	return names, total
}

// detectLateNodes finds the nodes of the requested partition that have not started yet.
func (d *diagnosisContext) detectLateNodes() *Description {
	firstJoinTime := messages.Never
	names, total := d.sumPlannedNodes(func(_ messages.NodeID, planned *plan.Node) bool {
		isLate := planned.JoinTime > d.now && planned.JoinTime < d.scenario.Plan.EndTime
		if isLate {
			firstJoinTime = min(firstJoinTime, planned.JoinTime)
		}
		return isLate
	})
	if names == nil {
		return nil
	}
	return &Description{Text: fmt.Sprintf("%s (%s) will join %s only from %s.",
		formatNames(names), d.formatResources(total), d.formatRequestScope(), formatTime(firstJoinTime))}
}

// detectLostNodes finds the nodes of the requested partition that a fault has removed or cut off.
func (d *diagnosisContext) detectLostNodes() *Description {
	names, lost := d.sumPlannedNodes(func(id messages.NodeID, planned *plan.Node) bool {
		return planned.JoinTime <= d.now && d.isNodeUnreachable(&scheduler.Node{NodeSpec: scheduler.NodeSpec{ID: id}})
	})
	if names == nil {
		return nil
	}
	description := &Description{Text: fmt.Sprintf("A fault has taken %s (%s) out of %s.",
		formatNames(names), d.formatResources(lost), d.formatRequestScope())}
	if slices.ContainsFunc(d.cluster.Nodes(), d.isNodeUnreachable) {
		description.Text += " Until a node expires, the containers on it count as running and are not requested again."
		description.Settings = []Setting{d.proposeShorterExpiry(nodeExpiryKey, d.settings.NodeExpiryInterval)}
	}
	return description
}

// listUnreachableNodesOfApp returns the nodes that run containers of d.app, but from which no heartbeats arrive.
func (d *diagnosisContext) listUnreachableNodesOfApp() (names []string) {
	seen := map[*scheduler.Node]bool{}
	for container := range d.app.Containers() {
		if !seen[container.Node] && d.isNodeUnreachable(container.Node) {
			names = append(names, container.Node.Name)
		}
		seen[container.Node] = true
	}
	return names
}

// nodeOutage is an interval in which a container counted as running on a node that was down.
type nodeOutage struct {
	start, end messages.Time
}

// trackNodeOutages records the longest outage of each application. The application has no pending request during it,
// so it is not a wait, although it can delay the application more than any wait does.
func (x *waitIndex) trackNodeOutages(event *messages.Event) {
	switch event.Kind {
	case messages.EventNodeDown:
		x.nodeDownTimes[event.Node] = event.Time
	case messages.EventNodeUp:
		delete(x.nodeDownTimes, event.Node)
	case messages.EventFree:
		downTime, isDown := x.nodeDownTimes[event.Node]
		if app := x.appsByID[event.App]; isDown && app != nil && event.Time-downTime > app.outage.end-app.outage.start {
			app.outage = nodeOutage{start: downTime, end: event.Time}
		}
	}
}

// noteNodeOutage adds a note if the application's outage is long, and is not the subject of the explanation.
func (q *waitQuery) noteNodeOutage() {
	outage := q.history.outage
	duration := outage.end - outage.start
	if q.isTimeRequested || duration < messages.Minute || q.wait != nil && 2*q.wait.Duration() >= duration {
		return
	}
	q.addNote("From %s to %s, the app had containers on a node that was down. That is longer than any of its waits. "+
		"To explain it, add --at %.0fs.", formatTime(outage.start), formatTime(outage.end),
		messages.ConvertToSeconds(outage.start+duration/2))
}
