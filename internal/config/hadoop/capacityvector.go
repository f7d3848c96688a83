package hadoop

import (
	"math"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

const (
	weightAsMaximumError = "a maximum capacity cannot be a weight"

	// maxExactAmount is the limit below which a float64 represents every integer exactly.
	maxExactAmount = 1 << 53
)

// mebibytesPerUnit maps each of Hadoop's memory units to its size in MiB.
var mebibytesPerUnit = map[string]float64{
	"":   1,
	"Ki": 1.0 / (1 << 10),
	"Mi": 1,
	"Gi": 1 << 10,
	"Ti": 1 << 20,
	"Pi": 1 << 30,
	"k":  1e3 / (1 << 20),
	"M":  1e6 / (1 << 20),
	"G":  1e9 / (1 << 20),
	"T":  1e12 / (1 << 20),
	"P":  1e15 / (1 << 20),
}

// binaryUnitReplacer removes spaces and converts the units of maximum-allocation, in which M and G are binary.
var binaryUnitReplacer = strings.NewReplacer("m", "Mi", "M", "Mi", "g", "Gi", "G", "Gi", " ", "")

// readCapacity reads "50", "3w" or "[memory=4Gi, vcores=50%, yarn.io/gpu=2w]".
func (r *queueReader) readCapacity(key string) capacity.CapacityVector {
	property, ok := r.readProperty(key)
	if !ok {
		return capacity.CapacityVector{}
	}
	text := property.Value
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return r.parseCapacityVector(key, text[1:len(text)-1])
	}
	unit := capacity.UnitPercentage
	number, isWeight := strings.CutSuffix(text, "w")
	if isWeight {
		unit = capacity.UnitWeight
	}
	value, ok := parseJavaNumber(number, 32)
	if !ok {
		r.rejectKey(key, "%q is not a percentage (50), a weight (3w) or a resource list ([memory=4096,vcores=4])", text)
	}
	return capacity.NewUniformCapacity(unit, float32(value))
}

// parseCapacityVector parses the comma-separated text between the brackets of the value of key.
func (r *queueReader) parseCapacityVector(key, text string) capacity.CapacityVector {
	vector := capacity.CapacityVector{Unit: capacity.UnitAbsolute}
	for i := range vector.Entries {
		vector.Entries[i].Unit = capacity.UnitAbsolute
	}
	for _, pair := range splitList(strings.ReplaceAll(text, " ", ""), ",") {
		name, value, _ := strings.Cut(pair, "=")
		entry, ok := parseCapacityEntry(value)
		dimension := messages.FindDimension(name, r.commonConfig.CustomTypes)
		switch {
		case !ok:
			r.rejectKey(key, "%q is not an amount such as memory=4096, memory=4Gi, vcores=50%% or vcores=2w", pair)
		case entry.Unit != capacity.UnitAbsolute && !r.mixedCapacityMode:
			r.warnAboutKey(key, "is ignored: %q requires %s to be false", pair, legacyQueueModeKey)
			return capacity.CapacityVector{}
		case entry.Unit == capacity.UnitWeight && strings.HasSuffix(key, "maximum-capacity"):
			r.rejectKey(key, weightAsMaximumError)
		case dimension < 0:
			r.warnAboutKey(key, "contains %s, which is not in %s and is ignored", name, resourceTypesKey)
		default:
			vector.Entries[dimension] = entry
			if entry.Unit != capacity.UnitAbsolute {
				vector.Unit = capacity.UnitVector
			}
		}
	}
	return vector
}

// parseCapacityEntry parses "50%", "2w", or an absolute amount with an optional memory unit.
func parseCapacityEntry(text string) (capacity.CapacityEntry, bool) {
	suffix := strings.TrimLeft(text, "0123456789.")
	value, ok := parseJavaNumber(strings.TrimSuffix(text, suffix), 64)
	switch suffix {
	case "%":
		return capacity.CapacityEntry{Unit: capacity.UnitPercentage, Value: float64(float32(value))}, ok
	case "w":
		return capacity.CapacityEntry{Unit: capacity.UnitWeight, Value: float64(float32(value))}, ok
	}
	unitSize, isKnownUnit := mebibytesPerUnit[suffix]
	value = math.Floor(value * unitSize)
	isValid := ok && isKnownUnit && value < maxExactAmount
	return capacity.CapacityEntry{Unit: capacity.UnitAbsolute, Value: value}, isValid
}

// readMaxAllocation reads the queue's maximum container size. maximum-allocation, such as "memory-mb=4096,vcores=2",
// takes precedence over maximum-allocation-mb and maximum-allocation-vcores, which default to inherited.
func (r *queueReader) readMaxAllocation(inherited messages.Resources) messages.Resources {
	listKey := r.resolveKey("maximum-allocation")
	pairs := r.readList(listKey)
	clusterMaximum := r.commonConfig.MaximumAllocation
	maximum := inherited
	for dimension, setting := range []string{"maximum-allocation-mb", "maximum-allocation-vcores"} {
		key := r.resolveKey(setting)
		amount := r.readInt(key, -1)
		if amount == -1 || pairs != nil {
			continue
		}
		maximum.SetAmount(dimension, int64(amount))
		if !maximum.FitsIn(clusterMaximum) {
			r.rejectKey(key, "%d is above the cluster's maximum allocation, %d",
				amount, clusterMaximum.AmountAt(dimension))
		}
	}
	if pairs != nil {
		return r.parseMaxAllocationList(listKey, pairs)
	}
	return maximum
}

// parseMaxAllocationList parses the NAME=AMOUNT pairs of key. As on Hadoop, the maximum of a resource that pairs omits
// is zero, so applications in the queue cannot request that resource.
func (r *queueReader) parseMaxAllocationList(key string, pairs []string) messages.Resources {
	customTypes := r.commonConfig.CustomTypes
	clusterMaximum := r.commonConfig.MaximumAllocation
	var maximum messages.Resources
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		entry, ok := parseCapacityEntry(binaryUnitReplacer.Replace(value))
		dimension := max(
			messages.FindDimension(name, customTypes), messages.FindDimension("yarn.io/"+name, customTypes))
		if !ok || dimension < 0 || entry.Unit != capacity.UnitAbsolute {
			r.rejectKey(key, "%q is not a declared resource with an amount, such as memory-mb=4096", pair)
			continue
		}
		maximum.SetAmount(dimension, int64(entry.Value))
		if !maximum.FitsIn(clusterMaximum) {
			r.rejectKey(key, "%s is above the cluster's maximum allocation, %d",
				pair, clusterMaximum.AmountAt(dimension))
		}
	}
	return maximum
}
