package actors

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// retryInterval is how long a request waits for its reply before it is retransmitted.
const retryInterval = 500 * messages.Millisecond

// Outbox retransmits a role's requests until they are acknowledged. The zero value is ready to use.
//
// It starts timers whose message is the *Outbox itself. The role handles one by calling [Outbox.ResendExpired].
type Outbox struct {
	lastSeq             uint64
	entries             []outboxEntry // In ascending order of seq.
	unacknowledgedCount int
	isTimerRunning      bool
}

type outboxEntry struct {
	seq      uint64
	to       messages.Addr
	request  messages.Request // Nil once acknowledged.
	sendTime messages.Time
}

// ComputeFirstSeq returns a sequence number above every one that a role can have used before now, so that a restarted
// role needs no persistent counter. It allows for 2^20 requests in a millisecond.
func ComputeFirstSeq(now messages.Time) uint64 { return uint64(now)<<20 + 1 }

// NextSeq allocates the sequence number for the next request.
func (o *Outbox) NextSeq(env Env) uint64 {
	o.lastSeq = max(o.lastSeq+1, ComputeFirstSeq(env.Now()))
	return o.lastSeq
}

// SendWithRetry sends request, and retransmits it until it is acknowledged. Its seq must be the latest from NextSeq.
func (o *Outbox) SendWithRetry(env Env, to messages.Addr, request messages.Request) {
	o.entries = append(o.entries, outboxEntry{seq: request.GetSeq(), to: to, request: request, sendTime: env.Now()})
	o.unacknowledgedCount++
	env.SendMessage(to, request)
	o.ensureTimer(env)
}

// AcknowledgeRequest stops retransmitting the request with seq and returns it. It returns nil for a duplicate reply.
func (o *Outbox) AcknowledgeRequest(seq uint64) messages.Request {
	index, found := slices.BinarySearchFunc(o.entries, seq, func(entry outboxEntry, seq uint64) int {
		return cmp.Compare(entry.seq, seq)
	})
	if !found || o.entries[index].request == nil {
		return nil
	}
	request := o.entries[index].request
	o.entries[index].request = nil
	o.unacknowledgedCount--
	if o.unacknowledgedCount == 0 {
		o.entries = o.entries[:0]
	}
	return request
}

// IsEmpty reports whether every request has been acknowledged.
func (o *Outbox) IsEmpty() bool { return o.unacknowledgedCount == 0 }

// CancelAll stops retransmitting every request.
func (o *Outbox) CancelAll() {
	o.entries = nil
	o.unacknowledgedCount = 0
}

// ResendExpired retransmits the requests that were last sent at least retryInterval ago.
func (o *Outbox) ResendExpired(env Env) {
	o.isTimerRunning = false
	o.entries = slices.DeleteFunc(o.entries, func(entry outboxEntry) bool { return entry.request == nil })
	for i := range o.entries {
		entry := &o.entries[i]
		if env.Now()-entry.sendTime >= retryInterval {
			entry.sendTime = env.Now()
			env.SendMessage(entry.to, entry.request)
		}
	}
	o.ensureTimer(env)
}

func (o *Outbox) ensureTimer(env Env) {
	if !o.isTimerRunning && o.unacknowledgedCount > 0 {
		o.isTimerRunning = true
		env.StartTimer(retryInterval, o)
	}
}
