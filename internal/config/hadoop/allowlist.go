package hadoop

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
)

// slsResourceKeys are the container sizes of Hadoop's Scheduler Load Simulator, which apply to a trace's jobs.
var slsResourceKeys = []string{
	"yarn.sls.am.container.memory", "yarn.sls.am.container.vcores",
	"yarn.sls.container.memory.mb", "yarn.sls.container.vcores",
}

// AllowList is the source.AllowList of the values that yarnlab reads. Any other value of a real cluster's
// configuration may be a secret. The zero value allows the known settings, but no ${variable} that they refer to.
type AllowList struct {
	readKeys map[string]bool
}

// AddProperties also allows the keys that have been read from properties, and the variables to which the known
// settings in properties refer.
func (l *AllowList) AddProperties(properties *hadoopxml.Properties) {
	if l.readKeys == nil {
		l.readKeys = map[string]bool{}
	}
	marked := properties.Clone()
	for property := range properties.All() {
		if !marked.IsRead(property.Key) && isReadKey(property.Key) {
			marked.Get(property.Key)
		}
	}
	for property := range properties.All() {
		if marked.IsRead(property.Key) {
			l.readKeys[property.Key] = true
		}
	}
}

// AllowsProperty implements source.AllowList. It also allows a number or Boolean under a misspelling of a known key,
// which `explain` tries under the correct key.
func (l *AllowList) AllowsProperty(key, value string) bool {
	return l.readKeys[key] || isReadKey(key) || isNumberOrBoolean(value) && isMisspelledKey(key)
}

// AllowsElement implements source.AllowList.
func (*AllowList) AllowsElement(name string) bool {
	name = resolveAlias(name)
	return findElementName(queueElements, name) != "" || findElementName(topLevelElements, name) != ""
}

// IsUnknownSchedulingKey reports whether key has the prefix of a scheduler or monitor, but is none of their settings.
func IsUnknownSchedulingKey(key string) bool {
	_, isKnown := lookupKey(key)
	return !isKnown && hasAnyPrefix(key, schedulingPrefixes...)
}

// isReadKey reports whether the value of key can affect a run or a warning.
func isReadKey(key string) bool {
	if !strings.Contains(key, ".") {
		return false // keySections also lists the elements of the allocation file, which are not properties.
	}
	info, isKnown := lookupKey(key)
	return isKnown && info.status != statusNoEffect || slices.Contains(slsResourceKeys, key)
}

func isMisspelledKey(key string) bool {
	if _, isKnown := lookupKey(key); isKnown || !strings.HasPrefix(key, "yarn") {
		return false
	}
	return suggestKey(key, "") != ""
}

func isNumberOrBoolean(value string) bool {
	value = strings.TrimSpace(value)
	_, err := strconv.ParseFloat(value, 64)
	return err == nil || strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}
