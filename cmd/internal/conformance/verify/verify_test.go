package verify

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/oracle"
	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func recordRandomCase(t *testing.T, seed uint64) *replay.Case {
	t.Helper()
	loaded, text, err := loadRandomScenario(seed)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return testutil.Must(recordCase(t.Context(), loaded))
}

// A saved case reproduces a difference only if replaying it gives the decisions of the simulation.
func TestRecordedCaseReplaysWithSameOutput(t *testing.T) {
	for seed := range testutil.SelectSize[uint64](20, 200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			recorded := recordRandomCase(t, seed)
			var text bytes.Buffer
			if err := recorded.WriteWithOutput(&text); err != nil {
				t.Fatal(err)
			}
			parsed := testutil.Must(replay.ParseCases("recorded", text.Bytes()))[0]
			if difference, err := replay.CheckCase(parsed); difference != nil || err != nil {
				t.Errorf("difference: %v; error: %v", difference, err)
			}
			lastIndex := len(recorded.Steps) - 1
			expected := parsed.Steps[lastIndex].LineNumber
			if actual := recorded.Steps[lastIndex].LineNumber; actual != expected {
				t.Errorf("line number of the last recorded step: expected %d, actual %d", expected, actual)
			}
		})
	}
}

func TestVerifyAgainstHadoop(t *testing.T) {
	testutil.RequireProgram(t, "java")
	testutil.RequireProgram(t, "mvn")
	verifier := &Verifier{Hadoop: &oracle.Hadoop{Log: os.Stderr}, OutputDirectory: t.TempDir()}
	t.Cleanup(func() {
		if err := verifier.Hadoop.Close(); err != nil {
			t.Error(err)
		}
	})
	for seed := range testutil.SelectSize[uint64](2, 20) {
		t.Run(fmt.Sprint("random scenario ", seed, " agrees"), func(t *testing.T) {
			result, err := verifier.VerifyRandomScenario(t.Context(), seed)
			if err != nil || !result.Agree || result.DecisionCount == 0 {
				t.Errorf("%v (error: %v)\nreproduce with: go run ./cmd/yarnlab verify --random 1 --seed %d",
					result, err, seed)
			}
		})
	}
	t.Run("a modified decision is reported", func(t *testing.T) { assertModifiedDecisionIsReported(t, verifier) })
}

func assertModifiedDecisionIsReported(t *testing.T, verifier *Verifier) {
	recorded := recordRandomCase(t, 1)
	stepIndex := slices.IndexFunc(recorded.Steps, func(step replay.Step) bool {
		return len(step.Output) > 0 && strings.HasPrefix(step.Output[0], "grant ")
	})
	originalLine := recorded.Steps[stepIndex].Output[0]
	modifiedLine := strings.Replace(originalLine, " node-", " node-9", 1)
	recorded.Steps[stepIndex].Output[0] = modifiedLine

	result := testutil.Must(verifier.verifyCase(t.Context(), "modified", recorded))
	difference := result.Difference
	if result.Agree || difference.StepIndex != stepIndex ||
		!slices.Equal(difference.HadoopOnly, []string{originalLine}) ||
		!slices.Equal(difference.YarnlabOnly, []string{modifiedLine}) {
		t.Fatalf("expected a difference at step %d with Hadoop's line %q, actual: %v", stepIndex, originalLine, result)
	}
	savedSteps := testutil.Must(replay.ReadCases(result.CasePath))[0].Steps
	lastStep := savedSteps[len(savedSteps)-1]
	if lastStep.LineNumber != difference.Position.Line || lastStep.Output[0] != originalLine {
		t.Errorf("expected the saved case to end on line %d with Hadoop's output, actual %+v",
			difference.Position.Line, lastStep)
	}
}
