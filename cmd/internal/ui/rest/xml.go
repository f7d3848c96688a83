package rest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// xmlWrapperNames maps the key of a response that is a single value to its root element in XML.
var xmlWrapperNames = map[string]string{"state": "appstate", "queue": "appqueue", "priority": "applicationpriority"}

// prefersXML reports whether request asks for XML. A browser, which also accepts HTML, gets JSON.
func prefersXML(request *http.Request) bool {
	firstType, _, _ := strings.Cut(request.Header.Get("Accept"), ",")
	mediaType, _, _ := strings.Cut(firstType, ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), "application/xml")
}

// encodeXML converts body as Hadoop's JAXB does: each key is an element, and an array repeats it.
func encodeXML(body jsonObject) ([]byte, error) {
	// The detour through JSON applies the field names of the structs in body.
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var roots jsonObject
	if err := decoder.Decode(&roots); err != nil {
		return nil, err
	}
	output := bytes.NewBufferString(xml.Header)
	if len(roots) > 1 { // Only the responses to a submission have several keys.
		roots = jsonObject{"NewApplication": roots}
	}
	for name, value := range roots {
		if wrapperName := xmlWrapperNames[name]; wrapperName != "" {
			writeXMLElement(output, wrapperName, roots)
		} else {
			writeXMLElement(output, name, value)
		}
	}
	return output.Bytes(), nil
}

// writeXMLElement writes value as the element name. Names are constants of this package, so only text is escaped.
func writeXMLElement(output *bytes.Buffer, name string, value any) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, element := range value {
			writeXMLElement(output, name, element)
		}
	case jsonObject:
		output.WriteString("<" + name)
		if subtype, hasSubtype := value["type"].(string); hasSubtype && name != "statItem" {
			fmt.Fprintf(output, ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type=%q`, subtype)
			delete(value, "type")
		}
		output.WriteString(">")
		for _, key := range slices.Sorted(maps.Keys(value)) {
			writeXMLElement(output, key, value[key])
		}
		output.WriteString("</" + name + ">")
	default:
		output.WriteString("<" + name + ">")
		_ = xml.EscapeText(output, fmt.Append(nil, value)) // Writing to a bytes.Buffer cannot fail.
		output.WriteString("</" + name + ">")
	}
}
