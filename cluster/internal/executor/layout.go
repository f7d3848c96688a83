package executor

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// Layout maps each role to a shard, which is the set of roles of one process. The driver's shard is 0.
type Layout struct {
	factory               *factory.RoleFactory
	rmShard               int
	nodeShards, appShards []int
}

// newLayout distributes the roles of roleFactory over shards, which together must contain every component.
func newLayout(roleFactory *factory.RoleFactory, shards []live.ComponentSet) *Layout {
	l := &Layout{factory: roleFactory}
	for shard, components := range shards {
		if components&live.RM != 0 {
			l.rmShard = shard
		}
		if components&live.Nodes != 0 {
			l.nodeShards = append(l.nodeShards, shard)
		}
		if components&live.Apps != 0 {
			l.appShards = append(l.appShards, shard)
		}
	}
	return l
}

// FindShard returns the index of the shard that hosts a.
func (l *Layout) FindShard(a messages.Addr) int {
	switch {
	case a.Role == messages.RoleDriver || l.IsExternalAM(a):
		return 0
	case a.Role == messages.RoleNM:
		return l.nodeShards[int(a.ID-1)%len(l.nodeShards)]
	case a.Role == messages.RoleAM:
		return l.appShards[int(a.ID-1)%len(l.appShards)]
	}
	return l.rmShard
}

// IsExternalAM reports whether a is the address of an external ApplicationMaster.
func (l *Layout) IsExternalAM(a messages.Addr) bool {
	return a.Role == messages.RoleAM && IsExternal(l.factory.Plan().Apps[a.ID-1])
}

// IsExternal reports whether the ApplicationMaster of spec is a user's process.
func IsExternal(spec *am.Spec) bool { return spec.Kind == am.KindExternal }
