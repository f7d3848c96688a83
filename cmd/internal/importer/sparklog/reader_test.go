package sparklog

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

const (
	logName    = "application_1799216467455_0004_1"
	startEvent = `{"Event":"SparkListenerApplicationStart","App ID":"application_1_1","Timestamp":1700000000000}` + "\n"
)

// lz4File is the log of the capture mixed.limited, as written by lz4-java's LZ4BlockOutputStream.
var lz4File = testutil.Must(os.ReadFile(filepath.Join("testdata", logName+".lz4")))

func readLog(content []byte, isInProgress bool) (*record.SparkApp, error) {
	input, err := NewDecompressor(bufio.NewReader(bytes.NewReader(content)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	reader := NewReader()
	if err := reader.ReadFile("events", input, isInProgress); err != nil {
		return nil, err
	}
	app, _, err := reader.BuildApp()
	return app, err
}

func TestLZ4BlocksYieldSameAppAsPlainText(t *testing.T) {
	path := filepath.Join("..", "testdata", "captures", "mixed.limited", "spark-events", logName+".gz")
	expected := testutil.Must(readLog(testutil.Must((&source.FileSet{}).ReadText(path)), false))
	actual := testutil.Must(readLog(lz4File, false))
	if !reflect.DeepEqual(actual, expected) || len(actual.Stages) != 2 {
		t.Errorf("expected %+v, actual %+v", expected, actual)
	}
}

func TestTruncationIsErrorUnlessInProgress(t *testing.T) {
	for _, content := range [][]byte{lz4File[:len(lz4File)*3/4], []byte(startEvent + `{"Event":"Other","Tim`)} {
		if _, err := readLog(content, false); !source.IsInputError(err) {
			t.Errorf("expected an input error, actual %v", err)
		}
		if app, err := readLog(content, true); err != nil || !app.IsRunning {
			t.Errorf("in progress: expected a running app, actual %+v and %v", app, err)
		}
	}
}

func TestLZ4ChecksumIsVerified(t *testing.T) {
	content := bytes.Replace(lz4File, []byte("4.0.1"), []byte("4.0.2"), 1)
	if _, err := readLog(content, false); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("expected a corrupt block, actual %v", err)
	}
}

func TestPartitionHasOneTask(t *testing.T) {
	text := startEvent
	for i, task := range []struct {
		partitionID int
		reason      string
	}{{0, "ExecutorLostFailure"}, {0, "Success"}, {0, "Success"}, {1, "ExceptionFailure"}} {
		text += fmt.Sprintf(`{"Event":"SparkListenerTaskEnd","Task End Reason":{"Reason":%q},"Task Info":`+
			`{"Partition ID":%d,"Launch Time":1700000000000,"Finish Time":%d}}`+"\n",
			task.reason, task.partitionID, 1700000000000+i)
	}
	tasks := testutil.Must(readLog([]byte(text), false)).Stages[0].Tasks
	if len(tasks) != 2 || tasks[0].Duration() != 1 || tasks[1].Duration() != 3 {
		t.Errorf("expected the first success of partition 0 and the failure of 1, actual %v", tasks)
	}
}

func TestPropertiesGiveSizesAndAllocation(t *testing.T) {
	for expected, settings := range map[string]string{
		"AM 896, executor 1408, 2 to 0": ``,
		"AM 11264, executor 3072, 2 to 0": `"spark.submit.deployMode":"cluster","spark.driver.memory":"10G",` +
			`"spark.executor.memoryOverhead":"1g","spark.memory.offHeap.enabled":"true",` +
			`"spark.memory.offHeap.size":"1073741824"`,
		"AM 896, executor 1124, 4 to 9": `"spark.dynamicAllocation.enabled":"true","spark.executor.instances":"4",` +
			`"spark.dynamicAllocation.maxExecutors":"9","spark.yarn.executor.memoryOverhead":"100"`,
	} {
		text := `{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{` + settings + "}}\n" + startEvent
		app := testutil.Must(readLog([]byte(text), false))
		actual := fmt.Sprintf("AM %d, executor %d, %d to %d",
			app.AMSize.MemoryMB, app.ExecutorSize.MemoryMB, app.InitialExecutors, app.MaxExecutors)
		if actual != expected {
			t.Errorf("%s: expected %s, actual %s", settings, expected, actual)
		}
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(lz4File)
	f.Add([]byte(startEvent + `
{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"spark.executor.memory":"1g"}}
{"Event":"SparkListenerExecutorAdded","Executor Info":{"Total Cores":2,"Log Urls":{"stderr":"/container_1_1_1_2/a"}}}
{"Event":"SparkListenerTaskEnd","Task Info":{"Launch Time":1700000000000,"Finish Time":1700000000009}}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		app, err := readLog(content, false)
		if err == nil && (app.TaskCPUs < 1 || app.ExecutorSize.VCores < 1 || app.ExecutorSize.MemoryMB < 0) {
			t.Errorf("invalid sizes: %+v", app)
		}
	})
}
