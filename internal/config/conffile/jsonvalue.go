package conffile

import (
	"bytes"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

type jsonKind uint8

const (
	jsonScalar jsonKind = iota // Also null, whose text is empty.
	jsonObject
	jsonArray
)

// jsonValue is a JSON value with its position.
type jsonValue struct {
	kind     jsonKind
	key      string // Empty unless the value is a member of an object.
	text     string
	children []*jsonValue
	position source.Position
}

// findMember returns the first member of v that has one of keys, case-insensitively, or nil.
func (v *jsonValue) findMember(keys ...string) *jsonValue {
	for _, child := range v.children {
		if child.hasKey(keys...) {
			return child
		}
	}
	return nil
}

func (v *jsonValue) hasKey(keys ...string) bool {
	for _, key := range keys {
		if strings.EqualFold(v.key, key) {
			return true
		}
	}
	return false
}

// findText returns the text of findMember(keys...), or "" if there is no such member.
func (v *jsonValue) findText(keys ...string) string {
	if member := v.findMember(keys...); member != nil {
		return member.text
	}
	return ""
}

// listElements returns the elements of an array, an object as a list of one, and nothing for a scalar or nil.
func (v *jsonValue) listElements() []*jsonValue {
	switch {
	case v == nil:
		return nil
	case v.kind == jsonObject:
		return []*jsonValue{v}
	}
	return v.children
}

type jsonParser struct {
	reader     *jsonstream.Reader
	valueCount int
	// fixedPosition, unless zero, is the position of every value. It is for JSON inside a string of the file.
	fixedPosition source.Position
}

// parseJSON returns an array of the top-level values of text. After an error, it has the values read until then.
func parseJSON(fileName string, text []byte, fixedPosition source.Position) (*jsonValue, error) {
	p := &jsonParser{reader: jsonstream.NewReader(fileName, bytes.NewReader(text)), fixedPosition: fixedPosition}
	records := &jsonValue{kind: jsonArray}
	for range p.reader.Records() {
		records.children = append(records.children, p.parseValue("", 0))
	}
	return records, p.reader.Err()
}

func (p *jsonParser) parseValue(key string, depth int) *jsonValue {
	value := &jsonValue{key: key, position: p.fixedPosition}
	if value.position == (source.Position{}) {
		value.position = p.reader.Position()
	}
	p.valueCount++
	switch {
	case p.valueCount > hadoopxml.MaxElementCount:
		p.reader.SetError("the file has more than %d values", hadoopxml.MaxElementCount)
	case depth > hadoopxml.MaxNestingDepth:
		p.reader.SetError("values are nested more than %d levels deep", hadoopxml.MaxNestingDepth)
	case p.reader.IsObject():
		value.kind = jsonObject
		for memberKey := range p.reader.ObjectKeys() {
			value.children = append(value.children, p.parseValue(string(memberKey), depth+1))
		}
	case p.reader.IsArray():
		value.kind = jsonArray
		for range p.reader.ArrayElements() {
			value.children = append(value.children, p.parseValue("", depth+1))
		}
	default:
		value.text = p.reader.ReadUntrimmedString()
	}
	return value
}
