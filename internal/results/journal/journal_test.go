package journal

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minlz"
	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// encodeJournal returns a complete journal of events, with at most eventsPerBlock in each block.
func encodeJournal(t testing.TB, events []messages.Event, eventsPerBlock int) []byte {
	t.Helper()
	var output bytes.Buffer
	w := NewWriter(&output, Header{Name: "day", Seed: 7})
	for i := range events {
		w.AddEvent(&events[i])
		if (i+1)%eventsPerBlock == 0 {
			_ = w.Flush() // Close returns the error.
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return output.Bytes()
}

// decodeJournal returns the events that precede the first error, and that error.
func decodeJournal(encoded []byte) (events []messages.Event, err error) {
	reader, err := NewReader(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	err = reader.ReadEvents(func(event *messages.Event) { events = append(events, *event) })
	return events, err
}

func areEventsEqual(left, right []messages.Event) bool {
	return slices.EqualFunc(left, right, func(a, b messages.Event) bool { return reflect.DeepEqual(a, b) })
}

// generateContainerEvents returns five events for each of containerCount containers, spread over 50 applications and
// 3,000 nodes.
func generateContainerEvents(containerCount uint32) (events []messages.Event) {
	lifecycle := []messages.EventKind{messages.EventGrant, messages.EventLaunch, messages.EventExit, messages.EventFree}
	for i := range containerCount {
		appID := messages.AppID(1 + i*7919%50)
		event := messages.Event{
			Time:      int64(i) * 9,
			App:       appID,
			Container: messages.NewContainerID(appID, 0, 1+i/50),
			Node:      messages.NodeID(1 + i*104729%3000),
			MemoryMB:  1024,
		}
		for _, kind := range lifecycle {
			event.Kind = kind
			events = append(events, event)
		}
		event.Kind = messages.EventWork
		event.Task = i / 50
		event.Progress = int64(30_000 + i*31%9000)
		events = append(events, event)
	}
	return events
}

// rapid generates every field by reflection, so this test fails if Event gains a field that the journal omits.
func TestEveryEventRoundTrips(t *testing.T) {
	eventGenerator := rapid.Make[messages.Event]()
	rapid.Check(t, func(property *rapid.T) {
		expected := rapid.SliceOf(eventGenerator).Draw(property, "events")
		eventsPerBlock := rapid.IntRange(1, 20).Draw(property, "eventsPerBlock")
		actual, err := decodeJournal(encodeJournal(t, expected, eventsPerBlock))
		if err != nil || !areEventsEqual(actual, expected) {
			property.Fatalf("decoded %+v, error %v; expected %+v", actual, err, expected)
		}
	})
}

func TestLongJournalIsCompact(t *testing.T) {
	const maxBytesPerEvent = 8
	expected := generateContainerEvents(20_000)
	encoded := encodeJournal(t, expected, len(expected))
	if actual, err := decodeJournal(encoded); err != nil || !areEventsEqual(actual, expected) {
		t.Fatalf("decoded %d of %d events, error %v", len(actual), len(expected), err)
	}
	if bytesPerEvent := len(encoded) / len(expected); bytesPerEvent > maxBytesPerEvent {
		t.Errorf("%d bytes per event, expected at most %d", bytesPerEvent, maxBytesPerEvent)
	}
}

func TestTruncatedJournalYieldsCompleteBlocks(t *testing.T) {
	const eventsPerBlock = 10
	events := generateContainerEvents(8)
	encoded := encodeJournal(t, events, eventsPerBlock)
	firstBlockOffset := len(encodeJournal(t, nil, 1)) - frameHeaderBytes
	previousCount := 0
	for length := firstBlockOffset; length < len(encoded); length++ {
		actual, err := decodeJournal(encoded[:length])
		isBlockPrefix := len(actual)%eventsPerBlock == 0 && areEventsEqual(actual, events[:len(actual)])
		if !errors.Is(err, ErrTruncated) || !isBlockPrefix || len(actual) < previousCount {
			t.Fatalf("decoded %d events from %d of %d bytes, error %v", len(actual), length, len(encoded), err)
		}
		previousCount = len(actual)
	}
	if previousCount != len(events) {
		t.Errorf("decoded %d events without the end marker, expected %d", previousCount, len(events))
	}
}

func TestCorruptionIsDetectedBeforeAnyIncorrectEvent(t *testing.T) {
	events := generateContainerEvents(8)
	encoded := encodeJournal(t, events, 10)
	for i := range encoded {
		corrupt := slices.Clone(encoded)
		corrupt[i] ^= 1
		if actual, err := decodeJournal(corrupt); err == nil || !areEventsEqual(actual, events[:len(actual)]) {
			t.Fatalf("decoded %d events with a flipped bit in byte %d, error %v", len(actual), i, err)
		}
	}
}

func TestNewerFormatIsRejected(t *testing.T) {
	var output bytes.Buffer
	output.WriteString(Magic)
	w := &frameWriter{output: &output}
	w.writeFrame([]byte(`{"format": 99}`))
	if _, err := decodeJournal(output.Bytes()); err == nil || !strings.Contains(err.Error(), "upgrade yarnlab") {
		t.Errorf("error is %v, expected advice to upgrade", err)
	}
}

func TestWriterDoesNotAllocatePerEvent(t *testing.T) {
	const maxAllocations = 5
	events := generateContainerEvents(10_000)
	w := NewWriter(io.Discard, Header{})
	allocations := testing.AllocsPerRun(2, func() {
		for i := range events {
			w.AddEvent(&events[i])
		}
	})
	if allocations > maxAllocations {
		t.Errorf("%v allocations for %d events, expected at most %d", allocations, len(events), maxAllocations)
	}
}

func assertEventsRoundTrip(t *testing.T, expected []messages.Event) {
	t.Helper()
	if actual, err := decodeJournal(encodeJournal(t, expected, 100)); err != nil || !areEventsEqual(actual, expected) {
		t.Errorf("the decoded events do not round-trip, error %v", err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(encodeJournal(f, buildAllFieldsEvents(), 4))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		events, _ := decodeJournal(encoded)
		assertEventsRoundTrip(t, events)
	})
}

// FuzzBlock mutates the uncompressed block, because the checksum and the decompressor would reject most mutations of a
// journal before they reach the event decoder.
func FuzzBlock(f *testing.F) {
	var encoder Encoder
	for _, event := range buildAllFieldsEvents() {
		encoder.AddEvent(&event)
	}
	f.Add(encoder.uncompressed)
	f.Fuzz(func(t *testing.T, uncompressed []byte) {
		var events []messages.Event
		var decoder Decoder
		block, _ := minlz.Encode(nil, uncompressed, minlz.LevelFastest)
		_ = decoder.DecodeBlock(block, func(event *messages.Event) { events = append(events, *event) })
		assertEventsRoundTrip(t, events)
	})
}

func BenchmarkWrite(b *testing.B) {
	events := generateContainerEvents(1000)
	w := NewWriter(io.Discard, Header{})
	for i := 0; b.Loop(); i++ {
		w.AddEvent(&events[i%len(events)])
	}
}

func BenchmarkRead(b *testing.B) {
	events := generateContainerEvents(100_000)
	encoded := encodeJournal(b, events, len(events))
	for b.Loop() {
		reader := testutil.Must(NewReader(bytes.NewReader(encoded)))
		if err := reader.ReadEvents(func(*messages.Event) {}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(events)), "ns/event")
}
