package supervisor

import (
	"os"
	"time"

	"github.com/yarnlab/yarnlab/cluster/live"
)

// ChildExits returns a channel that receives the pid of each child that exits unexpectedly.
func (g *Group) ChildExits() <-chan int { return g.childExits }

// findChild returns the running child with pid, or the NATS server if pid is zero. It returns nil if there is none.
func (g *Group) findChild(pid int) *os.Process {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if pid == 0 {
		pid = g.serverPID
	}
	return g.children[pid]
}

// KillSilentChild kills the child with pid, if it is running. The group then restarts it.
func (g *Group) KillSilentChild(pid int) {
	if child := g.findChild(pid); child != nil {
		g.config.Log.Warn().Int("pid", child.Pid).Msg("a child process is silent; killing it")
		_ = child.Kill() // It fails only if the child has already exited.
	}
}

// KillSilentServer is [Group.KillSilentChild] for the private NATS server.
func (g *Group) KillSilentServer() { g.KillSilentChild(0) }

// InjectFault kills or freezes the child with pid, or the NATS server if pid is zero.
func (g *Group) InjectFault(pid int, fault live.ProcessFault) error {
	child := g.findChild(pid)
	if child == nil {
		return live.ErrNoSuchProcess
	}
	if fault.FreezeDuration == 0 {
		if child.Kill() != nil {
			return live.ErrNoSuchProcess
		}
		return nil
	}
	if err := stopProcess(child); err != nil {
		return err
	}
	go func() {
		select {
		case <-time.After(fault.FreezeDuration):
		case <-g.ctx.Done():
		}
		_ = continueProcess(child) // It fails only if the child has been killed in the meantime.
	}()
	return nil
}
