package liveruntime

import (
	"fmt"
	"sync"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// The journal's readers index a table by stage and task. These limits keep one wrong index from an external
// ApplicationMaster from exhausting their memory.
const (
	maxExternalStages = 1 << 10
	maxExternalTasks  = 1 << 20
)

// externalAMProxy is the role at the address of an external ApplicationMaster.
type externalAMProxy struct {
	gateway *gateway
	pager   replyPager
	addr    messages.Addr

	// mutex guards allocations, because the gateway validates messages on another goroutine than that of the actor.
	mutex       sync.Mutex
	allocations map[messages.ContainerID]*messages.Grant // Every container that was allocated to the application.
}

func newExternalAMProxy(g *gateway, addr messages.Addr) *externalAMProxy {
	return &externalAMProxy{gateway: g, addr: addr, allocations: map[messages.ContainerID]*messages.Grant{}}
}

// HandleMessage implements [actors.Role]. An envelope is from the ApplicationMaster, and is sent to its destination.
// Any other message is for the ApplicationMaster, and is published.
func (p *externalAMProxy) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	envelope := messages.DecodedEnvelope{From: from, To: p.addr, Due: env.Now(), Body: message}
	switch message := message.(type) {
	case messages.DecodedEnvelope:
		env.SendMessage(message.To, message.Body)
		return
	case *messages.StartMaster:
		p.addAllocations(message.Grant)
	case *messages.AllocateReply:
		p.addAllocations(message.Grants...)
		envelope.Body = p.pager.computePage(message, func(page *messages.AllocateReply) bool {
			envelope.Body = page
			return p.gateway.fitsMaxPayload(envelope)
		})
	}
	p.gateway.publishEnvelope(envelope)
}

func (p *externalAMProxy) addAllocations(allocations ...*messages.Grant) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, allocation := range allocations {
		p.allocations[allocation.Container] = allocation
	}
}

// validateContainerTokens has the effect of YARN's signed container tokens. It rejects a container that was not
// allocated to the application, and replaces each allocation in envelope with the one that the ResourceManager issued.
func (p *externalAMProxy) validateContainerTokens(envelope messages.DecodedEnvelope) (err error) {
	switch message := envelope.Body.(type) {
	case *messages.Launch:
		err = p.validateLaunch(message, envelope.To)
	case *messages.RegisterMaster:
		for i, allocation := range message.Held {
			message.Held[i], err = p.findAllocation(allocation.Container)
			if err != nil {
				return err
			}
		}
	case *messages.Stop:
		_, err = p.findAllocation(message.Container)
	case *messages.Checkpoint:
		_, err = p.findAllocation(message.Container)
	}
	return err
}

func (p *externalAMProxy) validateLaunch(launch *messages.Launch, destination messages.Addr) error {
	if launch.Task.GetStage() >= maxExternalStages || launch.Task.GetIndex() >= maxExternalTasks {
		return fmt.Errorf("task.stage must be below %d and task.index below %d, got %d and %d",
			maxExternalStages, maxExternalTasks, launch.Task.GetStage(), launch.Task.GetIndex())
	}
	allocation, err := p.findAllocation(launch.Grant.Container)
	if err != nil {
		return err
	}
	if allocation.Master {
		return fmt.Errorf("container %d is an ApplicationMaster container, and cannot run a task", allocation.Container)
	}
	if node := messages.NMAddr(allocation.NodeID()); node != destination {
		return fmt.Errorf("container %d is allocated on %s; send the Launch there", allocation.Container, node)
	}
	launch.Grant = allocation
	return nil
}

func (p *externalAMProxy) findAllocation(containerID messages.ContainerID) (*messages.Grant, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	allocation := p.allocations[containerID]
	if allocation == nil {
		return nil, fmt.Errorf("container %d was never allocated to this application", containerID)
	}
	return allocation, nil
}
