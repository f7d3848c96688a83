package launcher

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"runtime"
)

//go:embed watchdog.sh
var watchdogScript string

// watchdog is a process that kills a process tree when its standard input closes. The kernel closes that pipe however
// this process ends, also after SIGKILL.
type watchdog struct {
	command *exec.Cmd
	input   io.WriteCloser
	// marker is a unique NAME=VALUE for the tree's environment. It identifies descendants that leave the process group.
	marker string
}

func startWatchdog() (*watchdog, error) {
	if runtime.GOOS == "windows" {
		return nil, fmt.Errorf("real processes are not supported on %s", runtime.GOOS)
	}
	guard := &watchdog{marker: "YARNLAB_PROCESS_" + rand.Text() + "=1"}
	guard.command = exec.Command("bash", "-c", watchdogScript, "yarnlab-watchdog", guard.marker)
	guard.command.SysProcAttr = newGroupAttributes() // A signal to this process group must not reach it.
	input, err := guard.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	guard.input = input
	return guard, guard.command.Start()
}

// setTarget names a process id, or a negated process group id.
func (w *watchdog) setTarget(target int) { fmt.Fprintln(w.input, target) }

// killProcesses sends SIGKILL to the process tree, and waits for the watchdog. It may be called repeatedly.
func (w *watchdog) killProcesses() {
	w.input.Close()
	_ = w.command.Wait() // The script has no failure to report.
}
