// Package jsonstream is a streaming JSON reader that uses constant memory and tracks line numbers. It accepts the JSON
// that Hadoop's tools write: a sequence of top-level values, in which numbers may be quoted.
//
// Of yarnlab's packages it imports only internal/config/source.
package jsonstream

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	// maxReadBytes limits each read, and so the decoder's buffer, in which Position has to count newlines.
	maxReadBytes = 8 << 10
	// mantissaBits is the precision of a float64. Integers are limited to it, so that both notations are exact.
	mantissaBits = 53
	// maxDecodedValueBytes limits a value that DecodeValue reads, such as a scheduler with thousands of queues.
	maxDecodedValueBytes = 64 << 20
	// noOffset is greater than any offset in the input.
	noOffset = math.MaxInt64
)

// Reader reads one file. Errors are sticky: after the first one, every method returns a zero value and every iterator
// ends, so the caller needs to check Err only once.
type Reader struct {
	fileName        string
	input           inputReader
	decoder         *jsontext.Decoder
	err             error
	currentKey      []byte // The most recent object key, for error messages.
	unquoteBuffer   []byte
	internedStrings map[string]string
	copier          *redactingCopier // Nil unless the Reader belongs to CopyReadValues.
}

// inputReader counts the lines of the input, and limits how much of it the decoder holds in memory.
type inputReader struct {
	source.CountingReader
	decoder      *jsontext.Decoder
	newlineCount int
	// valueOffset is the offset of the value that DecodeValue is reading, or noOffset.
	valueOffset int64
}

func (r *inputReader) Read(buffer []byte) (int, error) {
	if r.ByteCount-r.decoder.InputOffset() > source.MaxRecordBytes {
		return 0, source.RecordTooLongError{MaxBytes: source.MaxRecordBytes}
	}
	if r.ByteCount-r.valueOffset > maxDecodedValueBytes {
		return 0, source.RecordTooLongError{MaxBytes: maxDecodedValueBytes}
	}
	byteCount, err := r.CountingReader.Read(buffer[:min(len(buffer), maxReadBytes)])
	r.newlineCount += bytes.Count(buffer[:byteCount], []byte{'\n'})
	return byteCount, err
}

// NewReader returns a Reader of input. fileName is used in positions. A token may have up to
// source.MaxRecordBytes.
func NewReader(fileName string, input io.Reader) *Reader {
	r := &Reader{fileName: fileName, internedStrings: map[string]string{}}
	r.decoder = jsontext.NewDecoder(&r.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r.input = inputReader{decoder: r.decoder, valueOffset: noOffset}
	r.input.Reader = input
	return r
}

// Err returns the first error, or nil.
func (r *Reader) Err() error { return r.err }

// Position returns the position at which the next value starts.
func (r *Reader) Position() source.Position {
	r.decoder.PeekKind() // Fills the buffer up to the next token.
	return r.computePosition(bytes.TrimLeft(r.decoder.UnreadBuffer(), " \t\r\n,:"))
}

// computePosition returns the position of the first byte of unread, which is a suffix of the buffered input.
func (r *Reader) computePosition(unread []byte) source.Position {
	return source.Position{File: r.fileName, Line: 1 + r.input.newlineCount - bytes.Count(unread, []byte{'\n'})}
}

// SetError stops the reader with an error at the most recently read token, unless it has already failed.
func (r *Reader) SetError(format string, args ...any) {
	r.SetErrorAtPosition(r.computePosition(r.decoder.UnreadBuffer()), format, args...)
}

// SetErrorAtPosition stops the reader with an error at position, unless it has already failed.
func (r *Reader) SetErrorAtPosition(position source.Position, format string, args ...any) {
	if r.err == nil {
		r.err = source.Errorf(position, format, args...)
	}
}

// recordDecoderError stops the reader if err is not nil.
func (r *Reader) recordDecoderError(err error) {
	if err == nil {
		return
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread := r.decoder.UnreadBuffer()
		errorOffset := min(max(syntaxErr.ByteOffset-r.decoder.InputOffset(), 0), int64(len(unread)))
		r.SetErrorAtPosition(r.computePosition(unread[errorOffset:]), "invalid JSON: %v", syntaxErr.Err)
		return
	}
	if limitErr, ok := errors.AsType[source.RecordTooLongError](err); ok {
		err = limitErr // Without the decoder's prefix.
	}
	r.SetError("%w", err)
}

// Records iterates over the top-level values and yields the position of each. A top-level array is flattened into its
// elements. The loop body must consume the value.
func (r *Reader) Records() iter.Seq[source.Position] {
	return func(yield func(source.Position) bool) {
		for r.err == nil {
			switch r.decoder.PeekKind() {
			case 0: // End of input, or an error that ReadToken returns.
				if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
					r.recordDecoderError(err)
				}
				return
			case '[':
				for range r.ArrayElements() {
					if !yield(r.Position()) {
						return
					}
				}
			default:
				if !yield(r.Position()) {
					return
				}
			}
		}
	}
}

// IsArray reports whether the next value is an array.
func (r *Reader) IsArray() bool { return r.decoder.PeekKind() == '[' }

// IsObject reports whether the next value is an object.
func (r *Reader) IsObject() bool { return r.decoder.PeekKind() == '{' }

// ArrayElements iterates over the next value, an array or null, and yields the index of each element. The loop body
// must consume the element.
func (r *Reader) ArrayElements() iter.Seq[int] {
	return func(yield func(int) bool) {
		if !r.readOpeningDelimiter('[', "an array") {
			return
		}
		for i := 0; r.advanceToNextMember(']'); i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// ObjectKeys iterates over the next value, an object or null, and yields each key. The loop body must read or skip
// the key's value. A key is valid only until the next key is read.
func (r *Reader) ObjectKeys() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !r.readOpeningDelimiter('{', "an object") {
			return
		}
		for r.advanceToNextMember('}') {
			key := r.readScalar("a key")
			r.currentKey = append(r.currentKey[:0], key...)
			if r.err != nil || !yield(r.currentKey) {
				return
			}
		}
	}
}

// readOpeningDelimiter consumes one token and reports whether it is delimiter. Any other token except null is
// an error, whose message names expectedType.
func (r *Reader) readOpeningDelimiter(delimiter jsontext.Kind, expectedType string) bool {
	if r.err != nil {
		return false
	}
	token, err := r.decoder.ReadToken()
	r.recordDecoderError(err)
	if r.err == nil && token.Kind() != delimiter && token.Kind() != 'n' {
		r.SetError("expected %s, found %.40s", expectedType, token)
	}
	return r.err == nil && token.Kind() == delimiter
}

// advanceToNextMember reports whether the current array or object has another member. If it has none, it consumes
// closingDelimiter.
func (r *Reader) advanceToNextMember(closingDelimiter jsontext.Kind) bool {
	if r.err == nil && r.decoder.PeekKind() == closingDelimiter {
		_, err := r.decoder.ReadToken()
		r.recordDecoderError(err)
		return false
	}
	return r.err == nil
}

// SkipValue consumes and discards the next value.
func (r *Reader) SkipValue() {
	if r.err != nil {
		return
	}
	startOffset := r.decoder.InputOffset()
	r.recordDecoderError(r.decoder.SkipValue())
	if r.copier != nil && r.err == nil {
		r.copier.replaceValue(startOffset, r.decoder.InputOffset())
	}
}

// readScalar returns the unquoted text of the next value, or nil for null. The result is valid until the next read.
// An array or object is an error, whose message names expectedType.
func (r *Reader) readScalar(expectedType string) []byte {
	if r.err != nil {
		return nil
	}
	value, err := r.decoder.ReadValue()
	if err != nil {
		r.recordDecoderError(err)
		return nil
	}
	switch value[0] {
	case '"':
		if bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value) {
			return value[1 : len(value)-1]
		}
		// The only possible error is invalid UTF-8, which AppendUnquote replaces with U+FFFD.
		r.unquoteBuffer, _ = jsontext.AppendUnquote(r.unquoteBuffer[:0], value)
		return r.unquoteBuffer
	case '{', '[':
		r.SetError("%s must be %s", r.currentKey, expectedType)
		return nil
	case 'n':
		return nil
	}
	return value
}

// ReadString reads a string or a number and returns its text without surrounding whitespace.
func (r *Reader) ReadString() string { return string(bytes.TrimSpace(r.readScalar("a string"))) }

// ReadUntrimmedString is like ReadString, but keeps surrounding whitespace.
func (r *Reader) ReadUntrimmedString() string { return string(r.readScalar("a string")) }

// ReadInternedString is like ReadString, but equal strings share their memory. It is for values that repeat often.
func (r *Reader) ReadInternedString() string {
	text := bytes.TrimSpace(r.readScalar("a string"))
	interned, ok := r.internedStrings[string(text)]
	if !ok {
		interned = string(text)
		r.internedStrings[interned] = interned
	}
	return interned
}

// ReadInt reads an integer, which may be quoted. It returns defaultValue for null.
func (r *Reader) ReadInt(defaultValue int64) int64 {
	text := r.readScalar("a number")
	if text == nil {
		return defaultValue
	}
	if integer, err := strconv.ParseInt(string(text), 10, mantissaBits+1); err == nil {
		return integer
	}
	number, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > 1<<mantissaBits {
		r.SetError("%s must be an integer, found %.40q", r.currentKey, text)
		return defaultValue
	}
	return int64(number)
}

// DecodeValue unmarshals the next value into the pointer target. Keys match json struct tags case-insensitively.
func (r *Reader) DecodeValue(target any) {
	if r.err != nil {
		return
	}
	r.input.valueOffset = r.decoder.InputOffset()
	err := json.UnmarshalDecode(r.decoder, target, json.MatchCaseInsensitiveNames(true))
	r.input.valueOffset = noOffset
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok {
		r.SetError("%s has a value of the wrong type", typeErr.JSONPointer)
	}
	r.recordDecoderError(err)
}
