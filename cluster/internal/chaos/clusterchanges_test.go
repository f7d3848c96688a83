package chaos

import (
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestEveryQueueSettingIsDrawnAndRead(t *testing.T) {
	for path, settings := range map[string][]queueSetting{
		capacityScenarioPath: capacityQueueSettings,
		fairScenarioPath:     fairQueueSettings,
	} {
		input := loadScenario(path)
		generator := newFaultGenerator(input, &baseline{})
		var drawnNames []string
		for range 60 {
			generator.refreshes = nil
			fault := scenario.Fault{At: scenario.Duration(messages.Second)}
			generator.buildQueueRefresh(&fault)
			document := *input.Document
			document.Faults = []scenario.Fault{fault}
			for _, warning := range testutil.Must(input.WithDocument(&document)).Warnings {
				if slices.ContainsFunc(settings, func(s queueSetting) bool { return isNamedIn(warning.String(), s) }) {
					t.Errorf("%s: the refresh %v causes the warning %s", path, fault.Set, warning)
				}
			}
			for _, entry := range fault.Set {
				drawnNames = append(drawnNames, entry.Key[strings.LastIndex(entry.Key, ".")+1:])
			}
		}
		for _, setting := range settings {
			if !slices.Contains(drawnNames, setting.name) {
				t.Errorf("%s: no valid refresh sets %s", path, setting.name)
			}
		}
	}
}

// isNamedIn reports whether text has a key that ends with setting. A capacity is exempt: rescaling its siblings warns.
func isNamedIn(text string, setting queueSetting) bool {
	return setting.name != "capacity" && strings.Contains(text, "."+setting.name)
}

func TestLateNodesAreAddedAndTargeted(t *testing.T) {
	// The scenario already has a node with the first name that the generator would choose.
	original := loadScenario(capacityScenarioPath, "nodes=[{count: 2}, {name: late-node-1}]")
	baselineResult := &baseline{EndTime: messages.Hour}
	lateNodeCount := 0
	targetCount := 0
	for seed := range uint64(60) {
		seeded := testutil.Must(original.WithSeed(seed))
		generator := newFaultGenerator(seeded, baselineResult)
		lateNodes := generator.generateLateNodes()
		faults := generator.generateFaults()
		document := trial{Baseline: baselineResult}.addFaults(seeded.Document, faults, lateNodes)
		for _, node := range testutil.Must(seeded.WithDocument(document)).Plan.Nodes[3:] {
			if node.JoinTime > 0 {
				lateNodeCount++
			}
			if slices.ContainsFunc(faults, func(fault scenario.Fault) bool { return fault.Crash == node.Name }) {
				targetCount++
			}
		}
	}
	if lateNodeCount < 10 || targetCount == 0 {
		t.Errorf("%d nodes are late, of which %d crash; expected at least 10 and 1", lateNodeCount, targetCount)
	}
}
