package scenario

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
)

// enum is implemented by string types with a fixed set of values. The decoder matches them case-insensitively.
type enum interface {
	// allowedValues returns the values in the order of the corresponding integer constants. The first is the default.
	allowedValues() []string
}

type stringEnum interface {
	~string
	enum
}

// findEnumIndex returns the index of value in its allowedValues, or 0 if value is unset.
func findEnumIndex[E stringEnum](value E) int {
	return max(slices.Index(value.allowedValues(), string(value)), 0)
}

// LabelExclusivity specifies whether requests for the default partition may use the idle resources of a labeled one.
type LabelExclusivity string

// The values of LabelExclusivity. A shared label is non-exclusive in Hadoop's terms.
const (
	LabelExclusive LabelExclusivity = "exclusive"
	LabelShared    LabelExclusivity = "shared"
)

func (LabelExclusivity) allowedValues() []string {
	return []string{string(LabelExclusive), string(LabelShared)}
}

// PreemptionResponse is the name of an am.PreemptionResponse: an application's reaction to a PreemptionMessage.
type PreemptionResponse string

func (PreemptionResponse) allowedValues() []string { return am.PreemptionResponseNames() }

// Defect is the name of an am.Defect: a bug that is injected into an ApplicationMaster.
type Defect string

func (Defect) allowedValues() []string { return am.DefectNames() }

// Direction is the name of a plan.Direction, which selects the messages that a network partition blocks.
type Direction string

func (Direction) allowedValues() []string { return []string{"both", "inbound", "outbound"} }
