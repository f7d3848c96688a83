package scenario

import (
	"bytes"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

const yamlIndentWidth = 2

// EncodeYAML returns the document as the text of a scenario file, with one line per node group, application and fault.
func (d *Document) EncodeYAML() ([]byte, error) {
	// The YAML library needs about 30 kB of memory per list element when it encodes an entire document, so the two
	// lists that can be long are encoded one element at a time.
	skeleton := *d
	skeleton.Nodes = nil
	skeleton.Apps = nil
	text, err := skeleton.encodeWithFlowElements()
	if err != nil {
		return nil, err
	}
	text, err = insertListElements(text, "nodes", d.Nodes)
	if err != nil {
		return nil, err
	}
	return insertListElements(text, "apps", d.Apps)
}

// encodeWithFlowElements encodes d. It uses flow style for the mappings inside each top-level field except hadoop.
func (d *Document) encodeWithFlowElements() ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(d); err != nil {
		return nil, err
	}
	for i := 0; i < len(root.Content); i += 2 {
		if root.Content[i].Value == "hadoop" {
			continue
		}
		for _, element := range root.Content[i+1].Content {
			if element.Kind == yaml.MappingNode {
				element.Style = yaml.FlowStyle
			}
		}
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(yamlIndentWidth)
	encodeErr := encoder.Encode(&root)
	closeErr := encoder.Close()
	return text.Bytes(), errors.Join(encodeErr, closeErr)
}

// insertListElements replaces the top-level line "key: []" in text with a list that has one line per element.
func insertListElements[T any](text []byte, key string, elements []T) ([]byte, error) {
	if len(elements) == 0 {
		return text, nil
	}
	// The library offers flow style for a struct only through a field tag.
	type flowWrapper struct {
		Element T `yaml:"item,flow"`
	}
	list := []byte("\n" + key + ":\n")
	for _, element := range elements {
		line, err := yaml.Marshal(flowWrapper{Element: element})
		if err != nil {
			return nil, err
		}
		list = append(list, "  -"...)
		list = append(list, line[len("item:"):]...)
	}
	// A temporary leading newline lets the placeholder match on the first line too.
	text = slices.Concat([]byte("\n"), text)
	text = bytes.Replace(text, []byte("\n"+key+": []\n"), list, 1)
	return text[1:], nil
}

// MarshalYAML implements yaml.Marshaler. It encodes m as a mapping and preserves its order.
func (m OrderedMap[V]) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range m {
		var key, value yaml.Node
		key.SetString(entry.Key)
		if err := value.Encode(entry.Value); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, &key, &value)
	}
	return mapping, nil
}

// MarshalYAML implements yaml.Marshaler. It leaves numbers and Booleans unquoted, as in a handwritten file.
func (v PropertyValue) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: string(v)}
	switch node.ShortTag() {
	case "!!int", "!!float", "!!bool":
		return node, nil
	}
	return string(v), nil
}
