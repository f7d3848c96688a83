package scenario

import (
	"math"
	"testing"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const randomScenario = `queues: {root.a: {capacity: 100}}
nodes: [{name: task, count: 3}, {name: core}]
apps:
  - name: job
    count: 20
    every: {exponential: 30s}
    stages:
      - {name: scan, tasks: {pareto: {min: 2, shape: 1, max: 50}}, duration: {lognormal: {median: 40s, sigma: 0.8}}}
      - {name: lookup, after: [], duration: {pareto: {min: 20s, shape: 1.1, max: 1h}}}
      - {name: join, groups: [{tasks: 2}, {tasks: {empirical: [3, 9]}, duration: {empirical: [2m, 1s]}}]}
faults:
  - {mtbf: 1h, for: 5s, crash: task}
`

func TestRandomSeriesHasConfiguredMeans(t *testing.T) {
	const count = 4000
	apps := testutil.Must(loadText(randomScenario, "apps.job.count=4000")).Plan.Apps
	taskCount := 0
	for _, app := range apps {
		taskCount += app.Stages[2].TaskCount()
	}
	if actual := float64(apps[count-1].SubmitTime) / count; math.Abs(actual/30_000-1) > 0.05 {
		t.Errorf("mean interval: expected 30000 ms, actual %g", actual)
	}
	if actual := float64(taskCount) / count; math.Abs(actual-8) > 0.2 {
		t.Errorf("mean task count: expected 8, actual %g", actual)
	}
}

func TestOverridesReachParametersAndStayPaired(t *testing.T) {
	base := testutil.Must(loadText(randomScenario))
	variant := testutil.Must(base.WithOverrides("apps.job.every.exponential=1m",
		"apps.job.stages.scan.duration.lognormal.sigma=2", "apps.job.stages.lookup.duration.exponential=5s"))
	for i, app := range variant.Plan.Apps {
		expected := base.Plan.Apps[i]
		assertEqual(t, "task count", app.TaskCount(), expected.TaskCount())
		if difference := app.SubmitTime - 2*expected.SubmitTime; difference < -1 || difference > 1 {
			t.Errorf("%s: expected twice %d ms, actual %d ms", app.Name, expected.SubmitTime, app.SubmitTime)
		}
	}
	stages := variant.Plan.Apps[0].Stages
	assertEqual(t, "scan", *stages[0].Groups[0].Distribution,
		actors.Distribution{Kind: actors.Lognormal, Scale: 40_000, Shape: 2})
	assertEqual(t, "lookup", *stages[1].Groups[0].Distribution,
		actors.Distribution{Kind: actors.Exponential, Scale: 5000})
	assertEquivalentPlans(t, testutil.Must(base.WithOverrides()).Plan, base.Plan)

	fixed := testutil.Must(base.WithOverrides("apps.job.every=1s"))
	assertEqual(t, "fixed interval", fixed.Plan.Apps[3].SubmitTime, 3*messages.Second)
	if testutil.Must(base.WithSeed(2)).Plan.Apps[1].SubmitTime == base.Plan.Apps[1].SubmitTime {
		t.Error("expected another seed to change the submit times")
	}
}

func TestRandomScenarioHasStandaloneDocument(t *testing.T) {
	assertStandaloneRoundTrip(t, testutil.Must(loadText(randomScenario)))
}

func TestInvalidRandomProcessesAreRejected(t *testing.T) {
	for text, expected := range map[string]string{
		"stages: [{duration: {exponential: 0s}}]":                      "s.yaml:9: duration: the mean",
		"stages: [{duration: {exponential: 30}}]":                      "s.yaml:9: exponential: 30 needs a unit",
		"stages: [{duration: {normal: 1s}}]":                           `s.yaml:9: unknown field "normal"`,
		"stages: [{duration: {}}]":                                     "s.yaml:9: duration: a distribution has",
		"stages: [{tasks: {empirical: []}}]":                           "s.yaml:9: tasks: a distribution has",
		"stages: [{tasks: {exponential: 3, empirical: [1]}}]":          "exactly one of",
		"stages: [{duration: {lognormal: {median: 1s}}}]":              "requires sigma",
		"stages: [{duration: {lognormal: {sigma: 1}}}]":                "requires a positive median",
		"stages: [{duration: {pareto: {shape: 1}}}]":                   "requires a positive min",
		"stages: [{duration: {pareto: {min: 1s}}}]":                    "requires a positive shape",
		"stages: [{duration: {pareto: {min: 1m, shape: 1, max: 1s}}}]": "max 1s is less than its min 1m",
		"stages: [{tasks: {pareto: {min: 60000000, shape: 1}}}]":       "more than 50000000 tasks",
		"stages: [{tasks: {exponential: 3}, groups: [{}]}]":            "a stage with groups",
		"every: {exponential: 1s}":                                     "every requires count",
		"count: 50\n    every: {exponential: 30000d}":                  "after more than 100 years",
		"user: u\nfaults: [{mtbf: 1h, for: 1s, slow: node-1}]":         "mtbf cannot be combined with slow",
		"user: u\nfaults: [{mtbf: 0s, crash: node-1}]":                 "s.yaml:10: mtbf must be positive",
		"user: u\nfaults: [{mtbf: 1h, crash: job}]":                    "mtbf applies to nodes and rm",
	} {
		_, err := loadText(minimalScenario + "    " + text)
		assertInputError(t, text, err, expected)
	}
}
