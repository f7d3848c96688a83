package terminal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// messageLine is the JSON form of a [messages.MessageRecord].
type messageLine struct {
	SendTime     messages.Time   `json:"t"`
	From         string          `json:"from"`
	To           string          `json:"to"`
	Type         string          `json:"type"`
	IsDropped    bool            `json:"dropped"`
	IsDuplicated bool            `json:"duplicated,omitempty"`
	Due          *messages.Time  `json:"due,omitempty"`
	Containers   []string        `json:"containers,omitempty"`
	Body         json.RawMessage `json:"body"`
}

// WriteMessages writes the records of readRecords that match filter as JSON lines, with names in place of addresses.
// If readRecords fails, it writes the records that were read and then returns that error.
func WriteMessages(
	w io.Writer, names *journal.NameIndex, filter *Filter,
	readRecords func(handleRecord func(*messages.MessageRecord)) error,
) error {
	output := bufio.NewWriterSize(w, outputBufferBytes)
	encoder := json.NewEncoder(output)
	encoder.SetEscapeHTML(false)
	var writeErr error
	readErr := readRecords(func(record *messages.MessageRecord) {
		if writeErr == nil && filter.MatchesMessage(record) {
			writeErr = encodeMessage(encoder, names, record)
		}
	})
	return cmp.Or(output.Flush(), writeErr, readErr)
}

func encodeMessage(encoder *json.Encoder, names *journal.NameIndex, record *messages.MessageRecord) error {
	body, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(
		record.Body.(proto.Message))
	if err != nil {
		return err
	}
	line := messageLine{
		SendTime:     record.SendTime,
		From:         names.RoleName(record.From),
		To:           names.RoleName(record.To),
		Type:         messages.FormatMessageType(record.Body),
		IsDropped:    record.IsDropped(),
		IsDuplicated: record.CopyCount > 1,
		Body:         body,
	}
	if !record.IsDropped() {
		line.Due = new(max(record.Due, record.SendTime))
	}
	containerIDs := journal.FindReferences(&record.DecodedEnvelope).Containers
	slices.Sort(containerIDs)
	for _, containerID := range slices.Compact(containerIDs) {
		line.Containers = append(line.Containers, names.ContainerName(containerID))
	}
	return encoder.Encode(line)
}
