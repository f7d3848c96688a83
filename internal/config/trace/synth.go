package trace

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// maxSynthTasks limits the total number of tasks in a SYNTH trace, because each task's duration is sampled
	// separately.
	maxSynthTasks = 20_000_000

	// SLS raises smaller tasks to these sizes.
	minSynthTaskMemoryMB = 1024
	minSynthTaskVCores   = 1
)

// jobArrival is a job whose submit time, queue and class have been sampled, but whose tasks have not.
type jobArrival struct {
	submitTime messages.Time
	queue      string
	class      *synthJobClass
}

// parseSynth generates jobs from the distributions in a SYNTH file. The generator is seeded with the file's rand_seed,
// so the jobs do not depend on the scenario's seed.
func (p *parser) parseSynth(input io.Reader) error {
	file, err := parseSynthFile(jsonstream.NewReader(p.fileName, input))
	if err != nil {
		return err
	}
	// The first pass only counts the tasks, so that a file with too many is rejected before they fill the memory.
	if err := p.sampleJobs(file, &stageBuilder{isCountOnly: true}); err != nil {
		return err
	}
	return p.sampleJobs(file, &stageBuilder{})
}

// sampleJobs appends the jobs of file to p.jobs, unless stages only counts their tasks.
func (p *parser) sampleJobs(file *synthFile, stages *stageBuilder) error {
	random := rand.New(rand.NewPCG(uint64(file.seed), 0))
	var totalTaskCount int64
	for i, arrival := range file.sampleArrivals(random) {
		if p.JobLimit > 0 && i == p.JobLimit {
			break
		}
		class := arrival.class
		if err := p.sampleTasks(class, random, stages, maxSynthTasks-totalTaskCount); err != nil {
			return source.WrapWithPosition(class.position, err)
		}
		totalTaskCount += stages.taskCount
		job := Job{
			Name:       fmt.Sprintf("%s_%06d", cmp.Or(class.Name, "job"), i),
			Line:       class.position.Line,
			SubmitTime: arrival.submitTime,
			Queue:      arrival.queue,
			User:       class.User,
			Kind:       strings.ToLower(cmp.Or(class.Type, kindMapReduce)),
			AMResource: p.DefaultAMResource,
			Stages:     stages.buildAndReset(),
		}
		if job.Kind == kindStream && class.Duration != nil {
			setTaskDurations(job.Stages, clampDuration(class.Duration.sampleInt(random, float64(messages.Second))))
		}
		if !stages.isCountOnly {
			p.jobs = append(p.jobs, job)
		}
	}
	return nil
}

// sampleArrivals returns jobCount arrivals, sorted by submit time.
func (f *synthFile) sampleArrivals(random *rand.Rand) []jobArrival {
	arrivals := make([]jobArrival, f.jobCount)
	for i := range arrivals {
		workload := &f.workloads[sampleWeightedIndex(random, f.workloads)]
		submitTime := workload.sampleSubmitTime(random)
		class := &workload.jobClasses[sampleWeightedIndex(random, workload.jobClasses)]
		arrivals[i] = jobArrival{submitTime: submitTime, queue: workload.queue, class: class}
	}
	slices.SortStableFunc(arrivals, func(a, b jobArrival) int { return cmp.Compare(a.submitTime, b.submitTime) })
	return arrivals
}

// sampleSubmitTime selects an interval of time_distribution by weight, and a uniformly distributed second within it.
func (w *synthWorkload) sampleSubmitTime(random *rand.Rand) messages.Time {
	index := sampleWeightedIndex(random, w.intervals)
	seconds := w.intervals[index].StartSeconds
	endSeconds := w.intervals[min(index+1, len(w.intervals)-1)].StartSeconds
	if endSeconds > seconds {
		seconds += random.Int64N(endSeconds - seconds)
	}
	return seconds * messages.Second
}

// sampleTasks adds the tasks of one job of class to stages. It fails if there are more than maxTaskCount.
func (p *parser) sampleTasks(class *synthJobClass, random *rand.Rand, stages *stageBuilder, maxTaskCount int64) error {
	if class.ChanceOfReservation > 0 || class.Reservation.hasPositiveMean() {
		p.addNotModelledWarningOnce(class.position,
			"reservations are not modelled; these jobs are submitted without a reservation")
	}
	if class.taskTimeUnit == messages.Millisecond && class.Type != kindStream {
		p.addWarningOnce(class.position, "the unit of a task's time is milliseconds, as in SLS")
	}
	for i, task := range class.Tasks {
		p.checkExecutionType(task.ExecutionType, class.position)
		key := stageKey{name: strings.ToLower(cmp.Or(task.Type, mapStageName))}
		key.resource.MemoryMB = max(task.Memory.sampleInt(random, 1), minSynthTaskMemoryMB)
		key.resource.VCores = max(task.VCores.sampleInt(random, 1), minSynthTaskVCores)
		count := task.Count.sampleInt(random, 1)
		if i == 0 {
			count = max(count, 1) // A job needs at least one task.
		}
		if stages.taskCount+count > maxTaskCount {
			return fmt.Errorf("the jobs have more than %d tasks in total; read fewer jobs with --limit", maxSynthTasks)
		}
		for range count {
			duration := clampDuration(task.Duration.sampleInt(random, float64(class.taskTimeUnit)))
			stages.addTasks(key, 1, duration, nil)
		}
	}
	return nil
}
