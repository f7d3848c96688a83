package liveruntime

import (
	"errors"
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// additionFlushTimeout bounds the wait for the server to accept an addition. After it, the addition is only late.
const additionFlushTimeout = time.Second

// AdditionResolver returns the addition to make at the time now to a run whose plan is current. It is called while no
// other addition is in progress.
type AdditionResolver func(current *plan.Plan, now messages.Time) (*plan.Addition, error)

// AddApps implements [live.Runtime].
func (q *controlQueue) AddApps(text string) (appIDs []messages.AppID, err error) {
	addition, err := q.ApplyAddition(func(current *plan.Plan, now messages.Time) (*plan.Addition, error) {
		return q.updateExtender(current).ResolveApps(text, now, nil)
	})
	if err != nil {
		return nil, err
	}
	return addition.ListAppIDs(), nil
}

// AddNodes implements [live.Runtime].
func (q *controlQueue) AddNodes(text string) (nodeIDs []messages.NodeID, err error) {
	addition, err := q.ApplyAddition(func(current *plan.Plan, now messages.Time) (*plan.Addition, error) {
		return q.updateExtender(current).ResolveNodes(text, now)
	})
	if err != nil {
		return nil, err
	}
	return addition.ListNodeIDs(), nil
}

// ListApps implements [live.Runtime].
func (q *controlQueue) ListApps() []*am.Spec { return slices.Clip(q.currentPlan.Load().Apps) }

// ListNodes implements [live.Runtime].
func (q *controlQueue) ListNodes() (specs []scheduler.NodeSpec) {
	for i, node := range q.currentPlan.Load().Nodes {
		specs = append(specs, scheduler.NodeSpec{
			ID:         messages.NodeID(i + 1),
			Name:       node.Name,
			Rack:       node.Rack,
			Label:      node.Label,
			Capability: node.Capability,
		})
	}
	return specs
}

// updateExtender returns the extender for a run whose plan is current. Only an [AdditionResolver] may call it.
func (q *controlQueue) updateExtender(current *plan.Plan) *scenario.Extender {
	if q.extender == nil {
		q.extender = q.input.NewExtender()
	}
	q.extender.IncludeNodes(current)
	return q.extender
}

// ApplyAddition adds the result of resolve to the run. It resolves the addition in the driver's actor, so that the
// driver cannot end the run in between, and journals the addition at the time for which it was resolved.
func (q *controlQueue) ApplyAddition(resolve AdditionResolver) (addition *plan.Addition, err error) {
	err = q.callCoordinator(func(c *coordinator) error {
		var resolveErr error
		hasRun := c.local.CallRole(messages.DriverAddr, func(env actors.Env, role actors.Role) {
			if role.(*driver.Driver).IsHalting() {
				resolveErr = live.ErrRunEnded
				return
			}
			addition, resolveErr = resolve(c.local.Plan(), env.Now())
			if resolveErr == nil {
				resolveErr = c.distributeAddition(addition)
			}
			if resolveErr == nil {
				q.currentPlan.Store(c.local.Plan())
				role.HandleMessage(env, messages.DriverAddr, factory.NewDriverAddition(addition))
			}
		})
		if !hasRun {
			return live.ErrRunEnded
		}
		if resolveErr != nil {
			return c.options.ConvertInputError(resolveErr)
		}
		if c.options.OnAddition != nil {
			c.options.OnAddition(addition)
		}
		return c.gateway.subscribeIfNeeded(c.options)
	})
	return addition, err
}

// distributeAddition returns when the server has the addition, so that no message about it can overtake it.
func (c *coordinator) distributeAddition(addition *plan.Addition) error {
	list := &additionList{FirstIndex: len(c.additions), Additions: []*plan.Addition{addition}}
	c.additions = append(c.additions, addition)
	for _, s := range c.listRemoteShards() {
		c.sendToProcess(s.peer, controlMessage{Additions: list})
	}
	if c.options.Remote != nil {
		_ = c.connection.conn.FlushTimeout(additionFlushTimeout) // resendAdditions repairs a failure.
	}
	if err := c.local.applyAdditions(list); err != nil {
		c.setError(errors.Join(errors.New("the processes disagree about the applications and nodes"), err))
		return err
	}
	return nil
}

// resendAdditions sends each process the additions that it has not reported.
func (c *coordinator) resendAdditions() {
	for _, s := range c.listRemoteShards() {
		if !s.isVacant && s.reportSequence > 0 && s.additionCount < len(c.additions) {
			list := &additionList{FirstIndex: s.additionCount, Additions: c.additions[s.additionCount:]}
			c.sendToProcess(s.peer, controlMessage{Additions: list})
		}
	}
}
