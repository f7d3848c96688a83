package messages

import (
	"slices"
	"strings"
)

// Topic is the group of message types that a scenario's fault selects with `messages`. A reply has the topic of its
// request.
type Topic uint8

// The topics. Journals store these values, so add new ones at the end.
const (
	TopicControl Topic = iota // Not subject to the emulated network.
	TopicSubmit
	TopicRegister
	TopicFinish
	TopicHeartbeat
	TopicAllocate
	TopicPreempt
	TopicKill
	TopicLaunch
	TopicCheckpoint
	TopicStop
	TopicReport
	TopicStore
	TopicAck
)

var topicNames = [...]string{
	"control", "submit", "register", "finish", "heartbeat", "allocate", "preempt", "kill", "launch",
	"checkpoint", "stop", "report", "store", "ack",
}

func (t Topic) String() string { return lookupEnumName(topicNames[:], t) }

// ListTopicNames returns the names of the topics that a fault can select.
func ListTopicNames() []string { return slices.Clone(topicNames[1:]) }

// ParseTopic returns the topic with the given name, ignoring case. A fault cannot select [TopicControl].
func ParseTopic(name string) (Topic, bool) {
	index := slices.Index(topicNames[1:], strings.ToLower(name))
	return Topic(index + 1), index >= 0
}

// ClassifyMessage returns the topic of m, and a number that distinguishes m from other messages of that topic that are
// sent on the same link in the same millisecond. The emulated network uses both in its random key.
func ClassifyMessage(m Message) (Topic, uint64) {
	switch m := m.(type) {
	case *Heartbeat, *HeartbeatReply:
		return TopicHeartbeat, 0
	case *Allocate:
		return TopicAllocate, m.Seq
	case *AllocateReply:
		return TopicAllocate, m.Seq
	case *Launch:
		return TopicLaunch, m.Seq
	case *Ack:
		return TopicAck, m.Seq
	case *Preempt:
		return TopicPreempt, 0
	case *Kill:
		return TopicKill, 0
	case *Submit, *Submitted:
		return TopicSubmit, m.(Request).GetSeq()
	case *RegisterNode, *RegisterMaster, *Registered, *Resync:
		return TopicRegister, 0
	case *Finish, *Shutdown:
		return TopicFinish, 0
	case *Checkpoint:
		return TopicCheckpoint, m.Seq
	case *Stop:
		return TopicStop, m.Seq
	case *Report:
		return TopicReport, m.Seq
	case *AppRecord, *LoadState, *State, *Save, *Restore, *Transfer, *Stored,
		*WriteHistory, *ReadHistory, *History:
		return TopicStore, m.(Request).GetSeq()
	}
	return TopicControl, 0
}
