package scenario

import (
	"fmt"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// The indexes of the resource types in messages.Resources.
const (
	memoryDimension = iota
	vcoresDimension
	firstCustomDimension
)

// validateSubmission returns an error if the ResourceManager would certainly reject app or one of its resource
// requests, so that the mistake is reported with its position before the run.
func (b *builder) validateSubmission(app appSource) error {
	spec := app.spec
	if spec.Kind == am.KindHadoop {
		return nil // Its client expects the ResourceManager's own answer.
	}
	period := b.findPeriod(spec.SubmitTime)
	queue, err := b.validateQueue(app, period)
	if err != nil {
		return err
	}
	if err := b.validateLabel(spec.Label); err != nil {
		return source.WrapWithPosition(app.fieldPosition("label"), err)
	}
	if _, err := period.validateContainerSize(spec.AMResource, queue); err != nil {
		return source.Errorf(app.fieldPosition("am"), "the ApplicationMaster of %s %w", spec.Name, err)
	}
	for i := range spec.Stages {
		stage := &spec.Stages[i]
		if err := b.validateLabel(stage.Label); err != nil {
			return source.WrapWithPosition(app.stageFieldPosition(i, "label"), err)
		}
		if fieldName, err := period.validateContainerSize(stage.Size, queue); err != nil {
			return source.Errorf(app.stageFieldPosition(i, fieldName), "a task of %s %w", spec.Name, err)
		}
	}
	if spec.Kind == kindSpark {
		if _, err := period.validateContainerSize(spec.ComputeExecutorSize(), queue); err != nil {
			position := app.fieldPosition("slots")
			if app.entry != nil && app.entry.Executors.Memory > 0 {
				position = app.fieldPosition("executors")
			}
			return source.Errorf(position,
				"an executor of %s, with its %d slots, %w", spec.Name, spec.Slots, err)
		}
	}
	return nil
}

// validateQueue returns the leaf queue of app, or nil if the scheduler's placement rules determine it. In that case it
// warns, once per queue name, if the name appears to be misspelled.
func (b *builder) validateQueue(app appSource, period *configurationPeriod) (*queueInfo, error) {
	queueName := app.spec.Queue
	queue, err := period.resolveQueue(queueName)
	if err != nil {
		if app.trace != nil {
			err = fmt.Errorf("%w (or assign the jobs to this cluster's queues with --set traces.0.ignore_queues=true)",
				err)
		}
		return nil, source.Errorf(app.fieldPosition("queue"), "%s: %w", app.spec.Name, err)
	}
	if queue == nil && !b.seenUnresolvedQueues[queueName] {
		b.seenUnresolvedQueues[queueName] = true
		if similarPath := period.findSimilarLeaf(queueName); similarPath != "" && app.entry != nil {
			b.addWarning(app.fieldPosition("queue"),
				"queue %s is not declared, so the scheduler's placement rules apply; did you mean %s?",
				queueName, similarPath)
		}
	}
	return queue, nil
}

// validateContainerSize returns an error if size exceeds the maximum allocation of queue, which may be nil. fieldName
// is the scenario field of the first resource type that exceeds it. The error's text is a predicate, to which
// the caller adds the subject.
func (p *configurationPeriod) validateContainerSize(
	size messages.Resources, queue *queueInfo,
) (fieldName string, err error) {
	maxAllocation := p.maxAllocation(queue)
	if size.FitsIn(maxAllocation) {
		return "", nil
	}
	dimension := 0
	for size.AmountAt(dimension) <= maxAllocation.AmountAt(dimension) {
		dimension++
	}
	var requested, setting string
	limit := fmt.Sprint(maxAllocation.AmountAt(dimension))
	switch dimension {
	case memoryDimension:
		fieldName = "memory"
		requested = Memory(size.MemoryMB).String()
		limit = Memory(maxAllocation.MemoryMB).String()
		setting = "yarn.scheduler.maximum-allocation-mb"
	case vcoresDimension:
		fieldName = "vcores"
		requested = fmt.Sprintf("%d vcores", size.VCores)
		setting = "yarn.scheduler.maximum-allocation-vcores"
	default:
		resourceType := p.settings.ResourceTypes[dimension-firstCustomDimension]
		fieldName = "resources"
		requested = fmt.Sprintf("%d %s", size.AmountAt(dimension), resourceType)
		setting = "yarn.resource-types." + resourceType + ".maximum-allocation"
	}
	if maxAllocation.AmountAt(dimension) != p.settings.Common.MaximumAllocation.AmountAt(dimension) {
		setting = "the maximum allocation of queue " + queue.path
	}
	return fieldName, fmt.Errorf("requests %s, above the maximum allocation of %s; request less, or increase %s",
		requested, limit, setting)
}
