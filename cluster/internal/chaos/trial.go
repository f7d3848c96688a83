package chaos

import (
	"context"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// trial is the job that tests one seed. It and trialResult are exchanged with worker processes as JSON.
type trial struct {
	Request           scenario.Request `json:"Request"`
	Baseline          *baseline        `json:"Baseline"`
	Seed              uint64           `json:"Seed"`
	CheckExpectations bool             `json:"Expect"`
	MaxSlowdown       float64          `json:"MaxSlowdown"`
	FullShrink        bool             `json:"Thorough"` // Shrink apps, nodes and tasks in addition to faults.
}

type trialResult struct {
	FaultCount int      `json:"Faults"`
	Failure    *Failure `json:"Failure,omitempty"`
}

// isFinished distinguishes a result from the zero value of a cancelled trial. Every trial generates at least one fault.
func (r trialResult) isFinished() bool { return r.FaultCount > 0 }

// executeTrial runs original with the trial's seed and random faults. If liveOptions is nil, it uses the simulator and
// shrinks a failure.
func (t trial) executeTrial(
	ctx context.Context, original *scenario.Scenario, liveOptions *LiveOptions,
) (trialResult, error) {
	seeded, err := original.WithSeed(t.Seed)
	if err != nil {
		return trialResult{}, err
	}
	generator := newFaultGenerator(seeded, t.Baseline)
	lateNodes := generator.generateLateNodes()
	faults := generator.generateFaults()
	withFaults, err := seeded.WithDocument(t.addFaults(seeded.Document, faults, lateNodes))
	if err != nil {
		return trialResult{}, fmt.Errorf("adding the faults generated for seed %d: %w", t.Seed, err)
	}
	trialChecker := checker{
		runScenario:       simulateScenario,
		requireCompletion: t.Baseline.isCompleted(),
		maxSlowdown:       t.MaxSlowdown,
	}
	var failure *finding
	var liveRun LiveRun
	if liveOptions == nil {
		failure, err = trialChecker.checkScenario(ctx, withFaults)
	} else {
		if liveOptions.CanStartProcesses {
			liveRun = generator.generateLiveRun()
		}
		failure, err = trialChecker.checkLiveRun(ctx, withFaults, liveOptions, &liveRun)
	}
	result := trialResult{FaultCount: len(faults) + len(lateNodes) + liveRun.InjectedFaultCount}
	if failure == nil || err != nil {
		return result, err
	}
	failureShrinker := shrinker{
		ctx:              ctx,
		checker:          trialChecker,
		original:         withFaults,
		document:         withFaults.BuildStandaloneDocument(),
		failure:          failure,
		initialNodeCount: len(seeded.Plan.Nodes),
	}
	if liveOptions == nil {
		failureShrinker.shrinkScenario(t.FullShrink)
	}
	result.Failure = newFailure(failureShrinker.document, failureShrinker.failure, t.Seed)
	result.Failure.RunDirectory = liveRun.Directory
	isLive := liveOptions != nil
	result.Failure.Subcommand, result.Failure.Requirements = describeReproduction(failureShrinker.document, isLive)
	result.Failure.YAML, err = encodeReproducer(failureShrinker.document, failureShrinker.failure, result.Failure)
	return result, err
}

// addFaults returns a copy of original with faults and lateNodes added, and with a time limit that allows recovery.
func (t trial) addFaults(
	original *scenario.Document, faults []scenario.Fault, lateNodes []scenario.NodeGroup,
) *scenario.Document {
	document := *original
	document.Faults = slices.Concat(document.Faults, faults)
	document.Nodes = slices.Concat(document.Nodes, lateNodes)
	if !t.CheckExpectations {
		document.Expect = nil
	}
	if document.Until == nil || t.Baseline.isCompleted() && !t.CheckExpectations {
		// The baseline's end time is doubled, because the fault-free run of this seed may be longer.
		document.Until = new(scenario.Duration(computeCompletionDeadline(&document, 2*t.Baseline.EndTime)))
	}
	return &document
}

func newFailure(document *scenario.Document, failure *finding, seed uint64) *Failure {
	return &Failure{
		Seed:           seed,
		Kind:           failure.kind,
		Description:    failure.description,
		Stack:          failure.stack,
		FaultCount:     len(document.Faults),
		NodeGroupCount: len(document.Nodes),
		AppCount:       len(document.Apps),
	}
}
