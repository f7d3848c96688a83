package hadoopxml

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// LoadFile reads the <configuration> file name and merges it with AddConfiguration.
func (p *Properties) LoadFile(files *source.FileSet, name string) error {
	root, err := ReadFile(files, name)
	if err != nil {
		return err
	}
	return p.AddConfiguration(root)
}

// AddConfiguration merges the <configuration> element root into p, like Hadoop's Configuration.addResource: the last
// value of a key takes precedence unless an earlier one is final, and a property with an empty value has no effect.
func (p *Properties) AddConfiguration(root *Element) error {
	if root.Name != "configuration" {
		return source.Errorf(root.Position,
			"not a Hadoop configuration: the root element is <%s>, expected <configuration>", root.Name)
	}
	for _, child := range root.Children {
		switch child.Name {
		case "configuration":
			if err := p.AddConfiguration(child); err != nil {
				return err
			}
		case "property":
			p.addProperty(child)
		default:
			p.addWarning(child.Position, "<%s> is not a <property>, and is ignored", child.Name)
		}
	}
	return nil
}

func (p *Properties) addProperty(element *Element) {
	key, _ := findPropertyField(element, "name")
	value, position := findPropertyField(element, "value")
	final, _ := findPropertyField(element, "final")
	key = strings.TrimSpace(key)
	if key == "" {
		p.addWarning(element.Position, "this <property> has no <name>, and is ignored")
		return
	}
	if value == "" {
		if element.FindChild("value") == nil {
			p.addWarning(element.Position, "%s has no <value>, and is ignored", key)
		}
		return
	}

	entry := p.findOrCreateEntry(key)
	isDefault := isHadoopDefault(element)
	if isDefault && entry.Key != "" && !entry.IsDefault {
		return
	}
	isConflict := entry.Key != "" && entry.Value != strings.TrimSpace(value)
	switch {
	case isConflict && entry.isFinal:
		p.addWarning(position, "%s is final at %s, so this value is ignored", key, entry.Position)
	case isConflict && entry.Position.File == position.File:
		p.addWarning(position, "%s is set twice: this value overrides the one on line %d", key, entry.Position.Line)
	}
	if !entry.isFinal {
		entry.Property = NewProperty(key, value, position)
		entry.IsDefault = isDefault
		entry.isFinal = final == "true"
	}
}

// isHadoopDefault reports whether a <property> of a daemon's /conf page comes from a file such as yarn-default.xml.
func isHadoopDefault(property *Element) bool {
	resource, _ := findPropertyField(property, "source")
	return strings.HasSuffix(strings.TrimSpace(resource), "-default.xml")
}

// findPropertyField returns the text and position of the field name of a <property>. Hadoop accepts a field as
// a child element or as an attribute.
func findPropertyField(property *Element, name string) (string, source.Position) {
	if child := property.FindChild(name); child != nil {
		return child.Text, child.Position
	}
	return property.Attributes[name], property.Position
}

func (p *Properties) addWarning(position source.Position, format string, args ...any) {
	p.Warnings = append(p.Warnings, source.Warningf(position, format, args...))
}

// WriteConfiguration writes properties to w as a <configuration> file.
func WriteConfiguration(w io.Writer, properties []Property) error {
	type xmlProperty struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var configuration struct {
		XMLName    xml.Name      `xml:"configuration"`
		Properties []xmlProperty `xml:"property"`
	}
	for _, property := range properties {
		encoded := xmlProperty{Name: property.Key, Value: property.Value}
		configuration.Properties = append(configuration.Properties, encoded)
	}
	text, err := xml.MarshalIndent(configuration, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}
