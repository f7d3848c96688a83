package hadoop

import "strings"

// AllocationFile is the default name of the Fair Scheduler's allocation file.
const AllocationFile = "fair-scheduler.xml"

// ListPropertyFiles returns the names of the property files that Hadoop reads, in the order in which it loads them.
func ListPropertyFiles() []string {
	return []string{
		"core-site.xml", "yarn-site.xml", "resource-types.xml", "capacity-scheduler.xml", "mapred-site.xml",
	}
}

// FindFileForKey returns the file of [ListPropertyFiles] in which key belongs.
func FindFileForKey(key string) string {
	switch {
	case strings.HasPrefix(key, CapacityPrefix):
		return "capacity-scheduler.xml"
	case strings.HasPrefix(key, resourceTypesKey):
		return "resource-types.xml"
	case strings.HasPrefix(key, "hadoop."):
		return "core-site.xml"
	case hasAnyPrefix(key, "mapreduce.", "yarn.app.mapreduce."):
		return "mapred-site.xml"
	}
	return "yarn-site.xml"
}
