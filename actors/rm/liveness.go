package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// checksPerExpiryInterval is the value that Hadoop's liveness monitors use. An expiry is therefore detected up to a
// third of the expiry interval late.
const checksPerExpiryInterval = 3

// MaxExpiryDelay returns an upper bound on the time from the last heartbeat of a node or an AM, or from the allocation
// of an unlaunched container, until the ResourceManager expires it.
func (c *Config) MaxExpiryDelay() messages.Duration {
	maxInterval := max(c.NodeExpiryInterval, c.AMExpiryInterval, c.ContainerExpiryInterval)
	return maxInterval + maxInterval/checksPerExpiryInterval
}

func (c *Config) computeLivenessCheckInterval() messages.Duration {
	return min(c.NodeExpiryInterval, c.AMExpiryInterval, c.ContainerExpiryInterval) / checksPerExpiryInterval
}

// Expiry identifies one node, AM or unlaunched container by its only non-zero field. When an Expiry is delivered as a
// message, the ResourceManager expires that target immediately, as [TaskCheckLiveness] does after the expiry interval.
type Expiry struct {
	Node      messages.NodeID
	AM        messages.AppID
	Container messages.ContainerID
}

// handleExpiry removes the node, ends the attempt or releases the container that expiry identifies.
func (s *activeState) handleExpiry(expiry Expiry) {
	s.observeInput(messages.RMAddr, expiry)
	if expiry.Node != 0 {
		if node := s.getOrCreateNode(expiry.Node); node.isRegistered() {
			s.removeLostNode(node)
		}
	}
	if app := s.findApp(expiry.AM); app != nil && app.amGrant != nil {
		s.endAttempt(app, messages.Cause_EXPIRED)
	}
	if container := s.findContainer(expiry.Container); container != nil && isAwaitingLaunch(container) {
		s.releaseContainer(container, messages.Cause_EXPIRED)
	}
	s.processAMExits()
}

// checkLiveness does the work of Hadoop's NMLivelinessMonitor, AMLivelinessMonitor and ContainerAllocationExpirer.
func (s *activeState) checkLiveness() {
	for _, node := range s.nodesByID {
		switch {
		case node == nil:
		case node.isRegistered() && s.now-node.lastHeartbeatTime > s.config.NodeExpiryInterval:
			s.handleExpiry(Expiry{Node: node.ID})
		case len(node.unconfirmedContainers) > 0 && s.now-s.startTime > s.config.NodeExpiryInterval:
			s.reconcileNodeContainers(node) // The node has not registered since the restart.
		}
	}
	for _, app := range slices.Clone(s.liveApps) {
		if app.amGrant != nil && s.computeTimeSinceHeartbeat(app) > s.config.AMExpiryInterval {
			s.handleExpiry(Expiry{AM: app.ID})
		} else {
			s.expireUnlaunchedContainers(app)
		}
	}
}

// expireUnlaunchedContainers expires the containers that the AM of app has acquired and has not launched within
// Config.ContainerExpiryInterval. The AM container itself is covered by Config.AMExpiryInterval.
func (s *activeState) expireUnlaunchedContainers(app *rmApp) {
	for container := range app.Containers() {
		isOverdue := s.now-container.AllocatedAt > s.config.ContainerExpiryInterval
		if isOverdue && isAwaitingLaunch(container) && !container.IsAM {
			s.handleExpiry(Expiry{Container: container.ID})
		}
	}
}

func isAwaitingLaunch(container *scheduler.Container) bool {
	return container.Acquired && !container.Launched
}
