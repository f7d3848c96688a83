package scenario

import (
	"cmp"
	"encoding"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	defaultSlowdownFactor     = 2
	defaultFailureProbability = 1
	// randomCrashTimeLimit is the default time limit of a scenario with mtbf faults, counted from its last submission.
	// Each crash changes the cluster, so a run that cannot finish may never be detected as stalled.
	randomCrashTimeLimit = 7 * 24 * messages.Hour
)

// faultAction is the field of a Fault that determines its kind.
type faultAction struct {
	kind        plan.FaultKind
	fieldName   string
	targetNames []string
	isSet       bool
}

// allowedTargetRoles lists the roles that a kind of fault can target. A kind without an entry can target any role.
var allowedTargetRoles = map[plan.FaultKind][]messages.RoleKind{
	plan.FaultCrash:       {messages.RoleRM, messages.RoleNM, messages.RoleAM},
	plan.FaultSlowdown:    {messages.RoleNM},
	plan.FaultTaskFailure: {messages.RoleNM, messages.RoleAM},
}

func (b *builder) addFaults() error {
	b.targetedNodeGroups = map[string][]string{}
	for i := range b.Document.Faults {
		if err := b.addFault(&b.Document.Faults[i]); err != nil {
			return err
		}
	}
	sortFaultsByStartTime(b.Plan.Faults)
	return nil
}

func sortFaultsByStartTime(faults []plan.Fault) {
	slices.SortStableFunc(faults, func(a, b plan.Fault) int { return cmp.Compare(a.StartTime, b.StartTime) })
}

func (b *builder) addFault(entry *Fault) error {
	action, err := entry.findAction()
	if err != nil {
		return err
	}
	if err := entry.validateOptions(action); err != nil {
		return err
	}
	if action.kind == plan.FaultRefreshQueues {
		return nil // addQueueRefreshes has added it.
	}
	fault, err := b.buildFault(entry, action)
	if err != nil {
		return err
	}
	if action.kind != plan.FaultCrash {
		b.Plan.Faults = append(b.Plan.Faults, fault)
		return nil
	}
	if entry.MTBF != nil {
		if err := b.makeCrashRecurring(&fault, entry); err != nil {
			return err
		}
	}
	// A crash in the plan has one target, so a rack or a series of applications becomes one fault per member.
	for _, target := range fault.Targets {
		if target.ID == 0 && target != messages.RMAddr {
			return entry.newFieldError("crash", "crash requires a node, a rack, an app or rm, found %s", entry.Crash)
		}
		crash := fault
		crash.Targets = []messages.Addr{target}
		crash.Description = "crash " + b.Plan.FormatAddress(target)
		b.Plan.Faults = append(b.Plan.Faults, crash)
	}
	return nil
}

// makeCrashRecurring applies the field mtbf of entry to crash, and gives the plan a time limit if it has none.
func (b *builder) makeCrashRecurring(crash *plan.Fault, entry *Fault) error {
	isApp := func(target messages.Addr) bool { return target.Role == messages.RoleAM }
	switch {
	case *entry.MTBF == 0:
		return entry.newFieldError("mtbf", "mtbf must be positive")
	case slices.ContainsFunc(crash.Targets, isApp):
		return entry.newFieldError("mtbf", "mtbf applies to nodes and rm, but %s is an app", entry.Crash)
	case crash.Targets[0] == reservedTargets["nodes"]:
		crash.Targets = nil
		for i := range b.Plan.Nodes {
			crash.Targets = append(crash.Targets, messages.NMAddr(messages.NodeID(i+1)))
		}
	}
	crash.MTBF = messages.Duration(*entry.MTBF)
	crash.Outage = durationOrDefault(entry.For, messages.Never)
	crash.EndTime = crash.StartTime
	if b.Document.Until == nil {
		b.Plan.EndTime = plan.ComputeLastArrivalTime(b.Plan.Apps, b.Plan.Nodes) + randomCrashTimeLimit
	}
	return nil
}

func (b *builder) buildFault(entry *Fault, action faultAction) (fault plan.Fault, err error) {
	fault = plan.Fault{
		Kind:               action.kind,
		StartTime:          entry.startTime(),
		EndTime:            entry.endTime(),
		Description:        entry.formatDescription(),
		RecoverContainers:  entry.Recover,
		Direction:          plan.Direction(findEnumIndex(entry.Direction)),
		Network:            entry.buildPlanNetwork(0),
		SlowdownFactor:     cmp.Or(entry.Factor, defaultSlowdownFactor),
		FailureProbability: float64(valueOrDefault(entry.Rate, defaultFailureProbability)),
	}
	fault.Targets, err = b.resolveTargets(action.targetNames, allowedTargetRoles[action.kind])
	if err != nil {
		return fault, source.WrapWithPosition(entry.FieldPosition(action.fieldName), err)
	}
	fault.Senders, err = b.resolveTargets(entry.From, nil)
	if err != nil {
		return fault, source.WrapWithPosition(entry.FieldPosition("from"), err)
	}
	fault.Receivers, err = b.resolveTargets(entry.To, nil)
	if err != nil {
		return fault, source.WrapWithPosition(entry.FieldPosition("to"), err)
	}
	fault.Topics, err = entry.parseTopics()
	return fault, err
}

func (f *Fault) startTime() messages.Time { return messages.Time(f.At) }

// endTime returns messages.Never for a permanent fault.
func (f *Fault) endTime() messages.Time {
	if f.For == nil {
		return messages.Never
	}
	return messages.Time(f.At + *f.For)
}

// findAction returns the action that f specifies, or an error if it does not specify exactly one.
func (f *Fault) findAction() (faultAction, error) {
	hasNetworkConditions := f.NetworkConditions != NetworkConditions{}
	actions := []faultAction{
		{kind: plan.FaultCrash, fieldName: "crash", targetNames: []string{f.Crash}, isSet: f.Crash != ""},
		{kind: plan.FaultPartition, fieldName: "partition", targetNames: f.Partition, isSet: len(f.Partition) > 0},
		{kind: plan.FaultSlowdown, fieldName: "slow", targetNames: f.Slow, isSet: len(f.Slow) > 0},
		{kind: plan.FaultTaskFailure, fieldName: "fail", targetNames: f.Fail, isSet: len(f.Fail) > 0},
		{kind: plan.FaultRefreshQueues, fieldName: "set", isSet: len(f.Set) > 0},
		{kind: plan.FaultNetwork, fieldName: "drop, duplicate, latency or jitter", isSet: hasNetworkConditions},
	}
	actions = slices.DeleteFunc(actions, func(action faultAction) bool { return !action.isSet })
	switch len(actions) {
	case 0:
		return faultAction{}, source.Errorf(f.startPosition,
			"a fault requires one of crash, partition, drop, duplicate, latency, jitter, slow, fail and set")
	case 1:
		return actions[0], nil
	default:
		return faultAction{}, f.newFieldError(actions[0].fieldName,
			"a fault has exactly one action, but this one has both %s and %s; split it into two faults",
			actions[0].fieldName, actions[1].fieldName)
	}
}

// validateOptions rejects options that belong to another kind of fault than action, and a duration of zero.
func (f *Fault) validateOptions(action faultAction) error {
	options := []struct {
		fieldName string
		kind      plan.FaultKind
		isSet     bool
	}{
		{fieldName: "recover", kind: plan.FaultCrash, isSet: f.Recover},
		{fieldName: "mtbf", kind: plan.FaultCrash, isSet: f.MTBF != nil},
		{fieldName: "direction", kind: plan.FaultPartition, isSet: f.Direction != ""},
		{fieldName: "messages", kind: plan.FaultNetwork, isSet: len(f.Messages) > 0},
		{fieldName: "from", kind: plan.FaultNetwork, isSet: len(f.From) > 0},
		{fieldName: "to", kind: plan.FaultNetwork, isSet: len(f.To) > 0},
		{fieldName: "factor", kind: plan.FaultSlowdown, isSet: f.Factor != 0},
		{fieldName: "rate", kind: plan.FaultTaskFailure, isSet: f.Rate != nil},
	}
	for _, option := range options {
		if option.isSet && option.kind != action.kind {
			return f.newFieldError(option.fieldName,
				"%s cannot be combined with %s", option.fieldName, action.fieldName)
		}
	}
	if f.For != nil && *f.For == 0 {
		return f.newFieldError("for", "for must be positive; omit it for a permanent fault")
	}
	return nil
}

func (f *Fault) parseTopics() (topics []messages.Topic, err error) {
	for _, name := range f.Messages {
		topic, ok := messages.ParseTopic(name)
		if !ok {
			suggestion := source.FormatSuggestion(name, messages.ListTopicNames())
			return nil, f.newFieldError("messages", "there is no message named %s; %s", name, suggestion)
		}
		topics = append(topics, topic)
	}
	return topics, nil
}

// formatDescription returns the text of the fault's journal event, such as "drop 100% of preempt to apps".
func (f *Fault) formatDescription() string {
	var clauses []string
	addClause := func(keyword string, values ...string) {
		if len(values) > 0 && values[0] != "" {
			clauses = append(clauses, keyword+" "+strings.Join(values, ", "))
		}
	}
	addClause("partition", f.Partition...)
	addClause("direction", string(f.Direction))
	addClause("slow", f.Slow...)
	addClause("fail", f.Fail...)
	addClause("rate", formatOptional(f.Rate))
	addClause("drop", formatOptional(f.Drop))
	addClause("duplicate", formatOptional(f.Duplicate))
	addClause("latency", formatOptional(f.Latency))
	addClause("jitter", formatOptional(f.Jitter))
	addClause("of", f.Messages...)
	addClause("from", f.From...)
	addClause("to", f.To...)
	for _, entry := range f.Set {
		// The description is stored in the journal.
		value := redactor{allowList: &hadoop.AllowList{}}.redactText(entry.Key, string(entry.Value))
		addClause("set", fmt.Sprintf("%s=%s", entry.Key, value))
	}
	return strings.Join(clauses, " ")
}

// formatOptional returns the text of *value, or "" if value is nil.
func formatOptional[T encoding.TextMarshaler](value *T) string {
	if value == nil {
		return ""
	}
	text, _ := (*value).MarshalText() // The types in units.go never return an error.
	return string(text)
}
