package rm

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// DecisionObserver receives each input and decision of the ResourceManager, in more detail than the journal keeps, so
// that they can be compared with Hadoop's.
type DecisionObserver interface {
	// OnInput is called before the ResourceManager acts on [actors.Start], a protocol message, a [PeriodicTask] or an
	// [Expiry]. Duplicates are omitted, and a heartbeat is passed without the status updates that were applied before.
	OnInput(now messages.Time, from messages.Addr, message messages.Message)
	// OnSubmission is called with the result of submission. app is nil if it was rejected.
	OnSubmission(submission *messages.Submit, app *scheduler.App)
	// OnRefresh is called after a queue refresh. err is nil unless the new configuration was rejected.
	OnRefresh(err error)
	// OnAllocateReply is called with the reply to each Allocate that was passed to OnInput.
	OnAllocateReply(app *scheduler.App, reply *messages.AllocateReply)
	// OnContainerAllocated is called when the scheduler allocates container.
	OnContainerAllocated(container *scheduler.Container)
	// OnNodeReserved is called when the scheduler reserves resource on node for app.
	OnNodeReserved(app *scheduler.App, node *scheduler.Node, resource messages.Resources)
	// OnNodeUnreserved is called when that reservation is removed.
	OnNodeUnreserved(app *scheduler.App, node *scheduler.Node, resource messages.Resources)
	// OnMarkForPreemption is called each time that Hadoop would mark container, even if it is marked already or has
	// completed.
	OnMarkForPreemption(container *scheduler.Container)
	// OnMarkKillable is called when lazy preemption marks container as killable.
	OnMarkKillable(container *scheduler.Container)
	// OnContainerPreempted is called when preemption kills container.
	OnContainerPreempted(container *scheduler.Container)
}

// noOpObserver replaces a nil Config.Observer.
type noOpObserver struct{}

func (noOpObserver) OnInput(messages.Time, messages.Addr, messages.Message)               {}
func (noOpObserver) OnSubmission(*messages.Submit, *scheduler.App)                        {}
func (noOpObserver) OnRefresh(error)                                                      {}
func (noOpObserver) OnAllocateReply(*scheduler.App, *messages.AllocateReply)              {}
func (noOpObserver) OnContainerAllocated(*scheduler.Container)                            {}
func (noOpObserver) OnNodeReserved(*scheduler.App, *scheduler.Node, messages.Resources)   {}
func (noOpObserver) OnNodeUnreserved(*scheduler.App, *scheduler.Node, messages.Resources) {}
func (noOpObserver) OnMarkForPreemption(*scheduler.Container)                             {}
func (noOpObserver) OnMarkKillable(*scheduler.Container)                                  {}
func (noOpObserver) OnContainerPreempted(*scheduler.Container)                            {}

func (s *activeState) observeInput(from messages.Addr, message messages.Message) {
	s.config.Observer.OnInput(s.now, from, message)
}
