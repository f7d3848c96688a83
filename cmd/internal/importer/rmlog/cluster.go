package rmlog

import (
	"bytes"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

// SchedulerSettings are the settings that the Capacity Scheduler logs when it starts.
type SchedulerSettings struct {
	Calculator                           string // The name of the ResourceCalculator's class.
	MinimumAllocation, MaximumAllocation record.Resource
	IsAsynchronous                       bool
}

// nodeLog is what the log reports about one NodeManager. Its times are in the log's time zone.
type nodeLog struct {
	record.Node
	capabilityTime   messages.Time // When the registration that set Capability was logged.
	firstActiveTime  messages.Time // 0 if the node registered before the log starts.
	lastActiveTime   messages.Time
	lastInactiveTime messages.Time
}

func (r *Reader) findNode(id []byte) *nodeLog {
	node := r.nodesByID[string(id)]
	if node == nil {
		node = &nodeLog{}
		r.nodesByID[string(id)] = node
	}
	return node
}

// parseNodeRegistration parses "… registered with capability: SIZE, assigned nodeId NODE[, node labels { LABEL } ]".
func (r *Reader) parseNodeRegistration(_, after []byte) bool {
	capability, ok := parseResource(after)
	id := cutWord(cutAfter(after, ", assigned nodeId "))
	if !ok || len(id) == 0 {
		return false
	}
	node := r.findNode(id)
	keepEarliest(&node.firstActiveTime, r.now)
	node.lastActiveTime = max(node.lastActiveTime, r.now)
	if r.now >= node.capabilityTime {
		node.capabilityTime = r.now
		node.Capability = capability
		node.Label = copyWord(bytes.TrimLeft(cutAfter(after, ", node labels {"), " }"))
	}
	return true
}

// parseNodeTransition parses "NODE Node Transitioned from STATE to STATE".
func (r *Reader) parseNodeTransition(before, after []byte) bool {
	node := r.findNode(before[bytes.LastIndexAny(before, " \t\"")+1:])
	if _, newState := parseStates(after); string(newState) == "RUNNING" {
		node.lastActiveTime = max(node.lastActiveTime, r.now)
	} else {
		node.lastInactiveTime = max(node.lastInactiveTime, r.now)
	}
	return true
}

// inferNode derives the size of a node whose registration is not in the log from "NODE, which has N containers, SIZE
// used and SIZE available".
func (r *Reader) inferNode(text []byte) {
	node := r.findNode(cutWord(text))
	if node.Capability.MemoryMB > 0 {
		return
	}
	used, hasUsed := parseResource(cutAfter(text, " containers, "))
	available, hasAvailable := parseResource(cutAfter(text, " used and "))
	if hasUsed && hasAvailable {
		node.Capability = record.Resource{
			MemoryMB: used.MemoryMB + available.MemoryMB,
			VCores:   used.VCores + available.VCores,
		}
	}
}

// ListNodes returns the nodes that were active when the last application was submitted.
func (r *Reader) ListNodes() (nodes []record.Node) {
	var lastSubmitTime messages.Time
	for _, log := range r.appsBySuffix {
		lastSubmitTime = max(lastSubmitTime, log.acceptTime)
	}
	if lastSubmitTime == 0 {
		lastSubmitTime = r.span.End
	}
	for _, node := range r.nodesByID {
		hasLeft := node.lastActiveTime <= node.lastInactiveTime && 0 < node.lastInactiveTime &&
			node.lastInactiveTime <= lastSubmitTime
		joinsLater := node.firstActiveTime > lastSubmitTime+nodeJoinTolerance
		if node.Capability.MemoryMB > 0 && !hasLeft && !joinsLater {
			nodes = append(nodes, node.Node)
		}
	}
	return nodes
}

// nodeJoinTolerance is how long after the last submission a node may register and still count, as on a cluster that is
// started for its applications.
const nodeJoinTolerance = 10 * messages.Minute

// parseSchedulerSettings parses "calculator=class NAME, minimumAllocation=SIZE, maximumAllocation=SIZE,
// asynchronousScheduling=BOOLEAN". Hadoop 2.10 to 3.3 enclose each SIZE in a second pair of angle brackets.
func (r *Reader) parseSchedulerSettings(_, after []byte) bool {
	after = bytes.ReplaceAll(after, []byte("<<"), []byte("<"))
	minimum, hasMinimum := parseResource(cutAfter(after, "minimumAllocation="))
	maximum, hasMaximum := parseResource(cutAfter(after, "maximumAllocation="))
	if !hasMinimum || !hasMaximum {
		return false
	}
	r.Scheduler = &SchedulerSettings{
		Calculator:        copyWord(cutAfter(after, "calculator=class ")),
		MinimumAllocation: minimum,
		MaximumAllocation: maximum,
		IsAsynchronous:    bytes.Contains(after, []byte("asynchronousScheduling=true")),
	}
	return true
}
