package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// recordTrialRuns sets the results of trial from its runs, one for each seed.
func recordTrialRuns(trial *results.Trial, runs []runResult) {
	computeMean := func(readValue func(*runResult) float64) float64 {
		samples := make([]float64, len(runs))
		for i := range runs {
			samples[i] = readValue(&runs[i])
		}
		return roundResult(stat.Mean(samples, nil))
	}
	trial.Objective = results.Number(computeMean(func(r *runResult) float64 { return float64(r.Objective) }))
	trial.StarvedGBS = computeMean(func(r *runResult) float64 { return r.Totals.StarvedGBS })
	trial.WaitS = results.Number(computeMean(func(r *runResult) float64 { return r.Totals.WaitS.Mean }))
	trial.JobS = results.Number(computeMean(func(r *runResult) float64 { return r.Totals.JobS.Mean }))
	trial.WorkLostGBS = computeMean(func(r *runResult) float64 { return r.Totals.WorkLostGBS })
	trial.WasteGBS = computeMean(func(r *runResult) float64 { return r.Totals.WasteGBS })
	for _, run := range runs {
		trial.LostAppCount += run.countLostApps()
		trial.Error = cmp.Or(trial.Error, run.Error)
		trial.ViolationCount += len(run.ConstraintViolations)
		if run.Outcome == results.OutcomeViolated {
			trial.ViolationCount++
		}
	}
}

// findDisqualification returns why a trial with runs cannot be the best, or "". The slices are indexed like seeds. It
// compares the counts of finished applications over each group of groupSize seeds.
func findDisqualification(seeds []uint64, baselineRuns, runs []runResult, groupSize int) string {
	for i, run := range runs {
		if run.Outcome == messages.OutcomeLivelock {
			return fmt.Sprintf("ends in a livelock on seed %d: %s", seeds[i], run.Diagnosis)
		}
	}
	baselineTotals := selectTotals(baselineRuns)
	totals := selectTotals(runs)
	for start := 0; start < len(runs); start += groupSize {
		end := start + groupSize
		if shortfall := describeShortfall(baselineTotals[start:end], totals[start:end]); shortfall != "" {
			return shortfall
		}
	}
	for i, run := range runs {
		if run.Totals.AppsFinished == 0 && run.countLostApps() > 0 && run.countLostApps() == run.Totals.AppsUnfinished {
			return fmt.Sprintf("can finish no app on seed %d: %s", seeds[i], run.Diagnosis)
		}
	}
	return ""
}

// compareTrials orders the better trial first, by these rules:
//  1. A trial that is not disqualified precedes one that is.
//  2. A valid trial precedes an invalid one.
//  3. Fewer violations.
//  4. Fewer lost applications, because the objective omits their cost.
//  5. Lower objective.
//  6. Less waste.
//  7. Fewer changed keys.
func compareTrials(left, right *results.Trial) int {
	return cmp.Or(
		orderTrueFirst(left.Disqualification == "", right.Disqualification == ""),
		orderTrueFirst(left.IsValid(), right.IsValid()),
		cmp.Compare(left.ViolationCount, right.ViolationCount),
		cmp.Compare(left.LostAppCount, right.LostAppCount),
		cmp.Compare(left.Objective, right.Objective),
		cmp.Compare(left.WasteGBS, right.WasteGBS),
		cmp.Compare(len(left.Settings), len(right.Settings)),
	)
}

func orderTrueFirst(left, right bool) int {
	switch {
	case left == right:
		return 0
	case left:
		return -1
	}
	return 1
}

// computeParetoFront returns the eligible trials that no other trial dominates in starvation and waste, in order of
// increasing starvation. It omits those that lose more applications than best.
func computeParetoFront(trials []*results.Trial, best *results.Trial) []*results.Trial {
	sortedTrials := slices.SortedStableFunc(slices.Values(trials), func(left, right *results.Trial) int {
		return cmp.Or(
			cmp.Compare(left.StarvedGBS, right.StarvedGBS),
			cmp.Compare(left.WasteGBS, right.WasteGBS),
			compareTrials(left, right),
		)
	})
	var front []*results.Trial
	for _, trial := range sortedTrials {
		isComparable := trial.IsEligible() && trial.LostAppCount <= best.LostAppCount
		if isComparable && (front == nil || trial.WasteGBS < front[len(front)-1].WasteGBS) {
			front = append(front, trial)
		}
	}
	return front
}
