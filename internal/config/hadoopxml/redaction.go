package hadoopxml

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

// readAttributes are the attributes that yarnlab reads outside a <property>.
var readAttributes = []string{"name", "type", "create", "queue", "href"}

// RegisterRedactor makes the redacted copy of the file name an XML file, with the content that loadRoot returns. If
// that fails, the copy is empty: a scenario can be valid although an allocation file that it does not use is not.
func RegisterRedactor(files *source.FileSet, name string, loadRoot func() (*Element, error)) {
	files.SetRedactor(name, func(w io.Writer, allowList source.AllowList) error {
		var text string
		if root, err := loadRoot(); err == nil {
			text = FormatPreservingLines(RedactElement(root, allowList))
		}
		_, err := io.WriteString(w, text)
		return err
	})
}

// RedactElement returns a copy of element in which source.RedactedValue replaces each value that allowList does not
// allow. Names and positions are kept, so the copy causes the same warnings.
func RedactElement(element *Element, allowList source.AllowList) *Element {
	if element.Name == "property" {
		return redactProperty(element, allowList)
	}
	redacted := &Element{Name: element.Name, Attributes: maps.Clone(element.Attributes), Position: element.Position}
	maps.DeleteFunc(redacted.Attributes, func(name, _ string) bool { return !slices.Contains(readAttributes, name) })
	redacted.Text = element.Text
	if strings.TrimSpace(element.Text) != "" && !allowList.AllowsElement(element.Name) {
		redacted.Text = source.RedactedValue
	}
	for _, child := range element.Children {
		redacted.Children = append(redacted.Children, RedactElement(child, allowList))
	}
	return redacted
}

// redactProperty keeps only the fields that addProperty reads.
func redactProperty(property *Element, allowList source.AllowList) *Element {
	redacted := &Element{Name: property.Name, Position: property.Position}
	key, _ := findPropertyField(property, "name")
	for _, fieldName := range []string{"name", "value", "final", "source"} {
		text, position := findPropertyField(property, fieldName)
		isAbsent := text == "" && property.FindChild(fieldName) == nil
		switch {
		case isAbsent, fieldName == "final" && text != "true", fieldName == "source" && !isHadoopDefault(property):
			continue
		case fieldName == "value" && text != "" && !allowList.AllowsProperty(strings.TrimSpace(key), text):
			text = source.RedactedValue
		}
		redacted.Children = append(redacted.Children, &Element{Name: fieldName, Text: text, Position: position})
	}
	slices.SortStableFunc(redacted.Children, func(left, right *Element) int {
		return left.Position.Line - right.Position.Line
	})
	return redacted
}
