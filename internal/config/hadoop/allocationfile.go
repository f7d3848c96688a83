package hadoop

import (
	"cmp"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// allocationFileReader reads the Fair Scheduler's allocation file in two passes. flattenFile converts its elements to
// properties, such as root.etl.weight and userMaxAppsDefault. buildQueueConfigs converts those to typed values.
type allocationFileReader struct {
	propertyReader
	commonConfig *scheduler.CommonConfig
	config       *fair.Config

	queuePaths     []string // The declared queues, each parent before its children.
	queuePositions map[string]source.Position
	hasChildren    map[string]bool
}

// elementAliases maps the older element names that Hadoop still accepts to the current ones.
var elementAliases = map[string]string{
	"pool":                       "queue",
	"schedulingMode":             "schedulingPolicy",
	"defaultQueueSchedulingMode": "defaultQueueSchedulingPolicy",
}

// userElements are the children of a <user> element.
var userElements = []keyInfo{{name: "maxRunningApps"}}

func newAllocationFileReader(commonConfig *scheduler.CommonConfig, config *fair.Config) *allocationFileReader {
	return &allocationFileReader{
		propertyReader: propertyReader{properties: &hadoopxml.Properties{}},
		commonConfig:   commonConfig,
		config:         config,
		queuePaths:     []string{scheduler.RootQueuePath},
		queuePositions: map[string]source.Position{scheduler.RootQueuePath: {}},
		hasChildren:    map[string]bool{},
	}
}

// resolveAlias returns the current name of the element elementName.
func resolveAlias(elementName string) string { return cmp.Or(elementAliases[elementName], elementName) }

func isQueueElement(element *hadoopxml.Element) bool { return resolveAlias(element.Name) == "queue" }

// findElementName returns the name in knownElements that equals name except for case, or "".
func findElementName(knownElements []keyInfo, name string) string {
	for _, info := range knownElements {
		if strings.EqualFold(info.name, name) {
			return info.name
		}
	}
	return ""
}

// flattenFile converts the settings in file to properties, and reads its users and its placement policy.
func (r *allocationFileReader) flattenFile(file *hadoopxml.Element) {
	if file.Name != "allocations" {
		r.rejectInput(file.Position,
			"the root element of an allocation file must be <allocations>, got <%s>", file.Name)
		return
	}
	var queues []*hadoopxml.Element
	for _, element := range file.Children {
		switch name := resolveAlias(element.Name); name {
		case "queue":
			queues = append(queues, element)
		case "user":
			r.readUser(element)
		case "queuePlacementPolicy":
		case "fairSharePreemptionTimeout": // The older name of defaultFairSharePreemptionTimeout.
			r.storeElement(name, element)
		default:
			if r.checkElementName(topLevelElements, element) {
				r.storeElement(name, element)
			}
		}
	}
	for _, queue := range queues {
		r.flattenTopLevelQueue(queue, len(queues) > 1)
	}
	if policy := file.FindChild("queuePlacementPolicy"); policy != nil {
		r.readPlacementPolicy(policy)
	}
}

// checkElementName reports whether element is one of knownElements, and adds a warning if it is not.
func (r *allocationFileReader) checkElementName(knownElements []keyInfo, element *hadoopxml.Element) bool {
	name := resolveAlias(element.Name)
	switch match := findElementName(knownElements, name); match {
	case name:
		return true
	case "":
		r.warnUnknownElement(element)
	default:
		r.addWarning(element.Position, "<%s> is ignored, as on Hadoop: did you mean <%s>?", element.Name, match)
	}
	return false
}

func (r *allocationFileReader) warnUnknownElement(element *hadoopxml.Element) {
	r.addWarning(element.Position, "<%s> is ignored: Hadoop reads no such element here", element.Name)
}

// storeElement stores the text of element as the property key.
func (r *allocationFileReader) storeElement(key string, element *hadoopxml.Element) {
	if element.Text == "" && element.Name != "reservation" {
		r.rejectInput(element.Position,
			"<%s> is empty, which prevents Hadoop from starting; give it a value or remove it", element.Name)
	}
	if previous, ok := r.properties.Peek(key); ok {
		r.addWarning(previous.Position, "%s is set again at %s, which takes precedence", key, element.Position)
	}
	r.properties.Set(key, element.Text, element.Position)
}

// formatUserMaxAppsKey returns the flattened key of the maxRunningApps of user.
func formatUserMaxAppsKey(user string) string { return "user." + user + ".maxRunningApps" }

func (r *allocationFileReader) readUser(userElement *hadoopxml.Element) {
	user := userElement.Attributes["name"]
	key := formatUserMaxAppsKey(user)
	for _, element := range userElement.Children {
		if r.checkElementName(userElements, element) {
			r.storeElement(key, element)
			r.setUserMaxApps(user, r.readAppCount(key, fair.NoMaxApps))
		}
	}
}

func (r *allocationFileReader) setUserMaxApps(user string, maxApps int) {
	if r.config.UserMaxApps == nil {
		r.config.UserMaxApps = map[string]int{}
	}
	r.config.UserMaxApps[user] = maxApps
}

// flattenTopLevelQueue handles a child of <allocations>, which is the root queue or a child of an implicit root.
func (r *allocationFileReader) flattenTopLevelQueue(queue *hadoopxml.Element, hasSiblings bool) {
	switch name := queue.Attributes["name"]; {
	case !strings.EqualFold(name, scheduler.RootQueuePath):
		r.flattenChildQueue(scheduler.RootQueuePath, queue)
	case hasSiblings:
		r.rejectInput(queue.Position, "the root queue cannot have siblings; move the other queues inside it")
	case name != scheduler.RootQueuePath:
		r.rejectInput(queue.Position, "Hadoop would ignore the settings of every queue under %q; name it root", name)
	default:
		r.queuePositions[scheduler.RootQueuePath] = queue.Position
		r.flattenQueue(scheduler.RootQueuePath, queue)
	}
}

func (r *allocationFileReader) flattenChildQueue(parentPath string, queue *hadoopxml.Element) {
	switch name := strings.TrimSpace(queue.Attributes["name"]); {
	case name == "":
		r.rejectInput(queue.Position, "a queue in %s has no name", parentPath)
	case strings.Contains(name, "."):
		r.rejectInput(queue.Position, "the queue name %q contains a period; nest one <queue> in another instead", name)
	default:
		path := parentPath + "." + name
		r.declareQueue(path, queue.Position)
		r.flattenQueue(path, queue)
	}
}

func (r *allocationFileReader) flattenQueue(path string, queue *hadoopxml.Element) {
	if queue.Attributes["type"] == "parent" {
		r.properties.Set(path+".type", "parent", queue.Position)
	}
	for _, element := range queue.Children {
		switch {
		case isQueueElement(element):
			r.flattenChildQueue(path, element)
		case element.Name == "type":
			r.addWarning(element.Position, `<type> is ignored, as on Hadoop: write <queue type="parent">`)
		default:
			if r.checkElementName(queueElements, element) {
				r.storeElement(path+"."+resolveAlias(element.Name), element)
			}
		}
	}
}

// declareQueue adds path to the declared queues. Hadoop merges repeated declarations of one queue, so a repetition is
// not an error.
func (r *allocationFileReader) declareQueue(path string, position source.Position) {
	if _, declared := r.queuePositions[path]; declared {
		return
	}
	r.queuePaths = append(r.queuePaths, path)
	r.queuePositions[path] = position
	r.hasChildren[scheduler.ParentPath(path)] = true
}
