package chaos

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// maxFaultCount is the maximum number of faults that a trial adds.
	maxFaultCount = 8
	// recentAppCount is the number of most recently submitted apps among which a fault's target is chosen.
	recentAppCount = 8
)

// faultGenerator generates the faults of one trial. It consumes one random stream, so changing the number or order of
// the samples changes the faults of every seed.
type faultGenerator struct {
	random     *rand.Rand
	scenario   *scenario.Scenario
	plan       *plan.Plan
	nodes      []plan.Node      // Those of plan, and the late ones.
	refreshes  []scenario.Fault // The queue refreshes generated so far.
	baseline   *baseline
	faultTimes []messages.Time // The start and end times of the faults generated so far.
}

// faultBuilders has one function per fault type. Each fills in a fault whose At and For are already set.
var faultBuilders = []func(*faultGenerator, *scenario.Fault){
	(*faultGenerator).buildNodeCrash,
	(*faultGenerator).buildRecoveringNodeCrash,
	(*faultGenerator).buildAMCrash,
	(*faultGenerator).buildRMCrash,
	(*faultGenerator).buildPartition,
	(*faultGenerator).buildMessageLoss,
	(*faultGenerator).buildMessageDuplication,
	(*faultGenerator).buildJitter,
	(*faultGenerator).buildLatency,
	(*faultGenerator).buildUnreliableNetwork,
	(*faultGenerator).buildSlowdown,
	(*faultGenerator).buildTaskFailure,
	(*faultGenerator).buildQueueRefresh,
}

func newFaultGenerator(input *scenario.Scenario, baselineResult *baseline) *faultGenerator {
	return &faultGenerator{
		random:   rand.New(rand.NewPCG(input.Plan.Seed, uint64(actors.KeyOf(input.Plan.Name)))),
		scenario: input,
		plan:     input.Plan,
		nodes:    input.Plan.Nodes,
		baseline: baselineResult,
	}
}

// generateFaults returns random transient faults, in order of start time. Each seed uses only a random
// subset of the fault types (swarm testing), so that a rare combination, such as two consecutive ResourceManager
// restarts, occurs often.
func (g *faultGenerator) generateFaults() []scenario.Fault {
	random := g.random
	builderIndexes := random.Perm(len(faultBuilders))
	builderIndexes = builderIndexes[:2+random.IntN(len(faultBuilders)-1)]
	faults := make([]scenario.Fault, 1+random.IntN(maxFaultCount))
	for i := range faults {
		startTime := g.sampleStartTime()
		duration := g.sampleDuration()
		faults[i] = scenario.Fault{At: scenario.Duration(startTime), For: new(scenario.Duration(duration))}
		buildFault := faultBuilders[chooseOne(random, builderIndexes...)]
		buildFault(g, &faults[i])
		g.faultTimes = append(g.faultTimes, startTime, startTime+duration)
	}
	slices.SortStableFunc(faults, func(a, b scenario.Fault) int { return cmp.Compare(a.At, b.At) })
	return faults
}

func (g *faultGenerator) buildNodeCrash(fault *scenario.Fault) { fault.Crash = g.sampleNodeOrRack() }

func (g *faultGenerator) buildRecoveringNodeCrash(fault *scenario.Fault) {
	g.buildNodeCrash(fault)
	fault.Recover = true
}

func (g *faultGenerator) buildAMCrash(fault *scenario.Fault) {
	fault.Crash = g.sampleRecentApp(fault)
	fault.For = new(scenario.Duration(messages.Second))
}

func (*faultGenerator) buildRMCrash(fault *scenario.Fault) { fault.Crash = "rm" }

func (g *faultGenerator) buildPartition(fault *scenario.Fault) {
	fault.Partition = g.sampleNames(func() string { return g.sampleEndpoint(fault) })
	fault.Direction = chooseOne[scenario.Direction](g.random, "", "", "inbound", "outbound")
}

func (g *faultGenerator) buildMessageLoss(fault *scenario.Fault) {
	g.addMessageFilter(fault)
	fault.Drop = new(chooseOne[scenario.Percent](g.random, 0.05, 0.2, 0.5, 0.9, 1))
}

func (g *faultGenerator) buildMessageDuplication(fault *scenario.Fault) {
	g.addMessageFilter(fault)
	fault.Duplicate = new(chooseOne[scenario.Percent](g.random, 0.1, 0.5, 1))
}

func (g *faultGenerator) buildJitter(fault *scenario.Fault) {
	g.addMessageFilter(fault)
	fault.Jitter = new(chooseOne[scenario.Duration](g.random, 20, 500, 3000, 30_000))
}

func (g *faultGenerator) buildLatency(fault *scenario.Fault) {
	g.addMessageFilter(fault)
	fault.Latency = new(chooseOne[scenario.Duration](g.random, 200, 2000, 20_000))
}

// buildUnreliableNetwork drops, duplicates and reorders messages on every link.
func (g *faultGenerator) buildUnreliableNetwork(fault *scenario.Fault) {
	fault.Drop = new(scenario.Percent(0.2))
	fault.Duplicate = new(scenario.Percent(0.2))
	fault.Jitter = new(chooseOne[scenario.Duration](g.random, 100, 5000))
}

func (g *faultGenerator) buildSlowdown(fault *scenario.Fault) {
	fault.Slow = g.sampleNames(g.sampleNodeOrRack)
	fault.Factor = chooseOne(g.random, 1.5, 4, 20)
}

func (g *faultGenerator) buildTaskFailure(fault *scenario.Fault) {
	fault.Fail = []string{chooseOne(g.random, g.sampleNodeOrRack(), g.sampleRecentApp(fault))}
	fault.Rate = new(chooseOne[scenario.Percent](g.random, 0.05, 0.2, 0.5))
}

// chooseOne returns a uniformly random element of choices. Repeating a choice increases its weight.
func chooseOne[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// sampleNames returns one to three distinct results of sampleName, sorted.
func (g *faultGenerator) sampleNames(sampleName func() string) (names []string) {
	for range chooseOne(g.random, 1, 1, 2, 3) {
		names = append(names, sampleName())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sampleStartTime returns any whole second of the baseline run, a time near one of its anchor times, or a time near the
// start or end of another fault.
func (g *faultGenerator) sampleStartTime() messages.Time {
	anchorTimes := chooseOne(g.random, nil, g.baseline.AnchorTimes, g.faultTimes)
	if len(anchorTimes) == 0 {
		return g.random.Int64N(g.baseline.EndTime/messages.Second+1) * messages.Second
	}
	maxOffset := chooseOne[messages.Duration](g.random, 5, 1500, 15_000)
	anchorTime := chooseOne(g.random, anchorTimes...)
	return max(0, anchorTime+g.random.Int64N(2*maxOffset+1)-maxOffset)
}

// sampleDuration returns a fault duration that sometimes exceeds all of the ResourceManager's expiry intervals.
func (g *faultGenerator) sampleDuration() messages.Duration {
	config := &g.plan.Hadoop.RM
	maxExpiryInterval := max(config.NodeExpiryInterval, config.AMExpiryInterval, config.ContainerExpiryInterval)
	expirySeconds := maxExpiryInterval / messages.Second
	minSeconds := chooseOne(g.random, 1, 1, 5, 20, 20, 100, expirySeconds+1)
	return (minSeconds + g.random.Int64N(min(2*minSeconds, expirySeconds/2)+1)) * messages.Second
}

// sampleNodeOrRack returns the name of a random node or, with probability 1/5, of its rack.
func (g *faultGenerator) sampleNodeOrRack() string {
	node := chooseOne(g.random, g.nodes...)
	return chooseOne(g.random, node.Name, node.Name, node.Name, node.Name, node.Rack)
}

// sampleRecentApp returns the name of one of the last apps submitted before fault.At, which are likely to be running.
func (g *faultGenerator) sampleRecentApp(fault *scenario.Fault) string {
	apps := g.plan.Apps
	submittedCount := 1
	for submittedCount < len(apps) && apps[submittedCount].SubmitTime <= messages.Time(fault.At) {
		submittedCount++
	}
	return chooseOne(g.random, apps[max(0, submittedCount-recentAppCount):submittedCount]...).Name
}

// sampleEndpoint returns a value for the `partition`, `from` or `to` list of fault.
func (g *faultGenerator) sampleEndpoint(fault *scenario.Fault) string {
	return chooseOne(g.random,
		g.sampleNodeOrRack(), g.sampleNodeOrRack(),
		g.sampleRecentApp(fault), g.sampleRecentApp(fault),
		"rm", "store", chooseOne(g.random, "nodes", "apps"))
}

// addMessageFilter restricts a network fault to some topics, or to a sender or receiver, each with probability 1/4.
// Otherwise the fault affects all messages.
func (g *faultGenerator) addMessageFilter(fault *scenario.Fault) {
	switch g.random.IntN(4) {
	case 0:
		fault.Messages = g.sampleNames(func() string { return chooseOne(g.random, messages.ListTopicNames()...) })
	case 1:
		endpoints := chooseOne(g.random, &fault.From, &fault.To)
		*endpoints = []string{g.sampleEndpoint(fault)}
	}
}
