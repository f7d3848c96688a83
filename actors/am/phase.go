package am

import (
	"cmp"
	"slices"
)

// Phase is a set of stages that start together: consecutive stages with the same non-empty name, or a single stage.
// The phases of a job form a directed acyclic graph.
type Phase struct {
	// Index is the index in Job.Phases.
	Index int
	// Pools has one pool for each stage of the phase.
	Pools []*Pool
	TaskCounts

	dependencies []*Phase
	dependents   []*Phase
	blockerCount int // The number of dependencies whose hasOutput is false.
	// hasOutput is true if the phase is complete. A phase without tasks also requires the output of its dependencies.
	hasOutput          bool
	hasStartedTask     bool // A task has started since the phase last became runnable.
	preemptedTaskCount int  // The tasks that ResponseFail has given up.
	isRunnable         bool // The phase is in Job.runnablePhases.
}

// PhaseSpec is the part of a [Phase] that follows from the [Spec].
type PhaseSpec struct {
	// FirstStage and EndStage delimit the phase's stages, which are Spec.Stages[FirstStage:EndStage].
	FirstStage, EndStage int
	// Dependencies holds the indexes of the phases that must complete first, in ascending order.
	Dependencies []int
}

// ListPhases groups the stages into phases. A phase depends on the union of its stages' Stage.After. If all of those
// are nil it depends on the previous phase, or on none in the kind `dag`.
func (s *Spec) ListPhases() []PhaseSpec {
	phases := make([]PhaseSpec, 0, len(s.Stages))
	phaseIndexes := make([]int, len(s.Stages))
	for i := range s.Stages {
		if name := s.Stages[i].Name; i == 0 || name == "" || name != s.Stages[i-1].Name {
			phases = append(phases, PhaseSpec{FirstStage: i})
		}
		phaseIndexes[i] = len(phases) - 1
		phases[len(phases)-1].EndStage = i + 1
	}
	for i := range phases {
		phase := &phases[i]
		followsPrevious := i > 0 && s.Kind != kindDAG
		for _, stage := range s.Stages[phase.FirstStage:phase.EndStage] {
			followsPrevious = followsPrevious && stage.After == nil
			for _, stageIndex := range stage.After {
				phase.Dependencies = append(phase.Dependencies, phaseIndexes[stageIndex])
			}
		}
		if followsPrevious {
			phase.Dependencies = []int{i - 1}
		}
		slices.Sort(phase.Dependencies)
		phase.Dependencies = slices.Compact(phase.Dependencies)
	}
	return phases
}

// createPhases groups j.Pools, whose tasks are all pending, into j.Phases.
func (j *Job) createPhases() {
	specs := j.Spec.ListPhases()
	phases := make([]Phase, len(specs))
	j.Phases = make([]*Phase, len(specs))
	for i, spec := range specs {
		phase := &phases[i]
		j.Phases[i] = phase
		phase.Index = i
		phase.Pools = j.Pools[spec.FirstStage:spec.EndStage:spec.EndStage]
		phase.blockerCount = len(spec.Dependencies)
		for _, pool := range phase.Pools {
			pool.Phase = phase
			phase.counts[Pending] += pool.Total()
		}
		for _, index := range spec.Dependencies {
			phase.dependencies = append(phase.dependencies, &phases[index])
			phases[index].dependents = append(phases[index].dependents, phase)
		}
	}
	for _, phase := range j.Phases {
		j.updatePhase(phase)
	}
}

// updatePhase updates j.runnablePhases after a task of phase has entered or left the state Done.
func (j *Job) updatePhase(phase *Phase) {
	j.setRunnable(phase, phase.blockerCount == 0 && !phase.IsComplete())
	hasOutput := phase.IsComplete() && (phase.Total() > 0 || phase.blockerCount == 0)
	if hasOutput == phase.hasOutput {
		return
	}
	phase.hasOutput = hasOutput
	for _, dependent := range phase.dependents {
		if hasOutput {
			dependent.blockerCount--
		} else {
			dependent.blockerCount++
		}
		j.updatePhase(dependent)
	}
}

func (j *Job) setRunnable(phase *Phase, isRunnable bool) {
	if phase.isRunnable == isRunnable {
		return
	}
	phase.isRunnable = isRunnable
	phase.hasStartedTask = false
	j.runnableVersion++
	compareIndex := func(a, b *Phase) int { return cmp.Compare(a.Index, b.Index) }
	index, _ := slices.BinarySearchFunc(j.runnablePhases, phase, compareIndex)
	if isRunnable {
		j.runnablePhases = slices.Insert(j.runnablePhases, index, phase)
	} else {
		j.runnablePhases = slices.Delete(j.runnablePhases, index, index+1)
	}
}

// RunnablePhases returns the incomplete phases whose dependencies are complete, in order of Index. The caller must not
// modify the slice, which is valid until a task finishes or is rolled back.
func (j *Job) RunnablePhases() []*Phase { return j.runnablePhases }

// Phase returns the first of [Job.RunnablePhases], or nil if every task is done.
func (j *Job) Phase() *Phase {
	if len(j.runnablePhases) == 0 {
		return nil
	}
	return j.runnablePhases[0]
}
