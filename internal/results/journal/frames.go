package journal

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	// formatVersion is the format that this release writes. It reads all formats up to this one.
	formatVersion = 2

	// maxHeaderBytes limits the first frame, which can have an entry for each application.
	maxHeaderBytes = 256 << 20

	frameHeaderBytes    = 8
	frameChecksumOffset = 4
)

// ErrTruncated is returned for a journal or a message log that has no end marker, because its run was killed or is
// still in progress.
var ErrTruncated = errors.New(
	"the file is truncated: its run was killed or is still in progress; it was read up to its last complete block")

// fileFormat describes a kind of file that consists of frames.
type fileFormat struct {
	name          string
	magic         string
	maxFrameBytes uint32
}

// versionField is the first field of the JSON object in the first frame.
type versionField struct {
	Format int `json:"format"`
}

// frameWriter writes frames. After the first error it discards all output.
type frameWriter struct {
	output      io.Writer
	frameHeader [frameHeaderBytes]byte
	err         error
}

// newFrameWriter writes the magic of format, and a frame with the format version and the fields of the struct header.
func newFrameWriter(output io.Writer, format fileFormat, header any) frameWriter {
	fields, err := json.Marshal(header)
	w := frameWriter{output: output, err: err}
	if err == nil {
		w.writeBytes([]byte(format.magic))
		w.writeFrame(fmt.Appendf(nil, `{"format":%d,%s`, formatVersion, fields[len("{"):]))
	}
	return w
}

func (w *frameWriter) writeFrame(payload []byte) {
	binary.LittleEndian.PutUint32(w.frameHeader[:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(w.frameHeader[frameChecksumOffset:], crc32.ChecksumIEEE(payload))
	w.writeBytes(w.frameHeader[:])
	w.writeBytes(payload)
}

func (w *frameWriter) writeBytes(data []byte) {
	if w.err == nil {
		_, w.err = w.output.Write(data)
	}
}

// frameReader reads frames.
type frameReader struct {
	input           io.Reader
	format          fileFormat
	version         int
	nextFrameOffset int64
	payload         []byte // The payload of the last frame that was read.
}

// newFrameReader validates the magic and the format version, and decodes the first frame into header.
func newFrameReader(input io.Reader, format fileFormat, header any) (*frameReader, error) {
	prefix := make([]byte, len(format.magic))
	if _, err := io.ReadFull(input, prefix); err != nil || string(prefix) != format.magic {
		return nil, fmt.Errorf("not a yarnlab %s: the file does not start with %q", format.name, format.magic)
	}
	r := &frameReader{input: input, format: format, nextFrameOffset: int64(len(format.magic))}
	var version versionField
	r.format.maxFrameBytes = maxHeaderBytes
	err := r.readFrame()
	r.format = format
	if err == nil {
		err = json.Unmarshal(r.payload, &version)
	}
	if err == nil {
		err = json.Unmarshal(r.payload, header)
	}
	switch {
	case errors.Is(err, ErrTruncated):
		return nil, fmt.Errorf("the %s header is truncated", format.name)
	case err != nil:
		return nil, fmt.Errorf("the %s header is corrupt: %w", format.name, err)
	case version.Format > formatVersion:
		return nil, fmt.Errorf("the %s has format %d, but this release reads formats up to %d; upgrade yarnlab",
			format.name, version.Format, formatVersion)
	}
	r.version = version.Format
	return r, nil
}

// readBlocks calls decodeBlock with the payload of each remaining frame before the end marker.
func (r *frameReader) readBlocks(decodeBlock func([]byte) error) error {
	for {
		frameOffset := r.nextFrameOffset
		err := r.readFrame()
		if errors.Is(err, ErrTruncated) {
			return err
		}
		if err == nil {
			if len(r.payload) == 0 { // The end marker.
				return nil
			}
			err = decodeBlock(r.payload)
		}
		if err != nil {
			return fmt.Errorf("the %s is corrupt at byte %d: %w", r.format.name, frameOffset, err)
		}
	}
}

// readFrame reads the next frame into r.payload and verifies its checksum.
func (r *frameReader) readFrame() error {
	var frameHeader [frameHeaderBytes]byte
	if err := r.readFull(frameHeader[:]); err != nil {
		return err
	}
	payloadBytes := binary.LittleEndian.Uint32(frameHeader[:])
	if payloadBytes > r.format.maxFrameBytes {
		return fmt.Errorf("frame length %d exceeds the limit of %d bytes", payloadBytes, r.format.maxFrameBytes)
	}
	r.payload = slices.Grow(r.payload[:0], int(payloadBytes))[:payloadBytes]
	if err := r.readFull(r.payload); err != nil {
		return err
	}
	expectedChecksum := binary.LittleEndian.Uint32(frameHeader[frameChecksumOffset:])
	if checksum := crc32.ChecksumIEEE(r.payload); checksum != expectedChecksum {
		return fmt.Errorf("frame checksum is %08x, expected %08x", checksum, expectedChecksum)
	}
	r.nextFrameOffset += frameHeaderBytes + int64(payloadBytes)
	return nil
}

// readFull fills buffer, and returns ErrTruncated if the input ends first.
func (r *frameReader) readFull(buffer []byte) error {
	_, err := io.ReadFull(r.input, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}
