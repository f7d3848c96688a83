package am

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// This file has the part of [spark] that tracks shuffle output, recomputes what is lost, and migrates it.

// maxStageAttempts is the default of spark.stage.maxConsecutiveAttempts.
const maxStageAttempts = 4

// shuffleOutput is the shuffle output that one executor has written or received.
type shuffleOutput struct {
	tasks            []*Task
	phases           []*Phase      // The phases of tasks, except those that are known to be consumed.
	migrationEndTime messages.Time // When a decommissioning executor finishes copying the output to its peers.
}

func (o *shuffleOutput) addTask(task *Task) {
	o.tasks = append(o.tasks, task)
	if !slices.Contains(o.phases, task.Pool.Phase) {
		o.phases = append(o.phases, task.Pool.Phase)
	}
}

// isRequired reports whether an incomplete phase reads some of the output.
func (o *shuffleOutput) isRequired() bool {
	o.phases = slices.DeleteFunc(o.phases, func(phase *Phase) bool {
		return !slices.ContainsFunc(phase.dependents, func(dependent *Phase) bool { return !dependent.IsComplete() })
	})
	return len(o.phases) > 0
}

// recordOutput stores the output of task, which has finished in container, if another phase reads it.
func (s *spark) recordOutput(task *Task, container *Container) {
	if len(task.Pool.Phase.dependents) == 0 {
		return
	}
	if s.Job.Spec.HasShuffleService {
		s.outputsByNode[container.Node] = append(s.outputsByNode[container.Node], task)
		return
	}
	shuffle := &getExecutor(container).shuffle
	shuffle.addTask(task)
	shuffle.migrationEndTime = s.Job.Now() + s.Job.Spec.MigrationDuration
}

// discardOutput records the loss of the output that container stored. The external shuffle service runs in the
// NodeManager, so its output is lost only with the node.
func (s *spark) discardOutput(container *Container, cause messages.Cause) {
	shuffle := &getExecutor(container).shuffle
	lostTasks := shuffle.tasks
	*shuffle = shuffleOutput{}
	if s.Job.Spec.HasShuffleService && cause == messages.Cause_NODE_LOST {
		lostTasks = s.outputsByNode[container.Node]
		delete(s.outputsByNode, container.Node)
	}
	for _, task := range lostTasks {
		phase := task.Pool.Phase
		s.lostOutputs[phase] = append(s.lostOutputs[phase], task)
	}
}

// resubmitLostTasks rolls back the tasks whose lost output is needed, recursively through the graph of phases.
func (s *spark) resubmitLostTasks() {
	for len(s.lostOutputs) > 0 {
		index := slices.IndexFunc(s.Job.RunnablePhases(), s.needsResubmission)
		if index < 0 {
			return
		}
		phase := s.Job.RunnablePhases()[index]
		if s.lostOutputs[phase] != nil {
			s.rollBackLostTasks(phase)
			continue
		}
		if phase.hasStartedTask {
			s.recordFetchFailure(phase)
		}
		for _, input := range phase.dependencies {
			s.rollBackLostTasks(input)
		}
	}
}

// needsResubmission reports whether the runnable phase has lost some of its own output, or the input of a pending task.
// A running task has already read its input.
func (s *spark) needsResubmission(phase *Phase) bool {
	hasLostOutput := func(phase *Phase) bool { return s.lostOutputs[phase] != nil }
	return hasLostOutput(phase) || phase.Count(Pending) > 0 && slices.ContainsFunc(phase.dependencies, hasLostOutput)
}

func (s *spark) rollBackLostTasks(phase *Phase) {
	for _, task := range s.lostOutputs[phase] {
		task.RollBack(0)
	}
	delete(s.lostOutputs, phase)
}

// recordFetchFailure counts an attempt of phase that lost its input, and fails the job at maxStageAttempts.
func (s *spark) recordFetchFailure(phase *Phase) {
	s.fetchFailureCounts[phase]++
	if s.fetchFailureCounts[phase] == maxStageAttempts {
		s.Job.Fail(fmt.Sprintf("stage %d lost its shuffle input in %d consecutive attempts",
			phase.Pools[0].Index, maxStageAttempts))
	}
}

func (s *spark) Warned(marked []*Container) {
	if s.Job.Spec.OnPreempt != ResponseDecommission {
		s.Job.Respond(marked)
		return
	}
	for _, container := range marked {
		if executor := getExecutor(container); !executor.isDecommissioning {
			executor.isDecommissioning = true
			executor.shuffle.migrationEndTime = s.Job.Now() + s.Job.Spec.MigrationDuration
			s.decommissioningExecutors = append(s.decommissioningExecutors, executor)
		}
	}
}

// advanceDecommissioning migrates the output of the decommissioning executors, and releases each when it has no task.
func (s *spark) advanceDecommissioning() {
	s.decommissioningExecutors = slices.DeleteFunc(s.decommissioningExecutors, func(executor *executor) bool {
		if len(executor.shuffle.tasks) > 0 && !s.Job.Due(executor.shuffle.migrationEndTime) {
			return false
		}
		s.migrateOutput(&executor.shuffle)
		if len(executor.Tasks()) == 0 {
			executor.Release()
		}
		return !executor.IsUsable()
	})
}

// migrateOutput distributes source among the peers. If there is no peer, the output is lost with its executor.
func (s *spark) migrateOutput(source *shuffleOutput) {
	for len(source.tasks) > 0 {
		peer := s.selectNextPeer()
		if peer == nil {
			return
		}
		peer.shuffle.addTask(source.tasks[0])
		source.tasks = source.tasks[1:]
	}
}

// selectNextPeer returns the next executor in round-robin order that is not decommissioning, or nil.
func (s *spark) selectNextPeer() *executor {
	containers := s.Job.Containers()
	for range containers {
		s.peerCursor++
		if peer := getExecutor(containers[s.peerCursor%len(containers)]); !peer.isDecommissioning {
			return peer
		}
	}
	return nil
}
