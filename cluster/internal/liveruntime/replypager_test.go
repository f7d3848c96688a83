package liveruntime

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/messages"
)

func TestReplyPagerDeliversEveryUpdateOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		maxCount := rapid.IntRange(1, 10).Draw(t, "maxCount")
		fits := func(page *messages.AllocateReply) bool { return len(page.Grants)+len(page.Ended) <= maxCount }
		var pager replyPager
		var expected, allocated, completed []messages.ContainerID
		counts := rapid.SliceOfN(rapid.IntRange(0, 20), 1, 5).Draw(t, "counts")
		for seq := range 200 + len(counts) {
			reply := &messages.AllocateReply{Seq: uint64(seq + 1), Attempt: 1}
			for i := 0; seq < len(counts) && i < counts[seq]; i++ {
				containerID := messages.ContainerID(len(expected))
				expected = append(expected, containerID)
				reply.Grants = append(reply.Grants, &messages.Grant{Container: containerID})
				reply.Ended = append(reply.Ended, &messages.Exit{Container: containerID})
			}
			page := pager.computePage(reply, fits)
			if !fits(page) || page.Seq != reply.Seq || pager.computePage(reply, fits) != page {
				t.Fatalf("page %v is too large, or a retransmission gets another", page)
			}
			for _, allocation := range page.Grants {
				allocated = append(allocated, allocation.Container)
			}
			for _, completion := range page.Ended {
				completed = append(completed, completion.Container)
			}
			if len(completed) > len(allocated) {
				t.Fatalf("completions %v precede the allocations %v", completed, allocated)
			}
		}
		if !slices.Equal(allocated, expected) || !slices.Equal(completed, expected) {
			t.Fatalf("allocated %v and completed %v, expected %v", allocated, completed, expected)
		}
	})
}

func TestReplyPagerDiscardsAllocationsOfEarlierEpochAndAttempt(t *testing.T) {
	fits := func(page *messages.AllocateReply) bool { return len(page.Grants) <= 1 }
	for _, next := range []*messages.AllocateReply{{Seq: 2, Attempt: 1, Epoch: 1}, {Seq: 1, Attempt: 2}} {
		var pager replyPager
		pager.computePage(&messages.AllocateReply{Seq: 1, Attempt: 1, Grants: []*messages.Grant{{}, {}}}, fits)
		if page := pager.computePage(next, fits); len(page.Grants) > 0 {
			t.Errorf("page %v, expected no allocation", page)
		}
	}
}
