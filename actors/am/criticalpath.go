package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// sampleTaskWork returns the work of the task with taskID, which belongs to group. appKey is derived from the name of
// the application.
func sampleTaskWork(env actors.Env, appKey actors.Key, group *TaskGroup, taskID uint64) messages.Duration {
	if group.MinDuration == group.MaxDuration {
		return group.MaxDuration
	}
	randomValue := env.ComputeRandomValue(appKey.DeriveKey(uint64(durationKey.DeriveKey(taskID))))
	if group.Distribution != nil {
		return group.Distribution.SampleInt(randomValue, group.MinDuration, group.MaxDuration)
	}
	return actors.SampleUniform(randomValue, group.MinDuration, group.MaxDuration)
}

// ComputeCriticalPath returns the job time on an unlimited cluster without any overhead: the longest path through the
// phases, on which each stage takes its delay and its longest task. It uses env only for the run's random values.
func (s *Spec) ComputeCriticalPath(env actors.Env) (length messages.Duration) {
	phases := s.ListPhases()
	endTimes := make(map[int]messages.Time, len(phases))
	var computeEndTime func(phaseIndex int) messages.Time
	computeEndTime = func(phaseIndex int) messages.Time {
		endTime, isKnown := endTimes[phaseIndex]
		if isKnown {
			return endTime
		}
		phase := &phases[phaseIndex]
		var startTime messages.Time
		if s.Kind != kindStream { // All stages of a stream run at once.
			for _, dependency := range phase.Dependencies {
				startTime = max(startTime, computeEndTime(dependency))
			}
		}
		for stageIndex := phase.FirstStage; stageIndex < phase.EndStage; stageIndex++ {
			endTime = max(endTime, startTime+s.Stages[stageIndex].Delay+s.computeLongestTask(env, stageIndex))
		}
		endTimes[phaseIndex] = min(endTime, messages.Never)
		return endTimes[phaseIndex]
	}
	for phaseIndex := range phases {
		length = max(length, computeEndTime(phaseIndex))
	}
	return length
}

func (s *Spec) computeLongestTask(env actors.Env, stageIndex int) (longest messages.Duration) {
	appKey := actors.KeyOf(s.Name)
	firstTaskID := uint64(stageIndex) << taskIndexBits
	for i := range s.Stages[stageIndex].Groups {
		group := &s.Stages[stageIndex].Groups[i]
		// The second condition ends the loop early for a group with very many tasks.
		for offset := 0; offset < group.TaskCount && longest < group.MaxDuration; offset++ {
			longest = max(longest, sampleTaskWork(env, appKey, group, firstTaskID+uint64(offset)))
		}
		firstTaskID += uint64(group.TaskCount)
	}
	return longest
}
