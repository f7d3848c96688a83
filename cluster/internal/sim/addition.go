package sim

import (
	"errors"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

var errRunEnded = errors.New("the run has ended")

// Plan returns the plan with the additions so far.
func (s *Simulator) Plan() *plan.Plan { return s.roles.factory.Plan() }

// FindAdditionTime returns the time at which an addition would take effect: the first millisecond that has not begun.
// It returns an error if the run is ending by then.
func (s *Simulator) FindAdditionTime() (messages.Time, error) {
	driverRole := s.roles.findOrCreateRole(messages.DriverAddr).(*driver.Driver)
	if driverRole.IsHalting() || s.nextUnprocessedTime >= s.Plan().EndTime {
		return 0, errRunEnded
	}
	return s.nextUnprocessedTime, nil
}

// ApplyAddition adds applications and nodes at [Simulator.FindAdditionTime], before which none of the nodes may join.
// It may be called between calls of RunUntil, and also by a role while it handles a message.
func (s *Simulator) ApplyAddition(addition *plan.Addition) error {
	additionTime, err := s.FindAdditionTime()
	if err != nil {
		return err
	}
	if err := s.roles.factory.ApplyAddition(addition); err != nil {
		return err
	}
	s.queue.pushDelivery(additionTime, delivery{message: addition})
	return nil
}

// startAddition makes the roles of addition addressable, starts its nodes and informs the driver.
func (s *Simulator) startAddition(addition *plan.Addition) {
	s.roles.growToPlan()
	s.livelockDetector.IncludeAddition(addition)
	nodeIDs := addition.ListNodeIDs()
	s.synthesizer.addNodes(nodeIDs)
	for _, nodeID := range nodeIDs {
		s.deliverToSelf(messages.NMAddr(nodeID), actors.Start{})
	}
	s.deliverToSelf(messages.DriverAddr, factory.NewDriverAddition(addition))
}

func (s *Simulator) deliverToSelf(address messages.Addr, message messages.Message) {
	s.deliverMessage(&delivery{message: message, from: address, to: address})
}
