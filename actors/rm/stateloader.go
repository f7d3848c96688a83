package rm

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// maxBufferedMessages bounds stateLoader.bufferedMessages. Further messages are dropped, and their senders retransmit
// them.
const maxBufferedMessages = 1 << 17

// stateLoader reads the stored applications page by page when the ResourceManager starts. It buffers the node
// registrations and submissions that arrive in the meantime.
type stateLoader struct {
	bootTime         messages.Time
	outbox           actors.Outbox
	epoch            uint32
	appRecords       []*messages.AppRecord
	bufferedMessages []bufferedMessage
	complete         bool // The last page has arrived.
}

type bufferedMessage struct {
	from    messages.Addr
	message messages.Message
}

func startStateLoader(env actors.Env) *stateLoader {
	loader := &stateLoader{bootTime: env.Now()}
	loader.requestPage(env, 0)
	return loader
}

// requestPage requests the records of the applications whose ids are greater than lastAppID.
func (l *stateLoader) requestPage(env actors.Env, lastAppID messages.AppID) {
	request := &messages.LoadState{Seq: l.outbox.NextSeq(env), Boot: l.bootTime, After: uint32(lastAppID)}
	l.outbox.SendWithRetry(env, messages.StoreAddr, request)
}

func (l *stateLoader) handleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	switch message := message.(type) {
	case *messages.State:
		l.handlePage(env, message)
	case *actors.Outbox:
		if message == &l.outbox { // Otherwise the timer is from before a crash.
			l.outbox.ResendExpired(env)
		}
	case *messages.RegisterNode, *messages.Submit:
		if len(l.bufferedMessages) < maxBufferedMessages {
			l.bufferedMessages = append(l.bufferedMessages, bufferedMessage{from: from, message: message})
		}
	}
}

func (l *stateLoader) handlePage(env actors.Env, page *messages.State) {
	request := l.outbox.AcknowledgeRequest(page.Seq)
	if request == nil {
		return // The page is a duplicate, or answers a request from before a crash.
	}
	l.epoch = page.Epoch
	l.appRecords = append(l.appRecords, page.Apps...)
	l.complete = !page.More
	if page.More {
		l.requestPage(env, l.appRecords[len(l.appRecords)-1].Submit.AppID())
	}
}
