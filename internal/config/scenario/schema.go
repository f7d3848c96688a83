package scenario

import (
	_ "embed" // For descriptionsYAML.
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// The unanchored regular expressions of a Duration and a Memory.
const (
	durationSchemaPattern = `(0|([0-9.]+ *(ms|s|min|m|h|d) *)+)`
	memorySchemaPattern   = `[0-9.]+ *[KMGTPkmgtp][iI]?[Bb]?`
)

//go:embed descriptions.yaml
var descriptionsYAML []byte

type jsonSchema = map[string]any

// schemaGenerator derives a JSON Schema from the document types by reflection.
type schemaGenerator struct {
	descriptions map[string]map[string]string // By Go type name and YAML key.
}

func newSchemaGenerator() (generator schemaGenerator) {
	if err := yaml.Unmarshal(descriptionsYAML, &generator.descriptions); err != nil {
		panic(fmt.Sprintf("parsing the embedded descriptions.yaml: %v", err))
	}
	return generator
}

// GenerateJSONSchema returns the JSON Schema of the scenario format, which editors use for completion and validation.
func GenerateJSONSchema() []byte {
	root := newSchemaGenerator().buildSchema(reflect.TypeFor[Document]())
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "yarnlab scenario"
	text, _ := json.MarshalIndent(root, "", "  ") // Maps, slices and basic types cannot fail to marshal.
	return append(text, '\n')
}

func (g schemaGenerator) buildSchema(valueType reflect.Type) jsonSchema {
	if valueType.Kind() == reflect.Pointer {
		valueType = valueType.Elem()
	}
	switch pointer := reflect.New(valueType).Interface().(type) {
	case *PropertyValue:
		return jsonSchema{"type": []string{"string", "number", "boolean", "array"}}
	case variable:
		fixed, random := pointer.listAlternatives()
		return jsonSchema{"anyOf": []jsonSchema{g.buildSchema(fixed.Type()), g.buildSchema(random.Type())}}
	case enum:
		return jsonSchema{"enum": pointer.allowedValues()}
	case encoding.TextUnmarshaler:
		return buildTextSchema(pointer)
	}
	switch {
	case isOrderedMapType(valueType):
		entrySchema := g.buildSchema(valueType.Elem().Field(entryValueField).Type)
		return jsonSchema{"type": []string{"object", "null"}, "additionalProperties": entrySchema}
	case valueType.Kind() == reflect.Slice && valueType.Elem().Kind() == reflect.String:
		return jsonSchema{"type": []string{"array", "string"}, "items": g.buildSchema(valueType.Elem())}
	case valueType.Kind() == reflect.Slice:
		return jsonSchema{"type": "array", "items": g.buildSchema(valueType.Elem())}
	case valueType.Kind() == reflect.Struct:
		return g.buildStructSchema(valueType)
	case valueType.Kind() == reflect.String:
		return jsonSchema{"type": []string{"string", "number"}}
	case valueType.Kind() == reflect.Bool:
		return jsonSchema{"type": "boolean"}
	case valueType.Kind() == reflect.Float64:
		return jsonSchema{"type": "number"}
	}
	return jsonSchema{"type": "integer"}
}

func (g schemaGenerator) buildStructSchema(structType reflect.Type) jsonSchema {
	properties := jsonSchema{}
	for _, field := range listYAMLFields(structType) {
		property := g.buildSchema(field.valueType)
		property["description"] = g.findDescription(structType, field)
		switch field.name {
		case "kind": // Not an enum, because users can register custom kinds.
			property["examples"] = am.KindNames()
		case "messages":
			property["items"] = jsonSchema{"enum": messages.ListTopicNames()}
		}
		properties[field.name] = property
	}
	return jsonSchema{"type": "object", "properties": properties, "additionalProperties": false}
}

// findDescription looks up field under the type that declares it: structType, or a struct that it inlines.
func (g schemaGenerator) findDescription(structType reflect.Type, field yamlField) string {
	declaringType := structType
	for _, index := range field.index[:len(field.index)-1] {
		declaringType = declaringType.Field(index).Type
	}
	typeName, _, _ := strings.Cut(declaringType.Name(), "[") // Without type arguments.
	return g.descriptions[typeName][field.name]
}

func buildTextSchema(pointer encoding.TextUnmarshaler) jsonSchema {
	switch pointer.(type) {
	case *Duration: // Only 0 needs no unit.
		pattern := "^" + durationSchemaPattern + "$"
		return jsonSchema{"type": []string{"string", "integer"}, "pattern": pattern, "maximum": 0}
	case *DurationRange, *DelayRange:
		pattern := "^" + durationSchemaPattern + `( *\.\. *` + durationSchemaPattern + ")?$"
		return jsonSchema{"type": []string{"string", "integer"}, "pattern": pattern, "maximum": 0}
	case *Memory:
		return jsonSchema{"type": "string", "pattern": "^" + memorySchemaPattern + "$"}
	case *DataRate:
		return jsonSchema{"type": "string", "pattern": "^" + memorySchemaPattern + "(/s)?$"}
	case *Percent:
		return jsonSchema{"type": []string{"string", "number"}, "pattern": "^[0-9.]+ *%$", "minimum": 0, "maximum": 1}
	}
	return jsonSchema{"type": "string"}
}
