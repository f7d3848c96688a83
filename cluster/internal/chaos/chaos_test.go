package chaos

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	capacityScenarioPath = "testdata/mixed.yaml"
	fairScenarioPath     = "testdata/mixed-fair.yaml"

	monitorPrefix      = "yarn.resourcemanager.monitor.capacity.preemption."
	enableIntraQueue   = monitorPrefix + "intra-queue-preemption.enabled=true"
	enableReserved     = monitorPrefix + "select_based_on_reserved_containers=true"
	enableBalancing    = monitorPrefix + "preemption-to-balance-queue-after-satisfied.enabled=true"
	enableLazy         = "yarn.scheduler.capacity.lazy-preemption-enabled=true"
	enableSurgical     = "yarnlab.preemption.policy=surgical"
	enableKillOnLaunch = "yarnlab.preemption.kill-on-launch=true"
)

// policyConfigs lists the combinations of scheduler and preemption policy. The name is part of the scenario's name,
// which seeds the fault generator.
var policyConfigs = []struct {
	name      string
	path      string
	overrides []string
}{
	{name: "capacity", path: capacityScenarioPath},
	{
		name:      "capacity in full",
		path:      capacityScenarioPath,
		overrides: []string{"hadoop.release=3.5", enableIntraQueue, enableReserved, enableBalancing},
	},
	{name: "uneven", path: "testdata/uneven.yaml"},
	{name: "lazy", path: capacityScenarioPath, overrides: []string{enableLazy}},
	{name: "surgical", path: capacityScenarioPath, overrides: []string{enableSurgical}},
	{
		name:      "surgical in full",
		path:      capacityScenarioPath,
		overrides: []string{enableSurgical, enableKillOnLaunch, enableIntraQueue, enableBalancing},
	},
	{name: "fair surgical", path: fairScenarioPath, overrides: []string{enableSurgical}},
	{name: "fair kill on launch", path: fairScenarioPath, overrides: []string{enableSurgical, enableKillOnLaunch}},
	{name: "fair", path: fairScenarioPath},
}

func loadScenario(path string, overrides ...string) *scenario.Scenario {
	return testutil.Must(scenario.Load(scenario.Request{Path: path, Set: overrides}))
}

func runChaos(t *testing.T, input *scenario.Scenario, options Options) *Report {
	t.Helper()
	if options.Runner == nil {
		options.Runner = &runner.Runner{}
	}
	return testutil.Must(Run(t.Context(), input, options))
}

// isSimulationPassing reports whether `yarnlab sim path` would exit with status 0.
func isSimulationPassing(t *testing.T, path string) bool {
	t.Helper()
	input := loadScenario(path)
	result := testutil.Must(simulateScenario(t.Context(), input))
	return result.Outcome != results.OutcomeViolated && len(input.CheckExpectations(result)) == 0
}

// With CI=true, the test makes at least 200 runs.
func TestEveryPolicyAndKindPassesUnderFaults(t *testing.T) {
	runCount := testutil.SelectSize(1, 5)
	kinds := slices.DeleteFunc(am.KindNames(), func(kind string) bool { return kind == am.KindExternal })
	for _, config := range policyConfigs {
		for _, kind := range kinds {
			overrides := append(slices.Clone(config.overrides), "apps.*.kind="+kind, "name="+config.name+" "+kind)
			if kind == "stream" {
				// A stream needs all its containers at once, so two large ones would deadlock.
				overrides = append(overrides, "apps.*.stages.0.tasks=3")
			}
			report := runChaos(t, loadScenario(config.path, overrides...), Options{RunCount: runCount, MaxSlowdown: 3})
			if len(report.Failures) > 0 || report.BaselineOutcome != messages.OutcomeCompleted {
				t.Errorf("%d runs failed, baseline outcome %s; reproduce with\nyarnlab chaos %s --runs %d --set '%s'",
					len(report.Failures), report.BaselineOutcome,
					config.path, runCount, strings.Join(overrides, "' --set '"))
			}
		}
	}
}

// Each file in testdata/found is the shrunk scenario of a yarnlab bug that chaos testing found.
func TestRegressionScenariosPass(t *testing.T) {
	for _, path := range testutil.GlobFiles(t, "testdata/found/*.yaml") {
		if !isSimulationPassing(t, path) {
			t.Errorf("yarnlab sim %s fails", path)
		}
	}
}

func TestEachDefectIsDetectedAndShrunk(t *testing.T) {
	for defect, expectedKind := range map[string]string{
		"preemption-as-failure": failureAppFailed,
		"double-completion":     "result-once",
		"no-ask-after-kill":     failureUnfinished,
	} {
		// With preemption disabled, only a fault can trigger the defect.
		const disablePreemption = "yarn.resourcemanager.scheduler.monitor.enable=false"
		input := loadScenario(capacityScenarioPath, "apps.*.defect="+defect, disablePreemption)
		report := runChaos(t, input, Options{RunCount: 20})
		if len(report.Failures) == 0 {
			t.Fatalf("%s: no run failed", defect)
		}
		first := report.Failures[0]
		if first.NodeGroupCount >= len(input.Plan.Nodes) || first.AppCount >= len(input.Plan.Apps) {
			t.Errorf("%s: the nodes and apps of the first failure were not shrunk:\n%s", defect, first.YAML)
		}
		for _, failure := range report.Failures {
			if failure.Kind != expectedKind || failure.FaultCount < 1 || failure.FaultCount > 3 {
				t.Errorf("%s: failure is %s with %d faults, expected %s with 1 to 3:\n%s",
					defect, failure.Kind, failure.FaultCount, expectedKind, failure.YAML)
			}
			path := filepath.Join(t.TempDir(), "failure.yaml")
			if err := os.WriteFile(path, failure.YAML, 0o666); err != nil {
				t.Fatal(err)
			}
			if isSimulationPassing(t, path) {
				t.Errorf("%s: the saved scenario does not reproduce the failure:\n%s", defect, failure.YAML)
			}
		}
	}
}

func TestExpectationsAreCheckedOnlyIfEnabled(t *testing.T) {
	input := loadScenario(capacityScenarioPath, "expect=['totals.messages_dropped == 0']")
	if report := runChaos(t, input, Options{RunCount: 4}); len(report.Failures) > 0 {
		t.Errorf("without CheckExpectations: unexpected failure: %s", report.Failures[0].Description)
	}
	options := Options{RunCount: 4, CheckExpectations: true}
	report := runChaos(t, input, options)
	failures := report.Failures
	if len(failures) == 0 || failures[0].Kind != failureExpectation || failures[0].FaultCount != 1 {
		t.Fatalf("with CheckExpectations: expected an %q failure with 1 fault, actual %+v", failureExpectation, report)
	}
	options.Runner = &runner.Runner{Cores: 1}
	if singleCoreReport := runChaos(t, input, options); !reflect.DeepEqual(singleCoreReport, report) {
		t.Error("the report depends on the number of cores")
	}
}

type panickingBehavior struct{ am.Batch }

func (panickingBehavior) Warned([]*am.Container) { panic("unhandled preemption notice") }

func TestPanicIsReportedAsFailure(t *testing.T) {
	newPanickingBehavior := func(job *am.Job) am.Behavior { return panickingBehavior{Batch: am.Batch{Job: job}} }
	input := testutil.Must(scenario.Load(scenario.Request{
		Path:  capacityScenarioPath,
		Set:   []string{"apps.*.kind=panicking"},
		Kinds: map[string]am.Kind{"panicking": newPanickingBehavior},
	}))
	report := runChaos(t, input, Options{RunCount: 1})
	if len(report.Failures) != 1 || report.Failures[0].Kind != failurePanic {
		t.Errorf("expected one %q failure, actual %+v", failurePanic, report)
	}
}
