package rmlog

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	appID = "application_1700000000000_0001"
	// submitTime is 2023-11-14 22:13:20 UTC. The log is in a zone that is 5.5 hours east of it.
	submitTime = 1_700_000_000_000
)

// sampleLog has the wording of Hadoop 2.10 to 3.3, and of 3.5 apart from the doubled angle brackets. A reservation
// takes the first container ID, and the last container is preempted.
var sampleLog = strings.NewReplacer(
	"\n@", "\n2023-11-15 03:43:", "APP", appID, "CONTAINER_", "container_e07_1700000000000_0001_01_00000",
	"MOVED", "Container Transitioned from", "\n+", "",
).Replace(`STARTUP_MSG:   version = 2.10.2
@10,000 INFO a.B: Initialized CapacityScheduler with calculator=class a.C, minimumAllocation=<<memory:512, vCores:1>>,
+ maximumAllocation=<<memory:9216, vCores:4>>, asynchronousScheduling=false
@11,000 INFO a.B: NodeManager from node a(cmPort: 1 httpPort: 2) registered with capability: <memory:8192, vCores:8>,
+ assigned nodeId a:1, node labels { ssd } ]
@11,000 INFO a.B: NodeManager from node c(cmPort: 1 httpPort: 2) registered with capability: <memory:1024, vCores:8>,
+ assigned nodeId c:1
@12,000 INFO a.B: c:1 Node Transitioned from RUNNING to LOST
@20,000 INFO a.B: APP State change from NEW to NEW_SAVING on event = START
@20,000 INFO a.B: Accepted application APP from user: ana, in queue: root.etl, currently num of applications: 1
@20,500 INFO a.B: CONTAINER_1 MOVED NEW to RESERVED
@21,000 INFO a.B: CONTAINER_2 MOVED NEW to ALLOCATED
@21,000 INFO a.B: Assigned container CONTAINER_2 of capacity <memory:1024, vCores:1> on host b:1, which has 1
+ containers, <memory:1024, vCores:5> used and <memory:3072, vCores:-1> available after allocation
@24,000 INFO a.B: appattempt_1700000000000_0001_000001 State change from LAUNCHED to RUNNING on event = REGISTERED
@25,000 INFO a.B: CONTAINER_3 MOVED NEW to ALLOCATED
@25,000 INFO a.B: USER=ana	OPERATION=AM Allocated Container	CONTAINERID=CONTAINER_3
+	RESOURCE=<memory:2048, vCores:2, gpu: 1>
@26,250 INFO a.B: CONTAINER_3 MOVED ALLOCATED to ACQUIRED
@40,000 INFO a.B: Non-AM container preempted, current appAttemptId=x, containerId=CONTAINER_3, resource=y
@40,000 INFO a.B: CONTAINER_3 MOVED RUNNING to KILLED
@50,000 INFO a.B: APP State change from RUNNING to FINAL_SAVING on event = ATTEMPT_UNREGISTERED
@55,000 INFO a.B: CONTAINER_2 MOVED RUNNING to COMPLETED
@55,000 INFO a.B: appId=APP,name=a Container Transitioned from b,user=ana,queue=etl,startTime=1700000000000,
+finishTime=1700000030000
`)

func readFiles(t *testing.T, files ...string) (*Reader, *record.App) {
	t.Helper()
	apps := record.Apps{}
	reader := NewReader(apps)
	for _, text := range files {
		err := reader.ReadFile("rm.log", iotest.OneByteReader(strings.NewReader(text)))
		if err != nil && !errors.Is(err, ErrNotALog) {
			t.Fatal(err)
		}
	}
	reader.AttachLogs()
	return reader, apps[appID]
}

func TestLogYieldsContainersInUnixTime(t *testing.T) {
	reader, app := readFiles(t, sampleLog)
	expected := []record.Container{{
		ID:           record.ContainerID{Epoch: 7, Attempt: 1, Sequence: 3},
		AllocateTime: submitTime + 5000,
		AcquireTime:  submitTime + 6250,
		EndTime:      submitTime + 20_000,
		MemoryMB:     2048,
		VCores:       2,
		State:        record.StateKilled,
		HasLaunched:  true,
		IsPreempted:  true,
	}}
	log := app.Log
	if !slices.Equal(log.Containers, expected) || len(log.AMContainers) != 1 || log.RegisterTime != submitTime+4000 {
		t.Errorf("expected one AM and %+v, actual %+v", expected, log)
	}
	var nodes []string
	for _, node := range reader.ListNodes() {
		nodes = append(nodes, fmt.Sprint(node.Capability, node.Label))
	}
	slices.Sort(nodes)
	actual := fmt.Sprintf("%s %s %v %v", reader.Version, log.Queue, nodes, *reader.Scheduler)
	if actual != "2.10.2 root.etl [{4096 4} {8192 8}ssd] {a.C {512 1} {9216 4} false}" {
		t.Errorf("unexpected version, queue, nodes or scheduler settings: %s", actual)
	}
}

func TestLayoutOrderAndRepetitionChangeNothing(t *testing.T) {
	_, expected := readFiles(t, sampleLog)
	reversedLines := strings.SplitAfter(sampleLog, "\n")
	slices.Reverse(reversedLines)
	for name, files := range map[string][]string{
		"twice":    {sampleLog, sampleLog},
		"reversed": reversedLines,
		"CR LF":    {strings.ReplaceAll(sampleLog, "\n", "\r\n")},
		"CR":       {strings.ReplaceAll(sampleLog, "\n", "\r")},
		"console":  {strings.ReplaceAll(sampleLog, "2023-11-15", "23/11/15")},
		"JSON": {strings.NewReplacer("2023-11-15 ", `{"time":"2023-11-15T`, " INFO a.B: ", `","message":"`, "\t", `\t`,
			"\n", "\"\n").Replace(sampleLog)},
	} {
		if _, actual := readFiles(t, files...); !reflect.DeepEqual(actual.Log, expected.Log) {
			t.Errorf("%s: expected %+v, actual %+v", name, expected.Log, actual.Log)
		}
	}
}

func TestAppThatSpansClockChangeHasOnlyTotals(t *testing.T) {
	_, app := readFiles(t, strings.ReplaceAll(sampleLog, "03:43:5", "04:43:5"))
	if app.Log != nil || app.Totals == nil {
		t.Errorf("expected totals and no containers, actual %+v", app)
	}
}

func TestUnreadableMessagesAreCounted(t *testing.T) {
	const truncated = "2023-11-15 03:44:00,000 INFO a.B: container_1_1_1_1 Container Transitioned from NEW to ALLO"
	reader, _ := readFiles(t, sampleLog+truncated)
	if reader.UnreadableCount != 1 || reader.FirstUnreadable.Line != strings.Count(sampleLog, "\n")+1 {
		t.Errorf("expected the last line to be unreadable, actual %d at %s",
			reader.UnreadableCount, reader.FirstUnreadable)
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(sampleLog)
	f.Fuzz(func(t *testing.T, text string) {
		reader := NewReader(record.Apps{})
		err := reader.ReadFile("rm.log", strings.NewReader(text))
		if err != nil && !errors.Is(err, ErrNotALog) && !source.IsInputError(err) {
			t.Fatal(err)
		}
		reader.AttachLogs()
		reader.ListNodes()
	})
}
