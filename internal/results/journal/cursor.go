package journal

import "encoding/binary"

// byteCursor decodes values from a byte slice. After a failed read, isMalformed is set and every later read returns
// the zero value, so the caller checks for an error only once per event.
type byteCursor struct {
	remaining   []byte
	isMalformed bool
}

func (c *byteCursor) markMalformed() {
	c.remaining = nil
	c.isMalformed = true
}

// skipVarint advances by byteCount, as returned by binary.Varint or binary.Uvarint. A count below 1 is their error.
func (c *byteCursor) skipVarint(byteCount int) {
	if byteCount <= 0 {
		c.markMalformed()
		return
	}
	c.remaining = c.remaining[byteCount:]
}

func (c *byteCursor) readUvarint() uint64 {
	value, byteCount := binary.Uvarint(c.remaining)
	c.skipVarint(byteCount)
	return value
}

func (c *byteCursor) readVarint() int64 {
	value, byteCount := binary.Varint(c.remaining)
	c.skipVarint(byteCount)
	return value
}

func (c *byteCursor) readString() string {
	length := c.readUvarint()
	if length > uint64(len(c.remaining)) {
		c.markMalformed()
		return ""
	}
	text := string(c.remaining[:length])
	c.remaining = c.remaining[length:]
	return text
}
