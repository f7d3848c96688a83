package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
)

const (
	// MaxRecordBytes is the size limit of one line, string or other unit that a streaming parser holds in memory.
	// Hadoop and Spark write JSON with Jackson, whose own limit is 20 million characters per string.
	MaxRecordBytes = 24 << 20

	// A compressed file may expand to maxUnconditionalBytes, and beyond that to maxCompressionRatio times its size.
	// Logs and traces compress by a factor of 10 to 50.
	maxUnconditionalBytes = 3 << 30
	maxCompressionRatio   = 100
	// maxBlankBytes limits a run of whitespace, which takes a parser long and gives it no record to count.
	maxBlankBytes = 4 << 20
)

// RecordTooLongError is the error of a parser that has read MaxBytes without completing a record.
type RecordTooLongError struct{ MaxBytes int64 }

// Error implements error.
func (e RecordTooLongError) Error() string {
	return fmt.Sprintf("a line or value exceeds the limit of %d MiB", e.MaxBytes>>20)
}

// CountingReader counts the bytes that are read through it.
type CountingReader struct {
	io.Reader
	ByteCount int64
}

// Read implements io.Reader.
func (r *CountingReader) Read(buffer []byte) (int, error) {
	byteCount, err := r.Reader.Read(buffer)
	r.ByteCount += int64(byteCount)
	return byteCount, err
}

// RecordLimiter bounds the memory of a parser that buffers a whole record, such as csv.Reader.
type RecordLimiter struct {
	input    CountingReader
	maxBytes int64
}

// NewRecordLimiter returns a reader of input that fails with a RecordTooLongError when more than maxBytes are read
// between two calls of StartRecord.
func NewRecordLimiter(input io.Reader, maxBytes int64) *RecordLimiter {
	return &RecordLimiter{input: CountingReader{Reader: input}, maxBytes: maxBytes}
}

// StartRecord resets the byte count.
func (r *RecordLimiter) StartRecord() { r.input.ByteCount = 0 }

// Read implements io.Reader.
func (r *RecordLimiter) Read(buffer []byte) (int, error) {
	if r.input.ByteCount > r.maxBytes {
		return 0, RecordTooLongError{MaxBytes: r.maxBytes}
	}
	return r.input.Read(buffer)
}

// expansionLimiter enforces the limit on the decompressed size.
type expansionLimiter struct {
	decompressed       CountingReader
	compressed         *CountingReader
	unconditionalBytes int64
	blankBytes         int // The length of the current run of whitespace.
}

// LimitExpansion returns a reader of decompressed, the output of a decompressor whose input is compressed. It fails
// when the output exceeds both 3 GiB and 100 times the input, or has 4 MiB of consecutive whitespace.
func LimitExpansion(decompressed io.Reader, compressed *CountingReader) io.Reader {
	return &expansionLimiter{
		decompressed:       CountingReader{Reader: decompressed},
		compressed:         compressed,
		unconditionalBytes: maxUnconditionalBytes,
	}
}

func (r *expansionLimiter) Read(buffer []byte) (int, error) {
	if r.decompressed.ByteCount > max(r.unconditionalBytes, maxCompressionRatio*r.compressed.ByteCount) {
		return 0, fmt.Errorf("the decompressed size exceeds the limit of %d GiB or %d times the compressed size; "+
			"if the file is genuine, decompress it first", maxUnconditionalBytes>>30, maxCompressionRatio)
	}
	// The buffer is filled, because a bufio.Scanner searches a long line from its start after every read.
	var byteCount int
	var err error
	for byteCount < len(buffer) && err == nil {
		var chunkBytes int
		chunkBytes, err = r.decompressed.Read(buffer[byteCount:])
		byteCount += chunkBytes
	}
	if len(bytes.TrimSpace(buffer[:byteCount])) > 0 {
		r.blankBytes = 0
		return byteCount, err
	}
	r.blankBytes += byteCount
	if r.blankBytes > maxBlankBytes {
		return 0, fmt.Errorf("consecutive blank lines exceed the limit of %d MiB", maxBlankBytes>>20)
	}
	return byteCount, err
}

// NewCancelableReader returns a reader of input that fails with the error of ctx once ctx is done.
func NewCancelableReader(ctx context.Context, input io.ReadCloser) io.ReadCloser {
	return cancelableReader{ReadCloser: input, ctx: ctx}
}

type cancelableReader struct {
	io.ReadCloser
	ctx context.Context
}

func (r cancelableReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.ReadCloser.Read(buffer)
}
