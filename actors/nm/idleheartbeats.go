package nm

import "github.com/yarnlab/yarnlab/messages"

// This file implements Config.SkipIdleHeartbeats.

// canSkipHeartbeat reports whether the next heartbeat would be empty, and the runtime synthesizes it if it is needed.
func (n *NodeManager) canSkipHeartbeat() bool {
	return n.config.SkipIdleHeartbeats && len(n.updater.pendingUpdates) == 0
}

// EmptyHeartbeat returns the heartbeat that the node sends when it has no container status updates.
func (n *NodeManager) EmptyHeartbeat() *messages.Heartbeat { return n.updater.emptyHeartbeat }
