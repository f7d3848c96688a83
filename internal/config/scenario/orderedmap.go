package scenario

import (
	"reflect"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// OrderedMap is a YAML mapping with user-defined keys. It preserves the order and the positions of its entries.
type OrderedMap[V any] []Entry[V]

// Entry is one key and value of an OrderedMap.
type Entry[V any] struct {
	Key      string
	Value    V
	Position source.Position
}

// The indexes of the fields of Entry, for reflection.
const (
	entryKeyField = iota
	entryValueField
	entryPositionField
)

// orderedMapMarker is implemented by every instantiation of OrderedMap, so that reflection can identify them.
type orderedMapMarker interface{ isOrderedMap() }

func (OrderedMap[V]) isOrderedMap() {}

func isOrderedMapType(valueType reflect.Type) bool {
	return valueType.Kind() == reflect.Slice && valueType.Implements(reflect.TypeFor[orderedMapMarker]())
}

// initializeMapEntry sets the key and position of entry, which is an Entry of any type, and returns its Value field.
func initializeMapEntry(entry reflect.Value, key string, position source.Position) reflect.Value {
	entry.Field(entryKeyField).SetString(key)
	entry.Field(entryPositionField).Set(reflect.ValueOf(position))
	return entry.Field(entryValueField)
}

// findIndex returns the index of key, or -1.
func (m OrderedMap[V]) findIndex(key string) int {
	return slices.IndexFunc(m, func(entry Entry[V]) bool { return entry.Key == key })
}

func (m OrderedMap[V]) hasKey(key string) bool { return m.findIndex(key) >= 0 }

// Get returns the value of key, and whether m contains key.
func (m OrderedMap[V]) Get(key string) (value V, ok bool) {
	if index := m.findIndex(key); index >= 0 {
		return m[index].Value, true
	}
	return value, false
}

// withEntry returns a copy of m in which key has the given value and position. A new key is appended.
func (m OrderedMap[V]) withEntry(key string, value V, position source.Position) OrderedMap[V] {
	entry := Entry[V]{Key: key, Value: value, Position: position}
	index := m.findIndex(key)
	if index < 0 {
		return append(slices.Clip(m), entry)
	}
	clone := slices.Clone(m)
	clone[index] = entry
	return clone
}

// withoutKey returns a copy of m that does not contain key.
func (m OrderedMap[V]) withoutKey(key string) OrderedMap[V] {
	return slices.DeleteFunc(slices.Clone(m), func(entry Entry[V]) bool { return entry.Key == key })
}

// Keys returns the keys in order.
func (m OrderedMap[V]) Keys() []string {
	keys := make([]string, len(m))
	for i, entry := range m {
		keys[i] = entry.Key
	}
	return keys
}
