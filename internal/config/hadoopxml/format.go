package hadoopxml

import (
	"encoding/xml"
	"maps"
	"slices"
	"strings"
)

// FormatElement returns root as indented XML, with one line per <property>. It omits comments and <description>
// elements.
func FormatElement(root *Element) string {
	var output formatter
	output.writeElement(root, "\n")
	return output.String() + "\n"
}

// FormatPreservingLines is like FormatElement, but writes each element on its original line, so that positions stay
// valid when the result is parsed again.
func FormatPreservingLines(root *Element) string {
	output := formatter{currentLine: 1}
	output.writeElement(root, "")
	return output.String() + "\n"
}

type formatter struct {
	strings.Builder
	currentLine int // 0 unless line numbers are preserved.
}

func (f *formatter) writeEscaped(text string) {
	_ = xml.EscapeText(f, []byte(text)) // Writing to a strings.Builder cannot fail.
}

// writeElement writes element and its descendants. lineBreak is a newline followed by the element's indentation, or ""
// to insert no line breaks between its children.
func (f *formatter) writeElement(element *Element, lineBreak string) {
	for f.currentLine > 0 && f.currentLine < element.Position.Line {
		f.WriteString("\n")
		f.currentLine++
	}
	f.WriteString("<" + element.Name)
	for _, name := range slices.Sorted(maps.Keys(element.Attributes)) {
		f.WriteString(" " + name + `="`)
		f.writeEscaped(element.Attributes[name])
		f.WriteString(`"`)
	}
	f.WriteString(">")
	if len(element.Children) == 0 || strings.TrimSpace(element.Text) != "" {
		f.writeEscaped(element.Text)
	}
	childLineBreak := lineBreak + "  "
	if element.Name == "property" || lineBreak == "" || len(element.Children) == 0 {
		lineBreak = ""
		childLineBreak = ""
	}
	for _, child := range element.Children {
		if child.Name != "description" {
			f.WriteString(childLineBreak)
			f.writeElement(child, childLineBreak)
		}
	}
	f.WriteString(lineBreak + "</" + element.Name + ">")
}
