package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	minimumAllocationKey   = "yarn.scheduler.minimum-allocation-mb"
	incrementAllocationKey = "yarn.scheduler.increment-allocation-mb"
	nodeMemoryKey          = "yarn.nodemanager.resource.memory-mb"
	nodeVCoresKey          = "yarn.nodemanager.resource.cpu-vcores"
	resourceCalculatorKey  = hadoop.CapacityPrefix + "resource-calculator"

	dominantCalculatorClass = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
)

// The fractions of memory that rounding may waste without a finding.
const (
	maxNodeWasteFraction      = 0.05
	maxContainerWasteFraction = 0.1
)

// listNodeCapabilities returns each distinct node size, in the order of the nodes.
func (c *checker) listNodeCapabilities() []messages.Resources {
	var capabilities []messages.Resources
	seen := map[messages.Resources]bool{}
	for _, node := range c.scenario.Plan.Nodes {
		if !seen[node.Capability] {
			seen[node.Capability] = true
			capabilities = append(capabilities, node.Capability)
		}
	}
	return capabilities
}

// fitsOnAnyNode reports whether a request of size, once it is rounded up, fits on an empty node.
func (c *checker) fitsOnAnyNode(size messages.Resources) bool {
	normalized := c.normalizeSize(size)
	return slices.ContainsFunc(c.nodeCapabilities, func(capability messages.Resources) bool {
		return c.settings.Common.Calculator.FitsIn(normalized, capability)
	})
}

// checkRequestsFitNodes reports requests that are within the maximum allocation, but larger than every node.
func (c *checker) checkRequestsFitNodes() {
	if len(c.nodeCapabilities) == 0 {
		position := c.scenario.Document.FieldPosition("nodes")
		c.addFinding(Finding{Code: "no-nodes", Position: position, Text: "the cluster has no nodes"})
		return
	}
	for _, request := range c.requests {
		if c.fitsOnAnyNode(request.requested) {
			continue
		}
		c.addFinding(Finding{
			Code:     "no-node-fits",
			Position: request.position,
			Text: fmt.Sprintf("%s requires %s, which no node has",
				request.description, c.formatResources(request.normalized)),
			Fix: "request a smaller container, or add a larger node",
		})
	}
}

// checkStrandedMemory reports memory that the allocation increment makes unusable on a node, or adds to a task.
func (c *checker) checkStrandedMemory() {
	const code = "stranded-memory"
	incrementMB := max(c.settings.Common.IncrementAllocation.MemoryMB, 1)
	incrementKey := minimumAllocationKey // The Capacity Scheduler uses the minimum allocation as its increment.
	if _, ok := c.settings.Scheduler.(*fair.Config); ok {
		incrementKey = incrementAllocationKey
	}
	for _, node := range c.nodeCapabilities {
		strandedMB := node.MemoryMB % incrementMB
		if float64(strandedMB) <= maxNodeWasteFraction*float64(node.MemoryMB) {
			continue
		}
		c.addFinding(Finding{
			Code:     code,
			Position: cmp.Or(c.findPosition(incrementKey, nodeMemoryKey), c.scenario.Document.FieldPosition("nodes")),
			Text: fmt.Sprintf("memory is stranded by rounding: container sizes are multiples of %s, "+
				"so %s of each %s node can never be allocated",
				formatMemory(incrementMB), formatMemory(strandedMB), formatMemory(node.MemoryMB)),
			Fix: proposeSmallerIncrement(incrementKey, node.MemoryMB, incrementMB),
		})
	}
	for _, request := range c.requests {
		requestedMB := request.requested.MemoryMB
		normalizedMB := request.normalized.MemoryMB
		if request.isAM || float64(normalizedMB-requestedMB) <= maxContainerWasteFraction*float64(normalizedMB) {
			continue
		}
		key := incrementKey
		if requestedMB < c.settings.Common.MinimumAllocation.MemoryMB {
			key = minimumAllocationKey
		}
		c.addFinding(Finding{
			Code:     code,
			Position: cmp.Or(c.findPosition(key), request.position),
			Text: fmt.Sprintf("memory is stranded by rounding: %s requests %s and is allocated %s",
				request.description, formatMemory(requestedMB), formatMemory(normalizedMB)),
			Fix: proposeSmallerIncrement(key, requestedMB, incrementMB),
		})
	}
}

// proposeSmallerIncrement returns a --set flag for key. It halves incrementMB until that divides memoryMB, or until
// another halving would go below minIncrementMB.
func proposeSmallerIncrement(key string, memoryMB, incrementMB int64) string {
	const minIncrementMB = 128
	for incrementMB/2 >= minIncrementMB && memoryMB%incrementMB != 0 {
		incrementMB /= 2
	}
	return fmt.Sprintf("--set %s=%d", key, incrementMB)
}

// checkIgnoredVCores reports the first node size on which DefaultResourceCalculator allocates more vcores than the
// node has. It requires evidence that the user relies on vcores: a task that requests several, or an explicit
// vcore count for the nodes.
func (c *checker) checkIgnoredVCores() {
	if c.settings.Common.Calculator.Dominant {
		return
	}
	nodeVCoresPosition := c.findPosition(nodeVCoresKey)
	reliesOnNodeVCores := nodeVCoresPosition.File != "" ||
		slices.ContainsFunc(c.scenario.Document.Nodes, func(group scenario.NodeGroup) bool {
			return group.VCores != nil
		})
	for _, node := range c.nodeCapabilities {
		for _, request := range c.requests {
			containerCount := node.MemoryMB / max(request.normalized.MemoryMB, 1)
			totalVCores := containerCount * request.requested.VCores
			reliesOnVCores := request.requested.VCores > 1 || reliesOnNodeVCores
			if !reliesOnVCores || request.isAM || totalVCores <= node.VCores {
				continue
			}
			c.addFinding(Finding{
				Code:     "vcores-ignored",
				Position: cmp.Or(c.findPosition(resourceCalculatorKey), request.position, nodeVCoresPosition),
				Text: fmt.Sprintf("vcores are ignored, because DefaultResourceCalculator counts only memory: a node "+
					"with %d vcores runs %d containers of the size of %s, which request %d vcores in total",
					node.VCores, containerCount, request.description, totalVCores),
				Fix: "--set " + resourceCalculatorKey + "=" + dominantCalculatorClass,
			})
			return
		}
	}
}
