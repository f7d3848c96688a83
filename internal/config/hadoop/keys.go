package hadoop

import (
	"regexp"
	"strings"
	"sync"
)

// settingsPage is the documentation page that is generated from keySections.
const settingsPage = "docs/reference/settings.md"

// keyStatus is yarnlab's level of support for a setting.
type keyStatus uint8

const (
	statusModelled    keyStatus = iota
	statusNoEffect              // The setting does not affect scheduling decisions.
	statusNotModelled           // The setting affects scheduling on Hadoop, so using it causes a warning.
)

func (s keyStatus) String() string { return [...]string{"modelled", "no effect", "not modelled"}[s] }

// keyInfo describes a setting of Hadoop, or one that only yarnlab has.
type keyInfo struct {
	// name may contain placeholders in angle brackets, such as <queue>, and may end in * to match any suffix.
	name   string
	status keyStatus
	// hadoopDefault is the value of a statusNotModelled key that causes no warning.
	hadoopDefault string
	// note appears in settingsPage and, for statusNotModelled, in the warning.
	note string
}

func newNoEffectKey(name, note string) keyInfo {
	return keyInfo{name: name, status: statusNoEffect, note: note}
}

func newUnmodelledKey(name, hadoopDefault, note string) keyInfo {
	return keyInfo{name: name, status: statusNotModelled, hadoopDefault: hadoopDefault, note: note}
}

// Notes that several keys share.
const (
	noteNotVerified         = "not verified against Hadoop"
	noteNoReservationSystem = "applications do not use the ReservationSystem"
)

// keySection is the settings of one topic.
type keySection struct {
	title string
	keys  []keyInfo
}

// keySections is the single list of known settings, from which both the warnings and settingsPage are derived. If
// several entries match a key, the first applies.
var keySections = []keySection{
	{title: "Cluster", keys: clusterKeys},
	{title: "MapReduce, Tez and Spark", keys: frameworkKeys},
	{title: "Capacity Scheduler", keys: capacityKeys},
	{title: "Capacity Scheduler: preemption", keys: preemptionKeys},
	{title: "Surgical preemption", keys: surgicalKeys},
	{title: "Fair Scheduler", keys: fairKeys},
	{title: "Fair Scheduler: top-level elements of the allocation file", keys: topLevelElements},
	{title: "Fair Scheduler: elements of a queue", keys: queueElements},
}

// keyMatcher matches keys against one entry of keySections.
type keyMatcher struct {
	keyInfo
	pattern *regexp.Regexp // Nil if name is a literal key.
}

var loadKeyMatchers = sync.OnceValue(func() []keyMatcher {
	placeholderPattern := regexp.MustCompile(`<[a-z]+>`)
	replacer := strings.NewReplacer(`<queue>`, `root(\..+)?`, `\*`, `.*`)
	var matchers []keyMatcher
	for _, section := range keySections {
		for _, info := range section.keys {
			matcher := keyMatcher{keyInfo: info}
			if strings.Contains(info.name, "<") || strings.HasSuffix(info.name, "*") {
				expression := placeholderPattern.ReplaceAllString(replacer.Replace(regexp.QuoteMeta(info.name)), `.+`)
				matcher.pattern = regexp.MustCompile("^" + expression + "$")
			}
			matchers = append(matchers, matcher)
		}
	}
	return matchers
})

// lookupKey returns the first entry of keySections that matches key.
func lookupKey(key string) (keyInfo, bool) {
	for _, matcher := range loadKeyMatchers() {
		if matcher.name == key || matcher.matchesPattern(key) {
			return matcher.keyInfo, true
		}
	}
	return keyInfo{}, false
}

func (m *keyMatcher) matchesPattern(key string) bool {
	if m.pattern == nil {
		return false
	}
	// The substring test avoids the regular expression for most keys of a large configuration.
	literalSuffix := strings.TrimSuffix(m.name[strings.LastIndexByte(m.name, '>')+1:], "*")
	return strings.Contains(key, literalSuffix) && m.pattern.MatchString(key)
}
