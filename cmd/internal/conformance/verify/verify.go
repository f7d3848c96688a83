// Package verify checks a simulation against Hadoop. It records the inputs and decisions of the simulated
// ResourceManager as a case, and runs that case on Hadoop's ResourceManager.
//
// It may import replay, oracle, cluster, internal and messages.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/conformance/oracle"
	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

// maxStepCount limits a case to about 2 GB of memory and an hour of run time on Hadoop.
const maxStepCount = 20_000_000

var errAsynchronousScheduling = errors.New("cannot verify asynchronous scheduling, because Hadoop's threads race: " +
	"set yarn.scheduler.capacity.schedule-asynchronously.enable, " +
	"or yarn.scheduler.fair.continuous-scheduling-enabled, to false")

var unsafeFileNameCharacters = regexp.MustCompile(`[^\w.-]+`)

// Result is the outcome of verifying one scenario.
type Result struct {
	Name string `json:"name"`
	// DecisionCount is the number of decisions before the first difference.
	DecisionCount int                `json:"decisions"`
	Agree         bool               `json:"agree"`
	Difference    *replay.Difference `json:"difference,omitempty"`
	// CasePath is the file to which the case was written, if it was.
	CasePath string `json:"case,omitempty"`
}

// Verifier verifies scenarios one after another.
type Verifier struct {
	Hadoop *oracle.Hadoop
	// OutputDirectory receives each case that has a difference.
	OutputDirectory string
	// KeepAgreeingCases also writes the cases that have none.
	KeepAgreeingCases bool
}

// VerifyScenario simulates loaded and compares each decision with Hadoop's.
func (v *Verifier) VerifyScenario(ctx context.Context, loaded *scenario.Scenario) (*Result, error) {
	recorded, err := recordCase(ctx, loaded)
	if err != nil {
		return nil, err
	}
	return v.verifyCase(ctx, loaded.Plan.Name, recorded)
}

// recordCase simulates loaded, and returns it as a case with yarnlab's output.
func recordCase(ctx context.Context, loaded *scenario.Scenario) (*replay.Case, error) {
	loaded = clearAttemptLimits(loaded)
	runPlan := loaded.Plan
	header, err := buildCaseHeader(loaded)
	if err != nil {
		return nil, err
	}
	recorder := replay.NewRecorder(header, runPlan.Hadoop.ResourceTypes, runPlan.Labels)
	options := cluster.SimulatorOptions{EveryHeartbeat: true, DecisionObserver: recorder}
	simulator := cluster.NewSimulator((*cluster.Scenario)(scenario.NewHandle(loaded)), options)
	for now := messages.Time(0); !simulator.HasEnded() && ctx.Err() == nil; now += messages.Second {
		simulator.RunUntil(now)
		if state := simulator.ResourceManager().ClusterState(); state != nil && state.TickInterval() > 0 {
			return nil, errAsynchronousScheduling
		}
		if recorder.StepCount() > maxStepCount {
			return nil, fmt.Errorf("the run exceeds the limit of %d steps at %d s: shorten it with --until or --limit",
				maxStepCount, now/messages.Second)
		}
	}
	return recorder.FinishCase(), ctx.Err()
}

// clearAttemptLimits returns a copy of loaded whose applications have the cluster's limit on failed attempts, because a
// case cannot express any other.
func clearAttemptLimits(loaded *scenario.Scenario) *scenario.Scenario {
	cleared := *loaded
	cleared.Plan = new(*loaded.Plan)
	cleared.Plan.Apps = nil
	for _, spec := range loaded.Plan.Apps {
		clearedSpec := *spec
		clearedSpec.MaxAttempts = 0
		clearedSpec.FailureValidityInterval = 0
		cleared.Plan.Apps = append(cleared.Plan.Apps, &clearedSpec)
	}
	return &cleared
}

// verifyCase runs recorded, which has yarnlab's output, on Hadoop. If the outputs differ, it writes the case up to that
// step, with Hadoop's output, to a new file.
func (v *Verifier) verifyCase(ctx context.Context, name string, recorded *replay.Case) (*Result, error) {
	hadoopResult, err := v.Hadoop.RunUntilDifference(ctx, recorded)
	if err != nil {
		return nil, err
	}
	difference := replay.FindFirstDifference(hadoopResult.Case, recorded)
	result := &Result{Name: name, Agree: difference == nil, Difference: difference}
	if difference != nil || v.KeepAgreeingCases {
		result.CasePath, err = v.writeCaseFile(name, hadoopResult.Case)
	}
	agreeingSteps := recorded.Steps
	if difference != nil {
		agreeingSteps = agreeingSteps[:difference.StepIndex]
		difference.Position.File = result.CasePath
		if hadoopResult.ConfigError != nil {
			difference.Note = hadoopResult.ConfigError.Error()
		}
	}
	result.DecisionCount = countDecisions(agreeingSteps)
	return result, err
}

func countDecisions(steps []replay.Step) int {
	decisionCount := 0
	for _, step := range steps {
		for _, line := range step.Output {
			if replay.IsDecision(line) {
				decisionCount++
			}
		}
	}
	return decisionCount
}

// writeCaseFile writes testCase to a new file in v.OutputDirectory whose name starts with name, and returns its path.
func (v *Verifier) writeCaseFile(name string, testCase *replay.Case) (string, error) {
	if err := os.MkdirAll(v.OutputDirectory, 0o755); err != nil {
		return "", err
	}
	stem := unsafeFileNameCharacters.ReplaceAllString(name, "_")
	file, err := os.CreateTemp(v.OutputDirectory, fmt.Sprintf("%.100s-*.txtar", stem))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(testCase.WriteWithOutput(file), file.Close())
}

// Print writes the result to w as text.
func (r *Result) Print(w io.Writer) error {
	_, err := fmt.Fprintln(w, r)
	return err
}

// String formats the result for a terminal.
func (r *Result) String() string {
	name := textformat.QuoteUnprintable(r.Name)
	if r.Agree {
		return fmt.Sprintf("%s: all %d decisions agree with Hadoop %s", name, r.DecisionCount, oracle.HadoopVersion)
	}
	return fmt.Sprintf("%s: %d decisions agree with Hadoop %s, and the next one differs.\n%s\n"+
		"Please report this and attach that file. It contains your scheduler settings, "+
		"and the names of nodes, users and apps.",
		name, r.DecisionCount, oracle.HadoopVersion, r.Difference)
}
