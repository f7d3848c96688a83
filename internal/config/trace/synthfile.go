package trace

import (
	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// synthFile is the content of a SYNTH trace, which specifies distributions of jobs instead of individual jobs.
type synthFile struct {
	jobCount  int64
	seed      int64
	workloads []synthWorkload
}

// synthWorkload is one element of workloads: the jobs of one queue.
type synthWorkload struct {
	weight     float64
	queue      string
	jobClasses []synthJobClass
	intervals  []synthInterval
}

// synthInterval is one element of time_distribution. It ends at the start of the next element.
type synthInterval struct {
	StartSeconds int64   `json:"time"`
	Weight       float64 `json:"weight"`
}

// synthJobClass is one element of job_classes.
type synthJobClass struct {
	Name        string        `json:"class_name"`
	User        string        `json:"user_name"`
	Weight      float64       `json:"class_weight"`
	Type        string        `json:"type"`
	Duration    *distribution `json:"duration"`
	Reservation *distribution `json:"reservation"`
	Tasks       []synthTask   `json:"tasks"`

	// The legacy schema has no tasks. It has flat keys such as mtasks_avg, which LegacyFields collects.
	ChanceOfReservation float64        `json:"chance_of_reservation"`
	LegacyFields        map[string]any `json:",embed"`

	position     source.Position
	taskTimeUnit messages.Duration // The unit of synthTask.Duration: seconds in the legacy schema, else milliseconds.
}

// synthTask describes the tasks of one type in a job class.
type synthTask struct {
	Type          string        `json:"type"`
	Count         *distribution `json:"count"`
	Duration      *distribution `json:"time"`
	Memory        *distribution `json:"max_memory"`
	VCores        *distribution `json:"max_vcores"`
	ExecutionType string        `json:"execution_type"`
}

func (w synthWorkload) selectionWeight() float64 { return w.weight }
func (i synthInterval) selectionWeight() float64 { return i.Weight }
func (c synthJobClass) selectionWeight() float64 { return c.Weight }

func parseSynthFile(reader *jsonstream.Reader) (*synthFile, error) {
	file := &synthFile{}
	position := reader.Position()
	for key := range reader.ObjectKeys() {
		switch string(key) {
		case "num_jobs":
			file.jobCount = reader.ReadInt(0)
		case "rand_seed":
			file.seed = reader.ReadInt(0)
		case "workloads":
			for range reader.ArrayElements() {
				file.workloads = append(file.workloads, parseSynthWorkload(reader))
			}
		default:
			reader.SkipValue()
		}
	}
	if file.jobCount < 1 || file.jobCount > MaxJobs {
		reader.SetErrorAtPosition(position, "num_jobs must be from 1 to %d, found %d", MaxJobs, file.jobCount)
	}
	if !hasValidWeights(file.workloads) {
		reader.SetErrorAtPosition(position,
			"workloads requires at least one positive workload_weight and no negative one")
	}
	for extraPosition := range reader.Records() {
		reader.SetErrorAtPosition(extraPosition, "a SYNTH trace is a single JSON object, but another value starts here")
	}
	return file, reader.Err()
}

func parseSynthWorkload(reader *jsonstream.Reader) (workload synthWorkload) {
	position := reader.Position()
	for key := range reader.ObjectKeys() {
		switch string(key) {
		case "workload_weight":
			reader.DecodeValue(&workload.weight)
		case "queue_name":
			workload.queue = reader.ReadString()
		case "time_distribution":
			reader.DecodeValue(&workload.intervals)
		case "job_classes":
			for range reader.ArrayElements() {
				workload.jobClasses = append(workload.jobClasses, parseSynthJobClass(reader))
			}
		default:
			reader.SkipValue()
		}
	}
	if !hasValidWeights(workload.jobClasses) || !hasValidWeights(workload.intervals) {
		reader.SetErrorAtPosition(position,
			"job_classes and time_distribution each require at least one positive weight and no negative weight")
	}
	for _, interval := range workload.intervals {
		if interval.StartSeconds < 0 || interval.StartSeconds > MaxTime/messages.Second {
			reader.SetErrorAtPosition(position,
				"time_distribution: time must be between 0 and 100 years, found %d s", interval.StartSeconds)
		}
	}
	return workload
}

func parseSynthJobClass(reader *jsonstream.Reader) synthJobClass {
	class := synthJobClass{position: reader.Position(), taskTimeUnit: messages.Millisecond}
	reader.DecodeValue(&class)
	if len(class.Tasks) == 0 {
		class.taskTimeUnit = messages.Second
		class.Tasks = []synthTask{class.convertLegacyTask(mapStageName, "m")}
		if reduceTask := class.convertLegacyTask(reduceStageName, "r"); reduceTask.Count != nil {
			class.Tasks = append(class.Tasks, reduceTask)
		}
	}
	distributions := []*distribution{class.Duration, class.Reservation}
	for _, task := range class.Tasks {
		if task.Count == nil || task.Duration == nil {
			reader.SetErrorAtPosition(class.position,
				"this job class requires tasks, each with count and time, or else mtasks_avg and mtime_avg")
		}
		distributions = append(distributions, task.Count, task.Duration, task.Memory, task.VCores)
	}
	for _, variable := range distributions {
		if err := variable.validateAndInitialize(); err != nil {
			reader.SetErrorAtPosition(class.position, "invalid job class: %w", err)
		}
	}
	return class
}

// convertLegacyTask builds the task of stageName from the legacy schema, in which some keys start with stageName and
// others with keyPrefix, as in map_max_memory_avg and mtasks_avg.
func (c *synthJobClass) convertLegacyTask(stageName, keyPrefix string) synthTask {
	executionType, _ := c.LegacyFields[stageName+"_execution_type"].(string)
	return synthTask{
		Type:          stageName,
		Count:         c.convertLegacyDistribution(keyPrefix + "tasks"),
		Duration:      c.convertLegacyDistribution(keyPrefix + "time"),
		Memory:        c.convertLegacyDistribution(stageName + "_max_memory"),
		VCores:        c.convertLegacyDistribution(stageName + "_max_vcores"),
		ExecutionType: executionType,
	}
}

// convertLegacyDistribution builds a distribution from the keys name_avg and name_stddev. It returns nil if name_avg
// is missing.
func (c *synthJobClass) convertLegacyDistribution(name string) *distribution {
	mean, ok := c.LegacyFields[name+"_avg"].(float64)
	if !ok {
		return nil
	}
	deviation, _ := c.LegacyFields[name+"_stddev"].(float64)
	return &distribution{Mean: &mean, StandardDeviation: &deviation}
}
