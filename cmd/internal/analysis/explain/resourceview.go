package explain

import (
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// vcoresDimension is the index of vcores in a messages.Resources. Memory has index 0, and custom types follow vcores.
const vcoresDimension = 1

// resourceView formats and compares resources in the dimensions that matter to an explanation: memory, and every
// other resource type that is scarce. The zero value considers only memory.
type resourceView struct {
	scarceDimensions []int // Excludes memory.
	commonConfig     *scheduler.CommonConfig
}

func (v *resourceView) formatResources(resources messages.Resources) string {
	parts := []string{textformat.FormatMemory(resources.MemoryMB)}
	for _, dimension := range v.scarceDimensions {
		typeName := v.commonConfig.ResourceTypeName(dimension)
		parts = append(parts, textformat.FormatResourceAmount(resources.AmountAt(dimension), typeName))
	}
	return strings.Join(parts, " / ")
}

// formatInequality returns the formula which shows that one more container would exceed the limit of constraint.
func (v *resourceView) formatInequality(constraint *scheduler.BlockingConstraint) string {
	return fmt.Sprintf("%s + %s requested > limit of %s",
		v.formatUsage(constraint), v.formatResources(constraint.Requested), v.formatResources(constraint.Limit))
}

// formatUsage returns the usage that counts toward the limit of constraint, such as "10 GiB allocated".
func (v *resourceView) formatUsage(constraint *scheduler.BlockingConstraint) string {
	text := v.formatResources(constraint.Used.Sub(constraint.Reserved)) + " allocated"
	if !constraint.Reserved.IsZero() {
		text += " + " + v.formatResources(constraint.Reserved) + " reserved"
	}
	return text
}

// computeRatio returns the maximum of numerator/denominator over the dimensions of the view. A denominator of zero
// counts as one.
func (v *resourceView) computeRatio(numerator, denominator messages.Resources) float64 {
	ratio := float64(numerator.MemoryMB) / float64(max(denominator.MemoryMB, 1))
	for _, dimension := range v.scarceDimensions {
		ratio = max(ratio, float64(numerator.AmountAt(dimension))/float64(max(denominator.AmountAt(dimension), 1)))
	}
	return ratio
}
