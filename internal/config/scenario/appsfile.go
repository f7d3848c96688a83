package scenario

import (
	"bufio"
	"bytes"
	"encoding"
	"errors"
	"io"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/config/trace"
)

// An apps file has one entry of apps on each line, as JSON. It is read as a stream, and several times faster than YAML.
const (
	maxAppLineBytes = 64 << 20
	// maxAppNesting is above the depth of any field of App.
	maxAppNesting = 16
)

// inlineAppsFile appends the entries of the file d.AppsFile to d.Apps, so that overrides apply to both alike.
func (d *Document) inlineAppsFile(files *source.FileSet) error {
	if d.AppsFile == "" {
		return nil
	}
	input, err := files.Open(string(d.AppsFile))
	if err != nil {
		return source.WrapWithPosition(d.FieldPosition("apps_file"), err)
	}
	defer func() { _ = input.Close() }()
	apps, err := readApps(string(d.AppsFile), input)
	d.Apps = append(append([]App{}, d.Apps...), apps...)
	d.AppsFile = ""
	return err
}

func readApps(fileName string, input io.Reader) (apps []App, err error) {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxAppLineBytes)
	converter := jsonConverter{decoder: jsontext.NewDecoder(bytes.NewReader(nil))}
	position := source.Position{File: fileName, Line: 1}
	for ; scanner.Scan(); position.Line++ {
		line := bytes.TrimSpace(scanner.Bytes())
		if len(line) == 0 {
			continue
		}
		if len(apps) == trace.MaxJobs {
			return nil, source.Errorf(position, "a scenario can have at most %d apps", trace.MaxJobs)
		}
		node, err := converter.convertLine(line)
		if err != nil {
			return nil, source.Errorf(position, "expected one app as a JSON object: %w", err)
		}
		apps = append(apps, App{})
		lineDecoder := decoder{inputPosition: position, remainingValues: valueBudgetPerByte * len(line)}
		if err := lineDecoder.decodeValue(node, reflect.ValueOf(&apps[len(apps)-1]).Elem(), "an app"); err != nil {
			return nil, err
		}
	}
	return apps, source.WrapWithPosition(position, scanner.Err())
}

// jsonConverter converts lines of JSON to the YAML nodes from which a decoder populates the document types.
type jsonConverter struct {
	decoder   *jsontext.Decoder
	nodes     []*yaml.Node // Reused for each line.
	usedCount int
}

func (c *jsonConverter) convertLine(line []byte) (*yaml.Node, error) {
	c.decoder.Reset(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true)) // The decoder reports those.
	c.usedCount = 0
	node, err := c.convertValue()
	if err == nil && (node.Kind != yaml.MappingNode || c.decoder.InputOffset() < int64(len(line))) {
		return nil, errors.New("the line has another value")
	}
	return node, err
}

func (c *jsonConverter) convertValue() (*yaml.Node, error) {
	token, err := c.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if c.usedCount == len(c.nodes) {
		c.nodes = append(c.nodes, &yaml.Node{})
	}
	node := c.nodes[c.usedCount]
	c.usedCount++
	*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Content: node.Content[:0]}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
		return node, c.convertContent(node, '}')
	case '[':
		node.Kind = yaml.SequenceNode
		return node, c.convertContent(node, ']')
	case 'n':
		node.Tag = "!!null"
	}
	node.Value = token.String()
	return node, nil
}

func (c *jsonConverter) convertContent(parent *yaml.Node, endKind jsontext.Kind) error {
	if c.decoder.StackDepth() > maxAppNesting {
		return errors.New("its values are nested too deeply")
	}
	for c.decoder.PeekKind() != endKind {
		child, err := c.convertValue()
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, child)
	}
	_, err := c.decoder.ReadToken()
	return err
}

// WriteApps writes apps to w in the format of apps_file.
func WriteApps(w io.Writer, apps []App) error {
	encoder := jsontext.NewEncoder(w)
	for i := range apps {
		if err := encodeJSON(encoder, reflect.ValueOf(&apps[i]).Elem()); err != nil {
			return err
		}
	}
	return nil
}

// encodeJSON writes a value of one of the document's types, with the keys of the YAML format.
func encodeJSON(encoder *jsontext.Encoder, value reflect.Value) error {
	value = reflect.Indirect(value)
	if alternatives, isVariable := value.Addr().Interface().(variable); isVariable {
		fixed, random := alternatives.listAlternatives()
		if random.IsNil() {
			return encodeJSON(encoder, fixed)
		}
		return encodeJSON(encoder, random)
	}
	if marshaler, ok := value.Addr().Interface().(encoding.TextMarshaler); ok {
		text, err := marshaler.MarshalText()
		return errors.Join(err, encoder.WriteToken(jsontext.String(string(text))))
	}
	switch {
	case value.Kind() == reflect.Struct, isOrderedMapType(value.Type()):
		return encodeJSONObject(encoder, value)
	case value.Kind() == reflect.Slice:
		err := encoder.WriteToken(jsontext.BeginArray)
		for i := 0; i < value.Len() && err == nil; i++ {
			err = encodeJSON(encoder, value.Index(i))
		}
		return errors.Join(err, encoder.WriteToken(jsontext.EndArray))
	case value.Kind() == reflect.Bool:
		return encoder.WriteToken(jsontext.Bool(value.Bool()))
	case value.CanInt():
		return encoder.WriteToken(jsontext.Int(value.Int()))
	case value.CanFloat():
		return encoder.WriteToken(jsontext.Float(value.Float()))
	}
	return encoder.WriteToken(jsontext.String(value.String()))
}

// encodeJSONObject writes an OrderedMap, or the fields of a struct that are set.
func encodeJSONObject(encoder *jsontext.Encoder, value reflect.Value) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	encodeMember := func(key string, member reflect.Value) {
		if err == nil {
			err = errors.Join(encoder.WriteToken(jsontext.String(key)), encodeJSON(encoder, member))
		}
	}
	if value.Kind() == reflect.Slice {
		for i := range value.Len() {
			encodeMember(value.Index(i).FieldByName("Key").String(), value.Index(i).FieldByName("Value"))
		}
	} else {
		for _, field := range listYAMLFields(value.Type()) {
			if member := value.FieldByIndex(field.index); !member.IsZero() {
				encodeMember(field.name, member)
			}
		}
	}
	return errors.Join(err, encoder.WriteToken(jsontext.EndObject))
}
