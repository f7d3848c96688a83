package scheduler

import "slices"

// blacklist holds the hosts and racks on which an application accepts no container.
type blacklist struct {
	blacklistedNames map[ResourceNameID]bool
	blacklistedNodes []*Node
}

// HasBlacklist reports whether the application's blacklist is not empty.
func (a *App) HasBlacklist() bool { return len(a.blacklistedNames) > 0 }

// IsNodeBlacklisted reports whether the application has blacklisted node or its rack.
func (a *App) IsNodeBlacklisted(node *Node) bool {
	return len(a.blacklistedNames) > 0 && (a.blacklistedNames[node.HostNameID] || a.blacklistedNames[node.RackNameID])
}

// BlacklistedNodes returns the nodes that the blacklist matched when it last changed. As in Hadoop, the list is stale:
// it omits nodes that have registered since, and includes nodes that have been removed.
func (a *App) BlacklistedNodes() []*Node { return a.blacklistedNodes }

// SetBlacklist replaces the blacklist of app with resourceNames. The ResourceManager maintains the blacklist until the
// AM container is allocated. After that the AM does, through [ClusterState.UpdateResourceRequests].
func (s *ClusterState) SetBlacklist(app *App, resourceNames []string) {
	app.blacklist = blacklist{}
	s.updateBlacklist(app, resourceNames, nil)
}

// updateBlacklist applies additions, then removals. It recomputes blacklistedNodes only if one of them had an effect.
func (s *ClusterState) updateBlacklist(app *App, additions, removals []string) {
	if len(additions) > 0 && app.blacklistedNames == nil {
		app.blacklistedNames = map[ResourceNameID]bool{}
	}
	initialCount := len(app.blacklistedNames)
	for _, name := range additions {
		app.blacklistedNames[s.internResourceName(name)] = true
	}
	countAfterAdditions := len(app.blacklistedNames)
	for _, name := range removals {
		delete(app.blacklistedNames, s.internResourceName(name))
	}
	if countAfterAdditions != initialCount || len(app.blacklistedNames) != countAfterAdditions {
		isAllowed := func(n *Node) bool { return !app.IsNodeBlacklisted(n) }
		app.blacklistedNodes = slices.DeleteFunc(slices.Clone(s.nodes), isAllowed)
	}
}
