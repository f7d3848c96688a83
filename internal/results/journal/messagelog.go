package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/yarnlab/yarnlab/messages"
)

// MessageLogMagic is the prefix of a message log: the record of every message of a run. It has the frames of a journal.
// Each block holds the output of [AppendMessageRecord], compressed with zstd.
const MessageLogMagic = "yarnlab messages\n"

const (
	messageBlockBytes = 256 << 10
	// maxMessageBlockBytes is above MinLZ's limit, because one message, such as an allocate request, can be that large.
	maxMessageBlockBytes = 256 << 20
)

var messageLogFormat = fileFormat{name: "message log", magic: MessageLogMagic, maxFrameBytes: maxMessageBlockBytes}

// MessageLogHeader describes a message log.
type MessageLogHeader struct {
	// OmitsIdleHeartbeats is true if the simulator skipped the heartbeats and allocate requests that carry nothing.
	OmitsIdleHeartbeats bool `json:"omits_idle_heartbeats"`
}

// AppendMessageRecord appends the encoding of record to dst. A concatenation of such encodings is the input of
// [DecodeMessageRecords], so a process of a live run can send its records in batches.
func AppendMessageRecord(dst []byte, codec *messages.Codec, record *messages.MessageRecord) []byte {
	const lengthBytes = 4
	dst = protowire.AppendVarint(dst, uint64(record.SendTime))
	dst = protowire.AppendVarint(dst, uint64(record.CopyCount))
	envelopeOffset := len(dst) + lengthBytes
	dst = codec.AppendEnvelope(protowire.AppendFixed32(dst, 0), record.DecodedEnvelope)
	binary.LittleEndian.PutUint32(dst[envelopeOffset-lengthBytes:], uint32(len(dst)-envelopeOffset))
	return dst
}

var errMalformedRecord = errors.New("a message record is malformed")

// DecodeMessageRecords calls handleRecord with each record in data. The record, but not its body, is reused.
func DecodeMessageRecords(data []byte, codec *messages.Codec, handleRecord func(*messages.MessageRecord)) error {
	var record messages.MessageRecord
	for len(data) > 0 {
		sendTime, timeBytes := protowire.ConsumeVarint(data)
		data = data[max(timeBytes, 0):]
		copyCount, countBytes := protowire.ConsumeVarint(data)
		data = data[max(countBytes, 0):]
		length, lengthBytes := protowire.ConsumeFixed32(data)
		data = data[max(lengthBytes, 0):]
		if min(timeBytes, countBytes, lengthBytes) < 0 || uint64(length) > uint64(len(data)) {
			return errMalformedRecord
		}
		envelope, err := codec.DecodeEnvelope(data[:length])
		if err != nil {
			return err
		}
		data = data[length:]
		record = messages.MessageRecord{DecodedEnvelope: envelope, SendTime: int64(sendTime), CopyCount: int(copyCount)}
		handleRecord(&record)
	}
	return nil
}

// MessageWriter writes a message log. After the first error it discards all output, and Flush and Close return it.
type MessageWriter struct {
	frames     frameWriter
	codec      *messages.Codec
	compressor *zstd.Encoder
	records    []byte
	block      []byte
}

// NewMessageWriter writes [MessageLogMagic] and header to output, which needs no buffer of its own.
func NewMessageWriter(output io.Writer, header MessageLogHeader) *MessageWriter {
	w := &MessageWriter{frames: newFrameWriter(output, messageLogFormat, header), codec: messages.NewCodec()}
	var err error
	w.compressor, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	w.frames.err = errors.Join(w.frames.err, err)
	return w
}

// AddRecord appends record to the log.
func (w *MessageWriter) AddRecord(record *messages.MessageRecord) {
	w.records = AppendMessageRecord(w.records, w.codec, record)
	if len(w.records) >= messageBlockBytes {
		_ = w.Flush() // The next Flush or Close returns the error again.
	}
}

// Flush writes the buffered records, so that they are not lost if the process is killed.
func (w *MessageWriter) Flush() error {
	if len(w.records) > 0 && w.frames.err == nil {
		w.block = w.compressor.EncodeAll(w.records, w.block[:0])
		w.frames.writeFrame(w.block)
	}
	w.records = w.records[:0]
	return w.frames.err
}

// Close flushes the log and writes its end marker. It does not close the underlying writer.
func (w *MessageWriter) Close() error {
	_ = w.Flush()
	w.frames.writeFrame(nil)
	return w.frames.err
}

// MessageReader reads a message log once, sequentially.
type MessageReader struct {
	MessageLogHeader
	frames *frameReader
}

// NewMessageReader reads and validates the header of the message log in input.
func NewMessageReader(input io.Reader) (reader *MessageReader, err error) {
	reader = &MessageReader{}
	reader.frames, err = newFrameReader(input, messageLogFormat, &reader.MessageLogHeader)
	return reader, err
}

// ReadRecords calls handleRecord with every record, as [DecodeMessageRecords] does. If the log has no end marker, it
// returns [ErrTruncated] after the last complete block.
func (r *MessageReader) ReadRecords(handleRecord func(*messages.MessageRecord)) error {
	decompressor, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxMessageBlockBytes))
	if err != nil {
		return fmt.Errorf("creating the decompressor: %w", err)
	}
	defer decompressor.Close()
	codec := messages.NewCodec()
	var records []byte
	return r.frames.readBlocks(func(block []byte) (err error) {
		records, err = decompressor.DecodeAll(block, records[:0])
		if err != nil {
			return err
		}
		return DecodeMessageRecords(records, codec, handleRecord)
	})
}
