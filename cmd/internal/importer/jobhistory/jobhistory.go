// Package jobhistory reads MapReduce job history files (.jhist), in binary Avro and in Avro's JSON encoding, and the
// job configuration that is saved beside them.
//
// It may import record and internal/config.
package jobhistory

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// The first line of a file names its encoding. The second has the Avro schema of the events that follow.
const (
	jsonHeader   = "Avro-Json"
	binaryHeader = "Avro-Binary"
)

// maxEventBytes limits the schema and each event. An event with thousands of counters has less than 1 MiB.
const maxEventBytes = 16 << 20

// event has the fields of the record Event that are needed.
type event struct {
	Type   string      `avro:"type"`
	Fields eventFields `avro:"event"`
}

// eventFields has the needed fields of all records in the union Event.event.
type eventFields struct {
	JobID       string `avro:"jobid"`
	User        string `avro:"userName"`
	Queue       string `avro:"jobQueueName"`
	IsUber      bool   `avro:"uberized"`
	TaskID      string `avro:"taskid"`
	AttemptID   string `avro:"attemptId"`
	ContainerID string `avro:"containerId"`
	SubmitTime  int64  `avro:"submitTime"`
	LaunchTime  int64  `avro:"launchTime"`
	StartTime   int64  `avro:"startTime"`
	FinishTime  int64  `avro:"finishTime"`
}

// HasHeader reports whether prefix is the start of a job history file.
func HasHeader(prefix []byte) bool {
	return bytes.HasPrefix(prefix, []byte(jsonHeader)) || bytes.HasPrefix(prefix, []byte(binaryHeader))
}

// ReadJob reads a job history file, and returns the job and its ID. fileName is used in positions.
func ReadJob(fileName string, input io.Reader) (job *record.MapReduceJob, jobID string, err error) {
	reader := &eventReader{scanner: bufio.NewScanner(input), position: source.Position{File: fileName}}
	reader.scanner.Buffer(nil, maxEventBytes)
	reader.scanner.Split(reader.splitInput)
	builder := newJobBuilder()
	if err := reader.readEvents(builder.addEvent); err != nil {
		return nil, "", source.WrapWithPosition(reader.position, err)
	}
	job, err = builder.buildJob()
	return job, builder.jobID, source.WrapWithPosition(source.Position{File: fileName}, err)
}

// eventReader decodes the events of one file.
type eventReader struct {
	scanner  *bufio.Scanner
	position source.Position // Its line is 0 among binary events.
	schema   *avro.Schema    // Nil until the header has been read.
	isBinary bool
	current  event
}

// splitInput is a [bufio.SplitFunc]. Binary events have no delimiter, so it finds the end of one by decoding it.
func (r *eventReader) splitInput(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if r.schema == nil || !r.isBinary {
		advance, token, err = bufio.ScanLines(data, atEOF)
		if token != nil {
			r.position.Line++
		}
		return advance, token, err
	}
	r.position.Line = 0
	if len(data) == 0 {
		return 0, nil, nil
	}
	r.current = event{}
	remainder, err := r.schema.Decode(data, &r.current, avro.SkipUnknown())
	length := len(data) - len(remainder)
	switch {
	case err != nil && !atEOF:
		return 0, nil, nil // The event may continue in the next block.
	case err != nil:
		return 0, nil, fmt.Errorf("an event is truncated or corrupt: %w", err)
	case length == 0:
		return 0, nil, errors.New("the schema is not that of job history events")
	}
	return length, data[:length], nil
}

func (r *eventReader) readEvents(handleEvent func(*event) error) error {
	if err := r.readHeader(); err != nil {
		return err
	}
	for r.scanner.Scan() {
		if !r.isBinary {
			line := bytes.TrimSpace(r.scanner.Bytes())
			if len(line) == 0 {
				continue
			}
			r.current = event{}
			if err := r.schema.DecodeJSON(line, &r.current, avro.SkipUnknown()); err != nil {
				return fmt.Errorf("an event is truncated or corrupt: %w", err)
			}
		}
		if err := handleEvent(&r.current); err != nil {
			return err
		}
	}
	if errors.Is(r.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("an event is corrupt, or exceeds %d MiB", maxEventBytes>>20)
	}
	return r.scanner.Err()
}

func (r *eventReader) readHeader() (err error) {
	r.scanner.Scan()
	header := string(bytes.TrimSpace(r.scanner.Bytes()))
	if header != jsonHeader && header != binaryHeader {
		return fmt.Errorf("expected %s or %s as the first line, ended by a line feed", jsonHeader, binaryHeader)
	}
	r.isBinary = header == binaryHeader
	if !r.scanner.Scan() {
		return errors.Join(errors.New("the file ends before its Avro schema"), r.scanner.Err())
	}
	r.schema, err = avro.Parse(r.scanner.Text())
	if err != nil {
		return fmt.Errorf("invalid Avro schema: %w", err)
	}
	return nil
}
