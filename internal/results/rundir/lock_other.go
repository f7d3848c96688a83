//go:build !unix

package rundir

import "os"

// Windows does not remove an open file, so a run in progress cannot be replaced and needs no lock.

func lockJournal(*os.File) {}

func unlockJournal(*os.File) {}

func isJournalLocked(string) bool { return false }
