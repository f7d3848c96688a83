package fair

import (
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

// PlacementRuleKind selects the source of the queue name in a [PlacementRule].
type PlacementRuleKind uint8

const (
	// RuleSpecified uses the queue name of the submission, unless that is empty or "default".
	RuleSpecified PlacementRuleKind = iota
	// RuleUser uses the user name.
	RuleUser
	// RulePrimaryGroup uses the name of the user's first group.
	RulePrimaryGroup
	// RuleSecondaryGroupExistingQueue uses the first of the user's groups that has a configured queue.
	// Despite its name, Hadoop's rule also considers the primary group.
	RuleSecondaryGroupExistingQueue
	// RuleDefault uses PlacementRule.Queue.
	RuleDefault
	// RuleReject yields no queue.
	RuleReject
)

// PlacementRule is one rule of the queue placement policy. The first rule that yields a queue applies.
type PlacementRule struct {
	Kind PlacementRuleKind
	// Create allows the rule to yield a queue that is not configured.
	Create bool
	// Queue is the full path that [RuleDefault] yields.
	Queue string
	// Parent, if not nil, yields the parent of this rule's queue.
	Parent *PlacementRule
}

const (
	// maxQueueDepth is the maximum number of components in a queue path, including the root.
	maxQueueDepth = 200
	// defaultQueueName is the queue name of a submission that specifies none.
	defaultQueueName = "default"
)

// ValidateQueuePath returns an error if path has more than 200 components, or a component that is empty
// or has leading or trailing whitespace.
func ValidateQueuePath(path string) error {
	if depth := strings.Count(path, ".") + 1; depth > maxQueueDepth {
		return fmt.Errorf("queue path has %d levels; use at most %d", depth, maxQueueDepth)
	}
	for name := range strings.SplitSeq(path, ".") {
		if name == "" || name != strings.TrimSpace(name) {
			return fmt.Errorf("invalid queue name %q: each dot-separated component must be non-empty and "+
				"have no leading or trailing whitespace", path)
		}
	}
	return nil
}

// applyPlacementRules returns the queue path that the first matching rule yields for submission.
func (s *Scheduler) applyPlacementRules(submission *scheduler.Submission) (string, error) {
	for i := range s.config.PlacementRules {
		path, err := s.applyPlacementRule(&s.config.PlacementRules[i], submission)
		if path != "" || err != nil {
			return path, err
		}
	}
	return "", fmt.Errorf("no placement rule yields a queue for user %s and requested queue %q; "+
		"request another queue or change queuePlacementPolicy", submission.User, submission.Queue)
}

// applyPlacementRule returns the queue path that rule yields for submission, or "" if it does not match.
func (s *Scheduler) applyPlacementRule(rule *PlacementRule, submission *scheduler.Submission) (string, error) {
	names, err := s.listCandidateQueueNames(rule, submission)
	if err != nil {
		return "", err
	}
	var parentPath string
	if rule.Parent != nil {
		parentPath, err = s.applyPlacementRule(rule.Parent, submission)
		if parent := s.queuesByPath[parentPath]; parentPath == "" || parent != nil && parent.isLeaf {
			return "", err
		}
	}
	canCreate := rule.Create && rule.Kind != RuleSecondaryGroupExistingQueue
	for _, name := range names {
		path := scheduler.FullPath(name)
		if parentPath != "" {
			path = parentPath + "." + name
		}
		if canCreate || s.configuredQueues[path] != nil && s.queuesByPath[path] != nil {
			return path, nil
		}
	}
	return "", nil
}

// listCandidateQueueNames returns the queue names that rule tries for submission, in order.
func (s *Scheduler) listCandidateQueueNames(rule *PlacementRule, submission *scheduler.Submission) ([]string, error) {
	switch rule.Kind {
	case RuleSpecified:
		if submission.Queue == "" || submission.Queue == defaultQueueName {
			return nil, nil
		}
		return []string{submission.Queue}, ValidateQueuePath(submission.Queue)
	case RuleUser:
		return escapeQueueNames(submission.User), nil
	case RuleDefault:
		return []string{rule.Queue}, nil
	case RuleReject:
		return nil, nil
	}
	groups := s.cluster.Config.UserGroups[submission.User]
	if len(groups) == 0 {
		return nil, fmt.Errorf("a placement rule requires a group, but user %s has none; "+
			"list the user's groups in hadoop.user.group.static.mapping.overrides", submission.User)
	}
	if rule.Kind == RulePrimaryGroup {
		groups = groups[:1]
	}
	return escapeQueueNames(groups...), nil
}

// escapeQueueNames converts user or group names to single path components, as Hadoop's cleanName does.
func escapeQueueNames(names ...string) []string {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = strings.ReplaceAll(strings.TrimSpace(name), ".", "_dot_")
	}
	return escaped
}
