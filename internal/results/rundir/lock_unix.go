//go:build unix

package rundir

import (
	"errors"
	"os"
	"syscall"
)

// lockJournal marks file as the journal of a run in progress, until unlockJournal or the end of the process. It does
// nothing on a file system without locks.
func lockJournal(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

// unlockJournal is needed in addition to closing file, because a child process briefly shares its descriptor.
func unlockJournal(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// isJournalLocked reports whether path is the journal of a run in progress.
func isJournalLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	defer unlockJournal(file)
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
