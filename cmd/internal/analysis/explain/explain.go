package explain

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/messages"
)

// Options configures [ExplainRun].
type Options struct {
	// At is the time to explain. Nil selects a time that has the main cause of the application's longest wait.
	At            *messages.Time
	SkipFixSearch bool
	// ProgressLog, if not nil, receives one line for each simulation of a large run.
	ProgressLog io.Writer
	// Kinds has the custom ApplicationMasters of the run's scenario.
	Kinds map[string]am.Kind
}

// ExplainRun analyzes the application or the container with the given name. An empty name selects the application with
// the longest wait.
func ExplainRun(ctx context.Context, directory *rundir.Directory, name string, options Options) (*Explanation, error) {
	index, err := readWaitIndex(directory)
	if err != nil {
		return nil, err
	}
	if len(index.appsByName) == 0 {
		return nil, source.Errorf(source.Position{File: directory.Path}, "no app was submitted in this run")
	}
	if name == "" {
		name = index.findLongestWaitingApp(options.At)
	}
	if owner, containerID := index.parseContainerName(name); owner != nil {
		if options.At != nil {
			return nil, source.Errorf(source.Position{File: "--at"},
				"applies only to an app; omit it to get the full history of container %s", name)
		}
		return index.explainContainer(owner, containerID)
	}
	query, err := index.newQuery(name, options.At)
	if err != nil {
		return nil, err
	}
	budget := &simulationBudget{
		remainingMessages:     fullMessageBudget,
		guaranteedSimulations: minSimulationCount,
		skipFixSearch:         options.SkipFixSearch,
	}
	if index.eventCount > smallRunEventCount {
		budget.progressLog = options.ProgressLog
	}
	if err := index.answerQueries(ctx, []*waitQuery{query}, budget, options.Kinds); err != nil {
		return nil, err
	}
	return query.Explanation, nil
}

// ExplainLongestWaits explains the longest wait of each application in appNames, with one simulation of the run for
// all of them. It searches for fixes in the order of appNames until a small fixed budget is exhausted. A very large
// run is explained from its journal alone.
func ExplainLongestWaits(
	ctx context.Context, directory *rundir.Directory, appNames []string, kinds map[string]am.Kind,
) ([]*Explanation, error) {
	index, err := readWaitIndex(directory)
	if err != nil {
		return nil, err
	}
	queries := make([]*waitQuery, len(appNames))
	explanations := make([]*Explanation, len(appNames))
	for i, name := range appNames {
		queries[i], err = index.newQuery(name, nil)
		if err != nil {
			return nil, err
		}
		explanations[i] = queries[i].Explanation
	}
	budget := &simulationBudget{
		remainingMessages: reducedMessageBudget,
		journalOnly:       index.eventCount > largeRunEventCount,
	}
	return explanations, index.answerQueries(ctx, queries, budget, kinds)
}

// waitQuery holds the intermediate state from which the Explanation of one application is built.
type waitQuery struct {
	*Explanation
	history *appWaitHistory
	wait    *waiting.Wait // Nil if the journal has no wait at time.
	// time is the time to explain. The baseline simulation selects it from sampleTimes.
	time            messages.Time
	sampleTimes     []messages.Time
	isTimeRequested bool

	// The remaining fields are set by the baseline simulation, which has no fix applied.

	samples            []diagnosisSample
	simulatedDiagnosis *diagnosis
	simulatedSnapshot  allocationSnapshot
	evaluationTime     messages.Time // The time by which a fix must have had an effect.
	baseline           *runResult    // At evaluationTime.
	// finalTime is the time at which the effect of a fix on the whole run is measured. It is Never, the end of the run,
	// unless the journal was interrupted.
	finalTime     messages.Time
	finalBaseline *runResult // At finalTime.
}

// newQuery returns the query for application appName at requestedTime. A nil requestedTime selects its
// longest wait.
func (x *waitIndex) newQuery(appName string, requestedTime *messages.Time) (*waitQuery, error) {
	history := x.appsByName[appName]
	if history == nil {
		suggestion := source.FormatSuggestion(appName, slices.Sorted(maps.Keys(x.appsByName)))
		return nil, source.Errorf(source.Position{File: x.directory.Path},
			"no app named %s was submitted in this run; %s", appName, suggestion)
	}
	query := &waitQuery{
		Explanation:     x.newExplanation(history),
		history:         history,
		wait:            history.findLongestWait(),
		time:            min(history.finishTime, x.endTime),
		isTimeRequested: requestedTime != nil,
	}
	switch {
	case requestedTime != nil && *requestedTime > x.endTime:
		return nil, source.Errorf(source.Position{File: "--at"},
			"the run ended at %s, before %s", formatTime(x.endTime), formatTime(*requestedTime))
	case requestedTime != nil:
		query.time = *requestedTime
		query.wait = history.findWait(*requestedTime)
	case query.wait != nil:
		query.sampleTimes = query.listSampleTimes(x.computeLastWaitingTime(query.wait))
		query.time = query.sampleTimes[len(query.sampleTimes)-1]
		return query, nil
	}
	query.sampleTimes = []messages.Time{query.time}
	return query, nil
}

// newExplanation returns the explanation of an application that is not waiting.
func (x *waitIndex) newExplanation(history *appWaitHistory) *Explanation {
	return &Explanation{
		FormatVersion: formatVersion,
		App:           history.name,
		Queue:         history.queue,
		User:          history.user,
		Reason:        messages.ReasonNone.String(),
		Preemption:    messages.PreemptionNotNeeded.String(),
		Fix:           map[string]string{},
		Notes:         slices.Clone(x.notes),
	}
}

// isAppActive reports whether the application is submitted and not finished at q.time.
func (q *waitQuery) isAppActive() bool {
	return q.history.submitTime <= q.time && q.time < q.history.finishTime
}

// answerQueries completes the Explanation of each query.
func (x *waitIndex) answerQueries(
	ctx context.Context, queries []*waitQuery, budget *simulationBudget, kinds map[string]am.Kind,
) error {
	storedScenario, scenarioErr := loadStoredScenario(x.directory, x.additions, kinds)
	if scenarioErr == nil && !budget.journalOnly {
		budget.logSimulation("the run")
		if err := x.simulateBaseline(ctx, storedScenario, queries, !budget.skipFixSearch); err != nil {
			return err
		}
	}
	var times []messages.Time
	for _, query := range queries {
		times = append(times, query.time, query.selectMedianTime())
	}
	snapshots, err := x.readSnapshots(times)
	if err != nil {
		return err
	}
	for _, query := range queries {
		if scenarioErr != nil {
			query.addNote("The run cannot be simulated again (%v), so this explanation uses only the journal, "+
				"and no fix was searched for.", scenarioErr)
		} else if budget.journalOnly {
			query.addNote("The run is large, so this explanation uses only the journal. " +
				"Run `yarnlab explain` for the formulas and a fix.")
		}
		query.requireExactSimulation(x.directory.Header, snapshots[query.time])
		query.noteNodeOutage()
		canSearch := query.reconcileWithJournal(storedScenario, snapshots[query.time])
		if !canSearch || budget.skipFixSearch {
			continue
		}
		if err := query.findFix(ctx, storedScenario, budget); err != nil {
			return err
		}
	}
	return nil
}
