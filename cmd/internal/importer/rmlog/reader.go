// Package rmlog reads the log of a ResourceManager (RM) as a stream: its applications, attempts, containers and nodes.
// It matches the text of a message, which is the same from Hadoop 2.10 to 3.5, and not the logger's name, which is not.
//
// Each line sets fields of a record that it identifies, so rotated files can be read in any order, and a line that is
// read twice changes nothing.
//
// It may import record, restapi and internal/config.
package rmlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// maxLineBytes is far above the length of a line whose diagnostics contain an entire stack trace.
	maxLineBytes       = 64 << 20
	initialBufferBytes = 64 << 10
)

// ErrNotALog means that no line of the input is a message that this package reads.
var ErrNotALog = errors.New("not a ResourceManager log")

// Reader accumulates the files of one cluster's log. Call AttachLogs after the last.
type Reader struct {
	// Version is the Hadoop version in the start-up message, or "".
	Version string
	// Scheduler has the settings that the Capacity Scheduler logs when it starts, or is nil.
	Scheduler *SchedulerSettings
	// UnreadableCount is the number of known messages without a timestamp or with a truncated value.
	UnreadableCount int
	// FirstUnreadable is the position of the first of those.
	FirstUnreadable source.Position

	apps         record.Apps
	appsBySuffix map[string]*appLog
	nodesByID    map[string]*nodeLog
	clock        clock
	span         record.Interval // From the first to the last line of all files, in the log's time zone.

	position     source.Position // Of the current line.
	now          messages.Time   // Of the current line, in the log's time zone.
	isRecognized bool            // The current file has a known message.
	scratch      []byte
}

// message is a kind of log line, identified by a marker in its text.
type message struct {
	marker []byte
	// parse records the message, given the text before and after marker. It reports whether the text is well-formed.
	parse func(r *Reader, before, after []byte) bool
}

// knownMessages is in descending order of frequency.
var knownMessages = []message{
	{marker: []byte(" Container Transitioned from "), parse: (*Reader).parseContainerTransition},
	{marker: []byte("OPERATION=AM "), parse: (*Reader).parseContainerAudit},
	{marker: []byte("Assigned container container_"), parse: (*Reader).parseAssignment},
	{marker: []byte(" State change from "), parse: (*Reader).parseStateChange},
	{marker: []byte("checking for deactivate of application :"), parse: (*Reader).parseDeactivation},
	{marker: []byte("Accepted application "), parse: (*Reader).parseAcceptance},
	{marker: []byte("AM container preempted, "), parse: (*Reader).parsePreemption},
	{marker: []byte("registered with capability: "), parse: (*Reader).parseNodeRegistration},
	{marker: []byte(" Node Transitioned from "), parse: (*Reader).parseNodeTransition},
	{marker: []byte("Initialized CapacityScheduler with "), parse: (*Reader).parseSchedulerSettings},
}

// NewReader returns a Reader that records applications in apps.
func NewReader(apps record.Apps) *Reader {
	return &Reader{apps: apps, appsBySuffix: map[string]*appLog{}, nodesByID: map[string]*nodeLog{}}
}

// ReadFile reads one file of the log, which may have any log4j layout. fileName is used in positions.
func (r *Reader) ReadFile(fileName string, input io.Reader) error {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(make([]byte, initialBufferBytes), maxLineBytes)
	scanner.Split(splitLines)
	r.isRecognized = false
	r.position = source.Position{File: fileName, Line: 1}
	previousUnreadableCount := r.UnreadableCount
	for ; scanner.Scan(); r.position.Line++ {
		if err := r.parseLine(scanner.Bytes()); err != nil {
			return source.WrapWithPosition(r.position, err)
		}
	}
	switch {
	case errors.Is(scanner.Err(), bufio.ErrTooLong):
		return source.Errorf(r.position, "the line exceeds %d MiB", maxLineBytes>>20)
	case scanner.Err() != nil:
		return source.WrapWithPosition(r.position, scanner.Err())
	case !r.isRecognized && r.UnreadableCount > previousUnreadableCount:
		return source.WrapWithPosition(source.Position{File: fileName},
			fmt.Errorf("no message has a timestamp such as %s", exampleTimestamp))
	case !r.isRecognized:
		return ErrNotALog
	}
	return nil
}

// splitLines is a [bufio.SplitFunc] for lines that end with LF, CR LF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	// The search is in windows, so that a file with only one of the two characters is not scanned once per line.
	const windowBytes = 512
	for start := 0; start < len(data); start += windowBytes {
		window := data[start:min(start+windowBytes, len(data))]
		lineFeedIndex := bytes.IndexByte(window, '\n')
		if lineFeedIndex >= 0 {
			window = window[:lineFeedIndex]
		}
		returnIndex := bytes.IndexByte(window, '\r')
		end := start + returnIndex
		switch {
		case returnIndex < 0 && lineFeedIndex < 0:
		case returnIndex < 0:
			return start + lineFeedIndex + 1, data[:start+lineFeedIndex], nil
		case end+1 == len(data) && !atEOF:
			return 0, nil, nil // A line feed may follow.
		case end+1 < len(data) && data[end+1] == '\n':
			return end + 2, data[:end], nil
		default:
			return end + 1, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (r *Reader) parseLine(line []byte) error {
	// A summary is tested first, because its name and diagnostics are the user's text, which may contain any marker.
	if index := bytes.Index(line, []byte(summaryPrefix)); index >= 0 {
		return r.parseSummary(line, index)
	}
	for _, known := range knownMessages {
		if before, after, isMatch := bytes.Cut(line, known.marker); isMatch {
			r.parseMessage(known, before, after)
			return nil
		}
	}
	if _, version, isMatch := bytes.Cut(line, []byte("STARTUP_MSG:   version = ")); isMatch {
		r.Version = string(bytes.TrimSpace(version))
	}
	return nil
}

func (r *Reader) parseMessage(known message, before, after []byte) {
	now, hasTimestamp := r.clock.findTimestamp(before)
	r.now = now
	if !hasTimestamp || !known.parse(r, before, after) {
		if r.UnreadableCount == 0 {
			r.FirstUnreadable = r.position
		}
		r.UnreadableCount++
		return
	}
	r.isRecognized = true
	keepEarliest(&r.span.Start, now)
	r.span.End = max(r.span.End, now)
}

// keepEarliest sets *earliest to candidate if that is earlier, or if *earliest is unset.
func keepEarliest(earliest *messages.Time, candidate messages.Time) {
	if *earliest == 0 || candidate < *earliest {
		*earliest = candidate
	}
}
