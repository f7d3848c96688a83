package hadooprpc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

const (
	// MaxFrameSize is the limit on a request, in bytes.
	MaxFrameSize = 16 << 20
	// maxHandshakeFrameSize applies until the connection context has been received.
	maxHandshakeFrameSize = 64 << 10
)

// frame is the unread part of a frame: protobuf messages, each preceded by its length as a varint.
type frame []byte

// readFrame reads a big-endian length and that many bytes. It allocates memory only for the bytes that arrive.
func readFrame(reader io.Reader, maxSize uint32) (frame, error) {
	var size uint32
	if err := binary.Read(reader, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxSize {
		return nil, fmt.Errorf("a frame of %d bytes exceeds the limit of %d bytes", size, maxSize)
	}
	var content bytes.Buffer
	_, err := io.CopyN(&content, reader, int64(size))
	return content.Bytes(), err
}

// decodeNext decodes the next message of the frame into message.
func (f *frame) decodeNext(message proto.Message) error {
	encoded, size := protowire.ConsumeBytes(*f)
	if size < 0 {
		return errors.New("the frame ends within a message")
	}
	*f = (*f)[size:]
	return proto.Unmarshal(encoded, message)
}

// writeFrame writes parts as one frame, with a single call of writer.
func writeFrame(writer io.Writer, parts ...proto.Message) error {
	const lengthSize = 4
	content := make([]byte, lengthSize)
	for _, part := range parts {
		encoded, err := proto.Marshal(part)
		if err != nil {
			return err
		}
		content = protowire.AppendBytes(content, encoded)
	}
	binary.BigEndian.PutUint32(content, uint32(len(content)-lengthSize))
	_, err := writer.Write(content)
	return err
}
