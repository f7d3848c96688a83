package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

const defaultUser = "user"

var (
	// defaultContainerResource is the size of an ApplicationMaster or task container that specifies none.
	defaultContainerResource = messages.Resources{MemoryMB: 1024, VCores: 1}
	defaultTaskDuration      = DurationRange{Min: Duration(messages.Minute), Max: Duration(messages.Minute)}
)

// appSource links an application of the plan to its definition, which is either entry or a line of trace.
type appSource struct {
	spec      *am.Spec
	entry     *App
	trace     *Trace
	traceLine int
}

// startPosition returns the position at which the application's definition starts.
func (s appSource) startPosition() source.Position { return s.fieldPosition("") }

// fieldPosition returns the position of a field of the apps entry, or the job's line in the trace.
func (s appSource) fieldPosition(fieldName string) source.Position {
	if s.entry != nil {
		return s.entry.FieldPosition(fieldName)
	}
	return source.Position{File: string(s.trace.File), Line: s.traceLine}
}

// stageFieldPosition is like fieldPosition for a field of the stage at stageIndex.
func (s appSource) stageFieldPosition(stageIndex int, fieldName string) source.Position {
	if s.entry != nil && stageIndex < len(s.entry.Stages) {
		return s.entry.Stages[stageIndex].FieldPosition(fieldName)
	}
	return s.startPosition()
}

// addApps adds the applications of apps and traces to the plan, and assigns their IDs in order of submit time.
func (b *builder) addApps() error {
	b.appIDsByName = map[string]messages.AppID{}
	b.appSeries = map[string][]string{}
	b.seenUnresolvedQueues = map[string]bool{}
	for i := range b.Document.Apps {
		if b.Document.Apps[i].isAdded {
			continue
		}
		if err := b.addAppEntry(&b.Document.Apps[i], i); err != nil {
			return err
		}
	}
	for i := range b.Document.Traces {
		if err := b.addTrace(&b.Document.Traces[i]); err != nil {
			return err
		}
	}
	slices.SortStableFunc(b.appSources, func(left, right appSource) int {
		return cmp.Compare(left.spec.SubmitTime, right.spec.SubmitTime)
	})
	b.Plan.Apps = make([]*am.Spec, 0, len(b.appSources))
	return b.admitRegisteredApps()
}

// admitRegisteredApps validates the registered applications that the plan lacks, and appends them to it.
func (b *builder) admitRegisteredApps() error {
	for _, app := range b.appSources[len(b.Plan.Apps):] {
		b.Plan.Apps = append(b.Plan.Apps, app.spec)
		b.appIDsByName[app.spec.Name] = messages.AppID(len(b.Plan.Apps))
		if err := b.validateSubmission(app); err != nil {
			return err
		}
	}
	return nil
}

// addAppEntry registers the application or series that entry, the element of apps at index, defines.
func (b *builder) addAppEntry(entry *App, index int) error {
	template, err := b.buildAppTemplate(entry)
	if err != nil {
		return err
	}
	name := cmp.Or(entry.Name, fmt.Sprintf("app-%d", index+1))
	count := valueOrDefault(entry.Count, 1)
	if count > trace.MaxJobs-len(b.appSources) || float64(count)*float64(entry.Every.Fixed) > float64(trace.MaxTime) {
		return entry.newFieldError("count",
			"count %d is too large: a scenario can have at most %d apps, submitted within 100 years",
			count, trace.MaxJobs)
	}
	if entry.Every != (ArrivalInterval{}) && entry.Count == nil {
		return entry.newFieldError("every", "every requires count")
	}
	sampler, err := newSeriesSampler(entry, b.Plan.Seed)
	if err != nil {
		return err
	}
	for i := range count {
		spec := template
		spec.Name = formatMemberName(name, entry.Count, i)
		if err := sampler.sampleMember(&spec); err != nil {
			return err
		}
		if b.hasApp(spec.Name) {
			return entry.newFieldError("name", "there is already an app named %s", spec.Name)
		}
		b.registerApp(appSource{spec: &spec, entry: entry})
		if err := b.addObservation(entry, spec.Name); err != nil {
			return err
		}
		if entry.Count != nil {
			b.appSeries[name] = append(b.appSeries[name], spec.Name)
		}
	}
	return nil
}

// buildAppTemplate returns the spec that all applications of entry share. It has no name and no submit time.
func (b *builder) buildAppTemplate(entry *App) (am.Spec, error) {
	spec, err := b.buildBehaviorSpec(&entry.Behavior, &entry.Origin, kindBatch)
	if err != nil {
		return spec, err
	}
	spec.User = cmp.Or(entry.User, defaultUser)
	spec.Queue = cmp.Or(entry.Queue, b.findPeriod(messages.Time(entry.At)).defaultQueue())
	defaultSizes := b.computeDefaultSizes(spec.Kind, spec.Queue)
	spec.AMResource, err = b.resolveResources(entry.AM.ResourceSpec, defaultSizes.AM)
	if err != nil {
		return spec, err
	}
	spec.Stages, err = b.buildStages(entry, defaultSizes)
	if err != nil {
		return spec, err
	}
	spec.User = cmp.Or(entry.User, defaultUser)
	spec.Queue = cmp.Or(entry.Queue, b.findPeriod(messages.Time(entry.At)).defaultQueue())
	if spec.Kind == am.KindHadoop { // Its tasks are unknown.
		spec.Stages = []am.Stage{{Size: spec.AMResource, Groups: []am.TaskGroup{{TaskCount: 1}}}}
		return spec, nil
	}
	if spec.Kind == am.KindExternal && len(entry.Stages) > 0 {
		spec.RequiredResultCount = spec.TaskCount()
	}
	b.addExecutorOverhead(&spec)
	err = resolveStageGraph(&spec, entry.Stages)
	return spec, err
}

func (b *builder) hasApp(name string) bool {
	_, exists := b.appIDsByName[name]
	return exists
}

// registerApp appends app and reserves its name. admitRegisteredApps assigns its ID.
func (b *builder) registerApp(app appSource) {
	b.appIDsByName[app.spec.Name] = 0
	b.appSources = append(b.appSources, app)
}

func (b *builder) buildStages(app *App, defaultSizes trace.MapReduceSizes) ([]am.Stage, error) {
	entries := app.Stages
	if entries == nil {
		entries = []Stage{{Origin: app.Origin}}
	}
	stages := make([]am.Stage, len(entries))
	taskCount := 0
	for i := range entries {
		defaultSize := defaultSizes.Map
		if isReduceStage(entries, i) {
			defaultSize = defaultSizes.Reduce
		}
		stage, err := b.buildStage(&entries[i], defaultSize)
		if err != nil {
			return nil, err
		}
		for _, group := range stage.Groups {
			taskCount += group.TaskCount
			if taskCount > trace.MaxTasksPerJob {
				return nil, entries[i].newFieldError("tasks", "an app can have at most %d tasks", trace.MaxTasksPerJob)
			}
		}
		stages[i] = stage
	}
	return stages, nil
}

func (b *builder) buildStage(entry *Stage, defaultSize messages.Resources) (stage am.Stage, err error) {
	stage = am.Stage{
		Name:           entry.Name,
		StrictLocality: entry.Strict,
		Label:          entry.Label,
		Delay:          messages.Duration(entry.Delay),
	}
	groupEntries := entry.listGroups()
	hasOwnTasks := entry.Tasks != (TaskCount{}) || entry.Duration != (TaskDuration{}) || entry.Nodes != nil
	if entry.Groups != nil && hasOwnTasks {
		return stage, entry.newFieldError("groups",
			"a stage with groups cannot have tasks, duration or nodes; set them in each group")
	}
	for i := range groupEntries {
		group, err := b.buildTaskGroup(&groupEntries[i])
		if err != nil {
			return stage, err
		}
		if stage.StrictLocality && len(group.PreferredLocations) == 0 {
			return stage, entry.newFieldError("strict", "strict requires nodes, the nodes or racks to run on")
		}
		stage.Groups = append(stage.Groups, group)
	}
	stage.Size, err = b.resolveResources(entry.ResourceSpec, defaultSize)
	return stage, err
}

// listGroups returns the task groups of s. A stage without the field groups is one group.
func (s *Stage) listGroups() []TaskGroup {
	if s.Groups == nil {
		return []TaskGroup{{Origin: s.Origin, TaskSpec: s.TaskSpec}}
	}
	return s.Groups
}

// buildTaskGroup converts entry. A random task count becomes 1, which a seriesSampler replaces in each application.
func (b *builder) buildTaskGroup(entry *TaskGroup) (am.TaskGroup, error) {
	distribution, err := entry.Duration.Random.resolveDistribution("duration")
	if err != nil {
		return am.TaskGroup{}, err
	}
	duration := cmp.Or(entry.Duration.Fixed, defaultTaskDuration)
	if distribution != nil {
		duration = DurationRange{Min: Duration(messages.Millisecond), Max: Duration(trace.MaxTime)}
	}
	group := am.TaskGroup{
		TaskCount:    valueOrDefault(entry.Tasks.Fixed, 1),
		Distribution: distribution,
		MinDuration:  messages.Duration(duration.Min),
		MaxDuration:  messages.Duration(duration.Max),
	}
	for _, name := range entry.Nodes {
		location, err := b.resolveLocation(name)
		if err != nil {
			return group, source.WrapWithPosition(entry.FieldPosition("nodes"), err)
		}
		group.PreferredLocations = append(group.PreferredLocations, location)
	}
	return group, nil
}
