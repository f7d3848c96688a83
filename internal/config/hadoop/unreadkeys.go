package hadoop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	monitorPrefix = "yarn.resourcemanager.monitor."

	// maxTypoDistance is the edit distance up to which a key outside schedulingPrefixes is reported as a misspelling.
	maxTypoDistance = 2
)

// schedulingPrefixes are the prefixes under which every unknown key causes a warning. A configuration has many other
// keys, such as ports and paths, that are unrelated to scheduling.
var schedulingPrefixes = []string{"yarn.scheduler.", monitorPrefix, "yarn.resourcemanager.scheduler.monitor."}

// dottedSettingPrefixes are the key components after a queue path that start a setting and do not name a child queue.
var dottedSettingPrefixes = []string{
	"accessible-node-labels", "user-settings", "ordering-policy", "intra-queue-preemption",
	"auto-create-child-queue", "leaf-queue-template", "auto-queue-creation-v2",
}

func hasAnyPrefix(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// reportUnreadKeys reports each scheduling key that is set but was not read, and therefore has no effect.
func (r *propertyReader) reportUnreadKeys(settings *Settings) {
	inactivePrefixes := r.reportInactiveComponents(settings)
	for _, property := range r.properties.UnreadProperties() {
		info, known := lookupKey(property.Key)
		switch {
		case !known:
			r.reportUnknownKey(property.Key)
		case info.status == statusNoEffect || hasAnyPrefix(property.Key, inactivePrefixes...):
		case info.status == statusNotModelled:
			if property.Value != "" && !strings.EqualFold(property.Value, info.hadoopDefault) {
				r.warnNotModelled(property.Key, "is not modelled: %s", info.note)
			}
		case strings.Contains(info.name, "<queue>") && r.capacityQueues != nil:
			r.reportUnreadQueueKey(property.Key)
		}
	}
}

// reportUnreadQueueKey warns about a per-queue key of the Capacity Scheduler, unless a queue that is auto-created
// during the run may still read it.
func (r *propertyReader) reportUnreadQueueKey(key string) {
	path := strings.TrimPrefix(key, CapacityPrefix)
	for r.capacityQueues[path] == nil && strings.Contains(path, ".") {
		path = scheduler.ParentPath(path)
	}
	nextComponent, _, hasMoreComponents := strings.Cut(strings.TrimPrefix(key, FormatQueueKey(path, "")), ".")
	switch queue := r.capacityQueues[path]; {
	case queue == nil, nextComponent == "*", hasMoreComponents && queue.AutoCreation != capacity.AutoCreationDisabled:
	case hasMoreComponents && !slices.Contains(dottedSettingPrefixes, nextComponent):
		r.warnAboutKey(key, "is ignored: no parent lists its queue")
	default:
		r.warnAboutKey(key, "has no effect on this queue")
	}
}

// reportInactiveComponents warns about the keys of the scheduler and the monitors that are not in use, and returns
// their prefixes.
func (r *propertyReader) reportInactiveComponents(settings *Settings) []string {
	var prefixes []string
	reportPrefix := func(prefix, reason string) {
		prefixes = append(prefixes, prefix)
		r.reportIgnoredPrefix(prefix, reason)
	}
	switch settings.Scheduler.(type) {
	case *fair.Config:
		reportPrefix(CapacityPrefix, "the Fair Scheduler is in use")
		reportPrefix(monitorPrefix, "the Fair Scheduler's preemption is configured by "+fairPreemptionKey)
	case *capacity.Config:
		reportPrefix(fairPrefix, "the Capacity Scheduler is in use")
		if enabled, _ := r.properties.Peek(monitorEnableKey); !strings.EqualFold(enabled.Value, "true") {
			reportPrefix(monitorPrefix, monitorEnableKey+" is not true")
		}
	}
	return prefixes
}

// reportIgnoredPrefix adds one warning for all unread keys that have prefix and a value other than false.
func (r *propertyReader) reportIgnoredPrefix(prefix, reason string) {
	var keys []string
	for _, property := range r.properties.UnreadProperties() {
		if strings.HasPrefix(property.Key, prefix) && !strings.EqualFold(property.Value, "false") {
			keys = append(keys, property.Key)
		}
	}
	if len(keys) == 1 {
		r.warnAboutKey(keys[0], "is ignored: %s", reason)
	} else if len(keys) > 1 {
		r.warnAboutKey(keys[0], "and %d more with the same prefix are ignored: %s", len(keys)-1, reason)
	}
}

func (r *propertyReader) reportUnknownKey(key string) {
	switch {
	case strings.HasPrefix(key, "yarnlab."):
		r.rejectKey(key, "yarnlab has no such setting; %s", suggestKey(key, "see "+settingsPage))
	case hasAnyPrefix(key, schedulingPrefixes...):
		if match := source.FindClosestMatch(key, listSpellingCandidates(key)); match != "" {
			r.warnAboutMisspeltKey(key, match)
		} else {
			r.warnAboutKey(key, "is not a setting that Hadoop 3.5 reads; it is ignored")
		}
	case !hasAnyPrefix(key, "mapreduce.", "hadoop.", "fs.", "io.", "ipc.", "dfs."):
		// keySections omits most of YARN's keys, so only a key that is very close to a known one is reported.
		if match := source.FindMatchWithinDistance(maxTypoDistance, key, listSpellingCandidates(key)); match != "" {
			r.warnAboutMisspeltKey(key, match)
		}
	}
}

func (r *propertyReader) warnAboutMisspeltKey(key, intendedKey string) {
	r.warnAboutKey(key, "is not a setting that Hadoop 3.5 reads; did you mean %s?", intendedKey)
	warning := &r.warnings[len(r.warnings)-1]
	warning.MisspeltKey = key
	warning.IntendedKey = intendedKey
}

// suggestKey returns a question that names the known key closest to key, or fallbackText if none is close.
func suggestKey(key, fallbackText string) string {
	if match := source.FindClosestMatch(key, listSpellingCandidates(key)); match != "" {
		return fmt.Sprintf("did you mean %s?", match)
	}
	return fallbackText
}

// listSpellingCandidates returns the known keys of which key may be a misspelling. Per-queue keys are instantiated
// with the queue path of key.
func listSpellingCandidates(key string) []string {
	components := strings.Split(key, ".")
	_, afterRoot, isQueueKey := strings.Cut(key, ".root.")
	countAfterRoot := strings.Count(afterRoot, ".") + 1
	rootIndex := len(components) - countAfterRoot - 1
	var candidates []string
	for _, matcher := range loadKeyMatchers() {
		if matcher.pattern == nil {
			candidates = append(candidates, matcher.name)
			continue
		}
		setting, isPerQueue := strings.CutPrefix(matcher.name, perQueuePrefix)
		settingLength := strings.Count(setting, ".") + 1
		if isPerQueue && isQueueKey && !strings.ContainsAny(setting, "<*") && settingLength <= countAfterRoot {
			path := strings.Join(components[rootIndex:len(components)-settingLength], ".")
			candidates = append(candidates, FormatQueueKey(path, setting))
		}
	}
	return candidates
}
