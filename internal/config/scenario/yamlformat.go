package scenario

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// formatYAMLPreservingLines returns root as YAML without comments. Unlike the library's encoder, it writes each node on
// its original line, so that positions stay valid when the result is parsed again.
func formatYAMLPreservingLines(root *yaml.Node) string {
	formatter := yamlFormatter{currentLine: 1, writtenAnchors: map[*yaml.Node]bool{}}
	formatter.writeNode(root, 0, false)
	return formatter.String() + "\n"
}

type yamlFormatter struct {
	strings.Builder
	currentLine    int
	needsSpace     bool // The next token on the current line must be separated from the previous one.
	writtenAnchors map[*yaml.Node]bool
}

// writeToken writes token on line, or on the current line if that is later. indent applies if it starts the line.
func (f *yamlFormatter) writeToken(token string, line, indent int) {
	if line > f.currentLine {
		f.WriteString(strings.Repeat("\n", line-f.currentLine) + strings.Repeat(" ", indent))
		f.currentLine = line
	} else if f.needsSpace {
		f.WriteByte(' ')
	}
	f.WriteString(token)
	f.needsSpace = token != "{" && token != "["
}

func (f *yamlFormatter) writeNode(node *yaml.Node, indent int, isInFlow bool) {
	if node.Kind == yaml.AliasNode {
		if f.writtenAnchors[node.Alias] {
			f.writeToken("*"+node.Alias.Anchor, node.Line, indent)
			return
		}
		// The anchor's own occurrence is redacted, so its content moves here.
		f.writeToken("", node.Line, indent)
		node = node.Alias
		isInFlow = true
	}
	if node.Anchor != "" {
		f.writtenAnchors[node] = true
		f.writeToken("&"+node.Anchor, node.Line, indent)
	}
	switch {
	case node.Kind == yaml.ScalarNode:
		f.writeToken(formatYAMLScalar(node, isInFlow), node.Line, indent)
	case isInFlow || node.Style&yaml.FlowStyle != 0:
		f.writeFlowCollection(node, indent)
	case node.Kind == yaml.SequenceNode:
		for _, element := range node.Content {
			f.writeToken("-", element.Line, indent)
			f.writeNode(element, indent+yamlIndentWidth, false)
		}
	default:
		for i := 0; i < len(node.Content); i += 2 {
			f.writeNode(node.Content[i], indent, false)
			f.WriteByte(':')
			f.writeNode(node.Content[i+1], indent+yamlIndentWidth, false)
		}
	}
}

func (f *yamlFormatter) writeFlowCollection(node *yaml.Node, indent int) {
	brackets := "[]"
	if node.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	f.writeToken(brackets[:1], node.Line, indent)
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			f.WriteByte(':')
		} else if i > 0 {
			f.WriteByte(',')
		}
		f.writeNode(child, indent+yamlIndentWidth, true)
	}
	f.WriteString(brackets[1:])
	f.needsSpace = true
}

// formatYAMLScalar returns node on one line, plain if it was plain and can remain so.
func formatYAMLScalar(node *yaml.Node, isInFlow bool) string {
	specialCharacters := "\n\u0085\u2028\u2029"
	if isInFlow {
		specialCharacters += ",[]{}?"
	}
	switch {
	case node.Style == 0 && !strings.ContainsAny(node.Value, specialCharacters):
		return node.Value
	case node.Style&yaml.TaggedStyle != 0 && isNullNode(node):
		return "null"
	}
	return strconv.Quote(node.Value)
}
