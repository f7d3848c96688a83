package liveruntime

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

// A process of another release must be rejected with a reason, instead of waiting for the driver indefinitely.
func TestVersionHandshakeIsCompatibleWithProtocol1(t *testing.T) {
	if actual := newRunSubjects("a").formatCoordinatorSubject(); actual != "yarnlab.a.seat.0" {
		t.Errorf("the driver's subject is %s, expected that of protocol 1", actual)
	}
	received := decodeFrame(append([]byte{controlFrame}, `{"Hello":{"Version":1,"Parts":1}}`...)).control
	if received.Keepalive == nil || received.Keepalive.Version != 1 {
		t.Errorf("decoded %+v, expected a keepalive of version 1", received)
	}
	const expected = `{"Dismiss":"reason"}`
	if actual := testutil.Must(json.Marshal(controlMessage{RejectReason: "reason"})); string(actual) != expected {
		t.Errorf("a rejection is encoded as %s, expected %s", actual, expected)
	}
}

func FuzzDecodeFrame(f *testing.F) {
	f.Add(encodeReport(&report{Sequence: 7, Watermark: 9, events: []byte("events")}))
	f.Add(append([]byte{controlFrame}, `{"State":{"LostPeers":[1]}}`...))
	f.Add([]byte{reportFrame, 200})
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded := decodeFrame(data).report
		if decoded == nil {
			return
		}
		expected := encodeReport(decoded)
		if actual := encodeReport(decodeFrame(expected).report); !bytes.Equal(actual, expected) {
			t.Errorf("the report %q is encoded again as %q", expected, actual)
		}
	})
}
