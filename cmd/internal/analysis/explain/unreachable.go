package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	amExpiryKey        = "yarn.am.liveness-monitor.expiry-interval-ms"
	nodeExpiryKey      = "yarn.nm.liveness-monitor.expiry-interval-ms"
	containerExpiryKey = "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms"

	// launchTimeout is much longer than a container launch takes if no message is lost.
	launchTimeout = 15 * messages.Second
)

// diagnoseLostMessages sets the reason to unreachable for a wait that the scheduler cannot detect, because it is
// caused by missing messages. wait is the journal's wait at d.now, or nil.
func (d *diagnosisContext) diagnoseLostMessages(wait *waiting.Wait) {
	recordedUnreachable := wait != nil && wait.FindSegment(d.now).WaitReason == messages.ReasonUnreachable
	switch {
	case d.cluster == nil:
		d.setUnreachable("The ResourceManager is down, so no container is allocated.")
	case d.app == nil && recordedUnreachable:
		d.setUnreachable("The app's submission has not reached the ResourceManager, or has not been stored.")
	case d.app == nil:
	case recordedUnreachable && d.app.AMContainer != nil:
		text := fmt.Sprintf("The ResourceManager receives no heartbeats from the app's ApplicationMaster on %s, "+
			"and starts another attempt only when this one expires, after %s, or its node is lost.",
			d.app.AMContainer.Node.Name, formatTime(d.settings.AMExpiryInterval))
		d.setUnreachable(text, d.proposeShorterExpiry(amExpiryKey, d.settings.AMExpiryInterval))
	case d.countUnlaunchedContainers() > 0 && len(d.app.PendingRequests()) == 0:
		text := fmt.Sprintf("The app was allocated %s that no node has reported as launched. "+
			"An allocation expires only after %s.",
			textformat.FormatCount(d.countUnlaunchedContainers(), "container"),
			formatTime(d.settings.ContainerExpiryInterval))
		d.setUnreachable(text,
			d.proposeShorterExpiry(containerExpiryKey, d.settings.ContainerExpiryInterval),
			d.proposeShorterExpiry(nodeExpiryKey, d.settings.NodeExpiryInterval))
	case len(d.app.PendingRequests()) == 0 && d.listUnreachableNodesOfApp() != nil:
		text := fmt.Sprintf("The app has containers on %s, from which no heartbeats arrive. It requests replacements "+
			"only when such a node expires, after %s.",
			formatNames(d.listUnreachableNodesOfApp()), formatTime(d.settings.NodeExpiryInterval))
		d.setUnreachable(text, d.proposeShorterExpiry(nodeExpiryKey, d.settings.NodeExpiryInterval))
	}
}

// countUnlaunchedContainers counts the containers that are not launched after launchTimeout while a fault could be
// the cause. Without such a fault, the ApplicationMaster is delaying the launch deliberately.
func (d *diagnosisContext) countUnlaunchedContainers() int {
	count := 0
	for container := range d.app.Containers() {
		if container.Launched || d.now-container.AllocatedAt <= launchTimeout {
			continue
		}
		if d.isLinkDown(container.Node, messages.AMAddr(d.app.ID), messages.TopicLaunch) ||
			d.isNodeUnreachable(container.Node) {
			count++
		}
	}
	return count
}

// diagnoseUnreachableNodes sets the reason to unreachable if the scheduler reports no constraint except its order,
// but every node that fits the request has stopped sending the heartbeats on which containers are allocated.
func (d *diagnosisContext) diagnoseUnreachableNodes(schedulerReason messages.WaitReason) {
	if schedulerReason != messages.ReasonBehindOthers {
		return
	}
	var nodeNames []string
	for _, node := range d.cluster.Nodes() {
		if !d.request.CanUseNode(node) || !d.fitsOnNode(node) {
			continue
		}
		if !d.isNodeUnreachable(node) {
			return
		}
		nodeNames = append(nodeNames, node.Name)
	}
	if len(nodeNames) == 0 {
		return
	}
	text := fmt.Sprintf("The request fits only on %s, from which no heartbeats arrive. The ResourceManager counts "+
		"such a node as available until it expires after %s, so it does not preempt.",
		formatNames(nodeNames), formatTime(d.settings.NodeExpiryInterval))
	d.setUnreachable(text, d.proposeShorterExpiry(nodeExpiryKey, d.settings.NodeExpiryInterval))
}

// isLinkDown reports whether an active fault drops all messages of topic between node and peer.
func (d *diagnosisContext) isLinkDown(node *scheduler.Node, peer messages.Addr, topic messages.Topic) bool {
	nodeAddress := messages.NMAddr(node.ID)
	return slices.ContainsFunc(d.scenario.Plan.Faults, func(fault plan.Fault) bool {
		if !fault.IsActive(d.now) {
			return false
		}
		switch fault.Kind {
		case plan.FaultCrash:
			return plan.MatchesAddress(fault.Targets, nodeAddress)
		case plan.FaultPartition:
			return plan.MatchesAddress(fault.Targets, nodeAddress) != plan.MatchesAddress(fault.Targets, peer)
		case plan.FaultNetwork:
			return dropsAllMessages(&fault, nodeAddress, peer, topic) ||
				dropsAllMessages(&fault, peer, nodeAddress, topic)
		}
		return false
	})
}

func dropsAllMessages(fault *plan.Fault, sender, receiver messages.Addr, topic messages.Topic) bool {
	matchesTopic := len(fault.Topics) == 0 || slices.Contains(fault.Topics, topic)
	return fault.Network.DropProbability >= 1 && matchesTopic &&
		plan.MatchesAddress(fault.Senders, sender) && plan.MatchesAddress(fault.Receivers, receiver)
}

func (d *diagnosisContext) setUnreachable(text string, settings ...Setting) {
	d.reason = messages.ReasonUnreachable
	d.causes = []Cause{{Reason: d.reason.String(), Description: Description{Text: text, Settings: settings}}}
}

// proposeShorterExpiry proposes values below currentInterval for the expiry interval key, and returns its setting.
func (d *diagnosisContext) proposeShorterExpiry(key string, currentInterval messages.Duration) Setting {
	for _, interval := range [...]messages.Duration{messages.Minute, 20 * messages.Second} {
		if interval < currentInterval {
			d.proposeFix(costTargeted, key, interval)
		}
	}
	return d.lookupProperty(key, currentInterval)
}
