package scheduler

import (
	"slices"
	"strings"
)

// ACL is Hadoop's AccessControlList. The zero value allows no user.
type ACL struct {
	AllAllowed    bool
	Users, Groups []string
}

// ParseACL parses Hadoop's format, "user1,user2 group1,group2". A "*" as either list allows all users.
// A leading space means that the user list is empty.
func ParseACL(text string) ACL {
	users, groups, _ := strings.Cut(text, " ")
	if strings.TrimSpace(users) == "*" || strings.TrimSpace(groups) == "*" {
		return ACL{AllAllowed: true}
	}
	return ACL{Users: splitNames(users), Groups: splitNames(groups)}
}

// splitNames returns the trimmed, non-empty elements of a comma-separated list.
func splitNames(list string) []string {
	var names []string
	for element := range strings.SplitSeq(list, ",") {
		if name := strings.TrimSpace(element); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// IsUserAllowed reports whether the ACL allows all users, lists user, or lists one of groups.
func (a ACL) IsUserAllowed(user string, groups []string) bool {
	return a.AllAllowed || slices.Contains(a.Users, user) ||
		slices.ContainsFunc(groups, func(g string) bool { return slices.Contains(a.Groups, g) })
}
