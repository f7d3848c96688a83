// Package conffile reads a Hadoop configuration in the formats in which operators have it, and detects the format from
// the content:
//
//   - Hadoop's XML files, and the ResourceManager's /conf and /ws/v1/cluster/scheduler-conf pages as XML or JSON
//   - Amazon EMR's classifications
//   - Ambari's and Dataproc's key=value text, and their JSON exports
//   - Cloudera Manager's JSON for the Fair Scheduler
//
// Each is converted to the elements of the equivalent XML file, with the positions of the original.
//
// Of yarnlab's packages it imports only hadoopxml, jsonstream and source of internal/config.
package conffile

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// detectionPrefixBytes is the length of the prefix from which the syntax of a file is detected.
const detectionPrefixBytes = 64 << 10

// File is a configuration file of any format.
type File struct {
	// Root is a <configuration> or, for the Fair Scheduler, an <allocations> element.
	Root *hadoopxml.Element
	// Warnings report the parts of the file that are not read.
	Warnings []source.Warning
}

type syntax uint8

const (
	syntaxKeyValue syntax = iota
	syntaxXML
	syntaxJSON
)

func detectSyntax(prefix []byte) syntax {
	prefix = bytes.TrimSpace(prefix)
	switch {
	case len(prefix) == 0 || prefix[0] == '<':
		return syntaxXML
	case prefix[0] == '{' || prefix[0] == '[':
		return syntaxJSON
	}
	return syntaxKeyValue
}

// ReadFile reads the configuration file name, and registers its source.Redactor with files.
func ReadFile(files *source.FileSet, name string) (*File, error) {
	prefix, err := files.ReadPrefix(name, detectionPrefixBytes)
	if err != nil {
		return nil, err
	}
	if len(prefix) == 0 {
		return nil, source.Errorf(source.Position{File: name}, "the file is empty")
	}
	fileSyntax := detectSyntax(prefix)
	if fileSyntax == syntaxXML {
		root, err := hadoopxml.ReadFile(files, name)
		return &File{Root: root}, err
	}
	text, err := files.ReadLimitedText(name, hadoopxml.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	c := newConverter(name)
	if fileSyntax == syntaxJSON {
		err = c.convertJSON(text)
	} else {
		err = c.convertKeyValueText(string(text))
	}
	if err != nil {
		return nil, err
	}
	c.addDefaultQueue()
	hadoopxml.RegisterRedactor(files, name, func() (*hadoopxml.Element, error) { return c.Root, nil })
	c.warnAboutSkippedSections()
	return &c.File, nil
}

// IsConfiguration reports whether name is a directory or a file for ReadFile, as opposed to a scenario, a trace, a log
// or another reply of the REST API. It inspects only the start of the file, which need not be valid.
func IsConfiguration(files *source.FileSet, name string) bool {
	if _, isDirectory, err := files.ListDirectory(name); isDirectory || err != nil {
		return true
	}
	prefix, err := files.ReadPrefix(name, detectionPrefixBytes)
	if err != nil || len(bytes.TrimSpace(prefix)) == 0 {
		return strings.HasSuffix(strings.ToLower(name), ".xml")
	}
	switch detectSyntax(prefix) {
	case syntaxXML:
		return bytes.Contains(prefix, []byte("<configuration")) || bytes.Contains(prefix, []byte("<allocations"))
	case syntaxJSON:
		return isJSONConfiguration(prefix)
	default:
		return isKeyValueText(string(prefix))
	}
}

const capacitySection = "capacity-scheduler"

// hadoopSections are the names that EMR, Ambari and Dataproc have for the files that affect scheduling.
var hadoopSections = []string{
	"core", "core-site", "yarn", "yarn-site", "mapred", "mapred-site",
	capacitySection, "resource-types", "node-resources",
}

// converter builds a File from a format other than XML.
type converter struct {
	File
	fileName           string
	hasCapacitySection bool
	// skippedSections has the first position of each section that configures another product, such as hive-site.
	skippedSections map[string]source.Position
}

func newConverter(fileName string) *converter {
	root := &hadoopxml.Element{Name: "configuration", Position: source.Position{File: fileName, Line: 1}}
	return &converter{File: File{Root: root}, fileName: fileName, skippedSections: map[string]source.Position{}}
}

// acceptSection reports whether section is one of hadoopSections or empty, and records any other for a warning.
func (c *converter) acceptSection(section string, position source.Position) bool {
	c.hasCapacitySection = c.hasCapacitySection || section == capacitySection
	if section == "" || slices.Contains(hadoopSections, strings.TrimSuffix(strings.ToLower(section), ".xml")) {
		return true
	}
	if _, isRecorded := c.skippedSections[section]; !isRecorded {
		c.skippedSections[section] = position
	}
	return false
}

// addDefaultQueue completes a section that changes root.default. EMR and Dataproc apply their sections to a
// capacity-scheduler.xml that has only that queue, so a section need not declare it.
func (c *converter) addDefaultQueue() {
	const rootPrefix = "yarn.scheduler.capacity.root."
	hasDefaultQueueSetting := slices.ContainsFunc(c.Root.Children, func(property *hadoopxml.Element) bool {
		return property.Name == "property" && strings.HasPrefix(property.FindChild("name").Text, rootPrefix+"default.")
	})
	if !c.hasCapacitySection || !hasDefaultQueueSetting {
		return
	}
	position := c.Root.Children[len(c.Root.Children)-1].Position
	for _, setting := range [][2]string{{"queues", "default"}, {"default.capacity", "100"}} {
		property := c.addProperty(rootPrefix+setting[0], setting[1], position)
		appendElement(property, "source", capacitySection+"-default.xml", position)
	}
}

func (c *converter) warnAboutSkippedSections() {
	sections := slices.Sorted(maps.Keys(c.skippedSections))
	if len(sections) > 0 {
		c.Warnings = append(c.Warnings, source.Warningf(c.skippedSections[sections[0]],
			"sections that do not configure YARN are skipped: %.200s", strings.Join(sections, ", ")))
	}
}

// addProperty appends a <property>, and returns it. qualifiedKey may start with a section and a colon, as on Dataproc.
// The result is nil if that section is skipped.
func (c *converter) addProperty(qualifiedKey, value string, position source.Position) *hadoopxml.Element {
	section, key := splitSection(qualifiedKey)
	if !c.acceptSection(section, position) {
		return nil
	}
	property := appendElement(c.Root, "property", "", position)
	appendElement(property, "name", key, position)
	appendElement(property, "value", value, position)
	return property
}

// splitSection splits "yarn:yarn.acl.enable". A section has no dot, so a colon inside a key is not a separator.
func splitSection(qualifiedKey string) (section, key string) {
	section, key, hasSection := strings.Cut(qualifiedKey, ":")
	if !hasSection || strings.Contains(section, ".") {
		return "", qualifiedKey
	}
	return section, key
}

func appendElement(parent *hadoopxml.Element, name, text string, position source.Position) *hadoopxml.Element {
	element := &hadoopxml.Element{Name: name, Text: strings.Map(replaceNonXMLCharacter, text), Position: position}
	parent.Children = append(parent.Children, element)
	return element
}

// replaceNonXMLCharacter replaces what XML cannot hold, so that a file and its stored copy have the same values.
// strings.Map already replaces invalid UTF-8.
func replaceNonXMLCharacter(character rune) rune {
	if character < ' ' && !strings.ContainsRune("\t\n\r", character) || character == 0xFFFE || character == 0xFFFF {
		return utf8.RuneError
	}
	return character
}
