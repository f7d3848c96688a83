package restapi

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
)

// maxExactInteger is the magnitude up to which a float64 represents every integer.
const maxExactInteger = 1 << 53

// Value is a dynamically typed value from a JSON response, an XML response or a log line. The set of fields
// differs between Hadoop releases, so its accessors return a zero value for a missing field.
type Value struct {
	data any // In the representation of encoding/json. Nil for a missing value.
}

// NewValue returns the value of data, which is in the representation of encoding/json.
func NewValue(data any) Value { return Value{data: data} }

// IsPresent reports whether v is neither missing nor null.
func (v Value) IsPresent() bool { return v.data != nil }

// IsEmpty reports whether v is missing, "", or an object or array without content.
func (v Value) IsEmpty() bool {
	array, _ := v.data.([]any)
	object, _ := v.data.(map[string]any)
	return len(array)+len(object) == 0 && v.FormatScalar() == ""
}

// FindField returns the field name, which is missing if v is not an object.
func (v Value) FindField(name string) Value {
	object, _ := v.data.(map[string]any)
	return Value{data: object[name]}
}

// HasField reports whether v is an object in which the field name is present.
func (v Value) HasField(name string) bool { return v.FindField(name).IsPresent() }

// FormatScalar returns a string, number or Boolean as trimmed, valid UTF-8. It returns "" for any other value.
func (v Value) FormatScalar() string {
	switch scalar := v.data.(type) {
	case string:
		return strings.ToValidUTF8(strings.TrimSpace(scalar), "?")
	case float64:
		return strconv.FormatFloat(scalar, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(scalar)
	}
	return ""
}

// StringField returns the field name as by FormatScalar.
func (v Value) StringField(name string) string { return v.FindField(name).FormatScalar() }

// FloatField returns 0 unless the field is a positive number. In particular, it maps Hadoop's -1 for "none" to 0.
func (v Value) FloatField(name string) float64 {
	number, err := strconv.ParseFloat(v.StringField(name), 64)
	if err == nil && number > 0 && number < maxExactInteger {
		return number
	}
	return 0
}

// IntField is FloatField, rounded to an integer.
func (v Value) IntField(name string) int64 { return int64(math.Round(v.FloatField(name))) }

// ResourceField returns a field of the type ResourceInfo.
func (v Value) ResourceField(name string) record.Resource {
	resource := v.FindField(name)
	return record.Resource{MemoryMB: resource.IntField("memory"), VCores: resource.IntField("vCores")}
}

// ListField returns the elements of an array field. Any other value counts as a list of one element, because Hadoop
// omits the brackets around a single element.
func (v Value) ListField(name string) []Value { return v.FindField(name).listElements() }

func (v Value) listElements() (elements []Value) {
	array, isArray := v.data.([]any)
	if !isArray && v.IsPresent() {
		return []Value{v}
	}
	for _, element := range array {
		elements = append(elements, Value{data: element})
	}
	return elements
}

// ListFieldNames returns the sorted keys of an object.
func (v Value) ListFieldNames() []string {
	object, _ := v.data.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}

// convertXMLElement returns the representation that the same response has in JSON. Repeated child elements become
// an array.
func convertXMLElement(element *hadoopxml.Element) any {
	if len(element.Children) == 0 {
		return element.Text
	}
	object := map[string]any{}
	for name, value := range element.Attributes {
		object[name] = value
	}
	for _, child := range element.Children {
		value := convertXMLElement(child)
		switch existing := object[child.Name].(type) {
		case nil:
			object[child.Name] = value
		case []any:
			object[child.Name] = append(existing, value)
		default:
			object[child.Name] = []any{existing, value}
		}
	}
	return object
}
