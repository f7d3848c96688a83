package scenario

import (
	"cmp"
	"reflect"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// applyExecutors copies the Spark fields of behavior to spec. origin belongs to the entry that contains behavior.
func (b *builder) applyExecutors(spec *am.Spec, behavior *Behavior, origin *Origin) (err error) {
	executors := behavior.Executors
	executors.Origin = Origin{}
	if spec.Kind != kindSpark && spec.CustomKind == nil {
		switch {
		case !reflect.ValueOf(executors).IsZero():
			return origin.newFieldError("executors", "executors requires kind spark, found kind %s", spec.Kind)
		case behavior.ShuffleService:
			return origin.newFieldError("shuffle_service",
				"shuffle_service requires kind spark, found kind %s", spec.Kind)
		}
		return nil
	}
	spec.HasShuffleService = behavior.ShuffleService
	spec.MinExecutors = cmp.Or(executors.Count, executors.Min)
	spec.InitialExecutors = cmp.Or(executors.Initial, spec.MinExecutors)
	spec.MaxContainers = cmp.Or(executors.Count, executors.Max, behavior.MaxContainers)
	switch {
	case executors.Count > 0 && executors.Min+executors.Initial+executors.Max > 0:
		return origin.newFieldError("executors",
			"executors.count selects static allocation, which has no min, initial or max")
	case behavior.MaxContainers > 0 && behavior.MaxContainers != spec.MaxContainers:
		return origin.newFieldError("max_containers", "max_containers is %d, but executors sets the limit %d; omit one",
			behavior.MaxContainers, spec.MaxContainers)
	case spec.MaxContainers > 0 && max(spec.MinExecutors, spec.InitialExecutors) > spec.MaxContainers:
		return origin.newFieldError("executors", "executors.min (%d) and executors.initial (%d) must be at most %d",
			spec.MinExecutors, spec.InitialExecutors, spec.MaxContainers)
	}
	spec.ExecutorSize, err = b.resolveResources(executors.ResourceSpec, messages.Resources{})
	return err
}
