package conffile

import (
	"regexp"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// maxPropertyCount keeps the converted file, which has three elements per property, within hadoopxml's limit.
const maxPropertyCount = hadoopxml.MaxElementCount / 4

var (
	// assignmentPattern matches "KEY=" or "SECTION:KEY=" at the start of a line. A key without a section has a dot.
	assignmentPattern = regexp.MustCompile(`^(?:[\w-]+:[^\s=]+|[^\s=:.]+\.[^\s=]+)\s*=`)
	// flagPrefixPattern matches what may precede the list in gcloud's --properties flag. "^#^" selects the delimiter #.
	flagPrefixPattern = regexp.MustCompile(`^(?:--properties[= ]\s*)?(['"]?)(?:\^([^^]+)\^)?`)
	// nextListItemPattern matches the comma that precedes an item of that list. Other commas are part of a value.
	nextListItemPattern = regexp.MustCompile(`,\s*[\w-]+:[^\s=,:]+=`)
)

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == '!'
}

// normalizeLineEnds replaces CR LF and a lone CR with LF.
var normalizeLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace

// isKeyValueText reports whether the first line of text that is not a comment assigns a property.
func isKeyValueText(text string) bool {
	for line := range strings.SplitSeq(normalizeLineEnds(text), "\n") {
		if !isBlankOrComment(line) {
			return assignmentPattern.MatchString(splitAssignments(line)[0])
		}
	}
	return false
}

// convertKeyValueText reads lines of KEY=VALUE, as in Ambari's editor and Dataproc's properties file, or Dataproc's
// list of SECTION:KEY=VALUE. A backslash at the end of a line continues it.
func (c *converter) convertKeyValueText(text string) error {
	var logicalLine strings.Builder
	position := source.Position{File: c.fileName}
	lineNumber := 0
	for line := range strings.SplitSeq(normalizeLineEnds(text)+"\n", "\n") {
		lineNumber++
		if logicalLine.Len() == 0 {
			if isBlankOrComment(line) {
				continue
			}
			position.Line = lineNumber
		}
		content, isContinued := strings.CutSuffix(strings.TrimLeft(line, " \t"), `\`)
		logicalLine.WriteString(content)
		if isContinued {
			continue
		}
		if err := c.addAssignments(logicalLine.String(), position); err != nil {
			return err
		}
		logicalLine.Reset()
	}
	if len(c.Root.Children) == 0 {
		return source.Errorf(source.Position{File: c.fileName}, "the file contains no property of Hadoop")
	}
	return nil
}

func (c *converter) addAssignments(line string, position source.Position) error {
	for _, assignment := range splitAssignments(line) {
		if !assignmentPattern.MatchString(assignment) {
			// The line is not quoted, because it may be part of a secret.
			return source.Errorf(position,
				"expected KEY=VALUE; a Hadoop configuration is XML, JSON, or one property per line")
		}
		if len(c.Root.Children) >= maxPropertyCount {
			return source.Errorf(position, "the file has more than %d properties", maxPropertyCount)
		}
		key, value, _ := strings.Cut(assignment, "=")
		trimmedKey := strings.TrimSpace(key)
		if trimmedKey != key {
			// In "KEY = VALUE" the space is layout. In "KEY= VALUE" it starts an ACL that has only groups.
			value = strings.TrimPrefix(value, " ")
		}
		c.addProperty(trimmedKey, value, position)
	}
	return nil
}

// splitAssignments returns the items of line if it is Dataproc's list, and otherwise line as the only item.
func splitAssignments(line string) []string {
	line = strings.TrimLeft(line, " \t")
	match := flagPrefixPattern.FindStringSubmatch(line)
	quote := match[1]
	delimiter := match[2]
	list := line[len(match[0]):]
	key, _, _ := strings.Cut(list, "=")
	if section, _ := splitSection(key); section == "" {
		return []string{line}
	}
	if quote != "" {
		list = strings.TrimSuffix(strings.TrimSpace(list), quote)
	}
	if delimiter != "" {
		return strings.SplitN(list, delimiter, maxPropertyCount+1)
	}
	var items []string
	itemStart := 0
	for _, separator := range nextListItemPattern.FindAllStringIndex(list, maxPropertyCount) {
		items = append(items, list[itemStart:separator[0]])
		itemStart = separator[0] + len(",")
	}
	items = append(items, strings.TrimSuffix(list[itemStart:], ","))
	for i, item := range items {
		items[i] = strings.TrimLeft(item, " \t")
	}
	return items
}
