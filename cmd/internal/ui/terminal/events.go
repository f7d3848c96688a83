package terminal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"strconv"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

const outputBufferBytes = 64 << 10

// WriteEvents writes the events of readEvents that match filter as JSON lines, with names in place of ids. If
// readEvents fails, it writes the events that were read and then returns that error.
func WriteEvents(w io.Writer, filter *Filter, readEvents func(handleEvent func(*messages.Event)) error) error {
	output := bufio.NewWriterSize(w, outputBufferBytes)
	encoder := eventEncoder{quotedStrings: map[string][]byte{}, quotedCauses: map[messages.Cause][]byte{}}
	readErr := readEvents(func(event *messages.Event) {
		encoder.updateNames(event)
		if filter.MatchesEvent(event) {
			_, _ = output.Write(encoder.encodeEvent(event)) // Flush returns the error.
		}
	})
	return cmp.Or(output.Flush(), readErr)
}

// eventEncoder encodes events as JSON. The journal of an emulated day has tens of millions of events, so it caches the
// quoted form of every string.
type eventEncoder struct {
	buffer        []byte
	names         journal.NameIndex
	quotedApps    journal.IDList[messages.AppID, []byte]
	quotedNodes   journal.IDList[messages.NodeID, []byte]
	quotedStrings map[string][]byte
	quotedCauses  map[messages.Cause][]byte
}

// encodeEvent returns event as one line of JSON. The result is valid until the next call.
func (e *eventEncoder) encodeEvent(event *messages.Event) []byte {
	e.buffer = append(e.buffer[:0], `{"t":`...)
	e.buffer = strconv.AppendInt(e.buffer, event.Time, 10)
	e.appendEnum("event", event.Kind.String())
	if event.App != 0 {
		e.appendRaw("app", e.quoteAppName(event.App))
	}
	if event.Container != 0 {
		e.appendContainer(event.Container)
	}
	if event.Node != 0 {
		e.appendRaw("node", quoteCachedName(&e.quotedNodes, event.Node, e.names.NodeName))
	}
	if event.Container != 0 || event.MemoryMB != 0 {
		e.appendInteger("memory_mb", event.MemoryMB)
	}
	e.appendKindFields(event)
	if event.EventDetail != nil {
		e.appendDetailFields(event)
	}
	e.buffer = append(e.buffer, "}\n"...)
	return e.buffer
}

// updateNames indexes the name in event, and invalidates the cached placeholder that it replaces.
func (e *eventEncoder) updateNames(event *messages.Event) {
	e.names.AddEvent(event)
	switch event.Kind {
	case messages.EventSubmit:
		*e.quotedApps.EnsureEntry(event.App) = nil
	case messages.EventNodeUp:
		*e.quotedNodes.EnsureEntry(event.Node) = nil
	}
}

func (e *eventEncoder) appendKey(key string) {
	buffer := append(e.buffer, `,"`...)
	buffer = append(buffer, key...)
	e.buffer = append(buffer, `":`...)
}

func (e *eventEncoder) appendRaw(key string, encodedValue []byte) {
	e.appendKey(key)
	e.buffer = append(e.buffer, encodedValue...)
}

func (e *eventEncoder) appendInteger(key string, value int64) {
	e.appendKey(key)
	e.buffer = strconv.AppendInt(e.buffer, value, 10)
}

func (e *eventEncoder) appendBool(key string, value bool) {
	e.appendKey(key)
	e.buffer = strconv.AppendBool(e.buffer, value)
}

// appendEnum appends the name of an enum value, which needs no escaping.
func (e *eventEncoder) appendEnum(key, name string) {
	e.appendKey(key)
	buffer := append(e.buffer, '"')
	buffer = append(buffer, name...)
	e.buffer = append(buffer, '"')
}

// appendString appends an arbitrary string, and omits the key if value is empty.
func (e *eventEncoder) appendString(key, value string) {
	if value == "" {
		return
	}
	if e.quotedStrings[value] == nil {
		e.quotedStrings[value] = quoteJSON(value)
	}
	e.appendRaw(key, e.quotedStrings[value])
}

func (e *eventEncoder) appendCause(cause messages.Cause) {
	if e.quotedCauses[cause] == nil {
		e.quotedCauses[cause] = quoteJSON(cause.DisplayName())
	}
	e.appendRaw("cause", e.quotedCauses[cause])
}

// appendContainer reuses the quoted application name, and inserts the container's suffix before its closing quote.
func (e *eventEncoder) appendContainer(containerID messages.ContainerID) {
	quotedApp := e.quoteAppName(messages.ExtractAppID(containerID))
	e.appendRaw("container", quotedApp[:len(quotedApp)-1])
	e.buffer = append(e.buffer, messages.FormatContainerName("", containerID)...)
	e.buffer = append(e.buffer, '"')
}

func (e *eventEncoder) quoteAppName(appID messages.AppID) []byte {
	return quoteCachedName(&e.quotedApps, appID, e.names.AppName)
}

func quoteCachedName[ID ~uint32](cache *journal.IDList[ID, []byte], id ID, lookUpName func(ID) string) []byte {
	quoted := cache.EnsureEntry(id)
	if *quoted == nil {
		*quoted = quoteJSON(lookUpName(id))
	}
	return *quoted
}

func quoteJSON(text string) []byte {
	quoted, _ := json.Marshal(text) // Marshaling a string cannot fail.
	return quoted
}
