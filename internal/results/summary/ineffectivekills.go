package summary

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// IneffectiveKillWindow is the time after a preemption kill within which the victim's node must allocate a container
// to another queue or, for intra-queue preemption, to another application. Otherwise the kill is ineffective, and
// counts in [results.Metrics.FutileKills].
const IneffectiveKillWindow = 30 * messages.Second

// pendingKill is a preemption kill that has not yet led to an allocation for a beneficiary.
type pendingKill struct {
	time         messages.Time
	victim       *appState
	isIntraQueue bool
}

func (a *Aggregator) handleKill(event *messages.Event) {
	victim := a.ensureApp(event.App)
	victim.Killed++
	node := a.nodes.EnsureEntry(event.Node)
	node.pendingKills = append(node.pendingKills, pendingKill{
		time:         a.now,
		victim:       victim,
		isIntraQueue: event.PreemptionReason.IsIntraQueue() || event.ForQueue == victim.Queue,
	})
}

// resolvePendingKills handles an allocation to recipient on the node. It counts and removes the kills whose window has
// expired, and removes those that the allocation makes effective.
func (n *nodeState) resolvePendingKills(now messages.Time, recipient *appState) {
	n.pendingKills = slices.DeleteFunc(n.pendingKills, func(kill pendingKill) bool {
		if now-kill.time > IneffectiveKillWindow {
			kill.victim.FutileKills++
			return true
		}
		return recipient.Queue != kill.victim.Queue || kill.isIntraQueue && recipient != kill.victim
	})
}

// countExpiredKills counts, by victim, the pending kills that can no longer become effective. If the run was stopped
// early, the kills that are still within their window are not counted.
func (a *Aggregator) countExpiredKills() map[*appState]int64 {
	isFinal := a.outcome == messages.OutcomeCompleted || messages.IsProgressImpossible(a.outcome)
	countByVictim := map[*appState]int64{}
	for _, node := range a.nodes {
		for _, kill := range node.pendingKills {
			if isFinal || a.now-kill.time >= IneffectiveKillWindow {
				countByVictim[kill.victim]++
			}
		}
	}
	return countByVictim
}
