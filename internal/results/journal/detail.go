package journal

import (
	"encoding/binary"

	"github.com/yarnlab/yarnlab/messages"
)

// An EventDetail is encoded as a bit mask of its nonzero fields, followed by the nonzero strings and then the nonzero
// integers. The order of the following indexes is part of the file format.

// The indexes of the string fields.
const (
	detailQueue = iota
	detailName
	detailUser
	detailText
	detailRack
	detailLabel
	detailOutcome
	detailForQueue
	detailResourceType
	detailStringCount
)

// The indexes of the integer fields.
const (
	detailUsedMB = iota
	detailPendingMB
	detailLimitMB
	detailGracePeriod
	detailForApp
	detailWaitReason
	detailPreemptionReason
	detailTopic
	detailSenderRole
	detailSenderID
	detailReceiverRole
	detailReceiverID
	detailRecovered
	detailGuaranteeMB
	detailReservedMB
	detailRetainedMB
	detailSince
	detailUntil
	detailEpoch
	detailUsedAmount
	detailLimitAmount
	detailIntegerCount
)

// maxStringBytes is the length at which a string is truncated, so that any single event fits in a block.
const maxStringBytes = 128 << 10

func appendDetail(buffer []byte, detail *messages.EventDetail) []byte {
	texts := [detailStringCount]string{
		detailQueue:        detail.Queue,
		detailName:         detail.Name,
		detailUser:         detail.User,
		detailText:         detail.Text,
		detailRack:         detail.Rack,
		detailLabel:        detail.Label,
		detailOutcome:      detail.Outcome,
		detailForQueue:     detail.ForQueue,
		detailResourceType: detail.ResourceType,
	}
	integers := [detailIntegerCount]int64{
		detailUsedMB:           detail.UsedMB,
		detailPendingMB:        detail.PendingMB,
		detailLimitMB:          detail.LimitMB,
		detailGracePeriod:      detail.GracePeriod,
		detailForApp:           int64(detail.ForApp),
		detailWaitReason:       int64(detail.WaitReason),
		detailPreemptionReason: int64(detail.PreemptionReason),
		detailTopic:            int64(detail.Topic),
		detailSenderRole:       int64(detail.Sender.Role),
		detailSenderID:         int64(detail.Sender.ID),
		detailReceiverRole:     int64(detail.Receiver.Role),
		detailReceiverID:       int64(detail.Receiver.ID),
		detailRecovered:        encodeBool(detail.Recovered),
		detailGuaranteeMB:      detail.GuaranteeMB,
		detailReservedMB:       detail.ReservedMB,
		detailRetainedMB:       detail.RetainedMB,
		detailSince:            detail.Since,
		detailUntil:            detail.Until,
		detailEpoch:            int64(detail.Epoch),
		detailUsedAmount:       detail.UsedAmount,
		detailLimitAmount:      detail.LimitAmount,
	}
	var fieldMask int64
	for i, text := range texts {
		fieldMask |= encodeBool(text != "") << i
	}
	for i, value := range integers {
		fieldMask |= encodeBool(value != 0) << (detailStringCount + i)
	}
	buffer = binary.AppendUvarint(buffer, uint64(fieldMask))
	for _, text := range texts {
		if text != "" {
			buffer = appendString(buffer, text)
		}
	}
	for _, value := range integers {
		if value != 0 {
			buffer = binary.AppendVarint(buffer, value)
		}
	}
	return buffer
}

// readDetail decodes an EventDetail of a format that has the first stringCount strings and the first integerCount
// integers.
func readDetail(input *byteCursor, stringCount, integerCount int) *messages.EventDetail {
	fieldMask := input.readUvarint()
	if fieldMask>>(stringCount+integerCount) != 0 {
		input.isMalformed = true
	}
	var texts [detailStringCount]string
	for i := range stringCount {
		if fieldMask>>i&1 != 0 {
			texts[i] = input.readString()
		}
	}
	var integers [detailIntegerCount]int64
	for i := range integerCount {
		if fieldMask>>(stringCount+i)&1 != 0 {
			integers[i] = input.readVarint()
		}
	}
	return &messages.EventDetail{
		Queue:            texts[detailQueue],
		Name:             texts[detailName],
		User:             texts[detailUser],
		Text:             texts[detailText],
		Rack:             texts[detailRack],
		Label:            texts[detailLabel],
		Outcome:          texts[detailOutcome],
		ForQueue:         texts[detailForQueue],
		UsedMB:           integers[detailUsedMB],
		PendingMB:        integers[detailPendingMB],
		LimitMB:          integers[detailLimitMB],
		GracePeriod:      integers[detailGracePeriod],
		ForApp:           messages.AppID(integers[detailForApp]),
		WaitReason:       messages.WaitReason(integers[detailWaitReason]),
		PreemptionReason: messages.PreemptionReason(integers[detailPreemptionReason]),
		Topic:            messages.Topic(integers[detailTopic]),
		Sender:           decodeAddr(integers[detailSenderRole], integers[detailSenderID]),
		Receiver:         decodeAddr(integers[detailReceiverRole], integers[detailReceiverID]),
		Recovered:        integers[detailRecovered] != 0,
		GuaranteeMB:      integers[detailGuaranteeMB],
		ReservedMB:       integers[detailReservedMB],
		RetainedMB:       integers[detailRetainedMB],
		Since:            integers[detailSince],
		Until:            integers[detailUntil],
		Epoch:            uint32(integers[detailEpoch]),
		ResourceType:     texts[detailResourceType],
		UsedAmount:       integers[detailUsedAmount],
		LimitAmount:      integers[detailLimitAmount],
	}
}

func decodeAddr(role, id int64) messages.Addr {
	return messages.Addr{Role: messages.RoleKind(role), ID: uint32(id)}
}

// appendString appends text with a length prefix, truncated to maxStringBytes.
func appendString(buffer []byte, text string) []byte {
	if len(text) > maxStringBytes {
		text = text[:maxStringBytes] + "…"
	}
	buffer = binary.AppendUvarint(buffer, uint64(len(text)))
	return append(buffer, text...)
}
