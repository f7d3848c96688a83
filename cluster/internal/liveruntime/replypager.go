package liveruntime

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/messages"
)

// replyPager keeps the allocate replies to an external ApplicationMaster within the server's max_payload. It defers the
// allocations and completions that do not fit to the following replies, as if the ResourceManager had made them later,
// so the ApplicationMaster needs no support for it. The zero value is ready to use.
type replyPager struct {
	lastPage    *messages.AllocateReply
	allocations []*messages.Grant
	completions []*messages.Exit
}

// computePage returns the reply to send in place of reply. fits reports whether a candidate is small enough.
func (p *replyPager) computePage(
	reply *messages.AllocateReply, fits func(*messages.AllocateReply) bool,
) *messages.AllocateReply {
	switch last := p.lastPage; {
	case last == nil || reply.Attempt > last.Attempt:
		*p = replyPager{}
	case reply.Attempt < last.Attempt || reply.Epoch < last.Epoch:
		return reply // It is outdated, so the ApplicationMaster ignores it.
	case reply.Epoch > last.Epoch:
		p.allocations = nil // A restarted ResourceManager does not know the containers that were never launched.
	case reply.Seq == last.Seq:
		return last
	case reply.Seq < last.Seq:
		return reply
	}
	p.allocations = append(p.allocations, reply.Grants...)
	p.completions = append(p.completions, reply.Ended...)
	page := proto.CloneOf(reply)
	for count := len(p.allocations) + len(p.completions); ; count /= 2 {
		// The allocations come first, so that no completion precedes the allocation of its container.
		page.Grants = slices.Clip(p.allocations[:min(count, len(p.allocations))])
		page.Ended = slices.Clip(p.completions[:count-len(page.Grants)])
		if count <= 1 || fits(page) {
			break
		}
	}
	p.allocations = p.allocations[len(page.Grants):]
	p.completions = p.completions[len(page.Ended):]
	p.lastPage = page
	return page
}
