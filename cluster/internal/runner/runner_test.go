package runner_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/cluster/internal/runner/runnertest"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

const prefixFile = "prefix"

// fakeJobType appends its job, a number, to the text of prefixFile.
type fakeJobType struct {
	executionCount atomic.Int64
	failingJob     atomic.Int64 // The job that returns an error, or zero for none.
}

func (f *fakeJobType) jobType() runner.JobType[int, string] {
	return runner.JobType[int, string]{Name: "append", Execute: f.executeJob}
}

func (f *fakeJobType) executeJob(_ context.Context, files *source.FileSet, job int) (string, error) {
	f.executionCount.Add(1)
	if int64(job) == f.failingJob.Load() {
		return "", errors.New("injected failure")
	}
	prefix, err := files.ReadText(prefixFile)
	return fmt.Sprintf("%s %d", prefix, job), err
}

func (f *fakeJobType) runJobs(t *testing.T, jobRunner *runner.Runner, prefix string, jobs ...int) ([]string, error) {
	files := source.NewInMemoryFileSet(map[string]string{prefixFile: prefix})
	return f.jobType().RunJobs(t.Context(), jobRunner, files, jobs)
}

// newQueueRunner starts a server and one worker for fake, and returns a runner that dispatches to that worker.
func newQueueRunner(t *testing.T, fake *fakeJobType) *runner.Runner {
	server := runnertest.NewServer(t)
	queue, _ := server.OpenQueue()
	server.StartWorker(queue, time.Minute, fake.jobType())
	return &runner.Runner{Queue: queue}
}

func TestRunJobsPreservesJobOrder(t *testing.T) {
	fake := &fakeJobType{}
	expected := []string{"hello 3", "hello 1", "hello 3", "hello 2"}
	for name, jobRunner := range map[string]*runner.Runner{"local": {}, "queue": newQueueRunner(t, fake)} {
		actual, err := fake.runJobs(t, jobRunner, "hello", 3, 1, 3, 2)
		if err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s runner: results %q, error %v; expected %q", name, actual, err, expected)
		}
	}
}

func TestQueueReusesStoredResultsUntilInputsChange(t *testing.T) {
	fake := &fakeJobType{}
	jobRunner := newQueueRunner(t, fake)
	for _, step := range []struct {
		prefix                 string
		jobs                   []int
		expectedExecutionCount int64 // Cumulative.
	}{
		{prefix: "hello", jobs: []int{1, 2}, expectedExecutionCount: 2},
		{prefix: "hello", jobs: []int{1, 2, 3}, expectedExecutionCount: 3},
		{prefix: "changed", jobs: []int{1}, expectedExecutionCount: 4},
	} {
		results, err := fake.runJobs(t, jobRunner, step.prefix, step.jobs...)
		executionCount := fake.executionCount.Load()
		if err != nil || results[0] != step.prefix+" 1" || executionCount != step.expectedExecutionCount {
			t.Fatalf("step %+v: results %q, error %v, %d executions", step, results, err, executionCount)
		}
	}
}

func TestJobErrorIsReturnedAndNotReused(t *testing.T) {
	fake := &fakeJobType{}
	for name, jobRunner := range map[string]*runner.Runner{"local": {}, "queue": newQueueRunner(t, fake)} {
		fake.failingJob.Store(2)
		_, err := fake.runJobs(t, jobRunner, "hi", 1, 2)
		if err == nil || !strings.Contains(err.Error(), "injected failure") {
			t.Errorf("%s runner: error %v, expected the injected failure", name, err)
		}
		fake.failingJob.Store(0)
		results, err := fake.runJobs(t, jobRunner, "hi", 2)
		if err != nil || results[0] != "hi 2" {
			t.Errorf(`%s runner: the retry returned %q, error %v; expected "hi 2"`, name, results, err)
		}
	}
}

func TestWorkerAndClientRejoinServerThatLostItsStore(t *testing.T) {
	server := runnertest.NewServer(t)
	jobStarted := make(chan struct{})
	serverRestarted := make(chan struct{})
	jobType := runner.JobType[int, int]{Name: "double"}
	jobType.Execute = func(_ context.Context, _ *source.FileSet, job int) (int, error) {
		if job == 2 {
			select {
			case jobStarted <- struct{}{}:
				<-serverRestarted
			case <-serverRestarted:
			}
		}
		return 2 * job, nil
	}
	workerQueue, _ := server.OpenQueue()
	server.StartWorker(workerQueue, time.Hour, jobType)
	clientQueue, _ := server.OpenQueue()
	runJobs := func(jobs ...int) ([]int, error) {
		return jobType.RunJobs(t.Context(), &runner.Runner{Queue: clientQueue}, &source.FileSet{}, jobs)
	}
	var batch sync.WaitGroup
	batch.Go(func() {
		if actual, err := runJobs(1, 2, 3); err != nil || !slices.Equal(actual, []int{2, 4, 6}) {
			t.Errorf("restart during a job: results %v, error %v; expected [2 4 6]", actual, err)
		}
	})
	<-jobStarted
	server.RestartWithoutStore()
	close(serverRestarted)
	batch.Wait()

	server.RestartWithoutStore()
	if actual, err := runJobs(4); err != nil || actual[0] != 8 {
		t.Errorf("restart while the worker is idle: results %v, error %v; expected [8]", actual, err)
	}
}

func TestQueueReturnsResultAbovePayloadLimit(t *testing.T) {
	randomBytes := make([]byte, 2<<20) // Twice the server's limit, and incompressible.
	_, _ = rand.NewChaCha8([32]byte{}).Read(randomBytes)
	prefix := base64.StdEncoding.EncodeToString(randomBytes)
	fake := &fakeJobType{}
	if actual, err := fake.runJobs(t, newQueueRunner(t, fake), prefix, 1); err != nil || actual[0] != prefix+" 1" {
		t.Errorf("error %v, and a result of %d bytes; expected %d", err, len(actual[0]), len(prefix)+2)
	}
}
