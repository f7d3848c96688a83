package testutil

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const namespaceVariable = "YARNLAB_TEST_IN_NAMESPACE"

// RunInLoopbackNamespace calls body in a copy of this process that has only a loopback interface, and the host name
// localhost. It is for programs that listen on every interface. t must be a top-level test.
func RunInLoopbackNamespace(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(namespaceVariable) == t.Name() {
		if err := errors.Join(enableLoopback(), syscall.Sethostname([]byte("localhost"))); err != nil {
			t.Fatal(err)
		}
		body()
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=15m")
	child.Env = append(os.Environ(), namespaceVariable+"="+t.Name())
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS}
	if os.Geteuid() != 0 {
		child.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		child.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		child.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	output, err := child.CombinedOutput()
	switch {
	case child.Process == nil:
		t.Skipf("needs a network namespace: %v", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	case !strings.Contains(string(output), "--- PASS: "+t.Name()):
		t.Skipf("%s", output)
	}
}

func enableLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request := Must(unix.NewIfreq("lo"))
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
