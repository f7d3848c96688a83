package rmlog

import (
	"bytes"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
)

// summaryPrefix starts the fields of an ApplicationSummary line.
const summaryPrefix = "appId=application_"

// restFieldNames maps the field names of ApplicationSummary to those of the REST API, where they differ.
var restFieldNames = map[string]string{
	"appId":                "id",
	"startTime":            "startedTime",
	"finishTime":           "finishedTime",
	"applicationNodeLabel": "appNodeLabelExpression",
}

// parseSummary records the totals of an ApplicationSummary line. markerIndex is the index of summaryPrefix in line.
func (r *Reader) parseSummary(line []byte, markerIndex int) error {
	// Other lines also contain appId, but only a summary has a name field too.
	if !HasSummary(line[markerIndex:]) {
		return nil
	}
	r.isRecognized = true
	fields := parseSummaryFields(strings.TrimRight(string(line[markerIndex:]), `" `))
	return restapi.AddApp(r.apps, fields, r.position)
}

// parseSummaryFields parses comma-separated KEY=VALUE pairs, in which a backslash escapes the next character. It
// returns them under their REST API names. Of a repeated key, it keeps the first value.
func parseSummaryFields(line string) restapi.Value {
	fields := map[string]any{}
	var key string
	var token strings.Builder
	finishField := func() {
		key = strings.TrimSpace(key)
		if restName, ok := restFieldNames[key]; ok {
			key = restName
		}
		if _, isDuplicate := fields[key]; !isDuplicate {
			fields[key] = token.String()
		}
		key = ""
		token.Reset()
	}
	for i := 0; i < len(line); i++ {
		character := line[i]
		switch {
		case character == '\\' && i+1 < len(line):
			i++
			token.WriteByte(line[i])
		case character == '=' && key == "":
			key = token.String()
			token.Reset()
		case character == ',':
			finishField()
		default:
			token.WriteByte(character)
		}
	}
	finishField()
	return restapi.NewValue(fields)
}

// HasSummary reports whether text contains an ApplicationSummary line, and is therefore a log whatever its layout.
func HasSummary(text []byte) bool {
	_, fields, hasPrefix := bytes.Cut(text, []byte(summaryPrefix))
	return hasPrefix && bytes.Contains(fields, []byte(",name="))
}
