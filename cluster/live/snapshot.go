package live

import (
	"errors"

	"github.com/yarnlab/yarnlab/actors/rm"
)

// ErrRMDown is returned by [Control.TakeRMSnapshot] while the ResourceManager has crashed or its process is lost.
var ErrRMDown = errors.New("the ResourceManager is down")

// TakeRMSnapshot returns a copy of the ResourceManager's current state, in whichever process it runs. The
// ResourceManager handles no message while it is copied, and the other roles continue.
//
// After the run has ended, it returns the last snapshot, which is normally that of the final state. Callers then share
// the result, so they must not modify it.
func (c *Control) TakeRMSnapshot() (*rm.Snapshot, error) {
	<-c.attached
	return c.runtime.TakeRMSnapshot()
}
