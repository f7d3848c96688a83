package conffile

import (
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
)

var (
	// propertiesKeys are the keys whose value is an object of properties, or a list of objects with a name and a value.
	propertiesKeys = []string{"properties", "property", "ConfigurationProperties"}
	// sectionKeys name the file to which the properties beside them belong, on EMR and in Ambari.
	sectionKeys = []string{"Classification", "type"}
	// envelopeKeys lead from the top of an API's reply to the configuration in it.
	envelopeKeys = []string{
		"configuration", "configurations", "Cluster", "config", "softwareConfig", "items", "desired_config", "Clusters",
	}
)

// isJSONConfiguration reports whether the JSON that starts with prefix has one of the formats of convertJSON.
func isJSONConfiguration(prefix []byte) bool {
	records, _ := parseJSON("", prefix, source.Position{}) // The prefix usually ends inside a value.
	if len(records.children) == 0 {
		return false
	}
	first := records.children[0]
	return isClouderaAllocations(first) || isPropertyObject(first) ||
		first.findMember(slices.Concat(propertiesKeys, envelopeKeys, []string{"Classification"})...) != nil
}

// isPropertyObject reports whether object maps the keys of YARN's properties directly to their values.
func isPropertyObject(object *jsonValue) bool {
	return slices.ContainsFunc(object.children, func(member *jsonValue) bool {
		_, key := splitSection(member.key)
		return strings.HasPrefix(key, "yarn.")
	})
}

func (c *converter) convertJSON(text []byte) error {
	records, err := parseJSON(c.fileName, text, source.Position{})
	if err != nil {
		return err
	}
	if len(records.children) == 1 && isClouderaAllocations(records.children[0]) {
		return c.convertClouderaAllocations(records.children[0])
	}
	if setting := findClouderaSetting(records); setting != nil {
		return c.convertClouderaSetting(setting)
	}
	if err := c.collectProperties(records); err != nil {
		return err
	}
	if len(c.Root.Children) == 0 {
		return source.Errorf(source.Position{File: c.fileName}, "this JSON contains no property of Hadoop; expected "+
			"a reply of /conf or scheduler-conf, EMR's classifications, or an export of Ambari, Dataproc or "+
			"Cloudera Manager")
	}
	return nil
}

// collectProperties adds the properties in each object of container.
func (c *converter) collectProperties(container *jsonValue) error {
	for _, object := range container.listElements() {
		if isPropertyObject(object) {
			if err := c.addPropertyMembers(object); err != nil {
				return err
			}
			continue
		}
		if !c.acceptSection(object.findText(sectionKeys...), object.position) {
			continue
		}
		for _, member := range object.children {
			if err := c.collectMember(container, member); err != nil {
				return err
			}
		}
	}
	return nil
}

// collectMember adds the properties in member, which belongs to an object of container.
func (c *converter) collectMember(container, member *jsonValue) error {
	// Ambari's blueprint has "configurations": [{"yarn-site": {...}}].
	isBlueprintSection := container.hasKey("configurations") && member.kind == jsonObject
	switch {
	case member.hasKey(propertiesKeys...):
		return c.addProperties(member)
	case member.hasKey(envelopeKeys...), isBlueprintSection && c.acceptSection(member.key, member.position):
		return c.collectProperties(member)
	}
	return nil
}

// addProperties adds an object of properties, or the entries of a list with a name and a value each.
func (c *converter) addProperties(properties *jsonValue) error {
	if properties.kind == jsonObject && properties.findMember("value") == nil {
		return c.addPropertyMembers(properties)
	}
	for _, entry := range properties.listElements() {
		key := entry.findText("key", "name")
		value := entry.findMember("value")
		if key == "" || value == nil || value.kind != jsonScalar {
			return source.Errorf(entry.position, `a property requires a "key" or "name", and a single "value"`)
		}
		property := c.addProperty(key, value.text, value.position)
		if property == nil {
			continue
		}
		if entry.findText("isFinal") == "true" {
			appendElement(property, "final", "true", value.position)
		}
		if resource := entry.findText("resource"); resource != "" {
			appendElement(property, "source", resource, value.position)
		}
	}
	return nil
}

func (c *converter) addPropertyMembers(object *jsonValue) error {
	for _, member := range object.children {
		if member.kind != jsonScalar {
			return source.Errorf(member.position, "%s must be a string, a number or a Boolean", member.key)
		}
		c.addProperty(member.key, member.text, member.position)
	}
	return nil
}
