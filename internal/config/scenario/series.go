package scenario

import (
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

var (
	arrivalKey   = actors.KeyOf("arrival interval")
	taskCountKey = actors.KeyOf("task count")
)

// seriesSampler samples what differs between the applications of one apps entry: submit times and task counts. Each
// value depends only on the seed and a name, so other entries and other settings do not change it.
type seriesSampler struct {
	entry        *App
	seed         uint64
	intervals    *actors.Distribution // Nil if the interval is fixed.
	taskCounts   []randomTaskCount
	submitOffset float64 // Of the next application, in milliseconds. It is not rounded, which would bias the rate.
}

// randomTaskCount is a task group whose number of tasks has a distribution.
type randomTaskCount struct {
	stageIndex, groupIndex int
	distribution           *actors.Distribution
}

func newSeriesSampler(entry *App, seed uint64) (*seriesSampler, error) {
	intervals, err := entry.Every.Random.resolveDistribution("every")
	if err != nil {
		return nil, err
	}
	sampler := &seriesSampler{entry: entry, seed: seed, intervals: intervals}
	for stageIndex := range entry.Stages {
		for groupIndex, group := range entry.Stages[stageIndex].listGroups() {
			distribution, err := group.Tasks.Random.resolveDistribution("tasks")
			if err != nil {
				return nil, err
			}
			if distribution != nil {
				count := randomTaskCount{stageIndex: stageIndex, groupIndex: groupIndex, distribution: distribution}
				sampler.taskCounts = append(sampler.taskCounts, count)
			}
		}
	}
	return sampler, nil
}

// sampleMember completes spec, a named copy of the template, as the next application of the series.
func (s *seriesSampler) sampleMember(spec *am.Spec) error {
	if s.submitOffset > float64(trace.MaxTime) {
		return s.entry.newFieldError("every", "%s would be submitted after more than 100 years", spec.Name)
	}
	spec.SubmitTime = messages.Time(s.entry.At) + messages.Time(math.Round(s.submitOffset))
	interval := float64(s.entry.Every.Fixed)
	if s.intervals != nil {
		// The conversion prevents a fused multiply-add with the sum below.
		interval = float64(s.intervals.SampleFloat(s.computeRandomValue(spec, arrivalKey)))
	}
	s.submitOffset += interval
	if s.taskCounts == nil {
		return nil
	}
	return s.sampleTaskCounts(spec)
}

func (s *seriesSampler) sampleTaskCounts(spec *am.Spec) error {
	spec.Stages = slices.Clone(spec.Stages)
	for i := range spec.Stages {
		spec.Stages[i].Groups = slices.Clone(spec.Stages[i].Groups)
	}
	totalCount := spec.TaskCount()
	for _, count := range s.taskCounts {
		key := taskCountKey.DeriveKey(uint64(count.stageIndex)).DeriveKey(uint64(count.groupIndex))
		sample := int(count.distribution.SampleInt(s.computeRandomValue(spec, key), 1, trace.MaxTasksPerJob+1))
		group := &spec.Stages[count.stageIndex].Groups[count.groupIndex]
		totalCount += sample - group.TaskCount
		group.TaskCount = sample
		if totalCount > trace.MaxTasksPerJob {
			return s.entry.Stages[count.stageIndex].newFieldError("tasks",
				"with seed %d, %s has more than %d tasks; use a distribution with a shorter tail",
				s.seed, spec.Name, trace.MaxTasksPerJob)
		}
	}
	if spec.RequiredResultCount > 0 {
		spec.RequiredResultCount = totalCount
	}
	return nil
}

func (s *seriesSampler) computeRandomValue(spec *am.Spec, key actors.Key) uint64 {
	return actors.ComputeRandomValue(s.seed, actors.KeyOf(spec.Name).DeriveKey(uint64(key)))
}

// exportTaskCounts returns a copy of entries in which each random task count is replaced by its sample in stages.
func exportTaskCounts(entries []Stage, stages []am.Stage) []Stage {
	entries = slices.Clone(entries)
	for i := range entries {
		entry := &entries[i]
		if entry.Tasks.Random != nil {
			entry.Tasks = TaskCount{Fixed: new(stages[i].TaskCount())}
		}
		entry.Groups = slices.Clone(entry.Groups)
		for j := range entry.Groups {
			if entry.Groups[j].Tasks.Random != nil {
				entry.Groups[j].Tasks = TaskCount{Fixed: new(stages[i].Groups[j].TaskCount)}
			}
		}
	}
	return entries
}
