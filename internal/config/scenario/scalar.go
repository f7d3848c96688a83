package scenario

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

func (d *decoder) decodeScalar(node *yaml.Node, target reflect.Value) error {
	if property, ok := target.Addr().Interface().(*PropertyValue); ok && node.Kind == yaml.SequenceNode {
		return property.decodeSequence(node.Content)
	}
	if node.Kind != yaml.ScalarNode {
		return errors.New("expected a single value, found a list or a mapping")
	}
	switch pointer := target.Addr().Interface().(type) {
	case *Path:
		*pointer = Path(source.ResolvePath(d.scenarioPath, node.Value))
	case *Expectation:
		*pointer = Expectation{Text: node.Value, Position: d.nodePosition(node)}
	case encoding.TextUnmarshaler:
		return pointer.UnmarshalText([]byte(node.Value))
	case enum:
		target.SetString(strings.ToLower(node.Value))
		if !slices.Contains(pointer.allowedValues(), target.String()) {
			suggestion := source.FormatSuggestion(node.Value, pointer.allowedValues())
			return fmt.Errorf("unknown value %q; %s", node.Value, suggestion)
		}
	case *bool:
		unquoted := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(node.Value)}
		if err := unquoted.Decode(pointer); err != nil {
			return fmt.Errorf("%q is neither true nor false", node.Value)
		}
	default:
		if target.Kind() != reflect.String {
			return decodeNumber(node.Value, target)
		}
		target.SetString(node.Value)
	}
	return nil
}

// decodeNumber parses text into an integer or floating-point target. Only an int32 may be negative: that is the type
// of an application's priority, the only signed number in a scenario.
func decodeNumber(text string, target reflect.Value) error {
	digits := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	if unsigned, err := strconv.ParseUint(digits, 10, 64); err == nil && target.CanUint() {
		target.SetUint(unsigned)
		return nil
	}
	number, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil || math.IsNaN(number):
		return fmt.Errorf("%q is not a number", text)
	case number < 0 && target.Kind() != reflect.Int32:
		return fmt.Errorf("%s cannot be negative", text)
	case math.Abs(number) > math.MaxInt32:
		return fmt.Errorf("%s is too large; the maximum is %d", text, math.MaxInt32)
	case target.CanFloat():
		target.SetFloat(number)
	case number != math.Trunc(number) || hasAmbiguousDot(digits):
		return fmt.Errorf("%s is not an integer", text)
	case target.CanUint():
		target.SetUint(uint64(number))
	default:
		target.SetInt(int64(number))
	}
	return nil
}

// hasAmbiguousDot reports whether digits has a dot that may be a thousands separator, as in 1.000.
func hasAmbiguousDot(digits string) bool {
	dotIndex := len(digits) - len(".000")
	return dotIndex > 0 && digits[dotIndex] == '.'
}

// decodeSequence converts a YAML sequence to Hadoop's comma-separated list. If the first element contains "=",
// the sequence is a resource vector such as [memory=1024,vcores=1], and its brackets are restored.
func (v *PropertyValue) decodeSequence(elements []*yaml.Node) error {
	parts := make([]string, len(elements))
	for i, element := range elements {
		if element.Kind != yaml.ScalarNode {
			return errors.New("expected a single value or a list of single values; enclose it in quotes")
		}
		parts[i] = element.Value
	}
	text := strings.Join(parts, ",")
	if len(parts) > 0 && strings.Contains(parts[0], "=") {
		text = "[" + text + "]"
	}
	*v = PropertyValue(text)
	return nil
}
