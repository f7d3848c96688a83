package messages

// MessageRecord is a message that a role has sent, and what the emulated network did with it. Due is the arrival time
// of its first copy, or 0 if it was dropped.
type MessageRecord struct {
	DecodedEnvelope
	SendTime Time
	// CopyCount is 0 for a dropped message, 2 for a duplicated one, and otherwise 1.
	CopyCount int
}

// IsDropped reports whether the emulated network dropped the message.
func (r *MessageRecord) IsDropped() bool { return r.CopyCount == 0 }
