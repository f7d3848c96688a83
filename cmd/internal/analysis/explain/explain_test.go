package explain_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/explain"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// readFixtures returns the text of each scenario in testdata, by a name such as "capacity/parallel-apps".
func readFixtures(t *testing.T) map[string]string {
	fixtures := map[string]string{}
	for _, path := range testutil.GlobFiles(t, "testdata/*.txtar") {
		archiveName := strings.TrimSuffix(filepath.Base(path), ".txtar")
		for _, file := range testutil.Must(txtar.ParseFile(path)).Files {
			fixtures[archiveName+"/"+strings.TrimSuffix(file.Name, ".yaml")] = string(file.Data)
		}
	}
	if len(fixtures) == 0 {
		t.Fatal("testdata/*.txtar contains no scenarios")
	}
	return fixtures
}

func loadFixture(t *testing.T, name string) *cluster.Scenario {
	scenarioText, ok := readFixtures(t)[name]
	if !ok {
		t.Fatalf("testdata has no scenario %q", name)
	}
	return clustertest.LoadText(t, scenarioText)
}

func recordRun(t *testing.T, scenario *cluster.Scenario) (*rundir.Directory, *cluster.Result) {
	outputDirectory := t.TempDir()
	options := cluster.SimOptions{Output: cluster.Output{Directory: outputDirectory}}
	result := testutil.Must(cluster.Simulate(t.Context(), scenario, options))
	return testutil.Must(rundir.Open(outputDirectory)), result
}

func mustExplain(t *testing.T, directory *rundir.Directory, name string) *explain.Explanation {
	return testutil.Must(explain.ExplainRun(t.Context(), directory, name, explain.Options{}))
}

func formatExplanation(explanation *explain.Explanation) string {
	var text strings.Builder
	testutil.Must(0, explanation.Print(&text))
	return text.String()
}

// parseDirective returns the fields of a comment such as "# why: APP reason=R preemption=P", or nil if scenarioText
// has no comment with that name.
func parseDirective(scenarioText, name string) []string {
	if groups := regexp.MustCompile(`(?m)^# ` + name + `: (.*)$`).FindStringSubmatch(scenarioText); groups != nil {
		return strings.Fields(groups[1])
	}
	return nil
}

// assertDirectives runs a scenario and compares its explanation with the "# why:" directive, and the keys of the fix
// with the "# fix:" directive if there is one. The former may end with at=TIME. Each "# text:" directive must occur
// in the output.
func assertDirectives(t *testing.T, scenarioText string) *explain.Explanation {
	scenario := clustertest.LoadText(t, scenarioText)
	directory, baseline := recordRun(t, scenario)
	whyFields := parseDirective(scenarioText, "why")
	var options explain.Options
	expectedFields := whyFields[1:]
	if text, ok := strings.CutPrefix(whyFields[len(whyFields)-1], "at="); ok {
		options.At = new(testutil.Must(time.ParseDuration(text)).Milliseconds())
		expectedFields = expectedFields[:len(expectedFields)-1]
	}
	actual := testutil.Must(explain.ExplainRun(t.Context(), directory, whyFields[0], options))
	actualFields := []string{"reason=" + actual.Reason, "preemption=" + actual.Preemption}
	for _, mechanism := range actual.Mechanisms {
		actualFields = append(actualFields, "mechanism="+mechanism.Name)
	}
	for _, expected := range expectedFields {
		if !slices.Contains(actualFields, expected) {
			t.Errorf("expected %s, actual:\n%s", expected, formatExplanation(actual))
		}
	}
	unwrappedText := strings.Join(strings.Fields(formatExplanation(actual)), " ")
	for _, groups := range regexp.MustCompile(`(?m)^# text: (.*)$`).FindAllStringSubmatch(scenarioText, -1) {
		if !strings.Contains(unwrappedText, groups[1]) {
			t.Errorf("expected the text %q, actual:\n%s", groups[1], formatExplanation(actual))
		}
	}
	expectedKeys := parseDirective(scenarioText, "fix")
	actualKeys := cmp.Or(strings.Join(slices.Sorted(maps.Keys(actual.Fix)), " "), "none")
	if expectedKeys != nil && actualKeys != strings.Join(expectedKeys, " ") || len(actual.Notes) > 0 {
		t.Errorf("expected the fix keys %s and no notes, actual:\n%s", expectedKeys, formatExplanation(actual))
	}
	assertFixIsEffective(t, scenario, baseline, actual)
	return actual
}

func listOverrides(explanation *explain.Explanation) (overrides []string) {
	for key, value := range explanation.Fix {
		overrides = append(overrides, key+"="+value)
	}
	return overrides
}

// assertFixIsEffective applies the fix as --set overrides. The application must get more containers than in
// baseline, or start or finish earlier.
func assertFixIsEffective(
	t *testing.T, scenario *cluster.Scenario, baseline *cluster.Result, explanation *explain.Explanation,
) {
	overrides := listOverrides(explanation)
	if overrides == nil {
		return
	}
	variant := testutil.Must(scenario.WithOverrides(overrides...))
	before := baseline.Apps[explanation.App]
	after := testutil.Must(cluster.Simulate(t.Context(), variant, cluster.SimOptions{})).Apps[explanation.App]
	startsEarlier := before.Waiting == nil && *after.StartS < *before.StartS
	finishesEarlier := after.FinishS != nil && (before.FinishS == nil || *after.FinishS < *before.FinishS)
	hasMoreContainers := after.Granted > before.Granted || after.ContainersAtEnd > before.ContainersAtEnd
	endsWaitEarlier := explanation.FixResult.AllocatedCount > explanation.FixResult.BaselineAllocatedCount &&
		before.Waiting == nil
	if !hasMoreContainers && !startsEarlier && !finishesEarlier && !endsWaitEarlier {
		t.Errorf("with %s: expected more than %d allocated containers, actual %d",
			overrides, before.Granted, after.Granted)
	}
}

func TestFixturesMatchTheirDirectives(t *testing.T) {
	for name, scenarioText := range readFixtures(t) {
		t.Run(name, func(t *testing.T) { assertDirectives(t, scenarioText) })
	}
}

func TestFixturesCoverEveryReasonMechanismAndPreemptionStatus(t *testing.T) {
	covered := map[string]bool{}
	for _, scenarioText := range readFixtures(t) {
		for _, field := range parseDirective(scenarioText, "why") {
			covered[field] = true
		}
	}
	for reason := messages.WaitReason(0); reason.String() != "unknown"; reason++ {
		if !covered["reason="+reason.String()] {
			t.Errorf("no scenario in testdata has reason=%s", reason)
		}
	}
	for _, name := range explain.ListMechanismNames() {
		if !covered["mechanism="+name] {
			t.Errorf("no scenario in testdata has mechanism=%s", name)
		}
	}
	for status := messages.PreemptionStatus(0); status.String() != "unknown"; status++ {
		if !covered["preemption="+status.String()] {
			t.Errorf("no scenario in testdata has preemption=%s", status)
		}
	}
}

func TestExamplesMatchTheirDirectives(t *testing.T) {
	checkedCount := 0
	for _, pattern := range []string{"*.yaml", "*/*.yaml"} {
		for _, path := range testutil.GlobFiles(t, filepath.Join(testutil.FindModuleRoot(t), "examples", pattern)) {
			scenarioText := string(testutil.Must(os.ReadFile(path)))
			if parseDirective(scenarioText, "why") == nil {
				continue
			}
			checkedCount++
			t.Run(filepath.Base(path), func(t *testing.T) {
				actual := assertDirectives(t, scenarioText)
				if (len(actual.Fix) == 0) != (actual.Reason == "no-nodes") {
					t.Errorf("expected a fix for every reason except no-nodes, actual:\n%s", formatExplanation(actual))
				}
			})
		}
	}
	if checkedCount == 0 {
		t.Error(`no example has a "# why:" directive`)
	}
}

func TestExplainLongestWaitsMatchesExplain(t *testing.T) {
	directory, _ := recordRun(t, loadFixture(t, "capacity/parallel-apps"))
	appNames := []string{"job-3", "job-1", "job-2"}
	for i, explanation := range testutil.Must(explain.ExplainLongestWaits(t.Context(), directory, appNames, nil)) {
		expected := formatExplanation(mustExplain(t, directory, appNames[i]))
		if actual := formatExplanation(explanation); actual != expected {
			t.Errorf("expected, from ExplainRun:\n%s\nactual, from ExplainLongestWaits:\n%s", expected, actual)
		}
	}
}
