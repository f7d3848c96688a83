package jsonstream

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// CopyReadValues writes the JSON file name to w, with null in place of each value that parseRecord skips. Every other
// value stays on its line. parseRecord is called for each of [Reader.Records], and must consume it.
//
// The copy ends before an invalid record, without an error, because a run that reads only the first records accepts
// such a file.
func CopyReadValues(w io.Writer, files *source.FileSet, name string, parseRecord func(*Reader)) error {
	parsedInput, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = parsedInput.Close() }()
	copiedInput, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = copiedInput.Close() }()

	copier := &redactingCopier{input: bufio.NewReader(copiedInput), output: bufio.NewWriter(w)}
	reader := NewReader(name, parsedInput)
	reader.copier = copier
	for range reader.Records() {
		parseRecord(reader)
		if reader.err != nil || copier.err != nil {
			break
		}
		copier.copyUpTo(reader.decoder.InputOffset())
	}
	if reader.err == nil {
		copier.copyUpTo(reader.decoder.InputOffset())
	}
	return errors.Join(copier.err, copier.output.Flush())
}

// redactingCopier follows a Reader through a second stream of the same file.
type redactingCopier struct {
	input  *bufio.Reader
	output *bufio.Writer // Its errors are sticky, and Flush returns them.
	offset int64
	err    error
}

// consumeUpTo passes the input up to endOffset to handleChunk.
func (c *redactingCopier) consumeUpTo(endOffset int64, handleChunk func([]byte)) {
	for c.err == nil && c.offset < endOffset {
		var chunk []byte
		chunk, c.err = c.input.Peek(int(min(endOffset-c.offset, int64(c.input.Size()))))
		handleChunk(chunk)
		byteCount, _ := c.input.Discard(len(chunk)) // Discarding buffered bytes cannot fail.
		c.offset += int64(byteCount)
	}
}

func (c *redactingCopier) copyUpTo(endOffset int64) {
	c.consumeUpTo(endOffset, func(chunk []byte) { _, _ = c.output.Write(chunk) })
}

// replaceValue writes null for the value between the two offsets. It keeps the separators that precede the value, and
// the line breaks inside it.
func (c *redactingCopier) replaceValue(startOffset, endOffset int64) {
	c.copyUpTo(startOffset)
	isInValue := false
	c.consumeUpTo(endOffset, func(chunk []byte) {
		for _, character := range chunk {
			switch {
			case character == '\n', !isInValue && strings.IndexByte(" \t\r,:", character) >= 0:
				_ = c.output.WriteByte(character)
			case !isInValue:
				isInValue = true
				_, _ = c.output.WriteString("null")
			}
		}
	})
}
