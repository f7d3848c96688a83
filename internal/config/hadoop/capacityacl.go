package hadoop

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// readACL reads an access control list of the form "USERS GROUPS". The default allows everyone in the root queue, and
// no one in any other queue.
func (r *queueReader) readACL(setting string) scheduler.ACL {
	property, ok := r.readProperty(r.resolveKey(setting))
	switch {
	case !ok:
		return scheduler.ACL{AllAllowed: r.isRoot()}
	case strings.HasPrefix(property.RawValue, " "): // A leading space means that the list of users is empty.
		return scheduler.ParseACL(" " + property.Value)
	}
	return scheduler.ParseACL(property.Value)
}

// readPriorityACLs reads entries such as "[user=ana group=etl max_priority=3 default_priority=1]", and sorts them by
// max_priority.
func (r *queueReader) readPriorityACLs() []capacity.PriorityACL {
	key := r.resolveKey("acl_application_max_priority")
	var acls []capacity.PriorityACL
	for _, text := range strings.Split(r.readString(key, ""), "[")[1:] {
		if entry, _, _ := strings.Cut(text, "]"); strings.TrimSpace(entry) != "" {
			acls = append(acls, r.parsePriorityACL(key, entry))
		}
	}
	slices.SortStableFunc(acls, func(a, b capacity.PriorityACL) int {
		return cmp.Compare(a.MaxPriority, b.MaxPriority)
	})
	return acls
}

// parsePriorityACL parses the text between one pair of brackets. Like Hadoop, it takes the first user= or group= list
// as users and the second as groups, regardless of their names. An entry with only group= therefore names users.
func (r *queueReader) parsePriorityACL(key, entry string) capacity.PriorityACL {
	var acl capacity.PriorityACL
	var principalLists []string
	for _, field := range strings.Fields(entry) {
		name, value, _ := strings.Cut(field, "=")
		name = strings.ToLower(name)
		priority, err := strconv.ParseInt(value, 10, 32)
		switch {
		case name == "user" || name == "group":
			principalLists = append(principalLists, value)
		case name == "max_priority" && err == nil:
			acl.MaxPriority = min(int32(priority), r.commonConfig.MaxPriority)
		case name == "default_priority" && err == nil:
			acl.DefaultPriority = max(int32(priority), 0)
		default:
			r.rejectKey(key, "%q is not one of user=, group=, max_priority=N or default_priority=N", field)
		}
	}
	if len(principalLists) == 0 || !strings.Contains(strings.ToLower(entry), "max_priority=") {
		r.rejectKey(key, "[%s] requires a user or a group, and a max_priority", entry)
	}
	acl.ACL = scheduler.ParseACL(strings.Join(principalLists, " "))
	return acl
}

// readNodeLabels reads the labels that the queue may access, and its default label expression.
func (r *queueReader) readNodeLabels() {
	queue := r.queue
	labelsKey := r.resolveKey("accessible-node-labels")
	defaultLabelKey := r.resolveKey("default-node-label-expression")
	queue.AccessibleLabels = r.readList(labelsKey)
	queue.DefaultLabel = r.readString(defaultLabelKey, "")
	if r.isRoot() {
		queue.AccessibleLabels = []string{"*"}
		return
	}
	if !r.isSet(labelsKey) {
		queue.AccessibleLabels = r.parent.AccessibleLabels
	}
	for _, label := range queue.AccessibleLabels {
		if !r.parent.CanAccessLabel(label) {
			r.rejectKey(labelsKey, "the parent queue %s has no access to label %s", r.parent.Path, label)
		}
	}
	// The default label is inherited only by a queue that lists all labels of its parent.
	isMissing := func(label string) bool { return !slices.Contains(queue.AccessibleLabels, label) }
	if !r.isSet(defaultLabelKey) && !slices.ContainsFunc(r.parent.AccessibleLabels, isMissing) {
		queue.DefaultLabel = r.parent.DefaultLabel
	}
	if queue.Leaf && !queue.CanAccessLabel(queue.DefaultLabel) {
		r.rejectKey(r.findFirstSetKey(defaultLabelKey, labelsKey),
			"%s has no access to its default label %s", queue.Path, queue.DefaultLabel)
	}
}
