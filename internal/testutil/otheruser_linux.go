package testutil

import (
	"os"
	"runtime"
	"syscall"
	"testing"
)

// OtherUserID is the uid of [RunAsAnotherUser].
const OtherUserID = 12345

// RunAsAnotherUser calls body on a thread whose new sockets belong to [OtherUserID]. The thread ends with body.
func RunAsAnotherUser(t *testing.T, body func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root, to connect as another user")
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		_ = syscall.Setfsuid(OtherUserID) // If it has no effect, the assertions of body fail.
		body()
	}()
	<-done
}
