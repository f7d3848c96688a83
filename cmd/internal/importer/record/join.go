package record

import (
	"cmp"
	"iter"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// JoinSources sets a.Submission. Each field comes from the most authoritative part that has it: the ResourceManager's
// totals, then its log, then the framework's history. The times of a.Log must already be Unix timestamps.
func (a *App) JoinSources() {
	a.Submission = Submission{IsRunning: true}
	for _, part := range a.listSubmissions() {
		a.User = cmp.Or(a.User, part.User)
		a.Queue = cmp.Or(a.Queue, part.Queue)
		a.Label = cmp.Or(a.Label, part.Label)
		a.Type = cmp.Or(a.Type, part.Type)
		a.Priority = cmp.Or(a.Priority, part.Priority)
		a.SubmitTime = cmp.Or(a.SubmitTime, part.SubmitTime)
		a.LaunchTime = cmp.Or(a.LaunchTime, part.LaunchTime)
		switch {
		case a.IsRunning && part.IsRunning:
			a.EndTime = max(a.EndTime, part.EndTime)
		case a.IsRunning:
			a.EndTime = part.EndTime
			a.IsRunning = false
		}
	}
	if a.LaunchTime == 0 && a.Totals != nil {
		a.LaunchTime = a.Totals.estimateLaunchTime()
	}
}

// estimateLaunchTime returns when an application was launched whose totals, as in Hadoop 2, do not say so, or 0 if it
// need not have waited. An ApplicationMaster uses a vcore, so an application with fewer vcore-seconds than seconds must
// have waited. It is then assumed to have had one other container.
func (t *Totals) estimateLaunchTime() messages.Time {
	const minRunFraction = 0.9 // It allows for the rounding of the totals.
	maxRunDuration := t.VCoreSeconds * float64(messages.Second)
	if maxRunDuration == 0 || maxRunDuration >= minRunFraction*float64(t.EndTime-t.SubmitTime) {
		return 0
	}
	return t.EndTime - messages.Duration(maxRunDuration/2)
}

func (a *App) listSubmissions() (parts []*Submission) {
	if a.Totals != nil {
		parts = append(parts, &a.Totals.Submission)
	}
	if a.Log != nil {
		parts = append(parts, &a.Log.Submission)
	}
	if a.Job != nil {
		parts = append(parts, &a.Job.Submission)
	}
	if a.Spark != nil {
		parts = append(parts, &a.Spark.Submission)
	}
	return parts
}

// RunInterval returns the time from the launch of the ApplicationMaster, or else from the submission, to the end.
func (s *Submission) RunInterval() Interval {
	return Interval{Start: max(s.SubmitTime, s.LaunchTime), End: s.EndTime}
}

// MeasureMemorySeconds returns the application's usage in MiB·s, or 0 if neither its totals nor its log has it.
func (a *App) MeasureMemorySeconds() (memorySeconds float64) {
	if a.Totals != nil && a.Totals.HasUsage {
		return a.Totals.MemorySeconds
	}
	for container := range a.Log.ListContainers() {
		memorySeconds += float64(container.MemoryMB) * messages.ConvertToSeconds(container.RunInterval().Duration())
	}
	return memorySeconds
}

// ListContainerSizes yields the size of each container in the log, and the sizes that the histories request.
func (a *App) ListContainerSizes() iter.Seq[Resource] {
	var requested []Resource
	if a.Job != nil {
		requested = append(requested, a.Job.AMSize, a.Job.MapSize, a.Job.ReduceSize)
	}
	if a.Spark != nil {
		requested = append(requested, a.Spark.AMSize, a.Spark.ExecutorSize)
	}
	return func(yield func(Resource) bool) {
		for container := range a.Log.ListContainers() {
			if !yield(container.Size()) {
				return
			}
		}
		slices.Values(requested)(yield)
	}
}
