//go:build !unix

package launcher

import "syscall"

// Without process groups, startWatchdog fails, and RunInProcessGroup ends only the process itself.

func newGroupAttributes() *syscall.SysProcAttr { return nil }

func sendSignal(int, syscall.Signal) {}
