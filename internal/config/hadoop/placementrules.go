package hadoop

import (
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	defaultFairQueue    = "root.default"
	nestedUserQueueRule = "nestedUserQueue"
)

var placementRuleKinds = map[string]fair.PlacementRuleKind{
	"specified":                   fair.RuleSpecified,
	"user":                        fair.RuleUser,
	nestedUserQueueRule:           fair.RuleUser,
	"primaryGroup":                fair.RulePrimaryGroup,
	"secondaryGroupExistingQueue": fair.RuleSecondaryGroupExistingQueue,
	"default":                     fair.RuleDefault,
	"reject":                      fair.RuleReject,
}

// buildDefaultPlacementRules returns the Fair Scheduler's rules for an allocation file without a placement policy.
func buildDefaultPlacementRules(r *propertyReader) []fair.PlacementRule {
	create := r.readBool(fairPrefix+"allow-undeclared-pools", true)
	rules := []fair.PlacementRule{{Kind: fair.RuleSpecified, Create: create}}
	if r.readBool(fairPrefix+"user-as-default-queue", true) {
		rules = append(rules, fair.PlacementRule{Kind: fair.RuleUser, Create: create})
	}
	return append(rules, fair.PlacementRule{Kind: fair.RuleDefault, Create: true, Queue: defaultFairQueue})
}

// readPlacementPolicy reads <queuePlacementPolicy>. Its last rule, and no other, must be terminal.
func (r *allocationFileReader) readPlacementPolicy(policy *hadoopxml.Element) {
	if policy.Text == "" && len(policy.Children) == 0 {
		r.rejectInput(policy.Position, "<queuePlacementPolicy> is empty; add rules or remove it")
	}
	elements := r.collectRuleElements(policy)
	var rules []fair.PlacementRule
	for i, element := range elements {
		rule := r.readRuleWithParent(element)
		name := element.Attributes["name"]
		switch isLast := i == len(elements)-1; {
		case isTerminalRule(&rule) && !isLast:
			r.rejectInput(elements[i+1].Position,
				"this rule is unreachable, because the rule %s at line %d is terminal, and Hadoop 3.5 refuses "+
					"the file; delete this rule and any after it, which changes no placement",
				name, element.Position.Line)
		case !isTerminalRule(&rule) && isLast:
			r.rejectInput(element.Position,
				"the last rule must be terminal, and %s may fail to place an app; end with default or reject", name)
		}
		rules = append(rules, rule)
	}
	if len(rules) > 0 {
		r.config.PlacementRules = rules
	}
}

// collectRuleElements returns the <rule> children of parent, and warns about its other children.
func (r *allocationFileReader) collectRuleElements(parent *hadoopxml.Element) []*hadoopxml.Element {
	var ruleElements []*hadoopxml.Element
	for _, element := range parent.Children {
		if strings.EqualFold(element.Name, "rule") {
			ruleElements = append(ruleElements, element)
		} else {
			r.warnUnknownElement(element)
		}
	}
	return ruleElements
}

// isTerminalRule reports whether rule places or rejects every application, so that no later rule is evaluated.
func isTerminalRule(rule *fair.PlacementRule) bool {
	if rule.Kind == fair.RuleSpecified || rule.Kind == fair.RuleSecondaryGroupExistingQueue {
		return false
	}
	return rule.Kind == fair.RuleReject || rule.Create && (rule.Parent == nil || isTerminalRule(rule.Parent))
}

// readRuleWithParent reads a rule and the rule nested in it, which selects the parent queue.
func (r *allocationFileReader) readRuleWithParent(element *hadoopxml.Element) fair.PlacementRule {
	name := element.Attributes["name"]
	rule := r.readRule(element)
	nestedElements := r.collectRuleElements(element)
	if len(nestedElements) == 0 {
		if name == nestedUserQueueRule {
			r.rejectInput(element.Position, "%s requires a nested rule that selects the parent queue", name)
		}
		return rule
	}
	lastIndex := len(nestedElements) - 1
	for _, ignored := range nestedElements[:lastIndex] {
		r.addWarning(ignored.Position, "this rule is ignored, as on Hadoop: only the last rule in %s is used", name)
	}
	parentElement := nestedElements[lastIndex]
	parentName := parentElement.Attributes["name"]
	rule.Parent = new(r.readRule(parentElement))
	switch {
	case rule.Kind == fair.RuleSpecified || rule.Kind == fair.RuleDefault || rule.Kind == fair.RuleReject:
		r.rejectInput(parentElement.Position, "the rule %s cannot have a nested rule", name)
	case rule.Parent.Kind == rule.Kind || rule.Parent.Kind == fair.RuleReject || parentName == nestedUserQueueRule:
		r.rejectInput(parentElement.Position, "the rule %s cannot select the parent queue for %s", parentName, name)
	}
	return rule
}

// readRule reads the attributes of a <rule> element, and ignores its children.
func (r *allocationFileReader) readRule(element *hadoopxml.Element) fair.PlacementRule {
	name := element.Attributes["name"]
	kind, known := placementRuleKinds[name]
	if !known {
		validNames := strings.Join(slices.Sorted(maps.Keys(placementRuleKinds)), ", ")
		r.rejectInput(element.Position, "unknown placement rule %q; valid rules are %s", name, validNames)
	}
	create := element.Attributes["create"]
	rule := fair.PlacementRule{Kind: kind, Create: create == "" || strings.EqualFold(create, "true")}
	if kind != fair.RuleDefault {
		return rule
	}
	rule.Queue = defaultFairQueue
	if queueName := element.Attributes["queue"]; fair.ValidateQueuePath(queueName) == nil {
		rule.Queue = scheduler.FullPath(queueName)
	} else if queueName != "" {
		r.addWarning(element.Position,
			"%q is not a valid queue name, so %s is used, as on Hadoop", queueName, defaultFairQueue)
	}
	return rule
}
