package scenario

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	// A text may expand, through YAML aliases, to baseValueBudget values plus valueBudgetPerByte for each of its bytes.
	baseValueBudget    = 1_000_000
	valueBudgetPerByte = 10
	// maxMergeDepth limits the nesting of YAML merge keys (<<).
	maxMergeDepth = 32
	// documentName is the name of the top-level mapping in error messages.
	documentName = "a scenario"
)

// decoder populates the document types from YAML nodes. Unlike the decoder of the YAML library, it records
// the position of each value and reports errors in terms of the scenario format.
//
// In its methods, target is the addressable value to populate, and name identifies that value in error messages.
type decoder struct {
	inputPosition   source.Position // The file, or the override that contains the YAML text.
	hasLineNumbers  bool            // The nodes' line numbers refer to inputPosition.File.
	scenarioPath    string          // The file against which each Path is resolved.
	remainingValues int             // The remaining budget, which limits the expansion of aliases.
}

// keyValuePair is one entry of a YAML mapping.
type keyValuePair struct{ key, value *yaml.Node }

func (d *decoder) nodePosition(node *yaml.Node) source.Position {
	if d.hasLineNumbers {
		return source.Position{File: d.inputPosition.File, Line: node.Line}
	}
	return d.inputPosition
}

func isNullNode(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func newAliasExpansionError(position source.Position) error {
	return source.Errorf(position, "aliases expand to too many values")
}

// decodeValue replaces target with the value of node.
func (d *decoder) decodeValue(node *yaml.Node, target reflect.Value, name string) error {
	position := d.nodePosition(node)
	d.remainingValues--
	if d.remainingValues < 0 {
		return newAliasExpansionError(position)
	}
	node = resolveAlias(node)
	target.SetZero()
	target = selectAlternative(target, node)
	_, isTextUnmarshaler := target.Addr().Interface().(encoding.TextUnmarshaler)
	isRecord := target.Kind() == reflect.Struct && !isTextUnmarshaler
	if isNullNode(node) {
		// A list or mapping is legitimately empty when all its lines are commented out. An empty scalar is probably
		// an unfinished edit.
		if node.Value == "" && !isRecord && target.Kind() != reflect.Slice {
			return source.Errorf(position, "%s has no value; omit it to use the default", name)
		}
		return nil
	}
	switch {
	case target.Kind() == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return d.decodeValue(node, target.Elem(), name)
	case isOrderedMapType(target.Type()):
		return d.decodeOrderedMap(node, target, name)
	case target.Kind() == reflect.Slice:
		return d.decodeList(node, target, name)
	case isRecord:
		return d.decodeStruct(node, target, name)
	}
	if err := d.decodeScalar(node, target); err != nil {
		return source.Errorf(position, "%s: %w", name, err)
	}
	return nil
}

// decodeList treats a node that is not a sequence as a list of one element.
func (d *decoder) decodeList(node *yaml.Node, target reflect.Value, name string) error {
	elements := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		elements = node.Content
	}
	target.Set(reflect.MakeSlice(target.Type(), len(elements), len(elements)))
	for i, element := range elements {
		if isNullNode(element) {
			return source.Errorf(d.nodePosition(element), "%s has an empty entry", name)
		}
		if err := d.decodeValue(element, target.Index(i), name); err != nil {
			return err
		}
	}
	return nil
}

// decodeStruct also records the position of each field in the Origin of target.
func (d *decoder) decodeStruct(node *yaml.Node, target reflect.Value, name string) error {
	pairs, err := d.flattenMapping(node, name, 0)
	if err != nil {
		return err
	}
	fields := listYAMLFields(target.Type())
	origin := findOrigin(target)
	origin.startPosition = d.nodePosition(node)
	for _, pair := range pairs {
		keyPosition := d.nodePosition(pair.key)
		field, ok := fields.findByName(pair.key.Value)
		if !ok {
			return source.WrapWithPosition(keyPosition, newUnknownFieldError(pair.key.Value, name, fields))
		}
		origin.recordFieldPosition(field.name, keyPosition)
		if err := d.decodeValue(pair.value, target.FieldByIndex(field.index), field.name); err != nil {
			return err
		}
	}
	return nil
}

func newUnknownFieldError(fieldName, parentName string, fields yamlFields) error {
	if strings.Contains(fieldName, ":") {
		return fmt.Errorf("unknown field %q in %s; add a space after the colon", fieldName, parentName)
	}
	suggestion := source.FormatSuggestion(fieldName, fields.listNames())
	return fmt.Errorf("unknown field %q in %s; %s", fieldName, parentName, suggestion)
}

func (d *decoder) decodeOrderedMap(node *yaml.Node, target reflect.Value, name string) error {
	pairs, err := d.flattenMapping(node, name, 0)
	if err != nil {
		return err
	}
	target.Set(reflect.MakeSlice(target.Type(), len(pairs), len(pairs)))
	for i, pair := range pairs {
		key := pair.key.Value
		keyPosition := d.nodePosition(pair.key)
		value := initializeMapEntry(target.Index(i), key, keyPosition)
		if isNullNode(pair.value) && !isOrderedMapType(value.Type()) {
			return source.Errorf(keyPosition, "%s has no value; write KEY: VALUE, with a space after the colon", key)
		}
		if err := d.decodeValue(pair.value, value, key); err != nil {
			return err
		}
	}
	return nil
}

// flattenMapping returns the mapping's own pairs, followed by the pairs of its merge keys (<<) that it does not
// override. mergeDepth is the number of merge keys that led to node.
func (d *decoder) flattenMapping(node *yaml.Node, name string, mergeDepth int) ([]keyValuePair, error) {
	node = resolveAlias(node)
	d.remainingValues -= len(node.Content)
	if d.remainingValues < 0 || mergeDepth > maxMergeDepth {
		return nil, newAliasExpansionError(d.nodePosition(node))
	}
	if node.Kind != yaml.MappingNode {
		return nil, source.Errorf(d.nodePosition(node), "%s must be a mapping of KEY: VALUE pairs", name)
	}
	pairs := make([]keyValuePair, 0, len(node.Content)/2)
	lineByKey := map[string]int{}
	var mergedNodes []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		value := node.Content[i+1]
		firstLine, isDuplicate := lineByKey[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, source.Errorf(d.nodePosition(key), "a key in %s is not a scalar", name)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			mergedNodes = append(mergedNodes, value.Content...)
		case key.Tag == "!!merge":
			mergedNodes = append(mergedNodes, value)
		case isDuplicate:
			return nil, source.Errorf(d.nodePosition(key), "%s is set twice, first on line %d", key.Value, firstLine)
		default:
			lineByKey[key.Value] = key.Line
			pairs = append(pairs, keyValuePair{key: key, value: value})
		}
	}
	for _, mergedNode := range mergedNodes {
		mergedPairs, err := d.flattenMapping(mergedNode, name, mergeDepth+1)
		if err != nil {
			return nil, err
		}
		for _, pair := range mergedPairs {
			if _, isOverridden := lineByKey[pair.key.Value]; !isOverridden {
				lineByKey[pair.key.Value] = pair.key.Line
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs, nil
}
