package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

const (
	jobsStream        = "YARNLAB_JOBS"
	jobsSubjectPrefix = "yarnlab-jobs." // The build ID follows.
	inputsBucket      = "yarnlab-inputs"
	resultsBucket     = "yarnlab-results"

	// retentionPeriod is how long the server keeps jobs, inputs and results. An interrupted experiment can resume
	// within that period.
	retentionPeriod = 7 * 24 * time.Hour
	// requestTimeout limits one JetStream request.
	requestTimeout = time.Minute
	// transferTimeout limits one upload or download of the input files.
	transferTimeout   = 30 * time.Minute
	defaultAckTimeout = 15 * time.Second

	digestSize = 16 // Bytes of a SHA-256 sum.
)

// Queue is the work queue on a JetStream server. A result is stored under a digest of its job, the input files and the
// build of yarnlab, so a job that any client submits again is not executed again.
type Queue struct {
	// AckTimeout is how long a worker may go without reporting progress before the server redelivers its jobs.
	AckTimeout time.Duration

	buildID   string
	log       zerolog.Logger
	jetStream jetstream.JetStream
	storage
}

// jobRequest is one message of the jobs stream.
type jobRequest struct {
	ResultKey    string          `json:"key"`
	TypeName     string          `json:"kind"`
	InputsDigest string          `json:"inputs"` // The name of the archive in the inputs bucket.
	Job          json.RawMessage `json:"job"`
}

// jobResponse is one value of the results bucket. It has exactly one of its fields.
type jobResponse struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	// ObjectName is the name, in the inputs bucket, of a response that exceeds the server's payload limit.
	ObjectName string `json:"object,omitempty"`
}

// OpenQueue returns the work queue on the server of conn. It creates the stream and the buckets if they do not exist.
func OpenQueue(ctx context.Context, conn *nats.Conn, log zerolog.Logger) (*Queue, error) {
	buildID, err := computeBuildID()
	if err != nil {
		return nil, err
	}
	jetStream, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	queue := &Queue{AckTimeout: defaultAckTimeout, buildID: buildID, log: log, jetStream: jetStream}
	queue.storage, err = queue.createStorage(ctx)
	if err != nil {
		return nil, fmt.Errorf(
			"opening the work queue, which requires JetStream (yarnlab role nats, or nats-server -js): %w", err)
	}
	return queue, nil
}

// storage holds the handles of the work queue's stream and buckets. They refer to them by name, so they stay valid
// when createStorage is called again.
type storage struct {
	jobs    jetstream.Stream
	inputs  jetstream.ObjectStore
	results jetstream.KeyValue
}

// createStorage creates the stream and the buckets that do not exist.
func (q *Queue) createStorage(ctx context.Context) (created storage, err error) {
	created.jobs, err = q.jetStream.CreateStream(ctx, jetstream.StreamConfig{
		Name:      jobsStream,
		Subjects:  []string{jobsSubjectPrefix + "*"},
		Retention: jetstream.WorkQueuePolicy,
		MaxAge:    retentionPeriod,
	})
	if err != nil {
		return created, err
	}
	inputsConfig := jetstream.ObjectStoreConfig{Bucket: inputsBucket, TTL: retentionPeriod}
	created.inputs, err = q.jetStream.CreateObjectStore(ctx, inputsConfig)
	if err != nil {
		return created, err
	}
	resultsConfig := jetstream.KeyValueConfig{Bucket: resultsBucket, TTL: retentionPeriod}
	created.results, err = q.jetStream.CreateKeyValue(ctx, resultsConfig)
	return created, err
}

// errReconnected is the cause with which a context of cancelOnReconnect is canceled.
var errReconnected = errors.New("reconnected to the NATS server")

// cancelOnReconnect returns a child of ctx that is canceled when the connection is established again. The server may
// then have restarted without its store, so everything that was created on it must be created again.
func (q *Queue) cancelOnReconnect(ctx context.Context) (context.Context, context.CancelFunc) {
	conn := q.jetStream.Conn()
	statusChanges := conn.StatusChanged(nats.CONNECTED)
	sessionCtx, cancel := context.WithCancelCause(ctx)
	go func() {
		defer conn.RemoveStatusListener(statusChanges)
		select {
		case <-statusChanges:
			cancel(errReconnected)
		case <-sessionCtx.Done():
		}
	}()
	return sessionCtx, func() { cancel(nil) }
}

// computeBuildID identifies the running code: by its release or commit if the build had no uncommitted changes, and
// otherwise by a digest of the executable. A worker accepts only jobs with its own build ID, because another build
// might compute a different result.
func computeBuildID() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok {
		version := info.Main.Version
		if strings.HasPrefix(version, "v") && !strings.HasSuffix(version, "+dirty") {
			return strings.ReplaceAll(version, ".", "_"), nil // A dot would separate tokens of the NATS subject.
		}
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	executable, err := os.ReadFile(path)
	return computeDigest(executable), err
}

func computeDigest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:digestSize])
}

// encodeResponse returns gzip-compressed JSON, so that a result with thousands of queues fits in one NATS message.
func encodeResponse(response jobResponse) ([]byte, error) {
	var encoded bytes.Buffer
	w := gzip.NewWriter(&encoded)
	err := json.NewEncoder(w).Encode(response)
	err = errors.Join(err, w.Close())
	return encoded.Bytes(), err
}

// loadResponse returns the response that entry of the results bucket holds or refers to.
func (q *Queue) loadResponse(ctx context.Context, entry jetstream.KeyValueEntry) (jobResponse, error) {
	response, err := decodeResponse(entry.Value())
	if err != nil || response.ObjectName == "" {
		return response, err
	}
	encoded, err := q.inputs.GetBytes(ctx, response.ObjectName)
	if err != nil {
		return response, err
	}
	return decodeResponse(encoded)
}

func decodeResponse(encoded []byte) (jobResponse, error) {
	var response jobResponse
	reader, err := gzip.NewReader(bytes.NewReader(encoded))
	if err != nil {
		return response, err
	}
	err = json.NewDecoder(reader).Decode(&response)
	return response, err
}
