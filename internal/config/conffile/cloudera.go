package conffile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	// clouderaSettingName is the setting of Cloudera Manager's YARN service whose value is the allocations, as JSON.
	clouderaSettingName = "yarn_fs_scheduled_allocations"
	schedulesKey        = "schedulablePropertiesList"
	defaultScheduleName = "default"
)

// elementNamePattern matches the keys that are valid as the name of an XML element.
var elementNamePattern = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// isClouderaAllocations reports whether object is the value of clouderaSettingName. A scenario also has the key
// "queues", but as an object.
func isClouderaAllocations(object *jsonValue) bool {
	queues := object.findMember("queues")
	return object.findMember("queuePlacementRules") != nil ||
		queues != nil && queues.kind == jsonArray && len(queues.children) > 0
}

// findClouderaSetting returns the value of the first entry named clouderaSettingName at any depth of value, or nil.
func findClouderaSetting(value *jsonValue) *jsonValue {
	if value.findText("name") == clouderaSettingName {
		return value.findMember("value")
	}
	for _, child := range value.children {
		if setting := findClouderaSetting(child); setting != nil {
			return setting
		}
	}
	return nil
}

// convertClouderaSetting converts the allocations in a reply of Cloudera Manager's API, where they are a string.
func (c *converter) convertClouderaSetting(setting *jsonValue) error {
	records, err := parseJSON(clouderaSettingName, []byte(setting.text), setting.position)
	if err != nil {
		return source.Errorf(setting.position, "%v", err)
	}
	if len(records.children) != 1 || !isClouderaAllocations(records.children[0]) {
		return source.Errorf(setting.position, "%s has no queues", clouderaSettingName)
	}
	c.Warnings = append(c.Warnings, source.Warningf(setting.position,
		"of Cloudera Manager's settings, only %s is read; for the others, add the ResourceManager's /conf page",
		clouderaSettingName))
	return c.convertClouderaAllocations(records.children[0])
}

func (c *converter) convertClouderaAllocations(allocations *jsonValue) error {
	c.Root = &hadoopxml.Element{Name: "allocations", Position: allocations.position}
	return c.convertMembers(allocations, c.Root)
}

// convertMembers adds the members of object to element. Most have the name of the allocation file's element.
func (c *converter) convertMembers(object *jsonValue, element *hadoopxml.Element) error {
	if object.kind != jsonObject {
		return source.Errorf(object.position, "expected an object for each <%s>", element.Name)
	}
	for _, member := range object.children {
		if err := c.convertMember(member, element); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) convertMember(member *jsonValue, element *hadoopxml.Element) error {
	isUnset := member.text == "" && len(member.children) == 0
	switch key := member.key; {
	case isUnset, key == "scheduleName", strings.HasPrefix(key, "impala"), strings.HasPrefix(key, "_"):
	case key == "name" || key == "type" || element.Name == "rule" && (key == "create" || key == "queue"):
		if element.Attributes == nil {
			element.Attributes = map[string]string{}
		}
		element.Attributes[key] = member.text
	case key == "queues":
		return c.convertList(member, element, "queue")
	case key == "users":
		return c.convertList(member, element, "user")
	case key == "rules":
		return c.convertList(member, element, "rule")
	case key == "queuePlacementRules":
		return c.convertList(member, appendElement(element, "queuePlacementPolicy", "", member.position), "rule")
	case key == schedulesKey:
		return c.convertSchedules(member, element)
	case member.kind == jsonArray || !elementNamePattern.MatchString(key):
		return source.Errorf(member.position, "%q is not a setting of Cloudera Manager's resource pools", key)
	case member.kind == jsonObject:
		return convertResources(member, element)
	default:
		appendElement(element, key, member.text, member.position)
	}
	return nil
}

func (c *converter) convertList(list *jsonValue, parent *hadoopxml.Element, elementName string) error {
	if list.kind == jsonScalar {
		return source.Errorf(list.position, "%s must be a list", list.key)
	}
	for _, object := range list.listElements() {
		if err := c.convertMembers(object, appendElement(parent, elementName, "", object.position)); err != nil {
			return err
		}
	}
	return nil
}

// convertSchedules converts the default configuration set. Cloudera Manager activates the others by time of day.
func (c *converter) convertSchedules(list *jsonValue, element *hadoopxml.Element) error {
	for _, schedule := range list.listElements() {
		name := cmp.Or(schedule.findText("scheduleName"), defaultScheduleName)
		if name == defaultScheduleName {
			if err := c.convertMembers(schedule, element); err != nil {
				return err
			}
			continue
		}
		warning := source.Warningf(schedule.position,
			"the configuration set %q is skipped; model a change over time with a `set` fault", name)
		if !slices.ContainsFunc(c.Warnings, func(other source.Warning) bool { return other.Text == warning.Text }) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	return nil
}

// convertResources converts {"memory": MB, "vcores": N} or {"memoryPercent": P, "cpuPercent": P}.
func convertResources(resources *jsonValue, element *hadoopxml.Element) error {
	var amounts []string
	for _, member := range resources.children {
		unit, isKnown := resourceUnits[member.key]
		switch {
		case member.text == "" && member.kind == jsonScalar:
		case isKnown:
			amounts = append(amounts, member.text+unit)
		default:
			return source.Errorf(member.position,
				"%s has the key %q; expected memory and vcores, or memoryPercent and cpuPercent",
				resources.key, member.key)
		}
	}
	if len(amounts) > 0 {
		appendElement(element, resources.key, strings.Join(amounts, ", "), resources.position)
	}
	return nil
}

// resourceUnits maps each key of a resource object to the suffix of its amount in the allocation file.
var resourceUnits = map[string]string{
	"memory": " mb", "vcores": " vcores", "memoryPercent": "% memory", "cpuPercent": "% cpu",
}
