package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// hadoopConfigurationHint ends the error message when a Hadoop configuration is passed instead of a scenario file.
const hadoopConfigurationHint = "to run a Hadoop configuration, use --conf, --nodes and --trace"

// maxValueCount limits a scenario file. The YAML library needs about 200 bytes for each value.
const maxValueCount = 30_000_000

// estimateValueCount counts the separators in text, one of which accompanies every key and value.
func estimateValueCount(text []byte) (valueCount int) {
	for _, separator := range []string{",", ":", "- ", "[", "{", "\n"} {
		valueCount += bytes.Count(text, []byte(separator))
	}
	return valueCount
}

// parseDocument parses the text of a scenario file. fileName is used in positions, and each Path is resolved against
// the directory of scenarioPath.
func parseDocument(fileName, scenarioPath string, text []byte) (*Document, error) {
	filePosition := source.Position{File: fileName}
	if estimateValueCount(text) > maxValueCount {
		return nil, source.Errorf(filePosition,
			"the scenario has more than %d values and lines; put its jobs in a trace", maxValueCount)
	}
	stream := newDocumentStream(fileName, scenarioPath, text)
	root, err := stream.readRoot("is empty; `yarnlab init` writes a scenario template")
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, source.Errorf(filePosition,
			"not a scenario: expected a YAML mapping with queues, nodes and apps; to run a trace, use --trace")
	}
	// The version is checked first, because a later format may have fields that this release would reject as unknown.
	if err := stream.checkFormatVersion(root); err != nil {
		return nil, err
	}
	document := &Document{}
	if err := stream.decodeRoot(root, reflect.ValueOf(document).Elem(), documentName); err != nil {
		return nil, err
	}
	return document, nil
}

// documentStream decodes a text that must contain exactly one YAML document.
type documentStream struct {
	decoder
	text   []byte
	parser *yaml.Decoder
}

func newDocumentStream(fileName, scenarioPath string, text []byte) *documentStream {
	textDecoder := decoder{
		inputPosition:   source.Position{File: fileName},
		hasLineNumbers:  true,
		scenarioPath:    scenarioPath,
		remainingValues: baseValueBudget + valueBudgetPerByte*len(text),
	}
	return &documentStream{decoder: textDecoder, text: text, parser: yaml.NewDecoder(bytes.NewReader(text))}
}

// readRoot returns the root node of the first document. emptyTextError is the error message if there is none.
func (s *documentStream) readRoot(emptyTextError string) (*yaml.Node, error) {
	var firstDocument yaml.Node
	err := s.parser.Decode(&firstDocument)
	if errors.Is(err, io.EOF) {
		return nil, source.Errorf(s.inputPosition, "%s", emptyTextError)
	}
	if err != nil {
		return nil, newYAMLSyntaxError(s.inputPosition.File, s.text, err)
	}
	return firstDocument.Content[0], nil
}

// decodeRoot is decodeValue for the result of readRoot. It also rejects a second document.
func (s *documentStream) decodeRoot(root *yaml.Node, target reflect.Value, name string) error {
	if err := s.decodeValue(root, target, name); err != nil {
		return err
	}
	var secondDocument yaml.Node
	err := s.parser.Decode(&secondDocument)
	switch {
	case err == nil && !isNullNode(secondDocument.Content[0]):
		return source.Errorf(s.nodePosition(&secondDocument),
			"a second YAML document starts here, but a file can contain only one scenario")
	case err != nil && !errors.Is(err, io.EOF):
		return newYAMLSyntaxError(s.inputPosition.File, s.text, err)
	}
	return nil
}

// checkFormatVersion returns an error if the format field of the mapping root exceeds FormatVersion.
func (d *decoder) checkFormatVersion(root *yaml.Node) error {
	for i := 0; i < len(root.Content); i += 2 {
		key := root.Content[i]
		if key.Value != "format" {
			continue
		}
		if version, _ := strconv.Atoi(root.Content[i+1].Value); version > FormatVersion {
			return source.Errorf(d.nodePosition(key),
				"format %d requires a later release of yarnlab; this one supports formats up to %d",
				version, FormatVersion)
		}
	}
	return nil
}

// newYAMLSyntaxError converts err to an input error, and adds a hint for common mistakes in text. It has to parse
// the message of err, because the YAML library reports the line and the cause in no other form.
func newYAMLSyntaxError(fileName string, text []byte, err error) error {
	position := source.Position{File: fileName}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &position.Line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	if precedingText, _, hasNoBreakSpace := bytes.Cut(text, []byte("\u00a0")); hasNoBreakSpace {
		line := 1 + bytes.Count(precedingText, []byte("\n"))
		message += fmt.Sprintf(" (line %d has a no-break space, which is not whitespace in YAML)", line)
	} else if strings.Contains(message, "cannot start any token") {
		position.Line = max(position.Line, 1)
		message += " (indent with spaces, not tabs, and quote values that start with a symbol)"
	}
	return source.Errorf(position, "invalid YAML: %s", message)
}
