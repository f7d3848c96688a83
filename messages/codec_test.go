package messages

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// newMessageOfEachType returns one message of each body type of Envelope, with a large seq if it has that field.
func newMessageOfEachType() (bodies []proto.Message) {
	envelope := (&Envelope{}).ProtoReflect()
	fields := envelope.Descriptor().Oneofs().Get(0).Fields()
	for i := range fields.Len() {
		m := envelope.NewField(fields.Get(i)).Message()
		if seq := m.Descriptor().Fields().ByName("seq"); seq != nil {
			m.Set(seq, protoreflect.ValueOfUint64(1<<60+1))
		}
		bodies = append(bodies, m.Interface())
	}
	return bodies
}

func TestEveryMessageRoundTripsInProtobufAndJSON(t *testing.T) {
	codec := NewCodec()
	for _, m := range newMessageOfEachType() {
		sent := DecodedEnvelope{From: NMAddr(4_000_000_000), To: RMAddr, Due: 1234, Body: m}
		assertRoundTrip := func(actual DecodedEnvelope, err error) {
			t.Helper()
			sameHeader := actual.From == sent.From && actual.To == sent.To && actual.Due == sent.Due
			if err != nil || !sameHeader || !proto.Equal(actual.Body.(proto.Message), m) {
				t.Errorf("%s was decoded as %v, %v", FormatMessageType(m), actual, err)
			}
		}
		assertRoundTrip(codec.DecodeEnvelope(codec.AppendEnvelope([]byte("before"), sent)[len("before"):]))
		text, err := codec.EncodeJSON(sent)
		if err != nil {
			t.Fatal(err)
		}
		assertRoundTrip(codec.DecodeJSON(text))
	}
}

// A message that is added to the protocol but not to Validator would be rejected in every live run.
func TestEveryMessageHasASender(t *testing.T) {
	for _, m := range newMessageOfEachType() {
		hasSender := false
		for _, from := range []Addr{DriverAddr, StoreAddr, RMAddr, NMAddr(1), AMAddr(1)} {
			hasSender = hasSender || (&bodyChecker{from: from}).checkBody(m)
		}
		if !hasSender {
			t.Errorf("no role may send %s", FormatMessageType(m))
		}
	}
}

func TestMalformedEnvelopesAreRejectedWithCause(t *testing.T) {
	const own = `"1099511627777"`   // Container 1 of app 1.
	const other = `"2199023255553"` // Container 1 of app 2.
	const launch = `{"from":"am.1","to":"nm.1","launch":{"grant":{"node":1,"container":` + own
	codec := NewCodec()
	validator := Validator{NodeCount: 2, AppCount: 2}
	for text, expected := range map[string]string{
		launch + `}}}`:                                                       "",
		`[1]`:                                                                "not an Envelope",
		`{"from":"am.1","to":"rm","alocate":{}}`:                             "alocate",
		`{"from":"am.1","to":"rm"}`:                                          "a body",
		`{"from":"am","to":"rm","ack":{}}`:                                   "not an address",
		`{"from":"am.1","to":"rm.1","ack":{}}`:                               "not an address",
		`{"from":"am.3","to":"rm","ack":{}}`:                                 "2 apps",
		`{"from":"am.1","to":"rm","halt":{}}`:                                "does not send",
		`{"from":"am.1","to":"nm.1","launch":{}}`:                            "grant is missing",
		`{"from":"am.1","to":"nm.1","stop":{"container":` + other + `}}`:     "another app's",
		`{"from":"am.1","to":"rm","finish":{"cause":"REFUSED"}}`:             "DONE or FAILED",
		`{"from":"nm.1","to":"store","save":{"container":` + own + `}}`:      "task is missing",
		`{"from":"rm","to":"store","app_record":{"submit":{"app":9999999}}}`: "no such app",
		launch + `,"master":true}}}`:                                         "only the ResourceManager",
		launch + `,"size":{"memory_mb":-1}}}}`:                               "negative",
		launch + `},"task":{"work_ms":-1}}}`:                                 "negative",
	} {
		envelope, err := codec.DecodeJSON([]byte(text))
		if err == nil {
			err = validator.ValidateEnvelope(envelope)
		}
		if (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error is %v, expected %q", text, err, expected)
		}
	}
}

func FuzzDecode(f *testing.F) {
	codec := NewCodec()
	for _, m := range newMessageOfEachType() {
		f.Add(codec.AppendEnvelope(nil, DecodedEnvelope{From: AMAddr(1), To: RMAddr, Body: m}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		envelope, err := codec.DecodeEnvelope(data)
		if err != nil || (Validator{NodeCount: 2, AppCount: 2}).ValidateEnvelope(envelope) != nil {
			return
		}
		again, err := codec.DecodeEnvelope(codec.AppendEnvelope(nil, envelope))
		if err != nil || again.From != envelope.From {
			t.Errorf("%v was decoded as %v, %v", envelope, again, err)
		}
	})
}
