package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

// addTrace registers one application for each job in the trace file of entry.
func (b *builder) addTrace(entry *Trace) error {
	jobs, err := b.readTraceJobs(entry)
	if err != nil {
		return err
	}
	assigner, err := b.newJobAssigner(entry)
	if err != nil {
		return err
	}
	if len(b.appSources)+len(jobs) > trace.MaxJobs {
		return entry.newFieldError("file", "a scenario can have at most %d apps", trace.MaxJobs)
	}
	specs := make([]am.Spec, len(jobs))
	templatesByKind := map[string]*am.Spec{}
	duplicateCounts := map[string]int{}
	b.appSources = slices.Grow(b.appSources, len(jobs))
	for i := range jobs {
		job := &jobs[i]
		spec := &specs[i]
		app := appSource{spec: spec, trace: entry, traceLine: job.Line}
		template := templatesByKind[job.Kind]
		if template == nil {
			template, err = b.buildJobTemplate(job.Kind, app)
			if err != nil {
				return err
			}
			templatesByKind[job.Kind] = template
		}
		*spec = *template
		spec.Name = b.makeJobNameUnique(job.Name, app, duplicateCounts)
		spec.SubmitTime = job.SubmitTime + messages.Time(entry.At)
		spec.AMResource = job.AMResource
		spec.Stages = job.Stages
		spec.Label = cmp.Or(job.Label, template.Label)
		if slices.ContainsFunc(job.Stages, func(stage am.Stage) bool { return stage.After != nil }) {
			if err := checkStageGraphSupport(spec, app.startPosition()); err != nil {
				return err
			}
		}
		b.addExecutorOverhead(spec)
		assigner.assignJob(job, spec)
		b.registerApp(app)
	}
	b.Warnings = append(b.Warnings, assigner.listWarnings(entry)...)
	b.warnAboutUnknownHosts(entry, jobs)
	return nil
}

// buildJobTemplate returns the spec that all jobs of jobKind in app.trace share. app is the first of those jobs.
func (b *builder) buildJobTemplate(jobKind string, app appSource) (*am.Spec, error) {
	if _, err := b.resolveKind(jobKind); err != nil && app.trace.Kind == "" {
		return nil, source.Errorf(app.startPosition(), "%w (--set traces.0.kind=KIND sets the kind of all jobs)", err)
	}
	spec, err := b.buildBehaviorSpec(&app.trace.Behavior, &app.trace.Origin, jobKind)
	// The task durations of a trace include the launch.
	spec.ContainerStartup = delayOrDefault(app.trace.Startup, am.DurationRange{})
	return &spec, err
}

// makeJobNameUnique returns jobName if no application has that name, and otherwise the first unused name of jobName~2,
// jobName~3 and so on. duplicateCounts counts the collisions of each name in one trace. Only the first is reported.
func (b *builder) makeJobNameUnique(jobName string, app appSource, duplicateCounts map[string]int) string {
	name := jobName
	for b.hasApp(name) {
		isFirstDuplicate := len(duplicateCounts) == 0
		duplicateCounts[jobName]++
		name = fmt.Sprintf("%s~%d", jobName, duplicateCounts[jobName]+1)
		if isFirstDuplicate {
			b.addWarning(app.startPosition(),
				"there is already an app named %s; this one is renamed to %s, and further duplicates likewise",
				jobName, name)
		}
	}
	return name
}

func (b *builder) readTraceJobs(entry *Trace) ([]trace.Job, error) {
	if entry.File == "" {
		return nil, entry.newFieldError("file", "an entry of traces requires file")
	}
	options, err := b.buildTraceOptions(entry)
	if err != nil {
		return nil, err
	}
	parse := func() (*trace.Trace, error) { return trace.ReadTrace(b.inputs.files, string(entry.File), options) }
	parsed, err := loadCached(b.inputs, parse, "trace", entry.File, options)
	if err != nil {
		return nil, source.WrapWithPosition(entry.FieldPosition("file"), err)
	}
	b.Warnings = append(b.Warnings, parsed.Warnings...)
	return parsed.Jobs, nil
}

// buildTraceOptions returns the defaults for the jobs of entry.
func (b *builder) buildTraceOptions(entry *Trace) (options trace.Options, err error) {
	kind := cmp.Or(strings.ToLower(entry.Kind), kindMapReduce)
	options = trace.Options{
		JobLimit:         entry.Limit,
		ResourceTypes:    b.Plan.Hadoop.ResourceTypes,
		MapReduceSizes:   b.computeDefaultSizes(kind, ""),
		KeepsShuffleWait: kind == kindSLS || b.Settings.UsesFirstReleaseDefaults,
		SWIM:             entry.buildSWIMModel(),
		MachineMemoryMB:  cmp.Or(int64(entry.MachineMemory), trace.DefaultMachineMemoryMB),
	}
	options.DefaultAMResource = defaultContainerResource
	options.DefaultTaskResource = defaultContainerResource
	err = cmp.Or(
		b.overrideTraceAMSize(&options.DefaultAMResource, entry),
		b.overrideTraceAMSize(&options.MapReduceSizes.AM, entry),
		b.overrideTraceTaskSize(&options.DefaultTaskResource, entry),
		b.overrideTraceTaskSize(&options.MapReduceSizes.Map, entry),
		b.overrideTraceTaskSize(&options.MapReduceSizes.Reduce, entry),
	)
	return options, err
}

func (b *builder) overrideTraceAMSize(size *messages.Resources, entry *Trace) error {
	return b.overrideSize(size, entry.AM.ResourceSpec, "yarn.sls.am.container.memory", "yarn.sls.am.container.vcores")
}

func (b *builder) overrideTraceTaskSize(size *messages.Resources, entry *Trace) error {
	return b.overrideSize(size, entry.ResourceSpec, "yarn.sls.container.memory.mb", "yarn.sls.container.vcores")
}

// overrideSize replaces the amounts of size with those that the properties specify, and then with those of spec.
func (b *builder) overrideSize(size *messages.Resources, spec ResourceSpec, memoryKey, vcoresKey string) error {
	err := cmp.Or(b.readResourceAmount(&size.MemoryMB, memoryKey), b.readResourceAmount(&size.VCores, vcoresKey))
	if err != nil {
		return err
	}
	*size, err = b.resolveResources(spec, *size)
	return err
}

func (t *Trace) buildSWIMModel() trace.SWIMModel {
	defaults := trace.DefaultSWIMModel
	return trace.SWIMModel{
		MapInputMB:            cmp.Or(int64(t.MapBytes), defaults.MapInputMB),
		ReduceDataMB:          cmp.Or(int64(t.ReduceBytes), defaults.ReduceDataMB),
		TaskOverhead:          durationOrDefault(t.Overhead, defaults.TaskOverhead),
		ThroughputMBPerSecond: cmp.Or(float64(t.Rate), defaults.ThroughputMBPerSecond),
		DurationSpread:        float64(valueOrDefault(t.Spread, Percent(defaults.DurationSpread))),
	}
}

// warnAboutUnknownHosts warns about the first task whose preferred host is not a node of the cluster.
func (b *builder) warnAboutUnknownHosts(entry *Trace, jobs []trace.Job) {
	for _, job := range jobs {
		for _, stage := range job.Stages {
			for _, group := range stage.Groups {
				if len(group.PreferredLocations) == 0 || b.hasNode(group.PreferredLocations[0].Node) {
					continue
				}
				b.addWarning(source.Position{File: string(entry.File), Line: job.Line},
					"tasks prefer hosts that are not in the cluster, such as %s; "+
						"they run on other nodes after the locality delay", group.PreferredLocations[0].Node)
				return
			}
		}
	}
}
