//go:build unix

package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// endlessScenario needs many seconds of CPU time.
const endlessScenario = `queues: {root.default: {capacity: 100}}
nodes: [{count: 4}]
apps: [{count: 1000, stages: [{tasks: 5000, duration: 1m}]}]
`

// waitForSignalStatus returns the remaining output, and fails the test unless the status is 128 plus signal.
func (p *testProcess) waitForSignalStatus(signal syscall.Signal) string {
	p.t.Helper()
	output, err := p.waitForExit()
	if expected := exitSignalBase + int(signal); p.ProcessState.ExitCode() != expected {
		p.t.Fatalf("error %v, expected exit status %d:\n%s", err, expected, output)
	}
	return output
}

func assertCompleteRunDirectory(t *testing.T, directory string) {
	t.Helper()
	var lastKind messages.EventKind
	err := testutil.Must(rundir.Open(directory)).ReadEvents(func(event *messages.Event) { lastKind = event.Kind })
	if err != nil || lastKind != messages.EventEnd {
		t.Errorf("the last event is %s, error %v; expected %s", lastKind, err, messages.EventEnd)
	}
	summary, err := os.ReadFile(filepath.Join(directory, rundir.SummaryFile))
	if !strings.Contains(string(summary), `"outcome": "interrupted"`) {
		t.Errorf("error %v; expected the summary of an interrupted run, actual %.200s", err, summary)
	}
}

func waitForFile(path string) {
	for range time.Tick(time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
}

func TestRepeatedSIGTERMLeavesCompleteRunDirectory(t *testing.T) {
	t.Parallel()
	scenarioPath := filepath.Join(t.TempDir(), "endless.yaml")
	requireNoError(t, os.WriteFile(scenarioPath, []byte(endlessScenario), 0o666))
	for _, command := range [][]string{{"sim"}, {"run"}} {
		outputDirectory := t.TempDir()
		process := startProcess(t, "yarnlab", append(command, scenarioPath, "--out", outputDirectory)...)
		waitForFile(filepath.Join(outputDirectory, rundir.InputsFile))
		// timeout(1) signals the process and then its group. Repeating that covers each step of the shutdown.
		requireNoError(t, process.Process.Signal(syscall.SIGTERM))
		for range 200 {
			_ = syscall.Kill(-process.Process.Pid, syscall.SIGTERM) // This may fail once the process has exited.
		}
		process.waitForSignalStatus(syscall.SIGTERM)
		assertCompleteRunDirectory(t, outputDirectory)
	}
}

func TestSignalInterruptsReadingOfInput(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{
		{"sim"}, {"check"}, {"compare", "--vary", "until=1m,2m"}, {"import", "--out", t.TempDir()},
	} {
		pipePath := filepath.Join(t.TempDir(), "pipe")
		requireNoError(t, syscall.Mkfifo(pipePath, 0o600))
		process := startProcess(t, "yarnlab", append(command, pipePath)...)
		// Opening blocks until the process reads the pipe, which never reaches its end.
		pipe := testutil.Must(os.OpenFile(pipePath, os.O_WRONLY, 0))
		requireNoError(t, process.Process.Signal(syscall.SIGINT))
		process.waitForSignalStatus(syscall.SIGINT)
		requireNoError(t, pipe.Close())
	}
}
