package rundir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// directoryWriter writes the directory of a run. Until startRun, it leaves the previous run untouched, and adds only
// a temporary file.
type directoryWriter struct {
	path   string
	header journal.Header
	// stagedInputsPath is the temporary file that becomes InputsFile, or "" if there is none.
	stagedInputsPath string
	journal          *journal.Writer // Nil until the run has started.
	journalFile      *os.File
	messageLog       *messageLogFile // Nil unless messages are recorded.
	startErr         error
}

// prepareDirectory creates the directory at path if necessary, and checks that a run can be stored in it. Unless
// writeInputs is nil, it writes the content of InputsFile. The error is a [source.Error] if the directory cannot be
// used.
func prepareDirectory(path string, header journal.Header, writeInputs func(io.Writer) error) (*directoryWriter, error) {
	stagedInputs, err := createStagingFile(path)
	if err != nil {
		return nil, source.Errorf(source.Position{}, "cannot use %s as the output directory: %w", path, err)
	}
	w := &directoryWriter{path: path, header: header, stagedInputsPath: stagedInputs.Name()}
	if writeInputs == nil {
		return w, errors.Join(stagedInputs.Close(), w.removeStagedInputs())
	}
	if err := fillFile(stagedInputs, writeInputs); err != nil {
		return nil, errors.Join(err, w.removeStagedInputs())
	}
	return w, nil
}

// createStagingFile creates a temporary file in directory, which only its owner can read.
func createStagingFile(directory string) (*os.File, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, err
	}
	if _, err := listPreviousRun(directory); err != nil {
		return nil, err
	}
	return os.CreateTemp(directory, "."+InputsFile+"-")
}

func (w *directoryWriter) removeStagedInputs() error {
	path := w.stagedInputsPath
	if path == "" {
		return nil
	}
	w.stagedInputsPath = ""
	return os.Remove(path)
}

// hasStarted reports whether startRun has been called.
func (w *directoryWriter) hasStarted() bool { return w.journal != nil || w.startErr != nil }

// addEvent appends event to the journal. The first event starts the run.
func (w *directoryWriter) addEvent(event *messages.Event) {
	if !w.hasStarted() {
		w.startErr = w.startRun()
	}
	if w.startErr == nil {
		w.journal.AddEvent(event)
	}
}

// startRun replaces the previous run with an empty journal and the staged inputs.
func (w *directoryWriter) startRun() error {
	previousPaths, err := listPreviousRun(w.path)
	if err != nil {
		return err
	}
	// The other files count as part of a run only if the journal exists, so the journal is removed last.
	for _, path := range slices.Backward(previousPaths) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	w.journalFile, err = source.CreateNewFile(filepath.Join(w.path, JournalFile), 0o666)
	if err != nil {
		return err
	}
	lockJournal(w.journalFile)
	w.journal = journal.NewWriter(w.journalFile, w.header)
	err = errors.Join(w.journal.Flush(), w.messageLog.createFile(w.path))
	if err == nil && w.stagedInputsPath != "" {
		err = os.Rename(w.stagedInputsPath, filepath.Join(w.path, InputsFile))
	}
	if err != nil {
		return errors.Join(err, w.journalFile.Close())
	}
	w.stagedInputsPath = ""
	return nil
}

func (w *directoryWriter) flushJournal() error {
	if w.journal == nil || w.startErr != nil {
		return w.startErr
	}
	return w.journal.Flush()
}

// listPreviousRun returns the paths of the managed files in directory, the journal first. It fails if any of them is
// not part of a run, or if that run is in progress.
func listPreviousRun(directory string) ([]string, error) {
	var paths []string
	for _, file := range managedFiles {
		path := filepath.Join(directory, file.name)
		isManaged, err := hasSignature(path, file.signature)
		isJournalMissing := len(paths) == 0 && file.name != JournalFile
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case !isManaged || isJournalMissing:
			return nil, newUnmanagedFileError(file.name)
		case file.name == JournalFile && isJournalLocked(path):
			return nil, errors.New("another run is writing to it; wait for that run, or choose another directory")
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// hasPreviousRun reports whether the directory holds a run that startRun would replace.
func (w *directoryWriter) hasPreviousRun() bool {
	paths, err := listPreviousRun(w.path)
	return len(paths) > 0 || err != nil
}

// finishRun closes the journal, and writes runSummary and usage. The first JSON key of each must be "format", to match
// jsonSignature.
func (w *directoryWriter) finishRun(runSummary *results.Summary, usage *results.ResourceUsage) error {
	if !w.hasStarted() {
		w.startErr = w.startRun()
	}
	if w.startErr != nil {
		return errors.Join(w.startErr, w.removeStagedInputs())
	}
	err := w.writeFinalFiles(runSummary, usage)
	unlockJournal(w.journalFile)
	return errors.Join(err, w.journalFile.Close())
}

func (w *directoryWriter) writeFinalFiles(runSummary *results.Summary, usage *results.ResourceUsage) error {
	openedInfo, statErr := w.journalFile.Stat()
	if err := errors.Join(statErr, w.journal.Close(), w.messageLog.closeFile()); err != nil {
		return err
	}
	if currentInfo, err := os.Stat(w.journalFile.Name()); err != nil || !os.SameFile(openedInfo, currentInfo) {
		return fmt.Errorf("output directory %s was removed or replaced during this run", w.path)
	}
	return errors.Join(w.writeJSONFile(SummaryFile, runSummary), w.writeJSONFile(UsageFile, usage))
}

func (w *directoryWriter) writeJSONFile(name string, value any) error {
	return replaceFile(w.path, name, func(output io.Writer) error { return WriteJSON(output, value) })
}
