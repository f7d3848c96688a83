//go:build unix

package launcher

import "syscall"

func newGroupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// sendSignal ignores the error for a target that has already exited.
func sendSignal(target int, signal syscall.Signal) { _ = syscall.Kill(target, signal) }
