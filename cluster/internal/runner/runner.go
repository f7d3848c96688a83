// Package runner executes the jobs of an experiment, either on local cores or on any number of workers through a
// JetStream work queue. Jobs and results are encoded as JSON on both paths, so a result does not depend on where its
// job ran.
//
// It knows nothing about the content of a job. Of this module it imports only internal/config/source.
package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// JobType is a named function from a Job to a Result. The result must depend only on the input files and the job,
// because a job may run on any worker, more than once, or not at all if its result is already stored.
type JobType[Job, Result any] struct {
	// Name selects the handler on a worker.
	Name string
	// Execute runs one job. It is called concurrently, and must read all input through files.
	Execute func(ctx context.Context, files *source.FileSet, job Job) (Result, error)
}

// Handler is a [JobType] without its type parameters, so that one worker can serve several job types.
type Handler interface {
	typeName() string
	executeEncodedJob(ctx context.Context, files *source.FileSet, encodedJob []byte) (encodedResult []byte, err error)
}

// resultCallback receives the JSON result of the job at jobIndex.
type resultCallback func(jobIndex int, encodedResult []byte) error

func (t JobType[Job, Result]) typeName() string { return t.Name }

func (t JobType[Job, Result]) executeEncodedJob(
	ctx context.Context, files *source.FileSet, encodedJob []byte,
) ([]byte, error) {
	var job Job
	if err := json.Unmarshal(encodedJob, &job); err != nil {
		return nil, fmt.Errorf("decoding a job of type %q: %w", t.Name, err)
	}
	result, err := t.Execute(ctx, files, job)
	if ctx.Err() != nil {
		return nil, ctx.Err() // The result of a canceled job is incomplete, and must not be stored.
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// Runner selects where jobs execute. The zero value uses all local cores.
type Runner struct {
	// Cores is the maximum number of concurrent local jobs. Zero means GOMAXPROCS.
	Cores int
	// Queue, if not nil, sends the jobs to workers instead of executing them locally.
	Queue *Queue
	// OnJobDone, if not nil, is called once for each finished job. It may be called concurrently.
	OnJobDone func()
}

// TrackProgress sets OnJobDone to report the number of finished jobs to onProgress, unless that is nil. The first call
// is made immediately, with a count of zero, and no two calls overlap.
func (r *Runner) TrackProgress(totalCount int, onProgress func(finishedCount, totalCount int)) {
	if onProgress == nil {
		return
	}
	var mutex sync.Mutex
	finishedCount := 0
	onProgress(finishedCount, totalCount)
	r.OnJobDone = func() {
		mutex.Lock()
		defer mutex.Unlock()
		finishedCount++
		onProgress(finishedCount, totalCount)
	}
}

// RunJobs executes jobs and returns their results in the same order. The first error ends the call.
//
// Every file that a job reads must already have been read through files, because only those files are sent to a worker.
func (t JobType[Job, Result]) RunJobs(
	ctx context.Context, runner *Runner, files *source.FileSet, jobs []Job,
) ([]Result, error) {
	encodedJobs := make([][]byte, len(jobs))
	for i, job := range jobs {
		encodedJob, err := json.Marshal(job)
		if err != nil {
			return nil, err
		}
		encodedJobs[i] = encodedJob
	}
	results := make([]Result, len(jobs))
	onResult := func(jobIndex int, encodedResult []byte) error {
		if runner.OnJobDone != nil {
			runner.OnJobDone()
		}
		return json.Unmarshal(encodedResult, &results[jobIndex])
	}
	if runner.Queue != nil {
		return results, runner.Queue.dispatchJobs(ctx, t.Name, files, encodedJobs, onResult)
	}
	return results, runner.executeLocalJobs(ctx, t, files, encodedJobs, onResult)
}

func (r *Runner) executeLocalJobs(
	ctx context.Context, handler Handler, files *source.FileSet, encodedJobs [][]byte, onResult resultCallback,
) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(resolveCoreCount(r.Cores))
	for i := 0; i < len(encodedJobs) && groupCtx.Err() == nil; i++ {
		group.Go(func() error {
			encodedResult, err := handler.executeEncodedJob(groupCtx, files, encodedJobs[i])
			if err != nil {
				return err
			}
			return onResult(i, encodedResult)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// resolveCoreCount returns requested if it is positive, and GOMAXPROCS otherwise.
func resolveCoreCount(requested int) int {
	if requested > 0 {
		return requested
	}
	return runtime.GOMAXPROCS(0)
}
