package launcher

import (
	"os/exec"
	"syscall"
)

// RunInProcessGroup is like command.Run, but then also kills the descendants of the process. The command's output must
// be a file, because Run would wait for a descendant that holds a pipe.
func RunInProcessGroup(command *exec.Cmd) error {
	command.SysProcAttr = newGroupAttributes()
	if err := command.Start(); err != nil {
		return err
	}
	defer sendSignal(-command.Process.Pid, syscall.SIGKILL)
	return command.Wait()
}
