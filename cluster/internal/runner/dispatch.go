package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// jobBatch tracks the jobs of one dispatchJobs call.
type jobBatch struct {
	queue        *Queue
	archive      []byte // The input files.
	inputsDigest string
	keyPrefix    string // Of every result key.
	requests     []jobRequest
	// pendingIndexes maps the result key of each job without a result to its indexes in the call. Identical jobs share
	// a key.
	pendingIndexes map[string][]int
	onResult       resultCallback
}

// dispatchJobs publishes the jobs that have no stored result, and returns when onResult has received every result.
// After each reconnection it publishes the pending jobs again, because the server may have lost them.
func (q *Queue) dispatchJobs(
	ctx context.Context, typeName string, files *source.FileSet, encodedJobs [][]byte, onResult resultCallback,
) error {
	var archive bytes.Buffer
	if err := files.WriteArchive(&archive); err != nil {
		return err
	}
	inputsDigest := computeDigest(archive.Bytes())
	batch := &jobBatch{
		queue:          q,
		archive:        archive.Bytes(),
		inputsDigest:   inputsDigest,
		keyPrefix:      computeDigest([]byte(q.buildID + " " + typeName + " " + inputsDigest)),
		pendingIndexes: map[string][]int{},
		onResult:       onResult,
	}
	for i, encodedJob := range encodedJobs {
		key := batch.keyPrefix + "." + computeDigest(encodedJob)
		request := jobRequest{ResultKey: key, TypeName: typeName, InputsDigest: inputsDigest, Job: encodedJob}
		batch.requests = append(batch.requests, request)
		batch.pendingIndexes[key] = append(batch.pendingIndexes[key], i)
	}
	for {
		sessionCtx, endSession := q.cancelOnReconnect(ctx)
		err := batch.runSession(sessionCtx)
		if err != nil && q.jetStream.Conn().IsReconnecting() {
			<-sessionCtx.Done()
		}
		endSession()
		if err == nil || ctx.Err() != nil || !errors.Is(context.Cause(sessionCtx), errReconnected) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

// runSession stores the inputs and the pending jobs on the server, and waits for their results.
func (b *jobBatch) runSession(ctx context.Context) error {
	if _, err := b.queue.createStorage(ctx); err != nil {
		return err
	}
	if err := b.uploadInputs(ctx); err != nil {
		return fmt.Errorf("uploading the input files: %w", err)
	}
	watcher, err := b.queue.results.Watch(ctx, b.keyPrefix+".*", jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Stop() }() // If Stop fails, the server removes the inactive consumer.
	if err := b.readStoredResults(ctx, watcher); err != nil {
		return err
	}
	if err := b.publishPendingJobs(ctx); err != nil {
		return fmt.Errorf("publishing a job: %w", err)
	}
	return b.waitForResults(ctx, watcher)
}

// uploadInputs stores the archive in the inputs bucket. It reuses an identical archive that has more than half of
// retentionPeriod left.
func (b *jobBatch) uploadInputs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	info, err := b.queue.inputs.GetInfo(ctx, b.inputsDigest)
	if err == nil && time.Since(info.ModTime) < retentionPeriod/2 {
		return nil
	}
	_, err = b.queue.inputs.PutBytes(ctx, b.inputsDigest, b.archive)
	return err
}

// readStoredResults completes the jobs whose results were stored before watcher started. It ignores a stored error, so
// that the failed job is retried.
func (b *jobBatch) readStoredResults(ctx context.Context, watcher jetstream.KeyWatcher) error {
	jobCount := len(b.pendingIndexes)
	for entry := range watcher.Updates() {
		if entry == nil { // The watcher sends nil after the initial values.
			if storedCount := jobCount - len(b.pendingIndexes); storedCount > 0 {
				b.queue.log.Info().Msgf("resuming: %d of %d runs have a stored result", storedCount, jobCount)
			}
			return nil
		}
		response, err := b.queue.loadResponse(ctx, entry)
		if err != nil || response.Error != "" {
			continue
		}
		if err := b.completeJob(entry.Key(), response); err != nil {
			return err
		}
	}
	return newWatcherClosedError(ctx)
}

// newWatcherClosedError returns the reason why a watcher closed its channel: either ctx is done or the connection is.
func newWatcherClosedError(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.New("the connection to the NATS server was closed; run the same command again to resume")
}

// publishPendingJobs publishes the first request of each pending result key.
func (b *jobBatch) publishPendingJobs(ctx context.Context) error {
	for i, request := range b.requests {
		if indexes := b.pendingIndexes[request.ResultKey]; len(indexes) == 0 || indexes[0] != i {
			continue
		}
		payload, err := json.Marshal(request)
		if err != nil {
			return err
		}
		if _, err := b.queue.jetStream.Publish(ctx, jobsSubjectPrefix+b.queue.buildID, payload); err != nil {
			return err
		}
	}
	return nil
}

func (b *jobBatch) waitForResults(ctx context.Context, watcher jetstream.KeyWatcher) error {
	for len(b.pendingIndexes) > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(b.queue.AckTimeout):
			b.warnIfNoWorker(ctx)
		case entry := <-watcher.Updates():
			if entry == nil {
				return newWatcherClosedError(ctx)
			}
			response, err := b.queue.loadResponse(ctx, entry)
			if err != nil {
				return err
			}
			if err := b.completeJob(entry.Key(), response); err != nil {
				return err
			}
		}
	}
	return nil
}

// completeJob passes response to onResult for each pending job with resultKey. It ignores any other key, which belongs
// to another client or an earlier call.
func (b *jobBatch) completeJob(resultKey string, response jobResponse) error {
	for _, jobIndex := range b.pendingIndexes[resultKey] {
		if response.Error != "" {
			return errors.New(response.Error)
		}
		if err := b.onResult(jobIndex, response.Result); err != nil {
			return err
		}
	}
	delete(b.pendingIndexes, resultKey)
	return nil
}

// warnIfNoWorker logs a warning unless a worker of this build is executing a job or waiting for one.
func (b *jobBatch) warnIfNoWorker(ctx context.Context) {
	consumer, err := b.queue.jobs.Consumer(ctx, b.queue.buildID)
	if err != nil || consumer.CachedInfo().NumAckPending+consumer.CachedInfo().NumWaiting == 0 {
		b.queue.log.Warn().Str("build", b.queue.buildID).
			Msgf("%d runs are pending and no worker is connected; start `yarnlab worker` from the same build",
				len(b.pendingIndexes))
	}
}
