package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/minio/minlz"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	// targetBlockBytes is the uncompressed size at which a block is full. A block of this size fits in the CPU cache,
	// and is well below the maximum payload of a NATS message.
	targetBlockBytes = 128 << 10
	// maxBlockBytes limits the allocation that a corrupt length field can cause in a reader.
	maxBlockBytes = minlz.MaxBlockSize
)

// The indexes of an event's numeric fields, which are also their bit positions in the field mask. The fields that
// change most often come first, so that the mask usually takes one byte. The order is part of the file format.
const (
	fieldTime = iota
	fieldContainer
	fieldNode
	fieldApp
	fieldTask
	fieldProgress
	fieldStage
	fieldMemory
	fieldVCores
	fieldPriority
	fieldFlags
	fieldCause
	fieldStartProgress
	fieldOverhead
	fieldAttempt
	numericFieldCount
)

// The bits of fieldFlags.
const (
	isAMFlag = 1 << iota
	isReusableFlag
)

// hasDetailBit is set in the field mask if an EventDetail follows the numeric fields.
const hasDetailBit = 1 << numericFieldCount

// numericFields holds the fields of an event, other than its kind and detail, as integers.
type numericFields [numericFieldCount]int64

// deltaState holds the base values of the delta encoding. Time is relative to the previous event of any kind, and
// every other field to the previous event of the same kind.
type deltaState struct {
	previousByKind [math.MaxUint8 + 1]numericFields
	previousTime   messages.Time
}

// Encoder encodes events into blocks. Each block can be decoded independently, so blocks can be sent between
// processes, and the loss of one does not affect the others. The zero value is ready to use.
type Encoder struct {
	deltaState
	uncompressed []byte
}

// AddEvent appends event to the current block, which must not be full.
func (e *Encoder) AddEvent(event *messages.Event) {
	previous := &e.previousByKind[event.Kind]
	previous[fieldTime] = e.previousTime
	e.previousTime = event.Time

	var current numericFields
	current.copyFromEvent(event)
	var changedMask uint32
	for i := range current {
		changedMask |= uint32(encodeBool(current[i] != previous[i])) << i
	}
	fieldMask := uint64(changedMask) | uint64(encodeBool(event.EventDetail != nil))*hasDetailBit

	buffer := append(e.uncompressed, byte(event.Kind))
	buffer = binary.AppendUvarint(buffer, fieldMask)
	for ; changedMask != 0; changedMask &= changedMask - 1 {
		i := bits.TrailingZeros32(changedMask)
		buffer = binary.AppendVarint(buffer, current[i]-previous[i])
		previous[i] = current[i]
	}
	if event.EventDetail != nil {
		buffer = appendDetail(buffer, event.EventDetail)
	}
	e.uncompressed = buffer
}

func (e *Encoder) isEmpty() bool { return len(e.uncompressed) == 0 }

// IsFull reports whether the current block has reached its target size, in which case the caller must call
// [Encoder.FinishBlock].
func (e *Encoder) IsFull() bool { return len(e.uncompressed) >= targetBlockBytes }

// FinishBlock compresses and returns the current block, and starts a new one. It reuses buffer if its capacity is
// sufficient.
func (e *Encoder) FinishBlock(buffer []byte) []byte {
	block, err := minlz.Encode(buffer[:cap(buffer)], e.uncompressed, minlz.LevelFastest)
	if err != nil {
		panic(fmt.Sprintf("journal: cannot compress a block of %d bytes; AddEvent was called on a full block: %v",
			len(e.uncompressed), err))
	}
	e.deltaState = deltaState{}
	e.uncompressed = e.uncompressed[:0]
	return block
}

// Decoder decodes blocks, and reuses its buffer between them. The zero value is ready to use, and decodes the current
// format.
type Decoder struct {
	deltaState
	uncompressed []byte
	isFormat1    bool
}

var errMalformedEvent = errors.New("block contains a malformed event")

// DecodeBlock calls handleEvent with every event of block in order. The pointer is valid only during the call, but a
// shallow copy of the event may be retained.
func (d *Decoder) DecodeBlock(block []byte, handleEvent func(*messages.Event)) error {
	if decodedBytes, err := minlz.DecodedLen(block); err == nil && decodedBytes > maxBlockBytes {
		return fmt.Errorf("uncompressed block length %d exceeds the limit of %d bytes", decodedBytes, maxBlockBytes)
	}
	var err error
	d.uncompressed, err = minlz.Decode(d.uncompressed[:cap(d.uncompressed)], block)
	if err != nil {
		return err
	}
	d.deltaState = deltaState{}
	var event messages.Event
	input := byteCursor{remaining: d.uncompressed}
	for len(input.remaining) > 0 {
		d.decodeEvent(&input, &event)
		if input.isMalformed {
			return errMalformedEvent
		}
		handleEvent(&event)
	}
	return nil
}

// decodeEvent overwrites event with the next event in input, which must not be empty.
func (d *Decoder) decodeEvent(input *byteCursor, event *messages.Event) {
	event.Kind = messages.EventKind(input.remaining[0])
	input.remaining = input.remaining[1:]
	fieldMask := input.readUvarint()
	if fieldMask >= hasDetailBit<<1 {
		input.isMalformed = true
	}

	fields := &d.previousByKind[event.Kind]
	fields[fieldTime] = d.previousTime
	for changedMask := fieldMask % hasDetailBit; changedMask != 0; changedMask &= changedMask - 1 {
		fields[bits.TrailingZeros64(changedMask)] += input.readVarint()
	}
	fields.copyToEvent(event)
	d.previousTime = event.Time

	event.EventDetail = nil
	hasDetail := fieldMask&hasDetailBit != 0
	switch {
	case d.isFormat1:
		if hasDetail {
			event.EventDetail = readDetail(input, format1DetailStringCount, format1DetailIntegerCount)
		}
		migrateFormat1Event(event)
	case hasDetail:
		event.EventDetail = readDetail(input, detailStringCount, detailIntegerCount)
	}
}

// copyFromEvent sets all fields from event. It removes the application id from the container id, because event.App
// already holds it.
func (f *numericFields) copyFromEvent(event *messages.Event) {
	f[fieldTime] = event.Time
	f[fieldContainer] = 0
	if event.Container != 0 {
		f[fieldContainer] = int64(toggleAppBits(event.Container, event.App))
	}
	f[fieldNode] = int64(event.Node)
	f[fieldApp] = int64(event.App)
	f[fieldTask] = int64(event.Task)
	f[fieldProgress] = event.Progress
	f[fieldStage] = int64(event.Stage)
	f[fieldMemory] = event.MemoryMB
	f[fieldVCores] = event.VCores
	f[fieldPriority] = int64(event.Priority)
	f[fieldFlags] = encodeBool(event.IsAM)*isAMFlag | encodeBool(event.IsReusable)*isReusableFlag
	f[fieldCause] = int64(event.Cause)
	f[fieldStartProgress] = event.StartProgress
	f[fieldOverhead] = event.Overhead
	f[fieldAttempt] = int64(event.Attempt)
}

// copyToEvent is the inverse of copyFromEvent.
func (f *numericFields) copyToEvent(event *messages.Event) {
	event.Time = f[fieldTime]
	event.Node = messages.NodeID(f[fieldNode])
	event.App = messages.AppID(f[fieldApp])
	event.Container = 0
	if f[fieldContainer] != 0 {
		event.Container = toggleAppBits(uint64(f[fieldContainer]), event.App)
	}
	event.Task = uint32(f[fieldTask])
	event.Progress = f[fieldProgress]
	event.Stage = uint32(f[fieldStage])
	event.MemoryMB = f[fieldMemory]
	event.VCores = f[fieldVCores]
	event.Priority = int32(f[fieldPriority])
	event.IsAM = f[fieldFlags]&isAMFlag != 0
	event.IsReusable = f[fieldFlags]&isReusableFlag != 0
	event.Cause = messages.Cause(f[fieldCause])
	event.StartProgress = f[fieldStartProgress]
	event.Overhead = f[fieldOverhead]
	event.Attempt = uint32(f[fieldAttempt])
}

// toggleAppBits XORs appID into the application bits of containerID, so it is its own inverse. It never maps a nonzero
// id to 0, which means that the event has no container.
func toggleAppBits(containerID messages.ContainerID, appID messages.AppID) uint64 {
	if toggled := containerID ^ messages.NewContainerID(appID, 0, 0); toggled != 0 {
		return toggled
	}
	return containerID
}

func encodeBool(value bool) int64 {
	if value {
		return 1
	}
	return 0
}
