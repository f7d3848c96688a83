package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// fixSearch is a uniform-cost search for the cheapest effective fix. A candidate that only exposes the next
// constraint is combined with the candidates for that constraint.
type fixSearch struct {
	*waitQuery
	scenario *scenario.Scenario
	budget   *simulationBudget

	frontier          []candidateFix  // Sorted by cost.
	visitedOverrides  map[string]bool // The override lists that have been tried.
	expandedDiagnoses map[string]bool // The signatures of the diagnoses whose candidates were added to frontier.
	simulationCount   int
	budgetExhausted   bool
	helpfulOutcomes   []*fixOutcome // The candidates with a gain, in the order in which they were tried.
}

// canStopSearch reports whether best, which may be nil, makes it unnecessary to simulate next. A partial or costly
// effect of a configuration change is preferred to any change of the application or the node count.
func canStopSearch(best *fixOutcome, next candidateFix) bool {
	if best.rateEffectiveness() == fullEffect {
		return next.cost > best.cost || best.remainingDiagnosis.reason == messages.ReasonNone
	}
	return best.rateEffectiveness() >= partialEffect && next.cost >= costAppChange
}

// findFix searches for a fix, and sets Fix and FixResult.
func (q *waitQuery) findFix(ctx context.Context, original *scenario.Scenario, budget *simulationBudget) error {
	search := &fixSearch{
		waitQuery:         q,
		scenario:          original,
		budget:            budget,
		visitedOverrides:  map[string]bool{"": true}, // The empty list is the baseline.
		expandedDiagnoses: map[string]bool{},
	}
	search.expandFrontier(candidateFix{}, q.simulatedDiagnosis)
	best, err := search.findCheapestFix(ctx)
	if err != nil {
		return err
	}
	if best == nil {
		q.FixResult = search.buildFailureResult()
		return nil
	}
	best, err = search.removeRedundantOverrides(ctx, best)
	if err != nil {
		return err
	}
	q.Fix = search.addSiblingCapacities(best)
	q.FixResult = search.buildSuccessResult(best)
	return nil
}

// expandFrontier adds the candidates of remaining, each combined with applied, the fix that led to that diagnosis.
// It ignores a diagnosis that is equivalent to an earlier one.
func (s *fixSearch) expandFrontier(applied candidateFix, remaining *diagnosis) {
	signature := fmt.Sprint(remaining.preemptionStatus, remaining.waitingForAM)
	for _, cause := range remaining.causes {
		signature += " " + cause.Reason + " " + cause.Queue
	}
	for _, mechanism := range remaining.mechanisms {
		signature += " " + mechanism.Name
	}
	if applied.cost >= costBroad {
		// A broad change may alter the values from which the candidates are computed.
		signature += fmt.Sprint(" after ", applied.cost)
	}
	if s.expandedDiagnoses[signature] {
		return
	}
	s.expandedDiagnoses[signature] = true
	for _, candidate := range remaining.candidates {
		s.frontier = append(s.frontier, combineFixes(applied, candidate))
	}
	slices.SortStableFunc(s.frontier, func(a, b candidateFix) int { return cmp.Compare(a.cost, b.cost) })
}

// findCheapestFix returns the outcome with the largest gain among the cheapest candidates that unblock the
// application. If none does, it returns the cheapest of those with the most effect, or nil.
func (s *fixSearch) findCheapestFix(ctx context.Context) (*fixOutcome, error) {
	var best *fixOutcome
	for len(s.frontier) > 0 && !s.budgetExhausted {
		candidate := s.frontier[0]
		if canStopSearch(best, candidate) {
			break
		}
		s.frontier = s.frontier[1:]
		outcome, err := s.tryCandidate(ctx, candidate)
		if err != nil {
			return nil, err
		}
		if outcome == nil {
			continue
		}
		if outcome.gain > 0 {
			s.helpfulOutcomes = append(s.helpfulOutcomes, outcome)
		}
		if outcome.isBetterThan(best) {
			best = outcome
		}
		if s.shouldExtend(outcome) {
			s.expandFrontier(candidate, outcome.remainingDiagnosis)
		}
	}
	return best, nil
}

// shouldExtend reports whether outcome is to be combined with the candidates for its remaining diagnosis. A change of
// the application or the nodes is extended only once, and only if the application can still never finish.
func (s *fixSearch) shouldExtend(outcome *fixOutcome) bool {
	if outcome.rateEffectiveness() >= costlyEffect || outcome.rejection != "" {
		return false
	}
	return outcome.cost < costAppChange ||
		outcome.cost < 2*costAppChange && outcome.final != nil && outcome.final.isFinishImpossible(s.App)
}

// removeRedundantOverrides drops each override of best without which the fix is at least as effective.
func (s *fixSearch) removeRedundantOverrides(ctx context.Context, best *fixOutcome) (*fixOutcome, error) {
	for _, key := range slices.Sorted(maps.Keys(best.overrides)) {
		reduced := candidateFix{overrides: maps.Clone(best.overrides), cost: best.cost}
		delete(reduced.overrides, key)
		outcome, err := s.tryCandidate(ctx, reduced)
		if err != nil {
			return nil, err
		}
		if outcome.rateEffectiveness() >= best.rateEffectiveness() {
			best = outcome
		}
	}
	return best, nil
}

// tryCandidate simulates candidate. It returns a nil outcome if the same overrides were tried before, if Hadoop would
// reject the resulting configuration, or if the budget is exhausted.
func (s *fixSearch) tryCandidate(ctx context.Context, candidate candidateFix) (*fixOutcome, error) {
	overrides := formatOverrides(candidate.overrides)
	visitedKey := strings.Join(overrides, "\n")
	if s.visitedOverrides[visitedKey] {
		return nil, nil
	}
	s.visitedOverrides[visitedKey] = true
	variant, err := s.scenario.WithOverrides(overrides...)
	if source.IsInputError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s.budgetExhausted = s.simulationCount >= maxSimulationCount || !s.budget.tryConsume(s.baseline.messageCount)
	if s.budgetExhausted {
		return nil, nil
	}
	s.simulationCount++
	s.budget.logSimulation(strings.Join(overrides, " "))
	return s.evaluateCandidate(ctx, candidate, variant)
}
