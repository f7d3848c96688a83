package transport

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

const testStreamName = "log"

// lastIncarnation makes each writer the successor of the previous one.
var lastIncarnation atomic.Uint64

// createTestLog starts a server with an empty log, and returns a connection to it.
func createTestLog(t *testing.T) *Conn {
	config := NewPrivateServerConfig()
	config.StoreDirectory = t.TempDir()
	config.IsStoreTemporary = true
	conn := connectToNewServer(t, config)
	testutil.Must(CreateLog(t.Context(), conn, testStreamName, "test.log"))
	return conn
}

// openTestLog opens the log, and asserts that it holds exactly the expected records.
func openTestLog(t *testing.T, conn *Conn, expected ...[]byte) *Log {
	t.Helper()
	log, actual, err := OpenLog(t.Context(), conn, testStreamName, lastIncarnation.Add(1))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(actual, expected, bytes.Equal) {
		t.Fatalf("the log holds %.16q, expected %.16q", actual, expected)
	}
	return log
}

func appendRecords(t *testing.T, log *Log, records ...[]byte) {
	t.Helper()
	for _, record := range records {
		if err := log.Append(t.Context(), record); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLogStoresRecordsOfAnySize(t *testing.T) {
	conn := createTestLog(t)
	log := openTestLog(t, conn)
	var records [][]byte
	for _, size := range []int{0, 1, log.maxFragmentSize, log.maxFragmentSize + 1, log.maxFragmentSize * 5 / 2, 1} {
		records = append(records, generateRandomBytes(size))
	}
	appendRecords(t, log, records...)
	openTestLog(t, conn, records...)
}

func TestOpenLogOmitsIncompleteRecord(t *testing.T) {
	conn := createTestLog(t)
	if err := openTestLog(t, conn).appendFragment(t.Context(), firstFragmentFlag, []byte("incomplete")); err != nil {
		t.Fatal(err)
	}
	appendRecords(t, openTestLog(t, conn), []byte("complete"))
	openTestLog(t, conn, []byte("complete"))
}

func TestLogFencesSupersededWriter(t *testing.T) {
	for name, existingRecords := range map[string][][]byte{"empty log": nil, "non-empty log": {[]byte("old")}} {
		t.Run(name, func(t *testing.T) {
			conn := createTestLog(t)
			staleWriter := openTestLog(t, conn)
			appendRecords(t, staleWriter, existingRecords...)
			newWriter := openTestLog(t, conn, existingRecords...)

			for attempt := range 2 { // A rejected append must not advance the expected sequence number.
				if err := staleWriter.Append(t.Context(), []byte("stale")); !errors.Is(err, ErrFenced) {
					t.Errorf("append %d of the stale writer returned %v, expected ErrFenced", attempt, err)
				}
			}
			appendRecords(t, newWriter, []byte("first"), []byte("second"))
			openTestLog(t, conn, append(existingRecords, []byte("first"), []byte("second"))...)
		})
	}
}

func TestPredecessorCannotOpenLogAfterSuccessor(t *testing.T) {
	conn := createTestLog(t)
	successor := openTestLog(t, conn)
	if _, _, err := OpenLog(t.Context(), conn, testStreamName, successor.incarnation-1); !errors.Is(err, ErrFenced) {
		t.Errorf("OpenLog returned %v, expected ErrFenced", err)
	}
	appendRecords(t, successor, []byte("first"))
}

func TestOpenLogReturnsEveryRecordOfConcurrentPredecessor(t *testing.T) {
	const maxRecordCount = 500
	conn := createTestLog(t)
	predecessor := openTestLog(t, conn)
	appendedCount := 0
	var writer sync.WaitGroup
	writer.Go(func() {
		for appendedCount < maxRecordCount && predecessor.Append(t.Context(), []byte("record")) == nil {
			appendedCount++
		}
	})
	successor, records, err := OpenLog(t.Context(), conn, testStreamName, predecessor.incarnation+1)
	writer.Wait()
	if err != nil || len(records) != appendedCount {
		t.Fatalf("read %d records with error %v, expected %d", len(records), err, appendedCount)
	}
	appendRecords(t, successor, []byte("first"))
}

func TestAppendIsIdempotentAfterLostAcknowledgement(t *testing.T) {
	conn := createTestLog(t)
	log := openTestLog(t, conn)
	appendRecords(t, log, []byte("first"))
	log.lastSequence-- // The state of a writer whose message was stored but not acknowledged.
	appendRecords(t, log, []byte("first"), []byte("second"))
	openTestLog(t, conn, []byte("first"), []byte("second"))
}
