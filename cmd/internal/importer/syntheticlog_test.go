package importer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// logWriter writes a ResourceManager log in Hadoop's wording. Times are in seconds from baseTimestamp.
type logWriter struct {
	output    io.Writer
	byteCount int
}

// syntheticApp is an application whose ApplicationMaster is allocated at its submission, and registers a second later.
type syntheticApp struct {
	number                 int
	queue, appType         string
	submitTime, finishTime float64
	tasks                  []syntheticTask
}

type syntheticTask struct {
	allocateTime, endTime float64
	memoryMB              int
	isPreempted           bool
	isLastPending         bool // Its allocation satisfied the last pending request.
}

func convertSeconds(seconds float64) int64 { return baseTimestamp + int64(seconds*1000) }

func (w *logWriter) writeLine(seconds float64, class, format string, args ...any) {
	timestamp := time.UnixMilli(convertSeconds(seconds)).UTC().Format("2006-01-02 15:04:05,000")
	count, _ := fmt.Fprintf(w.output, "%s INFO org.apache.hadoop.yarn.server.resourcemanager.%s: %s\n",
		timestamp, class, fmt.Sprintf(format, args...))
	w.byteCount += count
}

func (w *logWriter) writeNodes(count, memoryMB int) {
	for i := range count {
		w.writeLine(0, "ResourceTrackerService", "NodeManager from node n%d(cmPort: 1 httpPort: 2) registered with "+
			"capability: <memory:%d, vCores:32>, assigned nodeId n%[1]d:1", i, memoryMB)
	}
}

func (w *logWriter) writeApp(app syntheticApp) {
	suffix := fmt.Sprintf("%d_%04d", baseTimestamp, app.number)
	const appClass = "rmapp.RMAppImpl"
	w.writeLine(app.submitTime, appClass, "application_%s State change from NEW to NEW_SAVING on event = START", suffix)
	w.writeLine(app.submitTime, "scheduler.capacity.CapacityScheduler",
		"Accepted application application_%s from user: ana, in queue: %s", suffix, app.queue)
	w.writeContainer(app, 1, syntheticTask{allocateTime: app.submitTime, endTime: app.finishTime, memoryMB: 1024})
	w.writeLine(app.submitTime+1, "rmapp.attempt.RMAppAttemptImpl",
		"appattempt_%s_000001 State change from LAUNCHED to RUNNING on event = REGISTERED", suffix)
	for i, task := range app.tasks {
		w.writeContainer(app, i+2, task)
	}
	w.writeLine(app.finishTime, appClass,
		"application_%s State change from RUNNING to FINAL_SAVING on event = ATTEMPT_UNREGISTERED", suffix)
	w.writeLine(app.finishTime, "RMAppManager$ApplicationSummary",
		"appId=application_%s,name=job,user=ana,queue=%s,state=FINISHED,startTime=%d,finishTime=%d,applicationType=%s",
		suffix, app.queue, convertSeconds(app.submitTime), convertSeconds(app.finishTime), app.appType)
}

func (w *logWriter) writeContainer(app syntheticApp, sequence int, task syntheticTask) {
	suffix := fmt.Sprintf("%d_%04d", baseTimestamp, app.number)
	id := fmt.Sprintf("container_%s_01_%06d", suffix, sequence)
	writeTransition := func(seconds float64, states string) {
		w.writeLine(seconds, "rmcontainer.RMContainerImpl", "%s Container Transitioned from %s", id, states)
	}
	writeAudit := func(seconds float64, operation string) {
		w.writeLine(seconds, "RMAuditLogger", "USER=ana\tOPERATION=AM %s Container\tTARGET=SchedulerApp\t"+
			"RESULT=SUCCESS\tAPPID=application_%s\tCONTAINERID=%s\tRESOURCE=<memory:%d, vCores:1>\tQUEUENAME=%s",
			operation, suffix, id, task.memoryMB, app.queue)
	}
	if task.isLastPending {
		w.writeLine(task.allocateTime, "scheduler.AppSchedulingInfo",
			"checking for deactivate of application :application_%s", suffix)
	}
	writeTransition(task.allocateTime, "NEW to ALLOCATED")
	writeAudit(task.allocateTime, "Allocated")
	writeTransition(task.allocateTime, "ALLOCATED to ACQUIRED")
	writeTransition(task.allocateTime, "ACQUIRED to RUNNING")
	if task.isPreempted {
		w.writeLine(task.endTime, "rmapp.attempt.RMAppAttemptMetrics",
			"Non-AM container preempted, current appAttemptId=appattempt_%s_000001, containerId=%s", suffix, id)
	}
	writeTransition(task.endTime, "RUNNING to COMPLETED")
	writeAudit(task.endTime, "Released")
}

// writeSyntheticLog returns the path of a log of apps on nodeCount nodes of 8 GiB.
func writeSyntheticLog(t *testing.T, nodeCount int, apps ...syntheticApp) string {
	t.Helper()
	var text strings.Builder
	writer := logWriter{output: &text}
	writer.writeNodes(nodeCount, 8192)
	for i, app := range apps {
		app.number = i + 1
		app.queue = "default"
		writer.writeApp(app)
	}
	return writeFile(t, "rm.log", text.String())
}

// generateLog writes a log of at least byteCount bytes to path. It has only the lines that import reads, and so more
// containers than a real log of that size.
func generateLog(tb testing.TB, path string, byteCount int) {
	tb.Helper()
	file := testutil.Must(os.Create(path))
	buffered := bufio.NewWriter(file)
	writer := logWriter{output: buffered}
	writer.writeNodes(200, 65536)
	random := rand.New(rand.NewPCG(1, 2))
	for number := 1; writer.byteCount < byteCount; number++ {
		app := syntheticApp{number: number, queue: fmt.Sprint("q", number%10), submitTime: float64(2 * number)}
		memoryMB := 1024 << random.IntN(3)
		for i := range 1 + int(40*random.ExpFloat64()) {
			task := syntheticTask{allocateTime: app.submitTime + 2 + float64(i)/10, memoryMB: memoryMB}
			task.endTime = task.allocateTime + 20 + 30*random.ExpFloat64()
			app.finishTime = max(app.finishTime, task.endTime)
			app.tasks = append(app.tasks, task)
		}
		writer.writeApp(app)
	}
	if err := errors.Join(buffered.Flush(), file.Close()); err != nil {
		tb.Fatal(err)
	}
}

func TestLargeImportIsWrittenToAppsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rm.log")
	generateLog(t, path, 16<<20)
	imported := importAndLoad(t, Options{Sources: []string{path}})
	info := testutil.Must(os.Stat(imported.Request.Path))
	if info.Size() > 4096 || len(imported.Plan.ObservedJobTimes) < 200 {
		t.Fatalf("expected a short scenario with over 200 observed apps, actual %d bytes and %d apps",
			info.Size(), len(imported.Plan.ObservedJobTimes))
	}
}

// BenchmarkLargeLog imports a log of 200 MB, or of 2 GB in a thorough run, and loads its scenario.
func BenchmarkLargeLog(b *testing.B) {
	path := filepath.Join(b.TempDir(), "rm.log")
	byteCount := testutil.SelectSize(200_000_000, 2_000_000_000)
	generateLog(b, path, byteCount)
	var result *Result
	b.Run("import", func(b *testing.B) {
		b.SetBytes(int64(byteCount))
		for b.Loop() {
			directory := testutil.Must(os.MkdirTemp(filepath.Dir(path), ""))
			options := Options{Sources: []string{path}, OutputDirectory: directory}
			result = testutil.Must(ImportCluster(b.Context(), options))
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			testutil.Must(scenario.Load(scenario.Request{Path: result.Path}))
		}
	})
}
