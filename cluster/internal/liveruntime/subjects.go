package liveruntime

import (
	"strconv"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/messages"
)

// runSubjects is the prefix of every NATS subject of one run.
type runSubjects string

func newRunSubjects(runName string) runSubjects { return runSubjects("yarnlab." + runName) }

// formatCoordinatorSubject has the same result in every release, so that a process of another release reaches the
// driver and is rejected with a reason.
func (s runSubjects) formatCoordinatorSubject() string { return string(s) + ".seat.0" }

func (s runSubjects) formatStateSubject() string { return string(s) + ".state" }

func (s runSubjects) formatProcessSubject(peer transport.PeerID) string {
	return string(s) + ".process." + strconv.FormatUint(uint64(peer), 36)
}

// formatSenderSubject returns the reply subject of the messages that peer publishes. Nobody subscribes to it: it only
// identifies the sending process, at a lower cost than a header.
func (s runSubjects) formatSenderSubject(peer transport.PeerID) string {
	return string(s) + ".sender." + strconv.FormatUint(uint64(peer), 36)
}

// formatBatchSubject returns the subject of the frames that hold messages to shard.
func (s runSubjects) formatBatchSubject(shard int) string {
	return string(s) + ".batch." + strconv.Itoa(shard)
}

// formatMessagePrefix returns the prefix of the subjects of all messages to shard.
func (s runSubjects) formatMessagePrefix(shard int) string {
	return string(s) + ".msg." + strconv.Itoa(shard) + "."
}

// formatMessageSubject returns PREFIX.msg.SHARD.ROLE.ID.TYPE.ROLE.ID, with the receiver before the sender.
func (s runSubjects) formatMessageSubject(message *executor.OutboundMessage) string {
	const typicalLength = 128
	subject := append(make([]byte, 0, typicalLength), s...)
	subject = strconv.AppendInt(append(subject, ".msg."...), int64(message.Shard), 10)
	subject = appendAddrTokens(subject, message.To)
	subject = append(append(subject, '.'), message.Type...)
	return string(appendAddrTokens(subject, message.From))
}

// appendAddrTokens appends two tokens for every address, so that each token has a fixed position for wildcards.
func appendAddrTokens(subject []byte, addr messages.Addr) []byte {
	subject = append(append(subject, '.'), addr.Role.String()...)
	return strconv.AppendUint(append(subject, '.'), uint64(addr.ID), 10)
}
