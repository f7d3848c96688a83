package gateway

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// ListFaultTargets returns the nodes that run a real application's task, and the real ApplicationMasters that run. It
// omits those whose crash would end an application's last attempt, which no ApplicationMaster can survive.
func (g *Gateway) ListFaultTargets() (nodes, ams []messages.Addr) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, nodeID := range slices.Sorted(maps.Keys(g.nodes)) {
		var hasTask, hasLastAttempt bool
		for _, record := range g.nodes[nodeID].running {
			switch {
			case !record.grant.Master:
				hasTask = true
			case g.canRetry(record.attempt):
				ams = append(ams, messages.AMAddr(record.app.id))
			default:
				hasLastAttempt = true
			}
		}
		if hasTask && !hasLastAttempt {
			nodes = append(nodes, messages.NMAddr(nodeID))
		}
	}
	return nodes, ams
}

func (g *Gateway) canRetry(current *attempt) bool {
	ownLimit := uint32(max(current.app.submission.GetMaxAppAttempts(), 0))
	return current.finishRequest == nil && current.number < g.config.Plan.Hadoop.ResolveMaxAttempts(ownLimit)
}
