package verify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// VerifyRandomScenario generates the scenario for seed and verifies it. If the case is written to a file, it includes
// the scenario as scenario.yaml.
func (v *Verifier) VerifyRandomScenario(ctx context.Context, seed uint64) (_ *Result, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("random scenario with seed %d: %w", seed, err)
		}
	}()
	loaded, text, err := loadRandomScenario(seed)
	if err != nil {
		return nil, err
	}
	recorded, err := recordCase(ctx, loaded)
	if err != nil {
		return nil, err
	}
	recorded.AddFile("scenario.yaml", text)
	return v.verifyCase(ctx, loaded.Plan.Name, recorded)
}

// loadRandomScenario returns the scenario for seed and its YAML text.
func loadRandomScenario(seed uint64) (*scenario.Scenario, string, error) {
	path := fmt.Sprintf("random-%d.yaml", seed)
	text := generateScenario(seed)
	files := source.NewInMemoryFileSet(map[string]string{path: text})
	loaded, err := scenario.LoadFromFiles(files, scenario.Request{Path: path})
	return loaded, text, err
}

// scenarioGenerator writes a random scenario as YAML. It consumes one stream of random numbers, so adding or reordering
// a choice changes the scenario of every seed.
type scenarioGenerator struct {
	random *rand.Rand
	text   strings.Builder

	useFairScheduler    bool
	useNodeLabels       bool
	useDominantResource bool
	useQueueWeights     bool

	leafQueues []string
	nodeCount  int
	appCount   int
}

// generateScenario returns the YAML of a small, overloaded cluster with an unreliable network. An even seed selects the
// Fair Scheduler, and an odd seed the Capacity Scheduler.
func generateScenario(seed uint64) string {
	const minAppCount, maxAppCount = 4, 12
	g := &scenarioGenerator{random: rand.New(rand.NewPCG(seed, 0)), useFairScheduler: seed%2 == 0}
	g.useNodeLabels = !g.useFairScheduler && g.samplePercent(20)
	g.useDominantResource = g.samplePercent(30)
	g.useQueueWeights = !g.useNodeLabels && g.samplePercent(15)
	g.writeLine("seed: %d\nuntil: 3m\nhadoop:\n  set:", seed)
	g.writeProperties()
	g.writeLine("queues:")
	if g.useFairScheduler && g.useDominantResource {
		g.writeLine("  root: {schedulingPolicy: drf}")
	}
	g.writeChildQueues("root", 2+g.random.IntN(3))
	g.writeNodes()
	g.writeLine("apps:")
	for g.appCount < minAppCount || g.appCount < maxAppCount && g.samplePercent(75) {
		g.writeApp()
	}
	g.writeLine("network: {latency: %v, jitter: %v, drop: %v, duplicate: %v}",
		g.chooseValue("1ms", "5ms", "40ms"),
		g.chooseValue("2ms", "30ms", "400ms", "1500ms"),
		g.chooseValue("1%", "5%", "15%"),
		g.chooseValue("0%", "5%"))
	g.writeFaults()
	return g.text.String()
}

// samplePercent returns true with a probability of percent/100.
func (g *scenarioGenerator) samplePercent(percent int) bool { return g.random.IntN(100) < percent }

func (g *scenarioGenerator) chooseValue(values ...any) any { return values[g.random.IntN(len(values))] }

func (g *scenarioGenerator) chooseNode() string {
	return fmt.Sprint("node-", 1+g.random.IntN(g.nodeCount))
}

func (g *scenarioGenerator) chooseLeafQueue() string {
	return g.leafQueues[g.random.IntN(len(g.leafQueues))]
}

func (g *scenarioGenerator) writeLine(format string, args ...any) {
	fmt.Fprintf(&g.text, format+"\n", args...)
}

// sampleField returns ", KEY: VALUE" with a probability of percent/100, and otherwise "". The result continues a YAML
// flow mapping, and VALUE is one of values.
func (g *scenarioGenerator) sampleField(percent int, key string, values ...any) string {
	if !g.samplePercent(percent) {
		return ""
	}
	return fmt.Sprintf(", %s: %v", key, g.chooseValue(values...))
}

func (g *scenarioGenerator) writeNodes() {
	g.writeLine("nodes:")
	for range 1 + g.random.IntN(2) {
		groupSize := 2 + g.random.IntN(3)
		joinTimeField := ""
		if g.nodeCount > 0 {
			joinTimeField = g.sampleField(25, "at", "15s", "50s")
		}
		g.nodeCount += groupSize
		g.writeLine("  - {count: %d, memory: %v, vcores: %v, racks: %v%s}", groupSize,
			g.chooseValue("8GiB", "12GiB", "16GiB"), g.chooseValue(4, 8, 16), g.chooseValue(1, 2), joinTimeField)
	}
	if g.useNodeLabels {
		g.writeLine("  - {count: 2, memory: 8GiB, vcores: 8, label: x}")
		g.writeLine("labels: {x: %v}", g.chooseValue("exclusive", "shared"))
	}
}

func (g *scenarioGenerator) writeApp() {
	const submitWindowPerAppMs = 9000
	g.appCount++
	kind := g.chooseValue("batch", "batch", "batch", "mapreduce", "spark", "tez", "gang")
	stages := []string{g.generateStage()}
	if kind == "mapreduce" || kind != "gang" && g.samplePercent(30) {
		stages = append(stages, g.generateStage())
	}
	fields := g.sampleField(30, "startup", "1s", "4s")
	fields += g.sampleField(25, "am", "{memory: 2GiB}", "{memory: 1536MiB, vcores: 2}")
	fields += g.sampleField(15, "max_containers", 4, 10)
	fields += g.sampleField(45, "on_preempt", "release", "checkpoint")
	fields += g.sampleField(10, "blacklist", "["+g.chooseNode()+"]")
	fields += g.sampleField(25, "priority", 1, 3)
	if kind == "spark" || kind == "tez" {
		fields += g.sampleField(80, "hold", "5s", "20s")
	}
	queue := g.chooseLeafQueue()
	userNumber := 1 + g.random.IntN(3)
	submitTimeMs := g.random.IntN(1 + g.appCount*submitWindowPerAppMs)
	g.writeLine("  - {name: a%d, kind: %s, queue: %s, user: u%d, at: %dms%s, stages: [%s]}",
		g.appCount, kind, queue, userNumber, submitTimeMs, fields, strings.Join(stages, ", "))
}

func (g *scenarioGenerator) generateStage() string {
	placement := g.sampleField(25, "nodes", "["+g.chooseNode()+"]", "[/rack-1]", "["+g.chooseNode()+"], strict: true")
	if g.useNodeLabels && placement == "" {
		placement = g.sampleField(40, "label", "x")
	}
	return fmt.Sprintf("{tasks: %d, memory: %v, vcores: %v, duration: %v%s}",
		1+g.random.IntN(30),
		g.chooseValue("1GiB", "1GiB", "1500MiB", "2GiB", "2GiB", "3GiB", "4GiB", "6GiB"),
		g.chooseValue(1, 1, 1, 2, 3),
		g.chooseValue("2s..10s", "10s..40s", "30s..3m", "10m"),
		placement)
}

func (g *scenarioGenerator) writeFaults() {
	const maxFaultCount = 3
	var faults []string
	for range g.random.IntN(maxFaultCount + 1) {
		faults = append(faults, g.generateFault())
	}
	if len(faults) > 0 {
		g.writeLine("faults:\n  - %s", strings.Join(slices.Compact(faults), "\n  - "))
	}
}

func (g *scenarioGenerator) generateFault() string {
	app := fmt.Sprint("a", 1+g.random.IntN(g.appCount))
	duration := g.chooseValue("for: 5s", "for: 45s")
	startSeconds := 10 + g.random.IntN(110)
	fields := g.chooseValue(
		fmt.Sprintf("%v, crash: %s", duration, g.chooseNode()),
		fmt.Sprintf("%v, crash: %s, recover: true", duration, g.chooseNode()),
		"crash: "+app,
		fmt.Sprintf("%v, partition: [%v]", duration, g.chooseValue(g.chooseNode(), app)),
		fmt.Sprintf("%v, drop: 100%%, messages: [%v]", duration, g.chooseValue("preempt", "kill", "launch")),
		fmt.Sprintf("%v, fail: [%s], rate: 30%%", duration, g.chooseNode()),
		fmt.Sprintf("set: {queues.%s.%s}", g.chooseLeafQueue(), g.chooseRefreshedSetting()),
	)
	return fmt.Sprintf("{at: %ds, %v}", startSeconds, fields)
}
