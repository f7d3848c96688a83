package trace

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// detectionPrefixBytes is the length of the file prefix that is inspected to detect a format or a CSV delimiter.
const detectionPrefixBytes = 16 << 10

// fileFormat is a trace format, or another type of file that a user may pass as a trace by mistake.
type fileFormat struct {
	description  string
	parse        func(*parser, io.Reader) error // Nil if the format is not a trace.
	countRecords func(io.Reader) int            // Nil if a job is not a record of the file.
	usageHint    string                         // Suffix of the error message if the format is not a trace.
}

const importHint = "; convert it to a scenario with `yarnlab import`"

var nodeFileFormat = fileFormat{description: "an SLS node file", usageHint: "; pass it with --nodes"}

// detectFormat determines the format of the file name from its content. Text of no other format is assumed to be SWIM.
func detectFormat(files *source.FileSet, name string) (fileFormat, error) {
	input, err := files.Open(name)
	if err != nil {
		return fileFormat{}, err
	}
	defer func() { _ = input.Close() }()
	buffered := bufio.NewReaderSize(input, detectionPrefixBytes)
	prefix, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return fileFormat{}, source.WrapWithPosition(source.Position{File: name}, err)
	}
	tableFormat, isTable := detectTableFormat(prefix) // Before the trimming, which changes line numbers.
	prefix = bytes.TrimSpace(prefix)
	switch {
	case len(prefix) == 0:
		return fileFormat{description: "an empty file"}, nil
	case bytes.IndexByte(prefix, 0) >= 0:
		return fileFormat{description: "a binary file"}, nil
	case prefix[0] == '{' || prefix[0] == '[':
		return detectJSONFormat(jsonstream.NewReader(name, buffered))
	case prefix[0] == '<':
		return fileFormat{description: "an XML file"}, nil
	case isTable:
		return tableFormat, nil
	case bytes.Contains(prefix, []byte("ApplicationSummary")):
		return fileFormat{description: "a ResourceManager log", usageHint: importHint}, nil
	}
	return fileFormat{description: "a SWIM trace", parse: (*parser).parseSWIM, countRecords: countTableRecords}, nil
}

// detectJSONFormat determines the format from the keys of the first object.
func detectJSONFormat(reader *jsonstream.Reader) (fileFormat, error) {
	for range reader.Records() {
		for key := range reader.ObjectKeys() {
			if format, ok := findFormatByKey(string(key)); ok {
				return format, nil
			}
			reader.SkipValue()
		}
		break
	}
	return fileFormat{description: "JSON of an unknown format"}, reader.Err()
}

// findFormatByKey returns the format that a top-level JSON key identifies, if there is one.
func findFormatByKey(key string) (fileFormat, bool) {
	switch key {
	case "jobID", "mapTasks", "reduceTasks":
		return fileFormat{
			description: "a Rumen trace", parse: (*parser).parseRumen, countRecords: countJSONRecords,
		}, true
	case "workloads", "num_jobs":
		return fileFormat{description: "a SYNTH trace", parse: (*parser).parseSynth}, true
	case "rack":
		return nodeFileFormat, true
	case "amResourceRequest", "resourceRequestSpecs":
		return fileFormat{description: "a DynoYARN workload"}, true
	case "apps", "app", "scheduler", "clusterMetrics":
		return fileFormat{description: "a YARN REST API response", usageHint: importHint}, true
	}
	if strings.HasPrefix(key, "job.") || strings.HasPrefix(key, "num.") {
		return fileFormat{description: "an SLS trace", parse: (*parser).parseSLS, countRecords: countJSONRecords}, true
	}
	return fileFormat{}, false
}
