package hadoop

import (
	"maps"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

const (
	// capacitySumTolerance is the difference from 1 that Hadoop allows in the sum of the capacities of siblings.
	capacitySumTolerance = 0.0005
	maxQueueWeight       = 10000
)

// readPartitionConfigs reads the queue's capacities in the default partition, which comes first, and in each partition
// for which it has a setting. The root queue gets every partition for which any queue has a setting.
func (r *queueReader) readPartitionConfigs() {
	prefixes := r.keyPrefixes
	if r.isRoot() {
		prefixes = slices.Collect(maps.Keys(r.labelsByPrefix))
	}
	labels := []string{""}
	for _, prefix := range prefixes {
		labels = append(labels, r.labelsByPrefix[prefix]...)
	}
	slices.Sort(labels)
	for _, label := range slices.Compact(labels) {
		r.queue.PartitionConfigs = append(r.queue.PartitionConfigs, r.readPartitionConfig(label))
	}
}

func (r *queueReader) readPartitionConfig(label string) capacity.PartitionConfig {
	labelPrefix := FormatLabelPrefix(label)
	capacityKey := r.resolveKey(labelPrefix + "capacity")
	maxCapacityKey := r.resolveKey(labelPrefix + "maximum-capacity")
	config := capacity.PartitionConfig{
		Label:                label,
		Capacity:             r.readCapacity(capacityKey),
		MaxCapacity:          r.readCapacity(maxCapacityKey),
		MaxAMResourcePercent: r.readFloat(r.resolveKey(labelPrefix+amPercentSetting), r.queue.MaxAMResourcePercent),
	}
	percent := config.Capacity.ValueOrDefault(capacity.UnitPercentage, 0)
	if (percent < 0 || percent > 100) && !r.isRoot() {
		r.rejectKey(capacityKey, "%g is not between 0 and 100", percent)
	}
	if weight := config.Capacity.ValueOrDefault(capacity.UnitWeight, 0); weight < 0 || weight > maxQueueWeight {
		r.rejectKey(capacityKey, "the weight %g is not between 0 and %d", weight, maxQueueWeight)
	}
	switch maxPercent := config.MaxCapacity.ValueOrDefault(capacity.UnitPercentage, 100); {
	case config.MaxCapacity.Unit == capacity.UnitWeight:
		r.rejectKey(maxCapacityKey, weightAsMaximumError)
	case maxPercent == -1 && label == "",
		r.isRoot() && label != "" && config.MaxCapacity.Unit == capacity.UnitPercentage:
		config.MaxCapacity = capacity.CapacityVector{}
	case label != "" && (maxPercent < 0 || maxPercent > 100):
		r.rejectKey(maxCapacityKey, "%g is not between 0 and 100", maxPercent)
	}
	if r.flexiblyCreated && config.Capacity.Unit == capacity.UnitUnset {
		config.Capacity = capacity.NewUniformCapacity(capacity.UnitWeight, 1)
		if r.mixedCapacityMode {
			// Hadoop ignores the template's maximum-capacity if the template has no capacity.
			config.MaxCapacity = capacity.NewUniformCapacity(capacity.UnitPercentage, 100)
		}
	}
	r.applyParentMaximum(&config, maxCapacityKey)
	r.validateAbsoluteCapacity(&config, capacityKey, maxCapacityKey)
	return config
}

// exceedsAbsoluteLimit reports whether amount is larger than limit, where a limit of zero is not set.
func (r *queueReader) exceedsAbsoluteLimit(amount, limit messages.Resources) bool {
	return !limit.IsZero() && r.commonConfig.Calculator.Compare(messages.Resources{}, amount, limit) > 0
}

// applyParentMaximum rejects an absolute maximum capacity above that of the parent. In legacy queue mode, the parent's
// absolute maximum is also the default for a queue with an absolute capacity.
func (r *queueReader) applyParentMaximum(config *capacity.PartitionConfig, maxCapacityKey string) {
	if r.isRoot() {
		return
	}
	parentConfig := r.parent.FindPartitionConfig(config.Label)
	if parentConfig == nil {
		return
	}
	maximum := config.MaxCapacity.AbsoluteResources()
	parentMaximum := parentConfig.MaxCapacity.AbsoluteResources()
	if r.exceedsAbsoluteLimit(maximum, parentMaximum) {
		r.rejectKey(maxCapacityKey, "the value is above the maximum capacity of %s", r.parent.Path)
	}
	hasAbsoluteCapacity := !config.Capacity.AbsoluteResources().IsZero()
	if !r.mixedCapacityMode && maximum.IsZero() && hasAbsoluteCapacity && !parentMaximum.IsZero() {
		config.MaxCapacity = parentConfig.MaxCapacity
	}
}

func (r *queueReader) validateAbsoluteCapacity(config *capacity.PartitionConfig, capacityKey, maxCapacityKey string) {
	if r.exceedsAbsoluteLimit(config.Capacity.AbsoluteResources(), config.MaxCapacity.AbsoluteResources()) {
		r.rejectKey(capacityKey, "the value is above the queue's maximum capacity")
	}
	if r.mixedCapacityMode || r.isRoot() || config.Label == "" {
		return
	}
	if (config.Capacity.Unit == capacity.UnitAbsolute) != hasAbsoluteDefaultCapacity(r.queue) {
		r.rejectKey(r.findFirstSetKey(capacityKey, maxCapacityKey, r.resolveKey("capacity")),
			"a queue's capacities must be absolute in every partition or in none")
	}
}

// hasAbsoluteDefaultCapacity reports whether the capacity of queue in the default partition is absolute.
func hasAbsoluteDefaultCapacity(queue *capacity.QueueConfig) bool {
	return queue.PartitionConfigs[0].Capacity.Unit == capacity.UnitAbsolute
}

// validateChildCapacities checks the constraints that legacy queue mode places on the capacities of siblings.
func (r *queueReader) validateChildCapacities() {
	queue := r.queue
	allowZeroSum := r.readBool(r.resolveKey("allow-zero-capacity-sum"), false)
	if r.mixedCapacityMode || len(queue.Children) == 0 {
		return
	}
	parentUnit := r.determineCapacityUnit([]*capacity.QueueConfig{queue})
	childUnit := r.determineCapacityUnit(queue.Children)
	if (parentUnit == capacity.UnitAbsolute) != (childUnit == capacity.UnitAbsolute) && !r.isRoot() {
		r.rejectKey(r.findLastChildCapacityKey(""),
			"either %s and all its children must have absolute capacities, or none of them", queue.Path)
	}
	// If set, the children's percentages must sum to 0 exactly if the parent's capacity is 0.
	sumMustMatchParent := parentUnit == capacity.UnitPercentage && !allowZeroSum
	for _, config := range queue.PartitionConfigs {
		key := r.findLastChildCapacityKey(config.Label)
		fractionSum, absoluteSum := r.sumChildCapacities(config.Label)
		parentFraction := config.Capacity.ValueOrDefault(capacity.UnitPercentage, 0) / 100
		if r.isRoot() {
			parentFraction = 1
		}
		sumsToOne := math.Abs(float64(1-fractionSum)) <= capacitySumTolerance
		sumsToZero := fractionSum <= capacitySumTolerance
		parentAbsolute := config.Capacity.AbsoluteResources()
		switch {
		case !parentAbsolute.IsZero() &&
			r.commonConfig.Calculator.Compare(messages.Resources{}, parentAbsolute, absoluteSum) < 0:
			r.rejectKey(key, "the total capacity of the children of %s is above its own capacity", queue.Path)
		case childUnit != capacity.UnitPercentage:
		case !sumsToOne && (!sumsToZero || sumMustMatchParent && parentFraction > capacitySumTolerance):
			r.rejectKey(key, "the capacities of the children of %s sum to %.6g%s, not 100",
				queue.Path, fractionSum*100, formatLabelClause(config.Label))
		case sumsToOne && sumMustMatchParent && parentFraction == 0:
			r.rejectKey(key, "%s has no capacity%s, so the capacities of its children must be 0",
				queue.Path, formatLabelClause(config.Label))
		}
	}
}

func formatLabelClause(label string) string {
	if label == "" {
		return ""
	}
	return " for label " + label
}

func (r *queueReader) sumChildCapacities(label string) (fractionSum float32, absoluteSum messages.Resources) {
	for _, child := range r.queue.Children {
		if config := child.FindPartitionConfig(label); config != nil {
			fractionSum += config.Capacity.ValueOrDefault(capacity.UnitPercentage, 0) / 100
			absoluteSum = absoluteSum.Add(config.Capacity.AbsoluteResources())
		}
	}
	return fractionSum, absoluteSum
}

// findLastChildCapacityKey returns the key at which an error about the children is reported: the capacity of the last
// child that sets one for label, or else the list of children.
func (r *queueReader) findLastChildCapacityKey(label string) string {
	for _, child := range slices.Backward(r.queue.Children) {
		if key := FormatQueueKey(child.Path, FormatLabelPrefix(label)+"capacity"); r.isSet(key) {
			return key
		}
	}
	return r.resolveKey("queues")
}

// determineCapacityUnit returns the common unit of the capacities of queues, and rejects mixed units. As on Hadoop, an
// absolute capacity hides the percentages that precede it, so whether that mix is rejected depends on the queue order.
func (r *queueReader) determineCapacityUnit(queues []*capacity.QueueConfig) capacity.CapacityUnit {
	var hasPercentage, hasWeight, hasAbsolute bool
	for _, queue := range queues {
		for _, config := range queue.PartitionConfigs {
			if r.queue.FindPartitionConfig(config.Label) == nil {
				continue
			}
			switch {
			case config.Capacity.Unit == capacity.UnitAbsolute:
				hasAbsolute = true
				hasPercentage = false
			case config.Capacity.Unit == capacity.UnitWeight:
				hasWeight = true
			case config.Capacity.ValueOrDefault(capacity.UnitPercentage, 0) > 0:
				hasPercentage = true
			}
		}
	}
	isMixed := hasPercentage && (hasWeight || hasAbsolute) || hasWeight && hasAbsolute
	if isMixed && queues[0].Path != scheduler.RootQueuePath {
		r.rejectKey(r.findLastChildCapacityKey(""), "percentages, weights and absolute capacities are mixed in or "+
			"under %s: use one unit, or set %s to false", r.queue.Path, legacyQueueModeKey)
	}
	switch {
	case hasWeight:
		return capacity.UnitWeight
	case hasAbsolute:
		return capacity.UnitAbsolute
	}
	return capacity.UnitPercentage
}
