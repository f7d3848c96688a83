package hadoop

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// allocationFileEditor modifies a copy of an allocation file.
type allocationFileEditor struct {
	file         *hadoopxml.Element
	queuesByPath map[string]*hadoopxml.Element
}

// applyFairOverlays returns the allocation file that is equivalent to file with overlays applied. file may be nil, and
// is not modified.
func applyFairOverlays(file *hadoopxml.Element, overlays []QueueOverlay) (*hadoopxml.Element, error) {
	file = cmp.Or(file, &hadoopxml.Element{Name: "allocations"})
	if len(overlays) == 0 {
		return file, nil
	}
	editor := allocationFileEditor{queuesByPath: map[string]*hadoopxml.Element{}}
	editor.file = editor.cloneElement(file, "")
	if editor.queuesByPath[scheduler.RootQueuePath] == nil {
		editor.addRootQueue()
	}
	for _, overlay := range overlays {
		path := scheduler.FullPath(overlay.Path)
		if err := fair.ValidateQueuePath(path); err != nil {
			return nil, source.WrapWithPosition(overlay.Position, err)
		}
		queue := editor.ensureQueue(path, overlay.Position)
		for _, property := range overlay.Settings {
			if err := setQueueProperty(queue, property); err != nil {
				return nil, err
			}
		}
	}
	return editor.file, nil
}

// cloneElement copies element and, recursively, its queues, which it adds to queuesByPath. path is the queue path of
// element, or "" for <allocations>.
func (e *allocationFileEditor) cloneElement(element *hadoopxml.Element, path string) *hadoopxml.Element {
	clone := *element
	clone.Attributes = maps.Clone(element.Attributes)
	clone.Children = slices.Clone(element.Children)
	for i, child := range clone.Children {
		if !isQueueElement(child) {
			continue
		}
		name := strings.TrimSpace(child.Attributes["name"])
		childPath := cmp.Or(path, scheduler.RootQueuePath) + "." + name
		if path == "" && strings.EqualFold(name, scheduler.RootQueuePath) {
			childPath = scheduler.RootQueuePath
		}
		clone.Children[i] = e.cloneElement(child, childPath)
		e.queuesByPath[childPath] = clone.Children[i]
	}
	return &clone
}

// addRootQueue makes the implicit root queue explicit, and moves the top-level queues into it.
func (e *allocationFileEditor) addRootQueue() {
	root := newQueueElement(scheduler.RootQueuePath, e.file.Position)
	topLevel := []*hadoopxml.Element{root}
	for _, element := range e.file.Children {
		if isQueueElement(element) {
			root.Children = append(root.Children, element)
		} else {
			topLevel = append(topLevel, element)
		}
	}
	e.file.Children = topLevel
	e.queuesByPath[scheduler.RootQueuePath] = root
}

func newQueueElement(name string, position source.Position) *hadoopxml.Element {
	return &hadoopxml.Element{Name: "queue", Attributes: map[string]string{"name": name}, Position: position}
}

// ensureQueue returns the element of the queue path. It creates that element and its ancestors if they are missing.
func (e *allocationFileEditor) ensureQueue(path string, position source.Position) *hadoopxml.Element {
	if queue := e.queuesByPath[path]; queue != nil {
		return queue
	}
	parentPath := scheduler.ParentPath(path)
	parent := e.ensureQueue(parentPath, position)
	queue := newQueueElement(path[len(parentPath)+1:], position)
	parent.Children = append(parent.Children, queue)
	e.queuesByPath[path] = queue
	return queue
}

// setQueueProperty replaces the child element of queue that property names, or sets its type attribute.
func setQueueProperty(queue *hadoopxml.Element, property hadoopxml.Property) error {
	name := resolveAlias(property.Key)
	switch match := findElementName(queueElements, name); {
	case match == "":
		return source.Errorf(property.Position, "the Fair Scheduler has no queue setting %q; it has %s",
			property.Key, formatModelledNames(queueElements))
	case match != name:
		return source.Errorf(property.Position, "the Fair Scheduler spells %q as %s", property.Key, match)
	case name != "type":
		hasSameName := func(element *hadoopxml.Element) bool { return resolveAlias(element.Name) == name }
		queue.Children = slices.DeleteFunc(queue.Children, hasSameName)
		queue.Children = append(queue.Children, &hadoopxml.Element{
			Name:     name,
			Text:     cmp.Or(property.RawValue, property.Value),
			Position: property.Position,
		})
	case property.Value == "parent" || property.Value == "leaf":
		queue.Attributes["type"] = property.Value
	default:
		return source.Errorf(property.Position, "the type of a queue must be parent or leaf, got %q", property.Value)
	}
	return nil
}

func formatModelledNames(keys []keyInfo) string {
	var names []string
	for _, info := range keys {
		if info.status == statusModelled {
			names = append(names, info.name)
		}
	}
	return strings.Join(names, ", ")
}
