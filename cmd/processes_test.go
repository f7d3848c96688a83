//go:build unix

package cmd

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func findSmallScenario(t *testing.T) string {
	return filepath.Join(testutil.FindModuleRoot(t), "cluster", "internal", "liveruntime", "testdata", "small.yaml")
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testProcess is a process that a test has started, in its own process group.
type testProcess struct {
	*exec.Cmd
	t                  *testing.T
	output             *bufio.Reader // Standard output and standard error.
	temporaryDirectory string        // Its $TMPDIR.
}

func startProcess(t *testing.T, program string, args ...string) *testProcess {
	t.Helper()
	reader, writer, err := os.Pipe()
	requireNoError(t, err)
	process := &testProcess{
		Cmd:                exec.CommandContext(t.Context(), program, args...),
		t:                  t,
		output:             bufio.NewReader(reader),
		temporaryDirectory: t.TempDir(),
	}
	process.Stdout = writer
	process.Stderr = writer
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Env = append(os.Environ(), "TMPDIR="+process.temporaryDirectory, "NATS_TOKEN=", "GORACE=atexit_sleep_ms=0")
	requireNoError(t, process.Start())
	requireNoError(t, writer.Close())
	t.Cleanup(func() {
		_ = process.Wait()
		_ = reader.Close()
	})
	return process
}

// waitForOutput reads the output until it matches pattern, and returns the match.
func (p *testProcess) waitForOutput(pattern string) string {
	p.t.Helper()
	expected := regexp.MustCompile(pattern)
	output := ""
	for !expected.MatchString(output) {
		line, err := p.output.ReadString('\n')
		output += line
		if err != nil {
			p.t.Fatalf("%v exited without printing %q:\n%s", p.Args, pattern, output)
		}
	}
	return expected.FindString(output)
}

// waitForExit returns the remaining output. The descendants of the process inherit its output pipe, so this returns
// only when they have exited too.
func (p *testProcess) waitForExit() (string, error) {
	output, _ := io.ReadAll(p.output)
	return string(output), p.Wait()
}

// pidRecorder is a log writer that records the process ID of each child that the supervisor starts.
type pidRecorder struct {
	pidsByRole sync.Map
}

func (r *pidRecorder) Write(line []byte) (int, error) {
	var entry struct {
		Roles []string `json:"role"`
		PID   int      `json:"pid"`
	}
	if json.Unmarshal(line, &entry) == nil && entry.PID != 0 {
		r.pidsByRole.Store(entry.Roles[0], entry.PID)
	}
	return len(line), nil
}

func TestRunSurvivesKillOfRMAndNATSProcesses(t *testing.T) {
	t.Parallel()
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: findSmallScenario(t)}))
	var recorder pidRecorder
	control := live.NewControl()
	// The process of each role is killed at the first event of that kind.
	rolesToKill := map[messages.EventKind]string{messages.EventWarn: "nats", messages.EventCheckpoint: "rm"}
	control.Follow(func(event messages.Event) {
		if pid, ok := recorder.pidsByRole.Load(rolesToKill[event.Kind]); ok {
			delete(rolesToKill, event.Kind)
			requireNoError(t, syscall.Kill(pid.(int), syscall.SIGKILL))
		}
	})
	result, err := cluster.Run(t.Context(), scenario, cluster.RunOptions{
		ProcessCount: 2,
		Executable:   "yarnlab",
		Control:      control,
		Log:          new(zerolog.New(&recorder)),
	})
	requireNoError(t, err)
	if result.Totals.AppsFinished != 2 || !result.Passed() {
		t.Errorf("%d apps finished with violations %v, expected 2 and none",
			result.Totals.AppsFinished, result.Violations)
	}
	if stats := result.ResourceUsage.Live.(live.Stats); stats.ProcessesReplaced != 1 || stats.Reconnects == 0 {
		t.Errorf("stats %+v, expected 1 replaced process and at least 1 reconnect", stats)
	}
}

// startSlowRun starts a run with child processes that is too slow to end during the test, and waits until it begins.
func startSlowRun(t *testing.T, outputDirectory string) *testProcess {
	parent := startProcess(t, "yarnlab", "run", findSmallScenario(t),
		"--procs", "2", "--speed", "0.001", "--log-level", "debug", "--out", outputDirectory)
	parent.waitForOutput("starting the run")
	return parent
}

// A terminal sends SIGINT to the whole process group, and a service manager SIGTERM.
func TestSignalToProcessGroupRestartsNoChild(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		outputDirectory := t.TempDir()
		parent := startSlowRun(t, outputDirectory)
		requireNoError(t, syscall.Kill(-parent.Process.Pid, signal))
		output := parent.waitForSignalStatus(signal)
		if !strings.Contains(output, "interrupted") || strings.Contains(output, "exited unexpectedly") {
			t.Fatalf("expected an interrupted run in which no child is restarted:\n%s", output)
		}
		assertCompleteRunDirectory(t, outputDirectory)
	}
}

func TestChildrenExitAndCleanUpWhenParentIsKilled(t *testing.T) {
	t.Parallel()
	parent := startSlowRun(t, t.TempDir())
	requireNoError(t, parent.Process.Kill())
	_, _ = parent.waitForExit() // This blocks if a child outlives the parent.
	if entries, err := os.ReadDir(parent.temporaryDirectory); err != nil || len(entries) > 0 {
		t.Errorf("$TMPDIR contains %v, error %v; expected it to be empty", entries, err)
	}
}

func TestRunOnStandaloneNATSServer(t *testing.T) {
	t.Parallel()
	token := rand.Text()
	server := startProcess(t, testutil.RequireProgram(t, "nats-server", "/usr/sbin/nats-server"),
		"-a", "127.0.0.1", "-p", "-1", "-js", "-sd", t.TempDir(), "--auth", token)
	url := "nats://" + server.waitForOutput(`127\.0\.0\.1:\d+`)
	run := startProcess(t, "yarnlab", "run", findSmallScenario(t), "--procs", "4", "--nats", url, "--nats-token", token)
	if output, err := run.waitForExit(); err != nil || !strings.Contains(output, "2 of 2 apps finished") {
		t.Errorf("error %v; expected both apps to finish:\n%s", err, output)
	}
}
