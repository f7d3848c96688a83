package hadoop

import (
	"strings"

	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// readTemplate returns the configuration of the queue name that is auto-created under parent.
func (t *queueTreeReader) readTemplate(parent *capacity.QueueConfig, name string, leaf bool) *capacity.QueueConfig {
	r := t.newQueueReader(parent, name)
	r.queue.Leaf = leaf
	if parent.AutoCreation == capacity.AutoCreationManaged {
		// A managed parent's template takes precedence over the keys of the queue itself.
		r.keyPrefixes = []string{FormatQueueKey(parent.Path, "leaf-queue-template."), r.keyPrefixes[0]}
		r.readQueueSettings()
		return r.queue
	}
	r.flexiblyCreated = true
	specificTemplate := "leaf-template."
	if !leaf {
		specificTemplate = "parent-template."
		r.queue.AutoCreation = capacity.AutoCreationFlexible
	}
	r.keyPrefixes = append(r.keyPrefixes, listFlexibleTemplatePrefixes(parent, specificTemplate)...)
	r.keyPrefixes = append(r.keyPrefixes, listFlexibleTemplatePrefixes(parent, "template.")...)
	r.readQueueSettings()
	return r.queue
}

// listFlexibleTemplatePrefixes returns the key prefixes of templateName that apply to the children of parent, the most
// specific first: the parent's path, then that path with 1 to parent.MaxDepth trailing components replaced by *.
func listFlexibleTemplatePrefixes(parent *capacity.QueueConfig, templateName string) []string {
	components := strings.Split(parent.Path, ".")
	var prefixes []string
	for wildcardCount := 0; wildcardCount <= min(len(components)-1, parent.MaxDepth); wildcardCount++ {
		if wildcardCount > 0 {
			components[len(components)-wildcardCount] = "*"
		}
		path := strings.Join(components, ".")
		prefixes = append(prefixes, FormatQueueKey(path, "auto-queue-creation-v2."+templateName))
	}
	return prefixes
}

// validateTemplates reads each template of the queue once, so that its errors are reported before a run starts.
func (r *queueReader) validateTemplates() {
	switch r.queue.AutoCreation {
	case capacity.AutoCreationManaged:
		leaf := r.readTemplate(r.queue, "*", true)
		if hasAbsoluteDefaultCapacity(leaf) && !r.mixedCapacityMode && !hasAbsoluteDefaultCapacity(r.queue) {
			r.rejectKey(r.resolveKey("leaf-queue-template.capacity"),
				"the template's capacity is absolute, but the capacity of %s is not", r.queue.Path)
		}
	case capacity.AutoCreationFlexible:
		r.readTemplate(r.queue, "*", true)
		createdParent := r.readTemplate(r.queue, "*", false)
		r.readTemplate(createdParent, "*", true)
	}
}
