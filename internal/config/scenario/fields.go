package scenario

import (
	"reflect"
	"strings"
	"sync"
)

// yamlField maps a key of a YAML mapping to a struct field.
type yamlField struct {
	name      string // The YAML key.
	index     []int  // The argument for reflect.Value.FieldByIndex.
	valueType reflect.Type
}

type yamlFields []yamlField

// yamlFieldCache maps a reflect.Type to its yamlFields.
var yamlFieldCache sync.Map

// listYAMLFields returns the fields of one of the document's struct types, including those of its inlined structs.
func listYAMLFields(structType reflect.Type) yamlFields {
	if cached, ok := yamlFieldCache.Load(structType); ok {
		return cached.(yamlFields)
	}
	var fields yamlFields
	for _, field := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if name != "" && name != "-" {
			fields = append(fields, yamlField{name: name, index: field.Index, valueType: field.Type})
		}
	}
	yamlFieldCache.Store(structType, fields)
	return fields
}

func (f yamlFields) findByName(name string) (yamlField, bool) {
	for _, field := range f {
		if field.name == name {
			return field, true
		}
	}
	return yamlField{}, false
}

func (f yamlFields) listNames() []string {
	names := make([]string, len(f))
	for i, field := range f {
		names[i] = field.name
	}
	return names
}
