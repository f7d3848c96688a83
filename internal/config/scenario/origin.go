package scenario

import (
	"reflect"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Origin records the source positions of a YAML mapping and its fields. Every struct that represents a mapping
// embeds it.
type Origin struct {
	startPosition source.Position
	// fieldPositions omits the fields at startPosition. If a field occurs more than once, its last entry applies.
	fieldPositions []fieldPosition
	// isAdded marks an entry of apps or nodes that was added during a run.
	isAdded bool
}

type fieldPosition struct {
	fieldName string
	position  source.Position
}

// originProvider is implemented by pointers to the structs that embed Origin.
type originProvider interface{ embeddedOrigin() *Origin }

// NewOrigin returns the Origin of a struct that is constructed in code from the input at position.
func NewOrigin(position source.Position) Origin { return Origin{startPosition: position} }

func (o *Origin) embeddedOrigin() *Origin { return o }

// findOrigin returns the Origin that the addressable struct value embeds, or nil if it has none.
func findOrigin(value reflect.Value) *Origin {
	if provider, ok := value.Addr().Interface().(originProvider); ok {
		return provider.embeddedOrigin()
	}
	return nil
}

// FieldPosition returns the position of the field with the YAML key fieldName, or the start of the mapping if that
// field is not set.
func (o *Origin) FieldPosition(fieldName string) source.Position {
	for _, field := range slices.Backward(o.fieldPositions) {
		if field.fieldName == fieldName {
			return field.position
		}
	}
	return o.startPosition
}

// recordFieldPosition never writes to the existing backing array of fieldPositions, because shallow copies of
// a document share it.
func (o *Origin) recordFieldPosition(fieldName string, position source.Position) {
	if o.startPosition == (source.Position{}) {
		o.startPosition = position
	}
	if position != o.startPosition {
		field := fieldPosition{fieldName: fieldName, position: position}
		o.fieldPositions = append(slices.Clip(o.fieldPositions), field)
	}
}

// newFieldError returns an input error at the position of the field fieldName.
func (o *Origin) newFieldError(fieldName, format string, args ...any) error {
	return source.Errorf(o.FieldPosition(fieldName), format, args...)
}
