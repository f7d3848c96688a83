package explain

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	maxListedRegressions  = 5
	maxListedAlternatives = 2
	// minReportedDelaySeconds is larger than the variation in finish times that heartbeat timing alone causes.
	minReportedDelaySeconds = 3
)

func (s *fixSearch) buildFailureResult() *FixResult {
	result := &FixResult{SimulationCount: s.simulationCount, TimeSeconds: messages.ConvertToSeconds(s.evaluationTime)}
	switch {
	case s.simulationCount == 0 && s.budgetExhausted:
		result.Text = "No fix was searched for, because the simulation budget is exhausted. " +
			"Run `yarnlab explain` to search for one."
	case s.simulationCount == 0:
		result.Text = "No setting helps."
	case len(s.helpfulOutcomes) > 0:
		result.Text = fmt.Sprintf("Of %s simulated, each one that helps the app does more harm to the run.",
			textformat.FormatCount(s.simulationCount, "change"))
		result.Alternatives = s.describeAlternatives(nil)
	default:
		result.Text = fmt.Sprintf("Of %s simulated, none allocates more containers to the app by %s.",
			textformat.FormatCount(s.simulationCount, "change"), formatTime(s.evaluationTime))
		if s.budgetExhausted {
			result.Text += " The search stopped early, because the simulation budget is exhausted."
		}
	}
	return result
}

func (s *fixSearch) buildSuccessResult(best *fixOutcome) *FixResult {
	baselineApp := s.baseline.Apps[s.App]
	effect := fmt.Sprintf("is allocated %s by %s instead of %d",
		textformat.FormatCount(best.app.Granted, "container"), formatTime(s.evaluationTime), baselineApp.Granted)
	switch {
	case best.onlyFinishesEarlier:
		effect = "gets the resources that it waits for"
	case best.app.Granted > baselineApp.Granted:
	case best.app.TasksDone > baselineApp.TasksDone:
		effect = fmt.Sprintf("completes %s by %s instead of %d",
			textformat.FormatCount(best.app.TasksDone, "task"), formatTime(s.evaluationTime), baselineApp.TasksDone)
	default:
		effect = fmt.Sprintf(
			"is allocated no more containers by %s, but loses fewer to preemption: it keeps %d instead of %d",
			formatTime(s.evaluationTime), countRetainedContainers(best.app), countRetainedContainers(baselineApp))
	}
	regressions := describeRegressions(s.App, s.finalBaseline.Summary, best.final.Summary)
	return &FixResult{
		SimulationCount: s.simulationCount,
		Text: fmt.Sprintf("In a simulation with this change from the start, %s %s%s%s",
			s.App, effect, s.describeResultingState(best), best.describeApplicability()),
		TimeSeconds:            messages.ConvertToSeconds(s.evaluationTime),
		AllocatedCount:         best.app.Granted,
		BaselineAllocatedCount: baselineApp.Granted,
		Regressions:            append(describeRunCost(s.finalBaseline, best), regressions...),
		HadoopChanges:          s.listHadoopChanges(best),
		Alternatives:           s.describeAlternatives(best),
	}
}

// describeResultingState returns the end of the sentence that describes the gain.
func (s *fixSearch) describeResultingState(fix *fixOutcome) string {
	before := s.finalBaseline.Apps[s.App]
	switch after := fix.final.Apps[s.App]; {
	case after.State == results.StateFinished && before.State == results.StateFinished:
		return fmt.Sprintf(", and finishes at %s instead of %s.",
			textformat.FormatDuration(*after.FinishS), textformat.FormatDuration(*before.FinishS))
	case after.State == results.StateFinished:
		return fmt.Sprintf(", and finishes at %s.", textformat.FormatDuration(*after.FinishS))
	case fix.final.isFinishImpossible(s.App):
		return ", but still never finishes."
	case fix.remainingDiagnosis.reason == messages.ReasonNone:
		return ", and then has no pending requests."
	}
	return fmt.Sprintf(". It then still has pending requests (%s).", fix.remainingDiagnosis.reason)
}

// describeRunCost returns the sentences that compare the whole run of fix with baseline.
func describeRunCost(baseline *runResult, fix *fixOutcome) (lines []string) {
	if fix.slowdown != "" {
		lines = append(lines,
			fmt.Sprintf("Warning: this change %s. No simulated setting helps at a lower cost.", fix.slowdown))
	}
	return append(lines,
		fmt.Sprintf("With the fix, %s. Without it, %s.", describeRun(fix.final), describeRun(baseline)))
}

// describeRun returns a clause with the end of the run, the applications that finish and the kills.
func describeRun(result *runResult) string {
	ending := "ends"
	switch result.Outcome {
	case messages.OutcomeStalled:
		ending = "stalls"
	case messages.OutcomeLivelock:
		ending = "livelocks"
	}
	text := fmt.Sprintf("the run %s at %s with %d of %s finished", ending, textformat.FormatDuration(result.EndS),
		result.Totals.AppsFinished, textformat.FormatCount(len(result.Apps), "app"))
	if result.Totals.Killed > 0 {
		text += fmt.Sprintf(" and %s (%d ineffective)",
			textformat.FormatCount(result.Totals.Killed, "kill"), result.Totals.FutileKills)
	}
	return text
}

// describeAlternatives describes the cheaper candidates that help the application but lost to best, which may be nil.
func (s *fixSearch) describeAlternatives(best *fixOutcome) (lines []string) {
	for _, outcome := range s.helpfulOutcomes {
		if len(lines) == maxListedAlternatives || best != nil && outcome.cost >= best.cost {
			break
		}
		flags := strings.Join(FormatSetFlags(s.addSiblingCapacities(outcome)), " ")
		switch objection := cmp.Or(outcome.rejection, outcome.slowdown); {
		case objection != "":
			lines = append(lines, fmt.Sprintf("%s helps the app, but %s.", flags, objection))
		case best != nil && best.cost >= costExtension && outcome.rateEffectiveness() == partialEffect:
			lines = append(lines, flags+" helps the app, but leaves most of its requests pending.")
		}
	}
	return lines
}

// describeApplicability returns a remark if an operator cannot copy the fix into Hadoop's configuration files, and ""
// otherwise.
func (o *fixOutcome) describeApplicability() string {
	text := ""
	if o.hasKeyPrefix(hadoop.FairUserMaxAppsPrefix) {
		text = " On Hadoop, this is <maxRunningApps> in the <user> element of the allocation file."
	}
	const insufficient = " None of the simulated Hadoop settings is sufficient: "
	switch {
	case o.hasKeyPrefix(preemptionPolicyKey):
		text += insufficient + "this policy exists only in yarnlab."
	case o.hasKeyPrefix("apps.") && o.cost < costAppChange:
		text += " This is a setting of the app, not of the cluster."
	case o.hasKeyPrefix("apps."):
		text += insufficient + "this fix changes an app."
	case o.hasKeyPrefix("nodes."):
		text += insufficient + "this fix adds nodes."
	}
	return text
}

// describeRegressions lists the applications other than fixedApp whose results are worse in withFix than in
// baseline, the most affected first.
func describeRegressions(fixedApp string, baseline, withFix *results.Summary) []string {
	type regression struct {
		text      string
		magnitude float64
	}
	var regressions []regression
	for _, name := range slices.Sorted(maps.Keys(baseline.Apps)) {
		before := baseline.Apps[name]
		after := withFix.Apps[name]
		if name == fixedApp || after == nil {
			continue
		}
		if effects := listNegativeEffects(before, after); effects != nil {
			regressions = append(regressions, regression{
				text: fmt.Sprintf("%s (%s) %s.", name, before.Queue, strings.Join(effects, "; ")),
				magnitude: math.Abs(before.AllocatedGBS-after.AllocatedGBS) + after.WorkLostGBS - before.WorkLostGBS +
					computeFinishDelay(before, after),
			})
		}
	}
	if regressions == nil {
		return []string{"No other app is negatively affected."}
	}
	slices.SortStableFunc(regressions, func(a, b regression) int { return cmp.Compare(b.magnitude, a.magnitude) })
	subject := textformat.FormatCount(len(regressions), "other app") + " are"
	if len(regressions) == 1 {
		subject = "One other app is"
	}
	lines := []string{subject + " negatively affected:"}
	for _, listed := range regressions[:min(len(regressions), maxListedRegressions)] {
		lines = append(lines, listed.text)
	}
	if len(regressions) > maxListedRegressions {
		lines = append(lines, fmt.Sprintf("And %d more.", len(regressions)-maxListedRegressions))
	}
	return lines
}

// computeFinishDelay returns the difference between two finish times in seconds, or 0 if either is missing.
func computeFinishDelay(before, after *results.App) float64 {
	if before.FinishS == nil || after.FinishS == nil {
		return 0
	}
	return *after.FinishS - *before.FinishS
}

// listNegativeEffects returns one phrase for each way in which after is worse than before.
func listNegativeEffects(before, after *results.App) []string {
	var effects []string
	switch delaySeconds := computeFinishDelay(before, after); {
	case before.State == results.StateFinished && after.State != results.StateFinished:
		effects = append(effects,
			fmt.Sprintf("is %s instead of finished at %s", after.State, textformat.FormatDuration(*before.FinishS)))
	case delaySeconds > minReportedDelaySeconds:
		effects = append(effects, fmt.Sprintf("finishes %s later", textformat.FormatDuration(delaySeconds)))
	case after.State != results.StateFinished && after.ContainersAtEnd < before.ContainersAtEnd:
		effects = append(effects, fmt.Sprintf("has %s instead of %d",
			textformat.FormatCount(after.ContainersAtEnd, "container"), before.ContainersAtEnd))
	}
	preemptedBefore := before.Killed + before.Released
	preemptedAfter := after.Killed + after.Released
	if preemptedAfter > preemptedBefore {
		effects = append(effects, fmt.Sprintf("loses %s to preemption instead of %d",
			textformat.FormatCount(preemptedAfter, "container"), preemptedBefore))
	}
	if additionalLostWork := after.WorkLostGBS - before.WorkLostGBS; additionalLostWork >= 1 {
		effects = append(effects, fmt.Sprintf("loses %.0f GiB·s more work", additionalLostWork))
	}
	return effects
}
