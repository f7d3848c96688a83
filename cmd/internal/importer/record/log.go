package record

import (
	"bytes"
	"iter"

	"github.com/yarnlab/yarnlab/messages"
)

// Log is what the ResourceManager's log reports about the attempts and containers of one application.
type Log struct {
	Submission
	// RegisterTime is when the first ApplicationMaster (AM) registered.
	RegisterTime messages.Time
	// AMContainers has the container of each attempt's AM. An unmanaged AM has none.
	AMContainers []Container
	// Containers has the others, in order of allocation. Reservations that were never allocated are omitted.
	Containers []Container
	// DeactivationTimes lists, in ascending order, the times at which a resource request was completely satisfied.
	DeactivationTimes []messages.Time
}

// ListContainers yields AMContainers and then Containers. l may be nil.
func (l *Log) ListContainers() iter.Seq[*Container] {
	return func(yield func(*Container) bool) {
		if l == nil {
			return
		}
		for _, containers := range [][]Container{l.AMContainers, l.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// HasContainerSizes reports whether the log has the size of any container. l may be nil. A Fair Scheduler's log has
// none if the audit lines go to another file.
func (l *Log) HasContainerSizes() bool {
	for container := range l.ListContainers() {
		if container.MemoryMB > 0 {
			return true
		}
	}
	return false
}

// ContainerState is the final state of a container in the ResourceManager.
type ContainerState uint8

// The values of ContainerState. StateRunning is that of a container whose end is not in the log.
const (
	StateRunning ContainerState = iota
	StateCompleted
	StateReleased
	StateKilled
)

// Container is the life of one container. Its fields are narrow, because a log can have millions of containers.
type Container struct {
	ID                                 ContainerID
	AllocateTime, AcquireTime, EndTime messages.Time
	MemoryMB, VCores                   int32
	State                              ContainerState
	HasLaunched                        bool // Its node reported it as running or completed.
	IsPreempted                        bool
}

// Size returns the allocated resources.
func (c *Container) Size() Resource {
	return Resource{MemoryMB: int64(c.MemoryMB), VCores: int64(c.VCores)}
}

// RunInterval returns the time from when the AM received the container to its end. The earlier part of its life, the
// wait for the AM's heartbeat, is a delay that the simulation reproduces.
func (c *Container) RunInterval() Interval {
	return Interval{Start: max(c.AllocateTime, c.AcquireTime), End: c.EndTime}
}

// ContainerID identifies a container within its application.
type ContainerID struct {
	Epoch, Attempt int32
	Sequence       int64
}

// maxDigitCount keeps a parsed number within an int64.
const maxDigitCount = 18

// ParseContainerID parses the container ID at the start of text, as in container_e03_1700000000000_0007_01_000002.
// appSuffix is the part that it shares with the application ID: 1700000000000_0007.
func ParseContainerID(text []byte) (id ContainerID, appSuffix []byte, ok bool) {
	text, ok = bytes.CutPrefix(text, []byte("container_"))
	if !ok {
		return id, nil, false
	}
	if afterMarker, hasEpoch := bytes.CutPrefix(text, []byte("e")); hasEpoch {
		epoch, remainder, _ := CutNumber(afterMarker)
		id.Epoch = int32(epoch)
		text = bytes.TrimPrefix(remainder, []byte("_"))
	}
	appSuffix, text, hasApp := CutAppSuffix(text)
	attempt, text, hasAttempt := CutNumber(bytes.TrimPrefix(text, []byte("_")))
	sequence, _, hasSequence := CutNumber(bytes.TrimPrefix(text, []byte("_")))
	id.Attempt = int32(attempt)
	id.Sequence = sequence
	return id, appSuffix, hasApp && hasAttempt && hasSequence
}

// CutAppSuffix splits text after the cluster timestamp and the application number at its start.
func CutAppSuffix(text []byte) (appSuffix, remainder []byte, ok bool) {
	_, remainder, hasTimestamp := CutNumber(text)
	remainder, hasSeparator := bytes.CutPrefix(remainder, []byte("_"))
	_, remainder, hasNumber := CutNumber(remainder)
	return text[:len(text)-len(remainder)], remainder, hasTimestamp && hasSeparator && hasNumber
}

// CutNumber parses the decimal digits at the start of text. ok is false if there are none, or too many for an int64.
func CutNumber(text []byte) (number int64, remainder []byte, ok bool) {
	length := 0
	for length < len(text) && '0' <= text[length] && text[length] <= '9' {
		number = number*10 + int64(text[length]-'0')
		length++
	}
	return number, text[length:], length > 0 && length <= maxDigitCount
}
