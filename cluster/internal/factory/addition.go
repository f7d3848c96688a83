package factory

import (
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// Plan returns the plan with the additions so far. A later addition does not modify the result.
func (f *RoleFactory) Plan() *plan.Plan { return f.currentPlan.Load() }

// Validator returns the validator for the roles of [RoleFactory.Plan].
func (f *RoleFactory) Validator() messages.Validator {
	current := f.Plan()
	return messages.Validator{NodeCount: uint32(len(current.Nodes)), AppCount: uint32(len(current.Apps))}
}

// ApplyAddition makes the roles of addition constructible. Calls must not overlap, and must pass each addition of the
// run once, in order. The other methods may be called concurrently.
func (f *RoleFactory) ApplyAddition(addition *plan.Addition) error {
	extended, err := f.Plan().AppendAddition(addition)
	if err == nil {
		f.currentPlan.Store(extended)
	}
	return err
}

// NewDriverAddition returns the message that tells the driver about addition.
func NewDriverAddition(addition *plan.Addition) driver.Addition {
	return driver.Addition{
		Apps:           addition.Apps,
		NodeCount:      uint32(len(addition.Nodes)),
		LastChangeTime: plan.ComputeLastArrivalTime(addition.Apps, addition.Nodes),
		Source:         addition.Source,
	}
}
