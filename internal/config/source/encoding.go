package source

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextBytes is the size limit, after decompression, of a file that is read into memory: a scenario or
// a configuration file. Traces and logs are streamed.
const MaxTextBytes = 256 << 20

const readBufferBytes = 32 << 10

var gzipMagic = []byte{0x1f, 0x8b}

// newTextReader returns a reader of raw's content as UTF-8. It decompresses gzip data, and selects the encoding by
// the byte order mark if there is one.
func newTextReader(raw io.Reader) (io.Reader, error) {
	counted := &CountingReader{Reader: raw}
	buffered := bufio.NewReaderSize(counted, readBufferBytes)
	var uncompressed io.Reader = buffered
	if header, _ := buffered.Peek(len(gzipMagic)); bytes.Equal(header, gzipMagic) {
		gzipReader, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		uncompressed = LimitExpansion(gzipReader, counted)
	}
	return transform.NewReader(uncompressed, unicode.BOMOverride(transform.Nop)), nil
}

// ReadText returns the entire text of a file, decoded as by Open. It fails if the text exceeds MaxTextBytes.
func (f *FileSet) ReadText(name string) ([]byte, error) { return f.ReadLimitedText(name, MaxTextBytes) }

// ReadLimitedText is like ReadText with the limit maxBytes. It measures the text before it allocates memory for it.
func (f *FileSet) ReadLimitedText(name string, maxBytes int64) ([]byte, error) {
	byteCount, err := f.copyText(io.Discard, name, maxBytes+1)
	if err != nil {
		return nil, err
	}
	if byteCount > maxBytes {
		return nil, Errorf(Position{File: name},
			"the text exceeds %d MiB, the limit for this type of file", maxBytes>>20)
	}
	text := bytes.NewBuffer(make([]byte, 0, byteCount+bytes.MinRead))
	_, err = f.copyText(text, name, byteCount)
	return text.Bytes(), err
}

// ReadPrefix returns up to maxBytes from the start of a file's text.
func (f *FileSet) ReadPrefix(name string, maxBytes int64) ([]byte, error) {
	var prefix bytes.Buffer
	_, err := f.copyText(&prefix, name, maxBytes)
	return prefix.Bytes(), err
}

// copyText writes up to maxBytes of a file's text to w, and returns their number.
func (f *FileSet) copyText(w io.Writer, name string, maxBytes int64) (int64, error) {
	reader, err := f.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = reader.Close() }()
	byteCount, err := io.Copy(w, io.LimitReader(reader, maxBytes))
	return byteCount, WrapWithPosition(Position{File: name}, err)
}
