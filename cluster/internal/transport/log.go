package transport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A record is stored as one or more consecutive stream messages, called fragments, that fit the server's max_payload.
// The first byte of each fragment holds these flags.
const (
	firstFragmentFlag byte = 1 << iota
	lastFragmentFlag
	// fenceFlag marks a message that is no fragment. It holds the incarnation of a new writer, as a varint.
	fenceFlag
)

const (
	// reservedHeaderBytes is the part of max_payload that is left for JetStream's headers and the flags.
	reservedHeaderBytes = 512
	// requestTimeout limits one attempt of a JetStream request.
	requestTimeout = 2 * time.Second
	// outageTimeout limits all attempts of a request. It allows for a restart of the server.
	outageTimeout = time.Minute
)

// ErrFenced is returned if a writer of a later incarnation has opened the log.
var ErrFenced = errors.New("this writer is fenced: another process has opened the store's log")

// Log is an append-only sequence of records in a JetStream stream.
//
// Each append states the sequence number that it expects the stream to end at, so the server rejects a writer that has
// been superseded. Requests are retried for up to outageTimeout. A Log is not safe for concurrent use.
type Log struct {
	client          jetstream.JetStream
	stream          jetstream.Stream
	subject         string
	maxFragmentSize int
	incarnation     uint64
	partialRecord   []byte // The fragments that have been read of a record that is not complete yet.
	lastSequence    uint64 // The sequence number of the last message that this writer has read or written.
}

// CreateLog creates an empty log in a stream named streamName, whose writers publish to subject. It returns the
// function that deletes the stream.
func CreateLog(ctx context.Context, conn *Conn, streamName, subject string) (deleteLog func() error, err error) {
	client, err := jetstream.New(conn.Conn)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, outageTimeout)
	defer cancel()
	_, err = client.CreateStream(ctx, jetstream.StreamConfig{
		Name:        streamName,
		Subjects:    []string{subject},
		Storage:     jetstream.FileStorage,
		AllowDirect: true, // Other reads are encoded in base64, which would exceed max_payload.
	})
	if err != nil {
		return nil, fmt.Errorf("creating stream %s (a multi-process run requires JetStream: nats-server -js): %w",
			streamName, err)
	}
	return func() error { return client.DeleteStream(context.Background(), streamName) }, nil
}

// OpenLog opens a log that [CreateLog] created, and returns its records. It omits a record whose writer stopped before
// the last fragment: that append was never acknowledged.
//
// It appends a fence, so every append of an earlier writer is either among the records or fails. Each writer must have
// a greater incarnation than its predecessor. The error is [ErrFenced] if a successor has already opened the log.
func OpenLog(ctx context.Context, conn *Conn, streamName string, incarnation uint64) (
	log *Log, records [][]byte, err error,
) {
	client, err := jetstream.New(conn.Conn)
	if err != nil {
		return nil, nil, err
	}
	log = &Log{client: client, incarnation: incarnation}
	log.maxFragmentSize = max(int(conn.MaxPayload())-reservedHeaderBytes, 1)
	err = retryRequest(ctx, func(ctx context.Context) (err error) {
		log.stream, err = client.Stream(ctx, streamName)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("opening stream %s: %w", streamName, err)
	}
	log.subject = log.stream.CachedInfo().Config.Subjects[0]
	for {
		newRecords, err := log.readRecords(ctx)
		if err != nil {
			return nil, nil, fmt.Errorf("reading stream %s: %w", streamName, err)
		}
		records = append(records, newRecords...)
		// A conflict is with an append that the predecessor made after the read, so reading continues.
		err = log.appendFragment(ctx, fenceFlag, binary.AppendUvarint(nil, incarnation))
		if !errors.Is(err, ErrFenced) {
			return log, records, err
		}
	}
}

// readRecords reassembles the records after lastSequence, and advances lastSequence to the end of the stream.
func (l *Log) readRecords(ctx context.Context) ([][]byte, error) {
	var records [][]byte
	for {
		fragment, found, err := l.readFragment(ctx, l.lastSequence+1)
		if err != nil || !found {
			return records, err
		}
		l.lastSequence++
		if len(fragment) == 0 {
			return nil, fmt.Errorf("message %d is empty, so it is not a fragment of a record", l.lastSequence)
		}
		flags := fragment[0]
		if flags&fenceFlag != 0 {
			if incarnation, _ := binary.Uvarint(fragment[1:]); incarnation > l.incarnation {
				return nil, ErrFenced
			}
			continue
		}
		if flags&firstFragmentFlag != 0 {
			l.partialRecord = nil
		}
		l.partialRecord = append(l.partialRecord, fragment[1:]...)
		if flags&lastFragmentFlag != 0 {
			records = append(records, l.partialRecord)
		}
	}
}

// Append returns when the server has stored record. It returns [ErrFenced] if another writer has taken over.
func (l *Log) Append(ctx context.Context, record []byte) error {
	flags := firstFragmentFlag
	for len(record) > l.maxFragmentSize {
		if err := l.appendFragment(ctx, flags, record[:l.maxFragmentSize]); err != nil {
			return err
		}
		record = record[l.maxFragmentSize:]
		flags = 0
	}
	return l.appendFragment(ctx, flags|lastFragmentFlag, record)
}

func (l *Log) appendFragment(ctx context.Context, flags byte, payload []byte) error {
	fragment := append([]byte{flags}, payload...)
	hasConflict := false
	err := retryRequest(ctx, func(ctx context.Context) error {
		_, err := l.client.Publish(ctx, l.subject, fragment, jetstream.WithExpectLastSequence(l.lastSequence))
		hasConflict = isWrongLastSequenceError(err)
		if hasConflict {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if hasConflict {
		// If only the acknowledgement of an earlier attempt was lost, the conflict is with this very fragment.
		stored, _, err := l.readFragment(ctx, l.lastSequence+1)
		if err != nil {
			return err
		}
		if !bytes.Equal(stored, fragment) {
			return ErrFenced
		}
	}
	l.lastSequence++
	return nil
}

func isWrongLastSequenceError(err error) bool {
	apiErr, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (apiErr.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		apiErr.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// readFragment returns the message at sequence. If sequence is past the end of the stream, found is false.
func (l *Log) readFragment(ctx context.Context, sequence uint64) (fragment []byte, found bool, err error) {
	err = retryRequest(ctx, func(ctx context.Context) error {
		message, err := l.stream.GetMsg(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		fragment = message.Data
		found = true
		return nil
	})
	return fragment, found, err
}

// retryRequest calls request until it succeeds, ctx is done or outageTimeout has passed.
func retryRequest(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, outageTimeout)
	defer cancel()
	for {
		attemptCtx, cancelAttempt := context.WithTimeout(ctx, requestTimeout)
		err := request(attemptCtx)
		cancelAttempt()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("JetStream request failed (it is retried for up to %s): %w", outageTimeout, err)
		case <-time.After(retryEvery):
		}
	}
}
