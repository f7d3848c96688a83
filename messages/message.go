package messages

import (
	"slices"
	"strings"
)

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate

// Message is a pointer to one of the protocol's messages, or any value that a role uses as its own timer. The
// simulator passes the pointer without copying, so a message must not be modified after it is sent.
type Message = any

// Request is a message with a sequence number, which its reply repeats.
type Request interface{ GetSeq() uint64 }

// HasStatusUpdates reports whether the heartbeat lists a started or completed container.
func (m *Heartbeat) HasStatusUpdates() bool { return m.Seq != 0 }

// NodeID returns the Node field as a [NodeID].
func (m *Grant) NodeID() NodeID { return NodeID(m.GetNode()) }

// AppID returns the App field as an [AppID].
func (m *Submit) AppID() AppID { return AppID(m.GetApp()) }

// AppID returns the App field as an [AppID].
func (m *KillApp) AppID() AppID { return AppID(m.GetApp()) }

// DisplayName returns the cause in the form that results use, such as "node-lost".
func (x Cause) DisplayName() string {
	return strings.ReplaceAll(strings.ToLower(x.String()), "_", "-")
}

// NewSize converts resources to its wire form. Custom is omitted if every custom amount is zero.
func NewSize(resources Resources) *Size {
	size := &Size{MemoryMb: resources.MemoryMB, Vcores: resources.VCores}
	if resources.Custom != [MaxCustomResources]int64{} {
		size.Custom = slices.Clone(resources.Custom[:])
	}
	return size
}

// ToResources converts the wire form to a [Resources]. A nil Size is zero.
func (m *Size) ToResources() Resources {
	resources := Resources{MemoryMB: m.GetMemoryMb(), VCores: m.GetVcores()}
	copy(resources.Custom[:], m.GetCustom())
	return resources
}
