package scenario

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler"
)

// queueOverride records that one setting of a queue was overridden by a key such as queues.root.a.capacity.
type queueOverride struct {
	path, setting string
	position      source.Position
}

// isCapacity reports whether the setting is the queue's capacity in the default partition or in a labeled one.
func (o queueOverride) isCapacity() bool {
	return o.setting == "capacity" ||
		strings.HasPrefix(o.setting, "accessible-node-labels.") && strings.HasSuffix(o.setting, ".capacity")
}

// dottedSettingPrefixes lists the first components of the per-queue setting names that contain dots.
var dottedSettingPrefixes = []string{
	"accessible-node-labels", "auto-create-child-queue", "auto-queue-creation-v2", "intra-queue-preemption",
	"leaf-queue-template", "multi-node-sorting", "ordering-policy", "user-settings",
}

// splitQueueKey splits a key such as root.a.b.capacity into the queue path and the setting name.
func splitQueueKey(key string) (path, setting string) {
	parts := strings.Split(key, ".")
	settingIndex := slices.IndexFunc(parts, func(part string) bool {
		return slices.Contains(dottedSettingPrefixes, part)
	})
	if settingIndex < 0 {
		settingIndex = len(parts) - 1
	}
	return strings.Join(parts[:settingIndex], "."), strings.Join(parts[settingIndex:], ".")
}

// applyQueueOverride applies change, whose key is queuesPathPrefix followed by key. If its value is a mapping, that
// replaces all settings of the queue key. If its value is null and key is a queue, that queue is removed. Otherwise key
// denotes a single setting.
func (e *documentEditor) applyQueueOverride(key string, change override) error {
	if !scheduler.IsInSubtree(key, scheduler.RootQueuePath) {
		return source.Errorf(change.position, "a queue path must start with root, as in queues.root.%s", key)
	}
	if change.parseValue(false).Kind == yaml.MappingNode {
		var settings PropertyMap
		if err := e.decodeOverride(reflect.ValueOf(&settings).Elem(), key, change); err != nil {
			return err
		}
		e.Queues = e.Queues.withEntry(key, settings, change.position)
		for _, setting := range settings.Keys() {
			e.replaceQueueSettings(key, setting, settings, change.position)
			changed := queueOverride{path: key, setting: setting, position: change.position}
			e.queueOverrides = append(e.queueOverrides, changed)
		}
		return nil
	}
	if change.isNull() && e.Queues.hasKey(key) {
		e.Queues = e.Queues.withoutKey(key)
		return nil
	}
	path, setting := splitQueueKey(key)
	if path == "" {
		return source.Errorf(change.position, "the key must end with a setting, as in queues.root.default.capacity")
	}
	settings, _ := e.Queues.Get(path)
	if err := e.setMapEntry(reflect.ValueOf(&settings).Elem(), setting, change); err != nil {
		return err
	}
	e.replaceQueueSettings(path, setting, settings, change.position)
	e.queueOverrides = append(e.queueOverrides, queueOverride{path: path, setting: setting, position: change.position})
	return nil
}

// replaceQueueSettings stores settings for the queue path. position is used only if the queue is new. It removes
// changedSetting from hadoop.set, which would otherwise take precedence over the new value.
func (e *documentEditor) replaceQueueSettings(
	path, changedSetting string, settings PropertyMap, position source.Position,
) {
	if index := e.Queues.findIndex(path); index >= 0 {
		position = e.Queues[index].Position
	}
	e.Queues = e.Queues.withEntry(path, settings, position)
	e.Hadoop.Set = e.Hadoop.Set.withoutKey(hadoop.FormatQueueKey(path, changedSetting))
}

// warnAboutNewQueues warns about each queue that exists only because an override sets one of its settings, because
// its path may be a typo.
func (b *builder) warnAboutNewQueues() error {
	original := documentEditor{Document: *b.baseDocument}
	isReported := map[string]bool{}
	for _, changed := range b.queueOverrides {
		if changed.path == scheduler.RootQueuePath || containsFairQueue(b.allocationFile, changed.path) {
			continue
		}
		siblingPaths := original.listChildQueues(scheduler.ParentPath(changed.path), b.xmlConfig.properties)
		if !slices.Contains(siblingPaths, changed.path) && !isReported[changed.path] {
			isReported[changed.path] = true
			b.addWarning(changed.position, "adds the queue %s", changed.path)
		}
	}
	return nil
}

// containsFairQueue reports whether parent, an element of an allocation file or nil, declares a queue at the relative
// path. An allocation file may omit the element of the root queue.
func containsFairQueue(parent *hadoopxml.Element, path string) bool {
	if parent == nil {
		return false
	}
	name, remainingPath, hasRemainder := strings.Cut(path, ".")
	if name == scheduler.RootQueuePath && hasRemainder && containsFairQueue(parent, remainingPath) {
		return true
	}
	for _, child := range parent.Children {
		hasName := strings.TrimSpace(child.Attributes["name"]) == name
		if hasName && (!hasRemainder || containsFairQueue(child, remainingPath)) {
			return true
		}
	}
	return false
}
