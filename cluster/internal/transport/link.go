package transport

import (
	"crypto/rand"
	"encoding/binary"
	"sync"

	"github.com/nats-io/nats.go"
)

// A frame is sent as one or more NATS messages, called fragments, that fit the server's max_payload. Each fragment
// starts with a header of four big-endian integers, at these byte offsets.
const (
	senderOffset        = 0
	frameSequenceOffset = 8
	fragmentIndexOffset = 16
	fragmentCountOffset = 20
	headerSize          = 24
)

// inboxCapacity is the number of fragments that a link buffers. Beyond it, NATS reports a slow consumer and drops them.
const inboxCapacity = 1 << 17

// PeerID identifies one [Link], and so one process, for its lifetime.
type PeerID uint64

// Link sends and receives frames of any size. A frame is delivered completely or not at all, and the frames of one
// sender are delivered in order. Any goroutine may send; only one may receive.
type Link struct {
	conn  *Conn
	id    PeerID
	inbox chan *nats.Msg

	sendMutex     sync.Mutex
	frameSequence uint64 // The sequence number of the last frame sent.
	sendBuffer    []byte

	partialFrames map[PeerID]*partialFrame
}

// partialFrame is a frame whose first fragments have been received.
type partialFrame struct {
	sequence      uint64
	receivedCount uint32
	data          []byte
}

// NewLink returns a link with a random ID. It receives nothing until [Link.Subscribe] is called.
func NewLink(conn *Conn) *Link {
	var id [8]byte
	_, _ = rand.Read(id[:]) // It never returns an error.
	return &Link{
		conn:          conn,
		id:            PeerID(binary.BigEndian.Uint64(id[:])),
		inbox:         make(chan *nats.Msg, inboxCapacity),
		partialFrames: map[PeerID]*partialFrame{},
	}
}

// ID returns the sender ID of this link's frames.
func (l *Link) ID() PeerID { return l.id }

// Subscribe delivers the fragments that are sent to subject to [Link.Inbox]. The server processes the subscription
// before any frame that this link sends afterwards.
func (l *Link) Subscribe(subject string) error {
	_, err := l.conn.ChanSubscribe(subject, l.inbox)
	return err
}

// Inbox returns the channel of received fragments. Pass each one to [Link.ReassembleFrame].
func (l *Link) Inbox() <-chan *nats.Msg { return l.inbox }

// SendFrame publishes frame to subject. Delivery is at most once: the frame may be lost even if there is no error.
func (l *Link) SendFrame(subject string, frame []byte) error {
	l.sendMutex.Lock()
	defer l.sendMutex.Unlock()
	l.frameSequence++
	maxFragmentSize := max(int(l.conn.MaxPayload())-headerSize, 1)
	fragmentCount := max((len(frame)+maxFragmentSize-1)/maxFragmentSize, 1)
	for i := range fragmentCount {
		header := binary.BigEndian.AppendUint64(l.sendBuffer[:0], uint64(l.id))
		header = binary.BigEndian.AppendUint64(header, l.frameSequence)
		header = binary.BigEndian.AppendUint32(header, uint32(i))
		header = binary.BigEndian.AppendUint32(header, uint32(fragmentCount))
		start := i * maxFragmentSize
		end := min(start+maxFragmentSize, len(frame))
		l.sendBuffer = append(header, frame[start:end]...)
		if err := l.conn.Publish(subject, l.sendBuffer); err != nil {
			return err
		}
	}
	return nil
}

// ReassembleFrame returns the frame that fragment completes, or nil. It discards a frame that has lost a fragment.
func (l *Link) ReassembleFrame(fragment *nats.Msg) (sender PeerID, frame []byte) {
	data := fragment.Data
	if len(data) < headerSize {
		return 0, nil
	}
	sender = PeerID(binary.BigEndian.Uint64(data[senderOffset:]))
	sequence := binary.BigEndian.Uint64(data[frameSequenceOffset:])
	fragmentIndex := binary.BigEndian.Uint32(data[fragmentIndexOffset:])
	fragmentCount := binary.BigEndian.Uint32(data[fragmentCountOffset:])
	partial := l.partialFrames[sender]
	delete(l.partialFrames, sender)
	switch {
	case fragmentIndex == 0 && fragmentCount == 1:
		return sender, data[headerSize:]
	case fragmentIndex == 0:
		partial = &partialFrame{sequence: sequence}
	case partial == nil || partial.sequence != sequence || partial.receivedCount != fragmentIndex:
		return sender, nil
	}
	partial.data = append(partial.data, data[headerSize:]...)
	partial.receivedCount++
	if partial.receivedCount == fragmentCount {
		return sender, partial.data
	}
	l.partialFrames[sender] = partial
	return sender, nil
}
