package capacity

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

// defaultQueueName is the queue of a submission that specifies none.
const defaultQueueName = "default"

// The variables of a mapping rule.
const (
	variableSecondaryGroup = "%secondary_group"
	variablePrimaryGroup   = "%primary_group"
	variableApplication    = "%application"
	variableSpecified      = "%specified"
	variableDefault        = "%default"
	variableUser           = "%user"
)

// variableNames lists the variables in the order of substitution, the longest name first.
var variableNames = [...]string{
	variableSecondaryGroup, variablePrimaryGroup, variableApplication, variableSpecified, variableDefault, variableUser,
}

// mappingContext is the state for evaluating the mapping rules on one submission, like Hadoop's VariableContext.
type mappingContext struct {
	queueStore *queueStore
	user       string
	groups     []string
	variables  map[string]string // The value of each defined variable.
}

// applyMappingRules returns the path of the leaf queue that the mapping rules select for submission, or "" if they
// select none. The argument groups holds the groups of the submitting user.
func applyMappingRules(
	config *Config, store *queueStore, submission scheduler.Submission, groups []string,
) (string, error) {
	if len(config.MappingRules) == 0 || submission.Queue != defaultQueueName && !config.OverrideWithQueueMappings {
		return "", nil
	}
	context := newMappingContext(store, submission, groups)
	for i, rule := range config.MappingRules {
		path, err := context.evaluateRule(rule)
		if err != nil {
			return "", fmt.Errorf("mapping rule %d: %w", i+1, err)
		}
		if path != "" {
			return path, nil
		}
	}
	return "", nil
}

func newMappingContext(store *queueStore, submission scheduler.Submission, groups []string) mappingContext {
	variables := map[string]string{
		variableUser:        escapeDots(submission.User),
		variableApplication: submission.Name,
		variableSpecified:   submission.Queue,
		variableDefault:     scheduler.RootQueuePath + "." + defaultQueueName,
	}
	if submission.Queue == defaultQueueName {
		variables[variableSpecified] = ""
	}
	// For a user without groups, Hadoop leaves the group variables undefined, so they stay in a path as literal text.
	if len(groups) > 0 {
		variables[variablePrimaryGroup] = escapeDots(groups[0])
		variables[variableSecondaryGroup] = ""
	}
	return mappingContext{queueStore: store, user: submission.User, groups: groups, variables: variables}
}

// escapeDots makes a user or group name usable as one component of a queue path.
func escapeDots(name string) string { return strings.ReplaceAll(name, ".", "_dot_") }

// evaluateRule returns the path that rule selects, or "" if evaluation continues with the next rule. An error rejects
// the application.
func (c *mappingContext) evaluateRule(rule MappingRule) (string, error) {
	if !c.matchesRule(rule) {
		return "", nil
	}
	action := rule.Action
	rejection := errors.New("the application matches a rule whose policy is reject")
	if action == ActionPlace {
		path, err := c.queueStore.resolveLeafPath(c.replacePathVariables(rule.Target), rule.AllowCreate)
		if err == nil {
			return path, nil
		}
		action = rule.FallbackAction
		rejection = err
	}
	switch action {
	case ActionPlaceDefault:
		return c.queueStore.resolveLeafPath(c.variables[variableDefault], false)
	case ActionSetDefault:
		c.variables[variableDefault] = c.replaceVariables(rule.Target)
	case ActionReject:
		return "", rejection
	}
	return "", nil
}

func (c *mappingContext) matchesRule(rule MappingRule) bool {
	expected := c.replaceVariables(rule.Matches)
	switch rule.MatchType {
	case MatchUser:
		return expected == c.user
	case MatchGroup:
		return slices.Contains(c.groups, expected)
	case MatchApplicationName:
		return expected == c.variables[variableApplication]
	}
	return true
}

// replaceVariables replaces the variables at any position in text.
func (c *mappingContext) replaceVariables(text string) string {
	for _, name := range variableNames {
		if value, ok := c.variables[name]; ok {
			text = strings.ReplaceAll(text, name, value)
		}
	}
	return text
}

// replacePathVariables replaces each component of path that consists of exactly one variable. The value of
// %secondary_group is the first non-primary group of the user for which a queue exists at that position, or "".
func (c *mappingContext) replacePathVariables(path string) string {
	components := strings.Split(path, ".")
	for i, component := range components {
		if value, ok := c.variables[component]; ok {
			components[i] = value
		}
		if component != variableSecondaryGroup || len(c.groups) == 0 {
			continue
		}
		for _, group := range c.groups[1:] {
			components[i] = escapeDots(group)
			if c.queueStore.findConfig(strings.Join(components[:i+1], ".")) != nil {
				break
			}
			components[i] = ""
		}
	}
	return strings.Join(components, ".")
}

// RuleValidator returns an error if the Target of a rule can never resolve to a leaf queue.
type RuleValidator func(MappingRule) error

// NewRuleValidator returns the RuleValidator for the queue tree under root. For a Target with variables, it validates
// only the components before the first variable.
func NewRuleValidator(root *QueueConfig) RuleValidator {
	store := newQueueStore()
	store.addSubtree(root)
	isVariable := func(c string) bool { return slices.Contains(variableNames[:], c) }
	return func(rule MappingRule) error {
		if rule.Action != ActionPlace {
			return nil
		}
		components := strings.Split(rule.Target, ".")
		firstVariableIndex := slices.IndexFunc(components, isVariable)
		switch {
		case firstVariableIndex < 0:
			_, err := store.resolveLeafPath(rule.Target, true)
			return err
		case firstVariableIndex == 0:
			return nil
		}
		return store.validateParentPath(strings.Join(components[:firstVariableIndex], "."))
	}
}
