package rundir

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	jt "github.com/yarnlab/yarnlab/internal/results/journal/journaltest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	m "github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const userContent = "written by the user"

// startRun records a run with one allocation, and does not close it. Its only input, s.yaml, contains runName.
func startRun(directory, runName string) (*Recorder, error) {
	inputs := source.NewInMemoryFileSet(map[string]string{"s.yaml": runName})
	recorder, err := CreateRecorder(directory, journal.Header{Name: runName, Seed: 3}, inputs.WriteArchive)
	if err != nil {
		return nil, err
	}
	jt.NewBuilder().AddEvent(jt.NewContainerEvent(1, 1), m.EventGrant).AdvanceTo(9).EndRun(m.OutcomeUntil).
		ReplayEvents(func(event *m.Event) { recorder.RecordEvent(*event) })
	return recorder, nil
}

func recordCompleteRun(directory, runName string) {
	recorder := testutil.Must(startRun(directory, runName))
	testutil.Must(recorder.Close(&results.ResourceUsage{}))
}

func writeTestFile(t *testing.T, directory, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

// readTestFile returns "" if the file does not exist.
func readTestFile(directory, name string) string {
	content, _ := os.ReadFile(filepath.Join(directory, name))
	return string(content)
}

func countFiles(directory string) int { return len(testutil.Must(os.ReadDir(directory))) }

// summarizeJournal summarizes the events that precede the first read error, and returns that error.
func summarizeJournal(directory *Directory) (*results.Summary, error) {
	recorder := NewRecorder(directory.Header)
	err := directory.ReadEvents(func(event *m.Event) { recorder.RecordEvent(*event) })
	return recorder.BuildSummary(), err
}

func TestRunReplacesPreviousRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "out")
	recordCompleteRun(path, "first")
	writeTestFile(t, path, "notes.txt", userContent)
	writeTestFile(t, path, ReportFile, reportSignature)
	recordCompleteRun(path, "second")

	directory := testutil.Must(Open(path))
	var recomputed bytes.Buffer
	err := WriteJSON(&recomputed, testutil.Must(summarizeJournal(directory)))
	if err != nil || recomputed.String() != readTestFile(path, SummaryFile) {
		t.Errorf("the summary of the journal differs from %s, error %v:\n%s", SummaryFile, err, &recomputed)
	}

	archive := testutil.Must(directory.ReadInputs())
	inputs := testutil.Must(source.OpenArchive(archive, archive.Size()))
	if actual := testutil.Must(io.ReadAll(testutil.Must(inputs.Open("s.yaml")))); string(actual) != "second" {
		t.Errorf("archived s.yaml contains %q, expected %q", actual, "second")
	}
	if directory.Name != "second" {
		t.Errorf("run name is %q, expected %q", directory.Name, "second")
	}
	if readTestFile(path, "notes.txt") != userContent {
		t.Error("notes.txt was modified or removed")
	}
	if readTestFile(path, ReportFile) != "" {
		t.Errorf("the stale %s was not removed", ReportFile)
	}
}

func TestUnmanagedFilesAreNotOverwritten(t *testing.T) {
	for _, name := range []string{JournalFile, SummaryFile, UsageFile, InputsFile, ReportFile} {
		for _, hasPreviousRun := range []bool{false, true} {
			path := t.TempDir()
			if hasPreviousRun {
				recordCompleteRun(path, "first")
			}
			writeTestFile(t, path, name, userContent)
			expectedFileCount := countFiles(path)
			_, err := startRun(path, "second")
			content := readTestFile(path, name)
			if !source.IsInputError(err) || content != userContent || countFiles(path) != expectedFileCount {
				t.Errorf("%s (previous run: %v): error %v, content %q, %d of %d files remain",
					name, hasPreviousRun, err, content, countFiles(path), expectedFileCount)
			}
		}
	}
}

func TestUnclosedRunIsReadable(t *testing.T) {
	path := t.TempDir()
	recorder := testutil.Must(startRun(path, "killed"))
	if err := recorder.Flush(); err != nil {
		t.Fatal(err)
	}
	actual, err := summarizeJournal(testutil.Must(Open(path)))
	if !errors.Is(err, journal.ErrTruncated) || actual.Totals.Granted != 1 {
		t.Errorf("%d allocations, error %v; expected 1 and ErrTruncated", actual.Totals.Granted, err)
	}
	testutil.Must(recorder.Close(&results.ResourceUsage{}))
}

func TestRunInProgressIsNotReplaced(t *testing.T) {
	path := t.TempDir()
	first := testutil.Must(startRun(path, "first"))
	if _, err := startRun(path, "second"); !source.IsInputError(err) {
		t.Errorf("error %v, expected an input error for a directory that is in use", err)
	}
	testutil.Must(first.Close(&results.ResourceUsage{}))
	recordCompleteRun(path, "third")
}

func TestCloseFailsIfTheDirectoryWasReplaced(t *testing.T) {
	path := t.TempDir()
	first := testutil.Must(startRun(path, "first"))
	if err := os.RemoveAll(path); err != nil {
		t.Fatal(err)
	}
	second := testutil.Must(startRun(path, "second"))
	if _, err := first.Close(&results.ResourceUsage{}); err == nil {
		t.Error("Close of the replaced run succeeded, expected an error")
	}
	testutil.Must(second.Close(&results.ResourceUsage{}))
}

// BenchmarkContainer measures the recording of the six events of one container, including the journal.
func BenchmarkContainer(b *testing.B) {
	recorder := testutil.Must(startRun(b.TempDir(), "bench"))
	kinds := [...]m.EventKind{m.EventGrant, m.EventLaunch, m.EventWork, m.EventExit, m.EventFree, m.EventDone}
	for i := uint32(2); b.Loop(); i++ {
		event := jt.NewContainerEvent(1, i)
		event.Time = int64(i) * 9
		event.Task = i
		event.Progress = int64(i * 31 % 9000)
		for _, kind := range kinds {
			event.Kind = kind
			recorder.RecordEvent(event)
		}
	}
	testutil.Must(recorder.Close(&results.ResourceUsage{}))
}

func TestRunThatDoesNotStartKeepsPreviousRun(t *testing.T) {
	interruption := m.Event{Kind: m.EventEnd, EventDetail: &m.EventDetail{Outcome: m.OutcomeInterrupted}}
	for _, events := range [][]m.Event{nil, {interruption}} {
		path := t.TempDir()
		recordCompleteRun(path, "first")
		expectedSummary := readTestFile(path, SummaryFile)
		expectedFileCount := countFiles(path)
		inputs := &source.FileSet{}
		recorder := testutil.Must(CreateRecorder(path, journal.Header{Name: "second"}, inputs.WriteArchive))
		recorder.CreateMessageLog(journal.MessageLogHeader{})
		for _, event := range events {
			recorder.RecordEvent(event)
		}
		testutil.Must(recorder.Close(&results.ResourceUsage{}))
		if name := testutil.Must(Open(path)).Name; name != "first" ||
			readTestFile(path, SummaryFile) != expectedSummary || countFiles(path) != expectedFileCount {
			t.Errorf("after %d events: run %q with %d files; expected the first run, unchanged",
				len(events), name, countFiles(path))
		}
	}
}
