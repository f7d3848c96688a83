package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// queuesPathPrefix starts the key of an override that addresses a queue by its path.
const queuesPathPrefix = "queues."

// override is one --set flag, or one entry of a fault's set field.
type override struct {
	key      string // A Hadoop property key, or a dotted path into the document.
	value    string // YAML text.
	position source.Position
}

// parseOverride parses the KEY=VALUE argument of --set.
func parseOverride(flagValue string) (override, error) {
	position := source.Position{File: "--set " + flagValue}
	key, value, hasSeparator := strings.Cut(flagValue, "=")
	key = strings.TrimSpace(key)
	if !hasSeparator || key == "" {
		return override{}, source.Errorf(position, "expected KEY=VALUE, for example network.drop=5%%")
	}
	if !utf8.ValidString(flagValue) {
		return override{}, source.Errorf(position, "is not valid UTF-8")
	}
	return override{key: key, value: value, position: position}, nil
}

// parseValue parses the value as YAML. It returns a string node if the value is not valid YAML, such as *, or if
// expectString is set and the value parses as a mapping.
func (o override) parseValue(expectString bool) *yaml.Node {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(o.value), &document)
	if err == nil && len(document.Content) == 1 {
		if node := document.Content[0]; !expectString || node.Kind != yaml.MappingNode {
			return node
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: o.value}
}

func (o override) isNull() bool { return isNullNode(o.parseValue(true)) }

// isHadoopPropertyKey reports whether the key of an override is a Hadoop property, rather than a path into
// the document.
func isHadoopPropertyKey(key string) bool {
	prefix, suffix, _ := strings.Cut(key, ".")
	if suffix == "" {
		return false
	}
	if prefix == "hadoop" {
		fieldName, _, _ := strings.Cut(suffix, ".")
		_, isField := listYAMLFields(reflect.TypeFor[Hadoop]()).findByName(fieldName)
		return !isField
	}
	return prefix == "yarn" || prefix == "yarnlab" || prefix == "mapreduce"
}

// documentEditor applies overrides to a shallow copy of a document. It clones each slice before modifying it
// (copy-on-write), so the copy is cheap and the original is not modified.
//
// In its methods, name identifies the current value in error messages.
type documentEditor struct {
	Document
	scenarioPath   string // The file against which each Path is resolved.
	queueOverrides []queueOverride
}

func (e *documentEditor) applyOverride(change override) error {
	path := change.key
	if isHadoopPropertyKey(path) {
		path = propertyPathPrefix + path
	}
	if queueKey, ok := strings.CutPrefix(path, queuesPathPrefix); ok {
		return e.applyQueueOverride(queueKey, change)
	}
	return e.setNestedValue(reflect.ValueOf(&e.Document).Elem(), path, documentName, change)
}

// setNestedValue stores the value of change at the dotted path relative to parent.
func (e *documentEditor) setNestedValue(parent reflect.Value, path, name string, change override) error {
	switch {
	case path == "":
		return e.decodeOverride(parent, name, change)
	case isOrderedMapType(parent.Type()):
		// Map keys can contain dots, so the entire remaining path is the key.
		return e.setMapEntry(parent, path, change)
	case parent.Kind() == reflect.Slice:
		return e.setListElements(parent, path, name, change)
	case parent.Kind() == reflect.Pointer && parent.Type().Elem().Kind() == reflect.Struct:
		clonePointee(parent)
		return e.setNestedValue(parent.Elem(), path, name, change)
	}
	if alternatives, isVariable := parent.Addr().Interface().(variable); isVariable {
		familyName, _, _ := strings.Cut(path, ".")
		return e.setNestedValue(prepareDistribution(alternatives, familyName), path, name, change)
	}
	origin := findOrigin(parent)
	if origin == nil {
		return source.Errorf(change.position, "%s is a single value and has no field %s", name, path)
	}
	fieldName, remainingPath, _ := strings.Cut(path, ".")
	fields := listYAMLFields(parent.Type())
	field, ok := fields.findByName(fieldName)
	if !ok {
		return source.WrapWithPosition(change.position, newUnknownFieldError(fieldName, name, fields))
	}
	origin.recordFieldPosition(fieldName, change.position)
	return e.setNestedValue(parent.FieldByIndex(field.index), remainingPath, fieldName, change)
}

// decodeOverride replaces target with the value of change.
func (e *documentEditor) decodeOverride(target reflect.Value, name string, change override) error {
	isString := target.Kind() == reflect.String
	if strings.TrimSpace(change.value) == "" && !isString {
		return source.Errorf(change.position, "%s has no value; to restore its default, set it to null", name)
	}
	valueDecoder := decoder{
		inputPosition:   change.position,
		scenarioPath:    e.scenarioPath,
		remainingValues: baseValueBudget,
	}
	return valueDecoder.decodeValue(change.parseValue(isString), target, name)
}

// setMapEntry sets key in orderedMap, or deletes it if the value of change is null.
func (e *documentEditor) setMapEntry(orderedMap reflect.Value, key string, change override) error {
	cloneSlice(orderedMap)
	index := 0
	for index < orderedMap.Len() && orderedMap.Index(index).Field(entryKeyField).String() != key {
		index++
	}
	if index == orderedMap.Len() {
		appendZeroElement(orderedMap)
	}
	if change.isNull() {
		deleteElement(orderedMap, index)
		return nil
	}
	value := initializeMapEntry(orderedMap.Index(index), key, change.position)
	return e.decodeOverride(value, key, change)
}

// setListElements applies change to the elements of list that the start of path selects. If path ends there and
// the value of change is null, it deletes them.
func (e *documentEditor) setListElements(list reflect.Value, path, name string, change override) error {
	cloneSlice(list)
	indexes, remainingPath, err := selectListElements(list, path, name)
	if err != nil {
		return source.WrapWithPosition(change.position, err)
	}
	for _, index := range slices.Backward(indexes) { // A deletion must not shift the indexes still to be visited.
		if index == list.Len() {
			appendZeroElement(list)
		}
		if remainingPath == "" && change.isNull() {
			deleteElement(list, index)
		} else if err := e.setNestedValue(list.Index(index), remainingPath, name, change); err != nil {
			return err
		}
	}
	return nil
}

// selectListElements interprets the start of path as * for all elements, as an element's name, or as a 0-based index.
// Names can contain dots, so the longest matching name is used. The index list.Len() at the end of path denotes a new
// element.
func selectListElements(list reflect.Value, path, listName string) (indexes []int, remainingPath string, err error) {
	selector, remainingPath, _ := strings.Cut(path, ".")
	var elementNames []string
	longestMatch := ""
	for i := range list.Len() {
		elementName := findElementName(list.Index(i))
		if elementName != "" {
			elementNames = append(elementNames, elementName)
		}
		if selector == "*" {
			indexes = append(indexes, i)
		} else if len(elementName) > len(longestMatch) && strings.HasPrefix(path+".", elementName+".") {
			indexes = []int{i}
			longestMatch = elementName
			remainingPath = strings.TrimPrefix(path[len(elementName):], ".")
		}
	}
	if indexes != nil {
		return indexes, remainingPath, nil
	}
	index, err := strconv.Atoi(selector)
	isIndex := err == nil
	switch {
	case isIndex && (index >= 0 && index < list.Len() || index == list.Len() && remainingPath == ""):
		return []int{index}, remainingPath, nil
	case isIndex || len(elementNames) == 0:
		return nil, "", fmt.Errorf("%s has no entry %s: its length is %d, and indexes start at 0",
			listName, selector, list.Len())
	}
	suggestion := source.FormatSuggestion(selector, elementNames)
	return nil, "", fmt.Errorf("%s has no entry named %s; %s", listName, selector, suggestion)
}

// findElementName returns the Name field of element, or "" if it has none.
func findElementName(element reflect.Value) string {
	if element.Kind() == reflect.Struct {
		if name := element.FieldByName("Name"); name.IsValid() {
			return name.String()
		}
	}
	return ""
}

// cloneSlice replaces slice with a copy that has capacity for one more element.
func cloneSlice(slice reflect.Value) {
	slice.Set(reflect.AppendSlice(reflect.MakeSlice(slice.Type(), 0, slice.Len()+1), slice))
}

// clonePointee makes pointer refer to a copy of its value, or to a zero value if it is nil.
func clonePointee(pointer reflect.Value) {
	clone := reflect.New(pointer.Type().Elem())
	if !pointer.IsNil() {
		clone.Elem().Set(pointer.Elem())
	}
	pointer.Set(clone)
}

func appendZeroElement(slice reflect.Value) {
	slice.Set(reflect.Append(slice, reflect.Zero(slice.Type().Elem())))
}

func deleteElement(slice reflect.Value, index int) {
	slice.Set(reflect.AppendSlice(slice.Slice(0, index), slice.Slice(index+1, slice.Len())))
}
