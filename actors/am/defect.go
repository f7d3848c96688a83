package am

import (
	"fmt"

	"github.com/yarnlab/yarnlab/messages"
)

// Defect selects a bug that real frameworks have had. It can be injected into any kind, to demonstrate what chaos
// testing detects.
type Defect uint8

const (
	// NoDefect injects nothing.
	NoDefect Defect = iota
	// DefectPreemptionAsFailure counts every task attempt that the cluster terminates as a failure, and fails the
	// application after [MaxTaskFailures] of them.
	DefectPreemptionAsFailure
	// DefectDoubleCompletion counts a task's result again for each duplicate report of its completion.
	DefectDoubleCompletion
	// DefectNoAskAfterKill never requests a replacement for a container that the cluster terminated.
	DefectNoAskAfterKill
)

// DefectNames returns the values of the scenario field `defect`, indexed by [Defect].
func DefectNames() []string {
	return []string{"none", "preemption-as-failure", "double-completion", "no-ask-after-kill"}
}

// defectState is the state of the injected defect. Its maps are nil in a job that has none.
type defectState struct {
	failureCount         int           // For DefectPreemptionAsFailure.
	omittedRequestCounts map[*Pool]int // For DefectNoAskAfterKill.

	// For DefectDoubleCompletion.
	doneByContainer map[messages.ContainerID]*Task
	doneByAttemptID map[uint64]*Task
}

// injectDefect applies Spec.Defect after an attempt of task has ended in container with cause.
func (j *Job) injectDefect(task *Task, container *Container, cause messages.Cause) {
	state := &j.defects
	if state.omittedRequestCounts == nil {
		state.omittedRequestCounts = map[*Pool]int{}
		state.doneByContainer = map[messages.ContainerID]*Task{}
		state.doneByAttemptID = map[uint64]*Task{}
	}
	switch defect := j.Spec.Defect; {
	case defect == DefectDoubleCompletion && task.state == Done:
		state.doneByContainer[container.ID] = task
		state.doneByAttemptID[task.attemptID] = task
	case defect == DefectNoAskAfterKill && isTerminatedByCluster(cause):
		state.omittedRequestCounts[task.Pool]++
	case defect == DefectPreemptionAsFailure && isTerminatedByCluster(cause):
		state.failureCount++
		if state.failureCount >= MaxTaskFailures {
			j.Fail(fmt.Sprintf("%d containers failed, the last with cause %s", state.failureCount, cause.DisplayName()))
		}
	}
}

func isTerminatedByCluster(cause messages.Cause) bool {
	switch cause {
	case messages.Cause_PREEMPTED, messages.Cause_NODE_LOST, messages.Cause_EXPIRED, messages.Cause_ORPHANED,
		messages.Cause_REFUSED:
		return true
	default:
		return false
	}
}

// handleDuplicateCompletions receives statuses that the job has already processed. It has an effect only with
// [DefectDoubleCompletion].
func (j *Job) handleDuplicateCompletions(statuses ...*messages.Exit) {
	for _, status := range statuses {
		if task := j.defects.doneByContainer[status.Container]; task != nil && status.Cause == messages.Cause_DONE {
			j.handleDuplicateTaskCompletion(task.attemptID)
		}
	}
}

func (j *Job) handleDuplicateTaskCompletion(attemptID uint64) {
	if task := j.defects.doneByAttemptID[attemptID]; task != nil {
		j.recordTaskEvent(task, messages.Event{Kind: messages.EventDone})
	}
}
