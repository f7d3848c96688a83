package scheduler

import "strings"

// RootQueuePath is the path of the root queue. In both schedulers, a queue path is the dot-separated list of the queue
// names from the root down.
const RootQueuePath = "root"

// ParentPath returns path without its last component, or "" for the root queue.
func ParentPath(path string) string { return path[:max(strings.LastIndexByte(path, '.'), 0)] }

// ShortName returns the last component of path.
func ShortName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// IsInSubtree reports whether path is subtreeRoot or the path of one of its descendants.
func IsInSubtree(path, subtreeRoot string) bool {
	suffix, found := strings.CutPrefix(path, subtreeRoot)
	return found && (suffix == "" || suffix[0] == '.')
}

// FullPath prefixes name with "root.", unless its first component is already the root queue.
func FullPath(name string) string {
	if IsInSubtree(name, RootQueuePath) {
		return name
	}
	return RootQueuePath + "." + name
}
