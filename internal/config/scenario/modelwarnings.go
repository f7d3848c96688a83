package scenario

import (
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// warnAboutAssumptions reports where the run will not follow the Hadoop configuration, for reasons that depend on the
// rest of the scenario.
func (b *builder) warnAboutAssumptions() error {
	properties := b.Settings.Properties
	if label := b.Settings.Common.DefaultAMNodeLabel; label != "" && !b.hasLabel(label) && len(b.Plan.Apps) > 0 {
		property, _ := properties.Peek(hadoop.EMRAMNodeLabelKey)
		b.addWarning(property.Position, "%s is ignored: label %s is not declared; add `labels: {%[2]s: shared}`",
			hadoop.EMRAMNodeLabelKey, label)
	}
	_, isRecoverySet := properties.Peek(hadoop.RecoveryKey)
	if !isRecoverySet && len(b.Document.Hadoop.Conf) > 0 && slices.ContainsFunc(b.Plan.Faults, isRMCrash) {
		b.addWarning(b.Document.Hadoop.FieldPosition("conf"),
			"%s is not set: yarnlab recovers the apps after `crash: rm`, but Hadoop's default is false",
			hadoop.RecoveryKey)
	}
	return nil
}

func isRMCrash(fault plan.Fault) bool {
	return fault.Kind == plan.FaultCrash && plan.MatchesAddress(fault.Targets, messages.RMAddr)
}
