package executor

import (
	"container/heap"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	// maxMailboxDepth bounds the memory of a role that stays overloaded. Further messages to it are dropped.
	maxMailboxDepth = 1 << 19
	// maxAdmittedActors bounds the NodeManagers and ApplicationMasters that have a goroutine at once.
	maxAdmittedActors = 64
	// If saturationThreshold actors wait for admission, the CPU is saturated, and the bound is saturatedAdmittedActors.
	// Go shares the CPU equally among goroutines, so more would starve the ResourceManager and the NATS client.
	saturationThreshold     = 256
	saturatedAdmittedActors = 2
	// noWakeTime is the value of Executor.wakeTime that forces the timer to be set again.
	noWakeTime messages.Time = -1
)

// The caller of an unexported method in this file holds Executor.mutex, unless the method locks it.

// queueMessage queues envelope. One that was sent to a lost process is due when its replacement starts.
func (e *Executor) queueMessage(envelope messages.DecodedEnvelope) {
	envelope.Due = max(envelope.Due, e.config.StartTime)
	heap.Push(&e.queue, &delivery{DecodedEnvelope: envelope})
}

func (e *Executor) handleWakeTimer() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.wakeTime = noWakeTime
	e.dispatchDueDeliveries()
}

// dispatchDueDeliveries moves the deliveries that are due to their mailboxes, and sets the timer for the next one.
func (e *Executor) dispatchDueDeliveries() {
	for e.hasStarted && !e.isClosed {
		now := e.clock.Now()
		for e.queue.peekDueTime() <= now {
			e.postDelivery(heap.Pop(&e.queue).(*delivery), now)
		}
		nextTime := e.queue.peekDueTime()
		progressTarget := e.computeProgressTarget()
		if progressTarget > now {
			nextTime = min(nextTime, progressTarget)
		} else if e.computeProgress(now) >= progressTarget {
			e.signalOutput()
		}
		if !e.skipShortWait(nextTime) {
			e.setWakeTimer(nextTime)
			return
		}
	}
}

// skipShortWait advances the clock to target if the process is idle, the anchor's limit allows it, and the wait would
// be too short for a timer. Otherwise the timer resolution, and not the load, would determine the automatic speed.
func (e *Executor) skipShortWait(target messages.Time) bool {
	if e.pending.oldest != nil || target > e.clock.Limit() || e.clock.ComputeDelay(target) >= timerResolution {
		return false
	}
	e.clock.AdvanceTo(target)
	return true
}

func (e *Executor) setWakeTimer(target messages.Time) {
	if target != e.wakeTime {
		e.wakeTime = target
		e.wakeTimer.Reset(e.clock.ComputeDelay(target))
	}
}

func (e *Executor) postDelivery(d *delivery, now messages.Time) {
	receiver := d.timerOwner
	if receiver == nil {
		receiver = e.getOrSpawnActor(d.To)
	} else if receiver.isStopped {
		return
	}
	d.postTime = now
	d.postWallTime = time.Now()
	e.pending.appendDelivery(d)
	receiver.mailboxDepth++
	measured := &e.measurements.Roles[d.To.Role]
	measured.MaxMailboxDepth = max(measured.MaxMailboxDepth, receiver.mailboxDepth)
	if d.To.Role < messages.RoleNM || receiver.isAdmitted || len(e.waitingActors) == 0 && e.admitActor(receiver) {
		e.system.Root.Send(receiver.pid, d)
		return
	}
	if len(receiver.backlog) == 0 {
		e.waitingActors = append(e.waitingActors, receiver)
	}
	receiver.backlog = append(receiver.backlog, d)
}

// admitActor lets receiver run until its mailbox is empty. It returns false if too many actors are running.
func (e *Executor) admitActor(receiver *roleActor) bool {
	isSaturated := len(e.waitingActors) >= saturationThreshold
	if e.admittedCount >= maxAdmittedActors || isSaturated && e.admittedCount >= saturatedAdmittedActors {
		return false
	}
	e.admittedCount++
	receiver.isAdmitted = true
	return true
}

// releaseAdmission passes the admission of idleActor to the actors that have waited longest.
func (e *Executor) releaseAdmission(idleActor *roleActor) {
	idleActor.isAdmitted = false
	e.admittedCount--
	for len(e.waitingActors) > 0 && e.admitActor(e.waitingActors[0]) {
		next := e.waitingActors[0]
		e.waitingActors = e.waitingActors[1:]
		for _, d := range next.backlog {
			e.system.Root.Send(next.pid, d)
		}
		next.backlog = nil
	}
}

func (e *Executor) getOrSpawnActor(addr messages.Addr) *roleActor {
	spawned := e.roleActors[addr]
	if spawned == nil {
		spawned = &roleActor{executor: e, addr: addr}
		spawned.pid = e.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return spawned }))
		e.roleActors[addr] = spawned
	}
	return spawned
}

// beginDelivery sets the time of receiver for d. It returns false if the executor is closed.
func (e *Executor) beginDelivery(receiver *roleActor, d *delivery) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	now := e.clock.Now()
	receiver.now = max(receiver.now, d.Due, e.minRoleTime, now-e.maxClockSkew)
	e.activeActors[receiver] = struct{}{}
	e.measurements.Roles[d.To.Role].Lateness.AddValue(now - d.Due)
	return !e.isClosed
}

// endDelivery queues the timers that receiver started for d. It stops the actor of an ApplicationMaster that has no
// state, so that memory does not grow with the number of finished applications.
func (e *Executor) endDelivery(receiver *roleActor, d *delivery, result *handlerResult) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, timer := range result.timers {
		heap.Push(&e.queue, timer)
	}
	delete(e.activeActors, receiver)
	e.pending.removeDelivery(d)
	receiver.mailboxDepth--
	e.measurements.SentCount += result.sentCount
	e.measurements.Roles[d.To.Role].Latency.AddValue(time.Since(d.postWallTime).Microseconds())
	if receiver.isAdmitted && receiver.mailboxDepth == 0 {
		e.releaseAdmission(receiver)
	}
	if receiver.addr.Role == messages.RoleAM && receiver.role == nil && receiver.mailboxDepth == 0 {
		receiver.isStopped = true
		delete(e.roleActors, receiver.addr)
		e.system.Root.Stop(receiver.pid)
	}
	e.dispatchDueDeliveries()
}
