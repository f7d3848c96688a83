package executor

import "github.com/yarnlab/yarnlab/messages"

// Output is what the roles have produced since the last [Executor.TakeOutput].
type Output struct {
	// Events holds the events of each role in the order in which it recorded them.
	Events []messages.Event
	// MessageRecords is the input of journal.DecodeMessageRecords.
	MessageRecords []byte
	// Messages are never in an earlier Output than the events that their sender recorded before them.
	Messages []*OutboundMessage
	// StoreSequence is the last record of the store's log whose events are in this or an earlier Output.
	StoreSequence uint64
	// Watermark is a lower bound on the time of the events of every later Output.
	Watermark messages.Time
	// Progress is the time up to which every delivery has been handled. It is zero unless the driver needs it to raise
	// the clock's limit.
	Progress messages.Time
	// Measurements is set once per tick, and covers the time since the previous tick.
	Measurements *Measurements
}

// OutputReady returns a channel that receives a value when [Executor.TakeOutput] has something to return.
func (e *Executor) OutputReady() <-chan struct{} { return e.outputReady }

func (e *Executor) signalOutput() {
	select {
	case e.outputReady <- struct{}{}:
	default:
	}
}

// TakeOutput returns the output and clears it. The owner also calls it at a fixed wall-clock interval, with isTick set.
// The watermark then advances to the previous tick, so that events are released even if the clock is slow or paused.
func (e *Executor) TakeOutput(isTick bool) Output {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	output := e.output
	e.output = Output{StoreSequence: output.StoreSequence}
	now := e.clock.Now()
	e.minRoleTime = max(e.minRoleTime, now-e.maxClockSkew)
	if isTick {
		e.minRoleTime = max(e.minRoleTime, e.lastTickTime)
		e.lastTickTime = now
		output.Measurements = e.takeMeasurements()
	}
	output.Watermark = e.minRoleTime
	for active := range e.activeActors {
		output.Watermark = min(output.Watermark, active.now)
	}
	if progress := e.computeProgress(now); isTick || progress >= e.computeProgressTarget() {
		output.Progress = progress
		e.lastProgress = progress
		e.dispatchDueDeliveries()
	}
	return output
}

// takeMeasurements starts a new interval, in which a mailbox that receives nothing still has its current depth.
func (e *Executor) takeMeasurements() *Measurements {
	measurements := e.measurements
	e.measurements = Measurements{}
	for active := range e.activeActors {
		measured := &e.measurements.Roles[active.addr.Role]
		measured.MaxMailboxDepth = max(measured.MaxMailboxDepth, active.mailboxDepth)
	}
	return &measurements
}

func (e *Executor) computeProgress(now messages.Time) messages.Time {
	if oldest := e.pending.oldest; oldest != nil {
		return oldest.postTime - 1
	}
	return min(now, e.queue.peekDueTime()-1)
}

// computeProgressTarget returns the progress that must be reported next, or Never if the driver needs no report.
func (e *Executor) computeProgressTarget() messages.Time {
	limit := e.clock.Limit()
	if limit <= e.lastProgress {
		return messages.Never
	}
	return limit
}

// appendRecords adds the events and message records of one handler to the output. storeSequence is zero unless the
// role is the store.
func (e *Executor) appendRecords(result *handlerResult, storeSequence uint64) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.output.Events = append(e.output.Events, result.events...)
	e.output.MessageRecords = append(e.output.MessageRecords, result.messageRecords...)
	e.output.StoreSequence = max(e.output.StoreSequence, storeSequence)
	e.signalOutput()
}
