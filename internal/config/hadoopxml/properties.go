package hadoopxml

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Property is a configuration key, its value, and the position of that value.
type Property struct {
	Key   string
	Value string // RawValue without surrounding whitespace.
	// RawValue is the untrimmed value. Whitespace is significant in an ACL, where " admins" names a group.
	RawValue string
	Position source.Position
	// IsDefault marks a value that a dump of a whole configuration lists as Hadoop's own default.
	IsDefault bool
}

// NewProperty returns a Property whose Value is rawValue without surrounding whitespace.
func NewProperty(key, rawValue string, position source.Position) Property {
	return Property{Key: key, Value: strings.TrimSpace(rawValue), RawValue: rawValue, Position: position}
}

// Properties is the equivalent of Hadoop's Configuration. Keys are ordered by their first occurrence. The zero value
// is an empty configuration.
//
// It tracks which keys have been read, so that unused keys can be reported. It is therefore not safe for concurrent
// use, except for concurrent calls of Clone.
type Properties struct {
	entries    []propertyEntry
	indexByKey map[string]int
	// Warnings reports XML content that has no effect, such as a value that is overridden later in the same file or
	// that follows a final value.
	Warnings []source.Warning
}

type propertyEntry struct {
	Property
	isFinal bool
	isRead  bool
}

// Set sets the value of key. It is for the user's explicit overrides, so it replaces even a final value.
func (p *Properties) Set(key, value string, position source.Position) {
	p.findOrCreateEntry(key).Property = NewProperty(key, value, position)
}

func (p *Properties) findOrCreateEntry(key string) *propertyEntry {
	index, ok := p.indexByKey[key]
	if !ok {
		if p.indexByKey == nil {
			p.indexByKey = map[string]int{}
		}
		index = len(p.entries)
		p.indexByKey[key] = index
		p.entries = append(p.entries, propertyEntry{})
	}
	return &p.entries[index]
}

// Get returns the property key with its ${variables} substituted, and whether it is set. It marks key and those
// variables as read.
func (p *Properties) Get(key string) (Property, bool) {
	index, ok := p.indexByKey[key]
	if !ok {
		return Property{Key: key}, false
	}
	p.entries[index].isRead = true
	return p.substituteVariables(index, true), true
}

// Peek is like Get, but marks nothing as read.
func (p *Properties) Peek(key string) (Property, bool) {
	index, ok := p.indexByKey[key]
	if !ok {
		return Property{Key: key}, false
	}
	return p.substituteVariables(index, false), true
}

// All iterates over the properties in order, with variables substituted. It marks nothing as read.
func (p *Properties) All() iter.Seq[Property] {
	return func(yield func(Property) bool) {
		for i := range p.entries {
			if !yield(p.substituteVariables(i, false)) {
				return
			}
		}
	}
}

// UnreadProperties returns, in order, the properties that Get has not marked as read, except Hadoop's defaults.
func (p *Properties) UnreadProperties() []Property {
	var unread []Property
	for i, entry := range p.entries {
		if !entry.isRead && !entry.IsDefault {
			unread = append(unread, p.substituteVariables(i, false))
		}
	}
	return unread
}

// IsRead reports whether Get has marked key as read.
func (p *Properties) IsRead(key string) bool {
	index, ok := p.indexByKey[key]
	return ok && p.entries[index].isRead
}

// Clone returns an independent copy.
func (p *Properties) Clone() *Properties {
	return &Properties{
		entries:    slices.Clone(p.entries),
		indexByKey: maps.Clone(p.indexByKey),
		Warnings:   slices.Clone(p.Warnings),
	}
}

// maxSubstitutions is Hadoop's limit on the substitutions in one value. It also terminates cyclic references.
const maxSubstitutions = 20

var variablePattern = regexp.MustCompile(`\$\{[^{}$ ]+\}`)

// substituteVariables returns the property at index with its variables substituted, innermost first. Like Hadoop's
// Configuration.substituteVars, it stops at the first undefined variable and leaves that one in the value.
func (p *Properties) substituteVariables(index int, markAsRead bool) Property {
	property := p.entries[index].Property
	text := property.RawValue
	for i := 0; i < maxSubstitutions && strings.Contains(text, "${"); i++ {
		match := variablePattern.FindStringIndex(text)
		if match == nil {
			break
		}
		reference := text[match[0]:match[1]]
		value, ok := p.lookUpVariable(reference[len("${"):len(reference)-len("}")], markAsRead)
		if !ok || strings.Contains(value, reference) || len(text)+len(value) > MaxFileBytes {
			break
		}
		text = text[:match[0]] + value + text[match[1]:]
	}
	property.RawValue = text
	property.Value = strings.TrimSpace(text)
	return property
}

// lookUpVariable returns the value of the variable name. ${env.NAME:-default} always evaluates to its default, because
// the environment of this process is not that of the cluster.
func (p *Properties) lookUpVariable(name string, markAsRead bool) (string, bool) {
	if index, ok := p.indexByKey[name]; ok {
		if markAsRead {
			p.entries[index].isRead = true
		}
		return p.entries[index].Value, true
	}
	if expression, ok := strings.CutPrefix(name, "env."); ok {
		_, defaultValue, hasDefault := strings.Cut(expression, "-")
		return defaultValue, hasDefault
	}
	return "", false
}
