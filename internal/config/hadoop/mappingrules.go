package hadoop

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

const (
	placementRulesKey  = "yarn.scheduler.queue-placement-rules"
	appNameMappingsKey = placementRulesKey + ".app-name"
	queueMappingsKey   = CapacityPrefix + "queue-mappings"
	ruleFormatKey      = CapacityPrefix + "mapping-rule-format"
	ruleJSONKey        = CapacityPrefix + "mapping-rule-json"
	ruleJSONFileKey    = CapacityPrefix + "mapping-rule-json-file"
)

var matchTypesByName = map[string]capacity.MatchType{
	"user":        capacity.MatchUser,
	"group":       capacity.MatchGroup,
	"application": capacity.MatchApplicationName,
}

var fallbackActionsByName = map[string]capacity.RuleAction{
	"":             capacity.ActionSkip,
	"skip":         capacity.ActionSkip,
	"reject":       capacity.ActionReject,
	"placeDefault": capacity.ActionPlaceDefault,
}

// targetsByPolicy holds the policies whose target is relative to the rule's parentQueue.
var targetsByPolicy = map[string]string{
	"user":               "%user",
	"primaryGroup":       "%primary_group",
	"secondaryGroup":     "%secondary_group",
	"applicationName":    "%application",
	"primaryGroupUser":   "%primary_group.%user",
	"secondaryGroupUser": "%secondary_group.%user",
}

// parseMappingRules reads the Capacity Scheduler's mapping rules, and validates them against the queues under root.
func parseMappingRules(r *propertyReader, files *source.FileSet, root *capacity.QueueConfig) []capacity.MappingRule {
	for _, ruleName := range r.readList(placementRulesKey) {
		if ruleName != "user-group" && ruleName != "app-name" {
			r.warnNotModelled(placementRulesKey, "contains %s, which is not modelled", ruleName)
		}
	}
	validateRule := capacity.NewRuleValidator(root)
	switch format := r.readString(ruleFormatKey, "legacy"); format {
	case "legacy":
		userRules := parseLegacyRules(r, queueMappingsKey, validateRule)
		appNameRules := parseLegacyRules(r, appNameMappingsKey, validateRule)
		return slices.Concat(userRules, appNameRules)
	case "json":
		return parseJSONRules(r, files, validateRule)
	default:
		r.rejectKey(ruleFormatKey, "%q is neither legacy nor json", format)
		return nil
	}
}

// parseLegacyRules reads rules such as "u:ana:etl,g:staff:adhoc" or, if key is appNameMappingsKey, "nightly:etl".
func parseLegacyRules(r *propertyReader, key string, validateRule capacity.RuleValidator) []capacity.MappingRule {
	matchesAppName := key == appNameMappingsKey
	var rules []capacity.MappingRule
	for _, text := range r.readList(key) {
		rule := capacity.MappingRule{
			MatchType:      capacity.MatchAll,
			Action:         capacity.ActionPlace,
			AllowCreate:    true,
			FallbackAction: capacity.ActionPlaceDefault,
		}
		fields := splitList(text, ":")
		switch {
		case matchesAppName && len(fields) == 2:
			rule.MatchType = capacity.MatchApplicationName
		case matchesAppName:
			r.rejectKey(key, "%q is not of the form application:queue", text)
			continue
		case len(fields) != 3 || fields[0] != "u" && fields[0] != "g":
			r.rejectKey(key, "%q is not of the form u:user:queue or g:group:queue", text)
			continue
		case fields[0] == "g":
			rule.MatchType = capacity.MatchGroup
		case fields[1] != "%user":
			rule.MatchType = capacity.MatchUser
		}
		rule.Matches = fields[len(fields)-2]
		rule.Target = fields[len(fields)-1]
		if err := validateRule(rule); err != nil {
			r.rejectKey(key, "%s: %v", text, err)
		}
		rules = append(rules, rule)
	}
	return rules
}

// jsonRule is a mapping rule in Hadoop's JSON format. The field names are its keys, matched case-insensitively.
type jsonRule struct {
	Type            string
	Matches         string
	Policy          string
	ParentQueue     string
	FallbackResult  string
	Value           string
	CustomPlacement string
	Create          *bool
}

func parseJSONRules(
	r *propertyReader, files *source.FileSet, validateRule capacity.RuleValidator,
) []capacity.MappingRule {
	key := r.findFirstSetKey(ruleJSONKey, ruleJSONFileKey)
	var document struct{ Rules []jsonRule }
	text, err := readRulesJSON(r, files, key)
	if err == nil && len(text) > 0 {
		err = json.NewDecoder(bytes.NewReader(text)).Decode(&document)
	}
	if err != nil {
		r.rejectKey(key, "%v", err)
	}
	var rules []capacity.MappingRule
	for i, decoded := range document.Rules {
		rule, err := decoded.convertToMappingRule()
		if err == nil {
			err = validateRule(rule)
		}
		if err != nil {
			r.rejectKey(key, "rule %d: %v", i+1, err)
		}
		rules = append(rules, rule)
	}
	return rules
}

// readRulesJSON returns the value of key or, for ruleJSONFileKey, the content of the file that it names. A relative
// path is resolved against the file that sets key.
func readRulesJSON(r *propertyReader, files *source.FileSet, key string) ([]byte, error) {
	value := r.readString(key, "")
	switch {
	case value == "" || key == ruleJSONKey:
		return []byte(value), nil
	case files == nil:
		return nil, fmt.Errorf("this input cannot refer to files: put the rules in %s", ruleJSONKey)
	}
	return files.ReadText(source.ResolvePath(r.findPosition(key).File, value))
}

func (j jsonRule) convertToMappingRule() (capacity.MappingRule, error) {
	matchType, isKnownType := matchTypesByName[j.Type]
	fallbackAction, isKnownFallback := fallbackActionsByName[j.FallbackResult]
	rule := capacity.MappingRule{
		MatchType:      matchType,
		Matches:        j.Matches,
		Action:         capacity.ActionPlace,
		AllowCreate:    j.Create == nil || *j.Create,
		FallbackAction: fallbackAction,
	}
	switch {
	case !isKnownType:
		return rule, fmt.Errorf("type must be user, group or application, got %q", j.Type)
	case !isKnownFallback:
		return rule, fmt.Errorf("fallbackResult must be skip, reject or placeDefault, got %q", j.FallbackResult)
	case j.Matches == "":
		return rule, errors.New("matches is required")
	case j.Matches == "*" && matchType == capacity.MatchGroup:
		return rule, errors.New("matches cannot be * in a rule of type group")
	case j.Matches == "*" && matchType == capacity.MatchUser:
		rule.MatchType = capacity.MatchAll
	}
	err := j.applyPolicy(&rule)
	return rule, err
}

// applyPolicy sets the action and the target of rule from j.Policy.
func (j jsonRule) applyPolicy(rule *capacity.MappingRule) error {
	switch j.Policy {
	case "reject":
		rule.Action = capacity.ActionReject
	case "defaultQueue":
		rule.Target = "%default"
		rule.AllowCreate = false
	case "specified":
		rule.Target = "%specified"
	case "custom":
		rule.Target = j.CustomPlacement
	case "setDefaultQueue":
		if j.Value == "" {
			return errors.New("the policy setDefaultQueue requires a value")
		}
		rule.Action = capacity.ActionSetDefault
		rule.Target = j.Value
	default:
		target, ok := targetsByPolicy[j.Policy]
		if !ok {
			return fmt.Errorf("unknown policy %q", j.Policy)
		}
		rule.Target = target
		if j.ParentQueue != "" {
			rule.Target = j.ParentQueue + "." + target
		}
	}
	return nil
}
