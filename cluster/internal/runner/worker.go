package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	// maxDeliveries fails a job that crashes every worker that receives it, for example by exhausting its memory.
	maxDeliveries = 10
	// maxCachedInputs is the number of input archives that a worker keeps in memory.
	maxCachedInputs = 4
	// maxWaitingFetches limits the outstanding fetch requests of all workers. Each idle core has one.
	maxWaitingFetches            = 1 << 16
	progressReportsPerAckTimeout = 4
	retryInterval                = time.Second
)

// worker is the state that the goroutines of one RunWorker call share.
type worker struct {
	queue    *Queue
	handlers []Handler

	inputCacheMutex sync.Mutex
	inputCache      map[string]*source.FileSet // By the digest of the archive.
}

// RunWorker executes jobs for handlers until ctx is done. It runs coreCount jobs at a time, or GOMAXPROCS if coreCount
// is zero. It keeps retrying while the server is unreachable, and rejoins a server that has lost its store.
func (q *Queue) RunWorker(ctx context.Context, coreCount int, handlers ...Handler) error {
	if _, err := q.createConsumer(ctx); err != nil {
		return fmt.Errorf("creating a consumer on the work queue: %w", err)
	}
	coreCount = resolveCoreCount(coreCount)
	q.log.Info().Str("build", q.buildID).Int("cores", coreCount).Msg("waiting for runs")
	w := &worker{queue: q, handlers: handlers, inputCache: map[string]*source.FileSet{}}
	var consumers sync.WaitGroup
	for range coreCount {
		consumers.Go(func() { w.consumeJobs(ctx) })
	}
	consumers.Wait()
	return nil
}

// createConsumer returns the consumer that the workers of this build share. It creates whatever does not exist.
func (q *Queue) createConsumer(ctx context.Context) (jetstream.Consumer, error) {
	created, err := q.createStorage(ctx)
	if err != nil {
		return nil, err
	}
	return created.jobs.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:           q.buildID,
		FilterSubject:     jobsSubjectPrefix + q.buildID,
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           q.AckTimeout,
		MaxAckPending:     -1, // Unlimited.
		MaxWaiting:        maxWaitingFetches,
		InactiveThreshold: retentionPeriod,
	})
}

// consumeJobs processes one job at a time, until ctx is done or the connection is closed.
func (w *worker) consumeJobs(ctx context.Context) {
	for ctx.Err() == nil && !w.queue.jetStream.Conn().IsClosed() {
		err := w.runSession(ctx)
		if err != nil && ctx.Err() == nil {
			w.queue.log.Warn().Err(err).Msgf("fetching or processing a job failed; retrying in %s", retryInterval)
			select {
			case <-ctx.Done():
			case <-time.After(retryInterval):
			}
		}
	}
}

// runSession joins the work queue, and processes jobs until the first error or reconnection. A job in progress
// survives a reconnection.
func (w *worker) runSession(ctx context.Context) error {
	sessionCtx, endSession := w.queue.cancelOnReconnect(ctx)
	defer endSession()
	consumer, err := w.queue.createConsumer(sessionCtx)
	for err == nil && sessionCtx.Err() == nil {
		var message jetstream.Msg
		fetchCtx, cancel := context.WithTimeout(sessionCtx, w.queue.AckTimeout)
		message, err = consumer.Next(jetstream.FetchContext(fetchCtx))
		cancel()
		if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
			err = nil
		} else if err == nil {
			err = w.processMessage(ctx, message)
		}
	}
	if sessionCtx.Err() != nil {
		return nil
	}
	return err
}

// processMessage executes the job in message. It acknowledges message only after the result is stored, so the server
// redelivers the job if this worker crashes.
func (w *worker) processMessage(ctx context.Context, message jetstream.Msg) error {
	var request jobRequest
	if err := json.Unmarshal(message.Data(), &request); err != nil {
		return errors.Join(err, message.Term())
	}
	if w.hasStoredResult(ctx, request.ResultKey) {
		return message.Ack()
	}
	stopProgressReports := w.startProgressReports(message)
	response, err := w.executeJob(ctx, message, request)
	stopProgressReports()
	if err == nil {
		err = w.storeResponse(ctx, request.ResultKey, response)
	}
	if err != nil {
		return errors.Join(err, message.Nak())
	}
	w.queue.log.Debug().Str("kind", request.TypeName).Str("key", request.ResultKey).Msg("job finished")
	return message.Ack()
}

// hasStoredResult reports whether the results bucket holds a response without an error under resultKey.
func (w *worker) hasStoredResult(ctx context.Context, resultKey string) bool {
	entry, err := w.queue.results.Get(ctx, resultKey)
	if err != nil {
		return false
	}
	response, err := w.queue.loadResponse(ctx, entry)
	return err == nil && response.Error == ""
}

// startProgressReports periodically resets the server's acknowledgement timer for message, until stop is called.
func (w *worker) startProgressReports(message jetstream.Msg) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		ticks := time.Tick(w.queue.AckTimeout / progressReportsPerAckTimeout)
		for {
			select {
			case <-stopped:
				return
			case <-ticks:
				_ = message.InProgress() // A lost report at worst executes the job twice.
			}
		}
	}()
	return func() { close(stopped) }
}

// executeJob returns an error only if a retry might succeed. A permanent failure is the Error of the response.
func (w *worker) executeJob(ctx context.Context, message jetstream.Msg, request jobRequest) (jobResponse, error) {
	if metadata, err := message.Metadata(); err == nil && metadata.NumDelivered > maxDeliveries {
		return newErrorResponse(
			"a run was delivered to workers %d times and never finished; check their logs and memory limits",
			maxDeliveries), nil
	}
	handlerIndex := slices.IndexFunc(w.handlers, func(h Handler) bool { return h.typeName() == request.TypeName })
	if handlerIndex < 0 {
		return newErrorResponse("the worker has no handler for job type %q", request.TypeName), nil
	}
	files, err := w.fetchInputs(ctx, request.InputsDigest)
	if err != nil {
		return jobResponse{}, fmt.Errorf("downloading the input files: %w", err)
	}
	result, err := w.handlers[handlerIndex].executeEncodedJob(ctx, files, request.Job)
	if err != nil {
		return jobResponse{Error: err.Error()}, ctx.Err()
	}
	return jobResponse{Result: result}, nil
}

func newErrorResponse(format string, args ...any) jobResponse {
	return jobResponse{Error: fmt.Sprintf(format, args...)}
}

// storeResponse puts response under resultKey. One that exceeds the payload limit goes to the object store.
func (w *worker) storeResponse(ctx context.Context, resultKey string, response jobResponse) error {
	encoded, err := encodeResponse(response)
	if err != nil {
		return err
	}
	_, err = w.queue.results.Put(ctx, resultKey, encoded)
	if !errors.Is(err, nats.ErrMaxPayload) || response.ObjectName != "" {
		return err
	}
	if _, err := w.queue.inputs.PutBytes(ctx, resultKey, encoded); err != nil {
		return err
	}
	return w.storeResponse(ctx, resultKey, jobResponse{ObjectName: resultKey})
}

// fetchInputs returns the input archive named digest, from the cache if possible. The returned file set never reads the
// worker's own file system.
func (w *worker) fetchInputs(ctx context.Context, digest string) (*source.FileSet, error) {
	w.inputCacheMutex.Lock()
	defer w.inputCacheMutex.Unlock()
	if files := w.inputCache[digest]; files != nil {
		return files, nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	archive, err := w.queue.inputs.GetBytes(ctx, digest)
	if err != nil {
		return nil, err
	}
	if len(w.inputCache) == maxCachedInputs {
		clear(w.inputCache)
	}
	files, err := source.OpenArchive(bytes.NewReader(archive), int64(len(archive)))
	w.inputCache[digest] = files
	return files, err
}
