// Package sparklog reads Spark event logs: single files and the parts of a rolling log, uncompressed or compressed with
// zstd or lz4.
//
// It may import record and internal/config.
package sparklog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// maxEventBytes limits a line. The plan of a large SQL query can have tens of MiB.
const maxEventBytes = 128 << 20

var (
	eventPrefixPattern = regexp.MustCompile(`^\s*\{\s*"Event"\s*:\s*"([^"]*)"`)
	headerPattern      = regexp.MustCompile(`^\{(\s*"Event"\s*:|.*"Event"\s*:\s*"SparkListener)`)
	partNamePattern    = regexp.MustCompile(`^events_(\d{1,9})_([^.]+)`)
)

// ErrNoApplication means that a log ends before its application starts, or is only a later file of a rolling log.
var ErrNoApplication = errors.New("the event log has no SparkListenerApplicationStart event with an App ID")

// HasHeader reports whether prefix is the start of a decompressed event log.
func HasHeader(prefix []byte) bool { return headerPattern.Match(prefix) }

// ParsePartName parses the base name of one file of a rolling log, as in events_2_application_1_0001_1.zstd.
// logName is the same for all files of a log.
func ParsePartName(baseName string) (logName string, index int, ok bool) {
	match := partNamePattern.FindStringSubmatch(baseName)
	if match == nil {
		return "", 0, false
	}
	index, err := strconv.Atoi(match[1])
	return match[2], index, err == nil
}

// Reader accumulates the events of one application attempt.
type Reader struct {
	app        record.SparkApp
	appID      string
	properties properties
	stagesByID map[int]*stageBuilder
}

// NewReader returns a Reader without events.
func NewReader() *Reader {
	return &Reader{
		app:        record.SparkApp{Submission: record.Submission{Type: "spark", IsRunning: true}},
		stagesByID: map[int]*stageBuilder{},
	}
}

// ReadFile reads the decompressed events of one file. fileName is used in positions. If isInProgress is set, Spark was
// still writing the file, so it may end anywhere.
func (r *Reader) ReadFile(fileName string, input io.Reader, isInProgress bool) error {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxEventBytes)
	position := source.Position{File: fileName, Line: 1}
	for ; scanner.Scan(); position.Line++ {
		if err := r.parseLine(scanner.Bytes()); err != nil {
			if isInProgress && !scanner.Scan() {
				return nil
			}
			return source.WrapWithPosition(position, err)
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return source.Errorf(position, "the event exceeds %d MiB", maxEventBytes>>20)
	case errors.Is(err, io.ErrUnexpectedEOF) && isInProgress:
		return nil
	default:
		return source.WrapWithPosition(position, err)
	}
}

func (r *Reader) parseLine(line []byte) error {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	// Other events are not decoded, because a listener may give the same keys values of other types.
	if match := eventPrefixPattern.FindSubmatch(line); match != nil && eventHandlers[string(match[1])] == nil {
		if !jsontext.Value(line).IsValid(lenientOptions) {
			return errors.New("the event is truncated or corrupt")
		}
		return nil
	}
	var e event
	if err := json.Unmarshal(line, &e, lenientOptions); err != nil {
		return fmt.Errorf("the event is truncated or corrupt: %w", err)
	}
	handleEvent := eventHandlers[e.Type]
	if handleEvent == nil {
		return nil
	}
	for _, timestamp := range e.listTimestamps() {
		if err := record.CheckTimestamp("a time of "+e.Type, max(timestamp, 0)); err != nil {
			return err
		}
		r.app.EndTime = max(r.app.EndTime, timestamp)
	}
	handleEvent(r, &e)
	return nil
}

// lenientOptions accept what Spark writes into free-form fields, which are not read.
var lenientOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// BuildApp returns the application and its ID, which is YARN's only if the application ran on YARN.
func (r *Reader) BuildApp() (app *record.SparkApp, appID string, err error) {
	if r.appID == "" || r.app.LaunchTime <= 0 {
		return nil, "", ErrNoApplication
	}
	r.app.Stages = buildStages(r.stagesByID)
	return &r.app, r.appID, r.properties.applyToApp(&r.app)
}
