package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// recordAMFailureNode adds the node on which an AM container failed to app.failedAMNodes, if it is still registered.
func (s *activeState) recordAMFailureNode(app *rmApp, nodeID messages.NodeID) {
	node := s.getOrCreateNode(nodeID)
	if node.isRegistered() && !slices.Contains(app.failedAMNodes, node.Name) {
		app.failedAMNodes = append(app.failedAMNodes, node.Name)
	}
}

// blacklistFailedAMNodes excludes app.failedAMNodes from the allocation of the next AM container, unless they make up
// Config.AMBlacklistDisableThreshold or more of the nodes that the AM can use. Hadoop does this in
// SimpleBlacklistManager.
func (s *activeState) blacklistFailedAMNodes(app *rmApp) {
	usableNodeCount := len(s.cluster.Nodes())
	if s.cluster.Config.NodeLabelsEnabled && app.AMPartition.NodeCount > 0 {
		usableNodeCount = app.AMPartition.NodeCount
	}
	if float64(len(app.failedAMNodes)) < float64(s.config.AMBlacklistDisableThreshold)*float64(usableNodeCount) {
		s.cluster.SetBlacklist(app.App, app.failedAMNodes)
	}
}
