// Package replay runs cases on yarnlab's ResourceManager. A case consists of Hadoop configuration files and a script of
// the actions of clients, NodeManagers and ApplicationMasters (AMs). Under each step is its output: the decisions that
// the step causes. Package oracle runs the same script on Hadoop's ResourceManager, so the two can be compared line by
// line. docs/reference/cases.md describes the format.
//
// It may import the core packages and internal/config.
package replay

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	markerPrefix = "-- "
	markerSuffix = " --"
	stepsMarker  = "-- steps --"
	endMarker    = "-- end --" // Separates the cases of one file.
	outputPrefix = ">"
)

// Case is a configuration and a script.
type Case struct {
	// Path is the file that the case was read from.
	Path string
	// Header holds the lines before the steps: a title, then the configuration files in txtar format.
	Header []string
	// Steps starts with the line "-- steps --", which represents the start of the ResourceManager.
	Steps []Step
}

// Step is one line of a script, which may be blank or a comment, and its output.
type Step struct {
	LineNumber int
	Text       string
	Output     []string
}

// ParseCases splits text, which was read from path, into cases. The text of a step is parsed only when the step runs.
func ParseCases(path string, text []byte) ([]*Case, error) {
	var cases []*Case
	current := &Case{Path: path}
	lineNumber := 0
	for rawLine := range bytes.Lines(text) {
		lineNumber++
		line := trimLineEnd(string(rawLine))
		if line != endMarker {
			current.addLine(line, lineNumber)
			continue
		}
		if len(current.Steps) == 0 {
			return nil, newMissingStepsError(path, lineNumber)
		}
		cases = append(cases, current)
		current = &Case{Path: path}
	}
	if len(current.Steps) > 0 {
		return append(cases, current), nil
	}
	if len(cases) > 0 && strings.TrimSpace(strings.Join(current.Header, "")) == "" {
		return cases, nil // Only blank lines follow the last endMarker.
	}
	return cases, newMissingStepsError(path, lineNumber)
}

func newMissingStepsError(path string, lineNumber int) error {
	position := source.Position{File: path, Line: lineNumber}
	return source.Errorf(position, "not a case: the line %q is missing", stepsMarker)
}

// trimLineEnd removes the line terminator and, from a marker line, any trailing white space.
func trimLineEnd(line string) string {
	if strings.HasPrefix(line, markerPrefix) {
		return strings.TrimSpace(line)
	}
	return strings.TrimRight(line, "\r\n")
}

func (c *Case) addLine(line string, lineNumber int) {
	output, isOutput := strings.CutPrefix(line, outputPrefix)
	switch {
	case len(c.Steps) == 0 && line != stepsMarker:
		c.Header = append(c.Header, line)
	case isOutput:
		lastStep := &c.Steps[len(c.Steps)-1]
		lastStep.Output = append(lastStep.Output, strings.TrimSpace(output))
	default:
		c.Steps = append(c.Steps, Step{LineNumber: lineNumber, Text: line})
	}
}

// extractFiles returns the contents of the files in c.Header, by name.
func (c *Case) extractFiles() map[string]string {
	linesByFile := map[string][]string{}
	currentFile := ""
	for _, line := range c.Header {
		name, hasPrefix := strings.CutPrefix(line, markerPrefix)
		name, hasSuffix := strings.CutSuffix(name, markerSuffix)
		if hasPrefix && hasSuffix && name != "" {
			currentFile = name
		} else if currentFile != "" {
			linesByFile[currentFile] = append(linesByFile[currentFile], line)
		}
	}
	files := map[string]string{}
	for name, lines := range linesByFile {
		files[name] = strings.Join(lines, "\n") + "\n"
	}
	return files
}

// AddFile appends a file to c.Header, and adjusts the line numbers of the steps.
func (c *Case) AddFile(name, text string) {
	lines := strings.Split(markerPrefix+name+markerSuffix+"\n"+strings.TrimSuffix(text, "\n"), "\n")
	c.Header = append(c.Header, lines...)
	for i := range c.Steps {
		c.Steps[i].LineNumber += len(lines)
	}
}

// WriteWithOutput writes the case in the format that [ParseCases] reads.
func (c *Case) WriteWithOutput(w io.Writer) error { return c.writeText(w, true, "") }

// WriteScript writes the case without the output of its steps, followed by the line that ends a case.
func (c *Case) WriteScript(w io.Writer) error { return c.writeText(w, false, endMarker+"\n") }

func (c *Case) writeText(w io.Writer, includeOutput bool, trailer string) error {
	buffered := bufio.NewWriter(w) // Flush returns the first error of any write.
	for _, line := range c.Header {
		_, _ = buffered.WriteString(line + "\n")
	}
	for _, step := range c.Steps {
		_, _ = buffered.WriteString(step.Text + "\n")
		if !includeOutput {
			continue
		}
		for _, line := range step.Output {
			_, _ = buffered.WriteString(outputPrefix + " " + line + "\n")
		}
	}
	_, _ = buffered.WriteString(trailer)
	return buffered.Flush()
}
