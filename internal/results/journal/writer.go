// Package journal is the append-only log of a run's events. It also has the id-indexed tables and the name index that
// consumers of the log share. Of this module, it imports only messages.
//
// A journal is [Magic] followed by frames. A frame is the length of its payload and the payload's CRC-32, each as four
// little-endian bytes, followed by the payload. The first payload is the [Header] as JSON, each later one is a block of
// events, and an empty payload marks the end of the journal.
//
// A block is compressed with MinLZ. Within it, an event is its kind, a bit mask of the numeric fields that differ from
// the previous event of that kind, the differences as varints, and its [messages.EventDetail] if it has one.
//
// A run that records its messages also has a message log: see [MessageLogMagic].
package journal

import (
	"io"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// Magic is the prefix of every journal.
const Magic = "yarnlab journal\n"

var journalFormat = fileFormat{name: "journal", magic: Magic, maxFrameBytes: maxBlockBytes}

// Header identifies the run that a journal records.
type Header struct {
	Name string `json:"name"`
	Seed uint64 `json:"seed"`
	// ObservedJobTimes is [plan.Plan.ObservedJobTimes]. It is not in any event, because no role reads it.
	ObservedJobTimes map[string]messages.Duration `json:"observed_job_ms,omitempty"`
	// ModelVersion is the [CurrentModelVersion] of the release that wrote the journal. It is 0 for release 0.1.0.
	ModelVersion int `json:"model,omitempty"`
	// SchedulingMode is empty if ModelVersion is 0.
	SchedulingMode string `json:"scheduling_mode,omitempty"`
}

// CurrentModelVersion must increase in each release that simulates the same scenario and seed differently.
const CurrentModelVersion = 1

// NewHeader returns the header of a run of runPlan.
func NewHeader(runPlan *plan.Plan) Header {
	return Header{
		Name:             runPlan.Name,
		Seed:             runPlan.Seed,
		ObservedJobTimes: runPlan.ObservedJobTimes,
		ModelVersion:     CurrentModelVersion,
		SchedulingMode:   string(runPlan.Hadoop.SchedulingMode()),
	}
}

// Writer writes a journal. After the first write error it discards all output, and Flush and Close return that error.
type Writer struct {
	frames      frameWriter
	encoder     Encoder
	blockBuffer []byte
}

// NewWriter writes [Magic] and header to output. The Writer buffers events, so output needs no buffer of its own.
func NewWriter(output io.Writer, header Header) *Writer {
	return &Writer{frames: newFrameWriter(output, journalFormat, header)}
}

// AddEvent appends event to the journal.
func (w *Writer) AddEvent(event *messages.Event) {
	w.encoder.AddEvent(event)
	if w.encoder.IsFull() {
		w.writeBlock()
	}
}

// Flush writes the buffered events, so that they are not lost if the process is killed.
func (w *Writer) Flush() error {
	if !w.encoder.isEmpty() {
		w.writeBlock()
	}
	return w.frames.err
}

// Close flushes the journal and writes its end marker. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.Flush(); err != nil {
		return err
	}
	w.frames.writeFrame(nil)
	return w.frames.err
}

func (w *Writer) writeBlock() {
	w.blockBuffer = w.encoder.FinishBlock(w.blockBuffer)
	w.frames.writeFrame(w.blockBuffer)
}
