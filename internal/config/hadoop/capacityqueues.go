package hadoop

import (
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// maxQueueDepth is much larger than the depth of any real hierarchy. It keeps malicious input from exhausting the
// stack.
const maxQueueDepth = 64

// queueIndex holds the declared queues of the Capacity Scheduler by path.
type queueIndex map[string]*capacity.QueueConfig

// queueTreeReader reads the Capacity Scheduler's queue hierarchy.
type queueTreeReader struct {
	*propertyReader
	commonConfig      *scheduler.CommonConfig
	mixedCapacityMode bool
	// labelsByPrefix and weightedUsersByPrefix hold the names that occur in PREFIX.accessible-node-labels.LABEL.* and
	// PREFIX.user-settings.USER.weight, so that the keys are scanned once and not for each queue.
	labelsByPrefix        map[string][]string
	weightedUsersByPrefix map[string][]string
}

// queueReader reads the settings of one queue.
type queueReader struct {
	*queueTreeReader
	queue       *capacity.QueueConfig
	parent      *capacity.QueueConfig // Nil for the root queue.
	keyPrefixes []string              // In order of precedence.
	// flexiblyCreated is set for a queue of auto-queue-creation-v2, which has different defaults.
	flexiblyCreated bool
}

func (r *queueReader) isRoot() bool { return r.parent == nil }

// resolveKey returns the key of setting under the first prefix that has it, or under the first prefix if none does.
func (r *queueReader) resolveKey(setting string) string {
	primaryKey := r.keyPrefixes[0] + setting
	for _, prefix := range r.keyPrefixes[1:] {
		if !r.isSet(primaryKey) && r.isSet(prefix+setting) {
			return prefix + setting
		}
	}
	return primaryKey
}

// parseQueueTree sets config.Root and config.ApplyTemplate.
func parseQueueTree(r *propertyReader, commonConfig *scheduler.CommonConfig, config *capacity.Config) {
	extractLabel := func(suffix string) (string, bool) {
		label, _, ok := strings.Cut(suffix, ".")
		return label, ok
	}
	extractUser := func(suffix string) (string, bool) { return strings.CutSuffix(suffix, ".weight") }
	treeReader := &queueTreeReader{
		propertyReader:        r,
		commonConfig:          commonConfig,
		mixedCapacityMode:     config.MixedCapacityMode,
		labelsByPrefix:        indexEmbeddedNames(r, "accessible-node-labels.", extractLabel),
		weightedUsersByPrefix: indexEmbeddedNames(r, "user-settings.", extractUser),
	}
	r.capacityQueues = queueIndex{}
	config.Root = treeReader.readSubtree(nil, scheduler.RootQueuePath)
	config.ApplyTemplate = func(parent *capacity.QueueConfig, name string, leaf bool) (*capacity.QueueConfig, error) {
		// Concurrent runs call this function, so each call needs its own reader.
		templateReader := *treeReader
		templateReader.propertyReader = &propertyReader{properties: r.properties, readOnly: true}
		queue := templateReader.readTemplate(parent, name, leaf)
		return queue, templateReader.err
	}
}

// indexEmbeddedNames splits each Capacity Scheduler key at infix. It returns, by the part before infix, the distinct
// names that extractName finds in the part after it.
func indexEmbeddedNames(
	r *propertyReader, infix string, extractName func(suffix string) (string, bool),
) map[string][]string {
	namesByPrefix := map[string][]string{}
	for property := range r.properties.All() {
		prefix, suffix, hasInfix := strings.Cut(property.Key, infix)
		if !hasInfix || !strings.HasPrefix(prefix, CapacityPrefix) {
			continue
		}
		if name, ok := extractName(suffix); ok && !slices.Contains(namesByPrefix[prefix], name) {
			namesByPrefix[prefix] = append(namesByPrefix[prefix], name)
		}
	}
	return namesByPrefix
}

func (t *queueTreeReader) newQueueReader(parent *capacity.QueueConfig, name string) *queueReader {
	path := name
	if parent != nil {
		path = parent.Path + "." + name
	}
	return &queueReader{
		queueTreeReader: t,
		queue:           &capacity.QueueConfig{Name: name, QueueInfo: scheduler.QueueInfo{Path: path}},
		parent:          parent,
		keyPrefixes:     []string{FormatQueueKey(path, "")},
	}
}

// readSubtree reads a declared queue and all its descendants. parent is nil for the root queue.
func (t *queueTreeReader) readSubtree(parent *capacity.QueueConfig, name string) *capacity.QueueConfig {
	r := t.newQueueReader(parent, name)
	queue := r.queue
	t.capacityQueues[queue.Path] = queue
	childrenKey := r.resolveKey("queues")
	childNames := r.readList(childrenKey)
	switch {
	case r.readBool(r.resolveKey("auto-create-child-queue.enabled"), false):
		queue.AutoCreation = capacity.AutoCreationManaged
	case r.readBool(r.resolveKey("auto-queue-creation-v2.enabled"), false):
		queue.AutoCreation = capacity.AutoCreationFlexible
	}
	queue.Leaf = len(childNames) == 0 && queue.AutoCreation == capacity.AutoCreationDisabled
	if queue.Leaf && r.isRoot() {
		r.rejectKey(childrenKey, "the root has no queues: list its children in this property")
	}
	r.readQueueSettings()
	if r.readBool(r.resolveKey("reservable"), false) {
		r.convertToPlanQueue()
		return queue
	}
	for _, childName := range childNames {
		switch {
		case strings.Contains(childName, "."):
			r.rejectKey(childrenKey, "the queue name %q contains a period: list it under its own parent", childName)
		case strings.Count(queue.Path, ".") >= maxQueueDepth:
			r.rejectKey(childrenKey, "queues are nested more than %d levels deep", maxQueueDepth)
		case t.capacityQueues[queue.Path+"."+childName] != nil:
			r.rejectKey(childrenKey, "%s is listed twice", childName)
		default:
			queue.Children = append(queue.Children, t.readSubtree(queue, childName))
		}
	}
	r.validateChildCapacities()
	r.validateTemplates()
	return queue
}

// convertToPlanQueue turns a reservable leaf into the parent of a NAME-default queue that has all its capacity. Hadoop
// gives that child no resources for ApplicationMasters, so it runs one application at a time.
func (r *queueReader) convertToPlanQueue() {
	queue := r.queue
	key := r.resolveKey("reservable")
	if !queue.Leaf {
		r.rejectKey(key, "only a leaf queue can be reservable")
		return
	}
	childReader := r.newQueueReader(queue, queue.Name+"-default")
	child := childReader.queue
	child.Leaf = true
	childReader.readQueueSettings()
	fullCapacity := capacity.NewUniformCapacity(capacity.UnitPercentage, 100)
	child.PartitionConfigs = []capacity.PartitionConfig{{Capacity: fullCapacity}}
	child.MinimumUserLimitPercent = queue.MinimumUserLimitPercent
	child.UserLimitFactor = queue.UserLimitFactor
	queue.Leaf = false
	queue.Reservable = true
	queue.Children = []*capacity.QueueConfig{child}
	r.warnAboutKey(key, "makes Hadoop 3.5 reject applications submitted to %s: submit to %s or %s",
		queue.Path, queue.Name, child.Path)
}
