package journal

import (
	"io"

	"github.com/yarnlab/yarnlab/messages"
)

// Reader reads a journal once, sequentially.
type Reader struct {
	Header
	frames  *frameReader
	decoder Decoder
}

// NewReader reads and validates the header of the journal in input.
func NewReader(input io.Reader) (*Reader, error) {
	r := &Reader{}
	frames, err := newFrameReader(input, journalFormat, &r.Header)
	if err != nil {
		return nil, err
	}
	r.frames = frames
	r.decoder.isFormat1 = frames.version == 1
	return r, nil
}

// ReadEvents calls handleEvent with every event in order, as [Decoder.DecodeBlock] does. If the journal has no end
// marker, it returns [ErrTruncated] after the last complete block.
func (r *Reader) ReadEvents(handleEvent func(*messages.Event)) error {
	return r.frames.readBlocks(func(block []byte) error { return r.decoder.DecodeBlock(block, handleEvent) })
}
