package transport

import (
	"bytes"
	"errors"
	"testing"
)

func TestLinkDeliversOnlyCompleteFrames(t *testing.T) {
	conn := connectToNewServer(t, NewPrivateServerConfig())
	link := NewLink(conn)
	fragmentSize := int(conn.MaxPayload()) - headerSize
	var frames [][]byte
	for _, size := range []int{1, fragmentSize, 2*fragmentSize + 1, 3 * fragmentSize, fragmentSize + 1} {
		frames = append(frames, generateRandomBytes(size))
	}
	const (
		droppedFragmentIndex = 6
		incompleteFrameIndex = 3 // The frame that contains the dropped fragment.
	)
	err := link.Subscribe("in")
	for _, frame := range frames {
		err = errors.Join(err, link.SendFrame("in", frame))
	}
	if err != nil {
		t.Fatal(err)
	}
	expectedIndex := 0
	for fragmentIndex := 0; expectedIndex < len(frames); fragmentIndex++ {
		fragment := <-link.Inbox()
		if fragmentIndex == droppedFragmentIndex {
			continue
		}
		sender, frame := link.ReassembleFrame(fragment)
		if frame == nil {
			continue
		}
		if expectedIndex == incompleteFrameIndex {
			expectedIndex++
		}
		if sender != link.ID() || !bytes.Equal(frame, frames[expectedIndex]) {
			t.Fatalf("received %d bytes from peer %d, expected frame %d", len(frame), sender, expectedIndex)
		}
		expectedIndex++
	}
}
