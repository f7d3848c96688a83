package messages

import (
	"errors"
	"fmt"
)

// Upper bounds on the fields of a message, far above any real use.
const (
	maxResourceAmount = 1 << 40
	maxStageCount     = 1 << 16
	maxTasksPerStage  = 1 << 27
)

// Validator checks envelopes against the size of a run. Roles trust their input, so a runtime validates every
// envelope that it receives from outside its own memory.
type Validator struct {
	NodeCount uint32
	AppCount  uint32
}

// HasAddr reports whether a role of the run has addr.
func (v Validator) HasAddr(addr Addr) bool {
	switch addr.Role {
	case RoleNM:
		return 0 < addr.ID && addr.ID <= v.NodeCount
	case RoleAM:
		return 0 < addr.ID && addr.ID <= v.AppCount
	}
	return addr == DriverAddr || addr == StoreAddr || addr == RMAddr
}

// ValidateEnvelope returns an error if envelope must not be delivered to a role.
func (v Validator) ValidateEnvelope(envelope DecodedEnvelope) error {
	checker := bodyChecker{Validator: v, from: envelope.From}
	checker.requireTrue(0 <= envelope.Due && envelope.Due <= Never, "due is out of range")
	switch {
	case !v.HasAddr(envelope.From) || !v.HasAddr(envelope.To):
		checker.err = fmt.Errorf("the run has %d nodes and %d apps", v.NodeCount, v.AppCount)
	case !checker.checkBody(envelope.Body):
		checker.err = errors.New("that role does not send this message type")
	}
	if checker.err == nil {
		return nil
	}
	messageType := FormatMessageType(envelope.Body)
	return fmt.Errorf("%s from %s to %s: %w", messageType, envelope.From, envelope.To, checker.err)
}

// bodyChecker validates one message, and keeps the first error.
type bodyChecker struct {
	Validator
	from Addr
	err  error
}

// checkBody validates the fields of m, and reports whether the sender's role may send that message type.
func (c *bodyChecker) checkBody(m Message) bool {
	if _, ok := m.(*Ack); ok {
		return true
	}
	switch c.from.Role {
	case RoleNM:
		return c.checkFromNM(m)
	case RoleAM:
		return c.checkFromAM(m)
	case RoleRM:
		return c.checkFromRM(m)
	case RoleStore:
		return c.checkFromStore(m)
	default:
		return c.checkFromDriver(m)
	}
}

func (c *bodyChecker) checkFromNM(m Message) bool {
	switch m := m.(type) {
	case *Heartbeat:
		c.checkExits(m.Ended)
	case *RegisterNode:
		c.checkSize(m.Size)
		c.checkGrants(m.Running...)
		c.checkExits(m.Ended)
	case *StartMaster:
		c.checkGrants(m.Grant)
	case *Save:
		c.checkContainerID(m.Container)
		c.checkTask(m.Task)
	case *Restore:
		c.checkContainerID(m.Container)
		c.checkTask(m.Task)
	case *Transfer:
		c.checkContainerID(m.Container)
		c.checkAmount(m.SizeMb)
	case *Report, *StopMaster:
	default:
		return false
	}
	return true
}

func (c *bodyChecker) checkFromAM(m Message) bool {
	switch m := m.(type) {
	case *Launch:
		c.checkLaunch(m)
		c.requireTrue(!m.Grant.GetMaster(), "only the ResourceManager launches an ApplicationMaster")
	case *RegisterMaster:
		c.checkGrants(m.Held...)
	case *Finish:
		c.requireTrue(m.Cause == Cause_DONE || m.Cause == Cause_FAILED, "cause must be DONE or FAILED")
	case *Stop:
		c.checkContainerID(m.Container)
		c.checkCause(m.Cause)
	case *Checkpoint:
		c.checkContainerID(m.Container)
	case *Allocate: // The ResourceManager validates the resource requests, and replies with the error.
	case *WriteHistory, *ReadHistory:
	default:
		return false
	}
	return true
}

func (c *bodyChecker) checkFromRM(m Message) bool {
	switch m := m.(type) {
	case *AllocateReply:
		c.checkGrants(m.Grants...)
		c.checkExits(m.Ended)
	case *Kill:
		c.checkExits(m.Containers)
	case *Launch:
		c.checkLaunch(m)
	case *AppRecord:
		c.checkAppRecord(m)
	case *HeartbeatReply, *Resync, *Submitted, *Registered, *Preempt, *Shutdown, *LoadState, *Status:
	default:
		return false
	}
	return true
}

func (c *bodyChecker) checkFromStore(m Message) bool {
	switch m := m.(type) {
	case *State:
		c.requireTrue(!m.More || len(m.Apps) > 0, "more is set on a page without apps")
		for _, record := range m.Apps {
			c.checkAppRecord(record)
		}
	case *Stored:
		c.checkTimes(m.ProgressMs)
	case *History:
	default:
		return false
	}
	return true
}

func (c *bodyChecker) checkFromDriver(m Message) bool {
	switch m := m.(type) {
	case *Submit:
		c.checkSubmit(m)
	case *AskStatus, *KillApp, *Crash, *Refresh, *Halt:
	default:
		return false
	}
	return true
}

func (c *bodyChecker) requireTrue(condition bool, errorText string) {
	if !condition && c.err == nil {
		c.err = errors.New(errorText)
	}
}

func (c *bodyChecker) checkLaunch(launch *Launch) {
	c.checkGrants(launch.Grant)
	c.checkTimes(launch.StartupMs)
	if launch.Task != nil {
		c.checkTask(launch.Task)
	}
}

func (c *bodyChecker) checkAppRecord(record *AppRecord) {
	c.checkSubmit(record.Submit)
	if record.Master != nil {
		c.checkGrants(record.Master)
	}
}

func (c *bodyChecker) checkSubmit(submit *Submit) {
	c.requireTrue(c.HasAddr(AMAddr(submit.AppID())), "the run has no such app")
	c.checkSize(submit.GetMaster())
}

func (c *bodyChecker) checkGrants(grants ...*Grant) {
	for _, grant := range grants {
		c.requireTrue(grant != nil, "grant is missing")
		c.checkContainerID(grant.GetContainer())
		c.requireTrue(c.HasAddr(NMAddr(grant.NodeID())), "the run has no such node")
		c.checkSize(grant.GetSize())
		c.checkTimes(grant.GetGrantedAt())
	}
}

func (c *bodyChecker) checkExits(exits []*Exit) {
	for _, exit := range exits {
		c.checkContainerID(exit.GetContainer())
		c.checkCause(exit.GetCause())
	}
}

func (c *bodyChecker) checkContainerID(id ContainerID) {
	owner := AMAddr(ExtractAppID(id))
	c.requireTrue(c.HasAddr(owner), "container belongs to no app of this run")
	c.requireTrue(c.from.Role != RoleAM || c.from == owner, "container is another app's")
}

func (c *bodyChecker) checkCause(cause Cause) {
	c.requireTrue(cause.Descriptor().Values().ByNumber(cause.Number()) != nil, "cause is unknown")
}

func (c *bodyChecker) checkTask(task *Task) {
	c.requireTrue(task != nil, "task is missing")
	c.requireTrue(task.GetStage() < maxStageCount, "task.stage is too large")
	c.requireTrue(task.GetIndex() < maxTasksPerStage, "task.index is too large")
	c.checkAmount(task.GetMemoryMb())
	c.checkTimes(task.GetWorkMs(), task.GetRollbackMs())
	checkpointing := task.GetCheckpointing()
	c.checkAmount(checkpointing.GetSizeMb())
	c.checkTimes(checkpointing.GetSaveMs(), checkpointing.GetRestoreMs(), checkpointing.GetEveryMs())
}

func (c *bodyChecker) checkSize(size *Size) {
	resources := size.ToResources()
	for dimension := range DimensionCount {
		c.checkAmount(resources.AmountAt(dimension))
	}
}

func (c *bodyChecker) checkAmount(amount int64) {
	c.requireTrue(0 <= amount && amount <= maxResourceAmount, "a resource amount is negative or too large")
}

func (c *bodyChecker) checkTimes(times ...Time) {
	for _, value := range times {
		c.requireTrue(0 <= value && value <= Never, "a time is negative or too large")
	}
}
