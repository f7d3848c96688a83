package scenario

import (
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

// Spark's defaults in cluster mode.
const (
	sparkDriverMemoryMB      = 1024 // spark.driver.memory.
	sparkMinMemoryOverheadMB = 384  // spark.executor.minMemoryOverhead.
	sparkMemoryPerOverhead   = 10   // The inverse of spark.executor.memoryOverheadFactor.
)

// addSparkOverhead returns the size of the container for a JVM whose heap is heapMB.
func addSparkOverhead(heapMB int64) int64 {
	return heapMB + max(heapMB/sparkMemoryPerOverhead, sparkMinMemoryOverheadMB)
}

// computeDefaultSizes returns the container sizes of an application of kind in queueName that specifies none. They are
// the framework's, reduced to the largest container that can be allocated.
func (b *builder) computeDefaultSizes(kind, queueName string) trace.MapReduceSizes {
	configured := &b.Plan.Hadoop.FrameworkSizes
	sizes := trace.MapReduceSizes{
		AM:     defaultContainerResource,
		Map:    defaultContainerResource,
		Reduce: defaultContainerResource,
	}
	if b.Settings.UsesFirstReleaseDefaults {
		return sizes
	}
	switch kind {
	case kindMapReduce:
		sizes = trace.MapReduceSizes{AM: configured.MapReduceAM, Map: configured.Map, Reduce: configured.Reduce}
	case kindTez:
		sizes = trace.MapReduceSizes{AM: configured.TezAM, Map: configured.TezTask, Reduce: configured.TezTask}
	case kindSpark:
		sizes.AM.MemoryMB = addSparkOverhead(sparkDriverMemoryMB)
	default:
		return sizes
	}
	limit := b.findSizeLimit(queueName).Max(defaultContainerResource)
	return trace.MapReduceSizes{AM: sizes.AM.Min(limit), Map: sizes.Map.Min(limit), Reduce: sizes.Reduce.Min(limit)}
}

// isReduceStage reports whether the stage at index of a MapReduce job consists of reduces.
func isReduceStage(entries []Stage, index int) bool {
	name := entries[index].Name
	if strings.EqualFold(name, "map") || strings.EqualFold(name, "reduce") {
		return strings.EqualFold(name, "reduce")
	}
	return index > 0 && (name == "" || name != entries[0].Name)
}

// addExecutorOverhead adds memoryOverhead to the executors of spec, as far as it can be allocated, unless spec has an
// explicit executor size.
func (b *builder) addExecutorOverhead(spec *am.Spec) {
	if spec.Kind == kindSpark && spec.ExecutorSize.MemoryMB == 0 && !b.Settings.UsesFirstReleaseDefaults {
		heapMB := spec.ComputeExecutorSize().MemoryMB
		spec.ExecutorSize.MemoryMB = max(heapMB, min(addSparkOverhead(heapMB), b.findSizeLimit(spec.Queue).MemoryMB))
	}
}

// findSizeLimit returns the largest container that an application in queueName can be allocated at any time, in any
// partition. If the queue is only known at run time, the limit holds for every queue.
func (b *builder) findSizeLimit(queueName string) messages.Resources {
	if limit, ok := b.sizeLimitsByQueue[queueName]; ok {
		return limit
	}
	limit := b.Settings.Common.MaximumAllocation
	for i := range b.periods {
		period := &b.periods[i]
		queue, _ := period.resolveQueue(queueName) // validateSubmission reports an unknown queue.
		limit = limit.Min(period.maxAllocation(queue))
		for _, path := range period.leafPaths {
			if queue == nil {
				limit = limit.Min(period.maxAllocation(period.queuesByName[path]))
			}
		}
	}
	largestByLabel := map[string]messages.Resources{}
	for _, node := range b.Plan.Nodes {
		largestByLabel[node.Label] = largestByLabel[node.Label].Max(node.Capability)
	}
	for _, capability := range largestByLabel {
		limit = limit.Min(capability)
	}
	// The scheduler rounds a request up to the increment, after which it must still fit a node.
	limit.MemoryMB -= limit.MemoryMB % max(b.Settings.Common.IncrementAllocation.MemoryMB, 1)
	if b.sizeLimitsByQueue == nil {
		b.sizeLimitsByQueue = map[string]messages.Resources{}
	}
	b.sizeLimitsByQueue[queueName] = limit
	return limit
}
