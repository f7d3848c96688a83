package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// minimalScenario has 8 lines. Text that is appended to it starts on line 9, inside the entry of the app "job".
const minimalScenario = `queues:
  root.a: {capacity: 60}
  root.b: {capacity: 40}
nodes:
  - {count: 2, memory: 8GiB}
apps:
  - name: job
    queue: a
`

// loadFullScenario extracts testdata/full.txtar into a temporary directory and loads its scenario.
func loadFullScenario(t *testing.T) *Scenario {
	t.Helper()
	files := testutil.Must(txtar.FS(testutil.Must(txtar.ParseFile("testdata/full.txtar"))))
	directory := t.TempDir()
	if err := os.CopyFS(directory, files); err != nil {
		t.Fatal(err)
	}
	return testutil.Must(Load(Request{Path: filepath.Join(directory, "s.yaml")}))
}

// loadText loads text as the scenario file s.yaml, with no access to other files.
func loadText(text string, overrides ...string) (*Scenario, error) {
	files := source.NewInMemoryFileSet(map[string]string{"s.yaml": text})
	return LoadFromFiles(files, Request{Path: "s.yaml", Set: overrides})
}

// formatCapacities returns "name=capacity" for each child of the root queue.
func formatCapacities(settings *plan.HadoopSettings) (capacities []string) {
	for _, queue := range settings.Scheduler.(*capacity.Config).Root.Children {
		capacity := queue.PartitionConfigs[0].Capacity.Entries[0].Value
		capacities = append(capacities, fmt.Sprintf("%s=%.6g", queue.Name, capacity))
	}
	return capacities
}

func assertEqual[T any](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("%s:\nexpected %+v\nactual   %+v", name, expected, actual)
	}
}

func assertInputError(t *testing.T, input string, err error, expectedText string) {
	t.Helper()
	if !source.IsInputError(err) || !strings.Contains(err.Error(), expectedText) {
		t.Errorf("%q: expected an input error containing %q, actual %v", input, expectedText, err)
	}
}

// assertEquivalentPlans compares two plans, ignoring fault descriptions and the source positions of settings.
func assertEquivalentPlans(t *testing.T, actual, expected *plan.Plan) {
	t.Helper()
	assertEqual(t, "plan", stripSettings(*actual), stripSettings(*expected))
	assertEqual(t, "allocation limits", actual.Hadoop.Common, expected.Hadoop.Common)
	if config, ok := expected.Hadoop.Scheduler.(*capacity.Config); ok { // It has a function, which is not comparable.
		assertEqual(t, "Capacity Scheduler queues", actual.Hadoop.Scheduler.(*capacity.Config).Root, config.Root)
	} else {
		assertEqual(t, "scheduler configuration", actual.Hadoop.Scheduler, expected.Hadoop.Scheduler)
	}
}

// stripSettings returns a copy of a plan without Hadoop settings and fault descriptions.
func stripSettings(stripped plan.Plan) plan.Plan {
	stripped.Hadoop = nil
	stripped.Faults = slices.Clone(stripped.Faults)
	for i := range stripped.Faults {
		stripped.Faults[i].Hadoop = nil
		stripped.Faults[i].Description = ""
	}
	return stripped
}

// assertStandaloneRoundTrip checks that the standalone document of scenario loads without other files and produces
// an equivalent plan.
func assertStandaloneRoundTrip(t *testing.T, scenario *Scenario) {
	t.Helper()
	text := testutil.Must(scenario.BuildStandaloneDocument().EncodeYAML())
	assertEquivalentPlans(t, testutil.Must(loadText(string(text))).Plan, scenario.Plan)
}
