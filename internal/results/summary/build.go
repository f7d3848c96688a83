package summary

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// formatVersion is the version of summary.json.
const formatVersion = 1

const (
	mbPerGiB              = 1024
	millisecondsPerSecond = 1000
	thousandthsPerUnit    = 1000 // A distribution has three decimals.
	fractionScale         = 1e6  // A fraction has six decimals.
)

// BuildSummary returns the summary of the events so far, and does not modify the Aggregator. Without an end event, the
// outcome is [messages.OutcomeInterrupted].
func (a *Aggregator) BuildSummary(header journal.Header, violations []results.Violation) *results.Summary {
	summary := &results.Summary{
		Format:         formatVersion,
		Name:           header.Name,
		Seed:           header.Seed,
		SchedulingMode: header.SchedulingMode,
		EndS:           messages.ConvertToSeconds(a.now),
		Outcome:        cmp.Or(a.outcome, messages.OutcomeInterrupted),
		Violations:     append([]results.Violation{}, violations...), // Not nil, so that it is encoded as [].
		Overload:       a.overload,
		Gaps:           slices.Clone(a.gaps),
		Queues:         map[string]*results.Queue{},
		Apps:           make(map[string]*results.App, len(a.apps)),
	}
	if len(violations) > 0 {
		summary.Outcome = results.OutcomeViolated
	}

	var total metricsAccumulator
	queues := map[string]*metricsAccumulator{}
	// Sorted, because floating-point addition depends on the order.
	for _, path := range slices.Sorted(maps.Keys(a.starvationByQueue)) {
		queues[path] = &metricsAccumulator{starvation: a.starvationByQueue[path].computeIntegral(a.now)}
		total.starvation += queues[path].starvation
	}
	pathsByShortName := indexShortNames(queues)
	expiredKills := a.countExpiredKills()
	for appID, app := range a.apps {
		if app == nil {
			continue
		}
		var appTotal metricsAccumulator
		appTotal.addApp(app, a, expiredKills[app])
		total.addApp(app, a, expiredKills[app])
		if queues[app.Queue] == nil && app.isAccepted {
			queues[app.Queue] = &metricsAccumulator{}
		}
		if queue := cmp.Or(queues[app.Queue], queues[pathsByShortName[app.Queue]]); queue != nil {
			queue.addApp(app, a, expiredKills[app])
		}
		addAppToSummary(summary, messages.AppID(appID), app, appTotal.buildMetrics())
	}
	for path, queue := range queues {
		summary.Queues[path] = new(queue.buildQueue())
	}

	summary.Totals = results.Totals{
		Queue:           total.buildQueue(),
		MessagesDropped: a.droppedMessageCount,
		LaunchesHeld:    a.queuedLaunchCount,
		Fairness:        computeFairnessIndex(total.slowdowns),
	}
	if capacity := a.clusterMemory.computeIntegral(a.now); capacity > 0 {
		summary.Totals.Utilization = roundFraction(total.allocated / capacity)
		summary.Totals.Goodput = roundFraction(total.workDone / capacity)
	}
	summary.Diagnosis = cmp.Or(a.loopDescription, a.explainNoFinishedApp())
	addObservedJobTimes(summary, header.ObservedJobTimes)
	return summary
}

// indexShortNames maps the other names by which a submission can refer to one of queues to its path. A rejected
// application has only the name that it requested. An ambiguous name maps to no queue.
func indexShortNames(queues map[string]*metricsAccumulator) map[string]string {
	const ambiguousPath = "."
	pathsByShortName := map[string]string{}
	for path := range queues {
		name := path[strings.LastIndexByte(path, '.')+1:]
		if _, isUsed := pathsByShortName[name]; isUsed {
			path = ambiguousPath
		}
		pathsByShortName[name] = path
	}
	for path := range queues {
		pathsByShortName[strings.TrimPrefix(path, "root.")] = path
	}
	return pathsByShortName
}

// addAppToSummary adds app to summary.Apps. If its name is empty or already in use, the key is NAME#ID.
func addAppToSummary(summary *results.Summary, appID messages.AppID, app *appState, metrics results.Metrics) {
	key := app.name
	if key == "" || summary.Apps[key] != nil {
		key = fmt.Sprintf("%s#%d", cmp.Or(key, "app"), appID)
	}
	result := app.App
	result.Metrics = metrics
	result.SubmitS = messages.ConvertToSeconds(app.submitTime)
	result.StartS = convertToOptionalSeconds(app.startTime)
	result.FinishS = convertToOptionalSeconds(app.finishTime)
	summary.Apps[key] = &result
}

// metricsAccumulator sums the metrics of a set of applications.
type metricsAccumulator struct {
	results.Queue

	// These five are in MB × ms.
	allocated          float64
	workDone           float64
	workLost           float64
	checkpointOverhead float64
	starvation         float64

	appCount int
	// These are in seconds, for the applications that have a value.
	waitTimes []float64
	jobTimes  []float64

	slowdowns []float64
}

// computeElapsedSeconds returns the time from the submission of app until eventTime. If that is messages.Never, the
// result is infinite after a stall or a livelock, and otherwise the time until the end of the run, a lower bound.
func (a *Aggregator) computeElapsedSeconds(app *appState, eventTime messages.Time) float64 {
	if eventTime == messages.Never && messages.IsProgressImpossible(a.outcome) {
		return math.Inf(1)
	}
	return messages.ConvertToSeconds(min(eventTime, a.now) - app.submitTime)
}

// addApp adds the metrics of app up to the last event of run. expiredKillCount is its ineffective kills that
// app.FutileKills does not yet include.
func (m *metricsAccumulator) addApp(app *appState, run *Aggregator, expiredKillCount int64) {
	m.appCount++
	m.Granted += app.Granted
	m.Warned += app.Warned
	m.Killed += app.Killed
	m.Released += app.Released
	m.Checkpoints += app.Checkpoints
	m.TasksDone += app.TasksDone
	m.FutileKills += app.FutileKills + expiredKillCount
	m.allocated += app.allocatedMemory.computeIntegral(run.now)
	m.workDone += float64(app.workDone)
	// workLost is negative if a killed process stored a checkpoint but lost the work event.
	m.workLost += float64(max(app.workLost, 0))
	m.checkpointOverhead += float64(app.checkpointOverhead)
	if app.State != results.StateRejected {
		m.waitTimes = append(m.waitTimes, run.computeElapsedSeconds(app, min(app.startTime, app.finishTime)))
	}
	if app.State != results.StateRejected && app.State != results.StateFailed {
		m.addJobTime(app, run.computeElapsedSeconds(app, app.finishTime))
	}
	switch app.State {
	case results.StateFinished:
		m.AppsFinished++
	case results.StateFailed:
		m.AppsFailed++
	case results.StateRejected:
		m.AppsRejected++
	}
}

func (m *metricsAccumulator) addJobTime(app *appState, jobSeconds float64) {
	m.jobTimes = append(m.jobTimes, jobSeconds)
	if app.CriticalPathS == 0 {
		return
	}
	slowdown := jobSeconds / app.CriticalPathS
	if app.State != results.StateFinished {
		slowdown = max(slowdown, 1) // The rest of its critical path is still to run.
	}
	m.slowdowns = append(m.slowdowns, math.Round(slowdown*thousandthsPerUnit)/thousandthsPerUnit)
}

func (m *metricsAccumulator) buildMetrics() results.Metrics {
	metrics := m.Metrics
	metrics.AllocatedGBS = convertToGiBSeconds(m.allocated)
	metrics.WorkDoneGBS = convertToGiBSeconds(m.workDone)
	metrics.WorkLostGBS = convertToGiBSeconds(m.workLost)
	metrics.CheckpointOverheadGBS = convertToGiBSeconds(m.checkpointOverhead)
	metrics.WasteGBS = convertToGiBSeconds(m.workLost + m.checkpointOverhead)
	return metrics
}

func (m *metricsAccumulator) buildQueue() results.Queue {
	queue := m.Queue
	queue.Metrics = m.buildMetrics()
	queue.AppsUnfinished = m.appCount - m.AppsFinished
	queue.StarvedGBS = convertToGiBSeconds(m.starvation)
	queue.WaitS = m.computeDistribution(m.waitTimes)
	queue.JobS = m.computeDistribution(m.jobTimes)
	queue.Slowdown = m.computeDistribution(m.slowdowns)
	return queue
}

// computeDistribution sorts values in place. The 95th percentile uses the nearest-rank method. If there are
// applications but none has a value, the result is infinite, because zero would satisfy every upper bound.
func (m *metricsAccumulator) computeDistribution(values []float64) results.Distribution {
	count := len(values)
	if m.appCount == 0 {
		return results.Distribution{}
	}
	if count == 0 {
		return results.Distribution{Mean: math.Inf(1), P95: math.Inf(1), Max: math.Inf(1)}
	}
	slices.Sort(values)
	var sum float64 // In thousandths, which are integers, so that the sum is exact.
	for _, value := range values {
		sum += math.Round(value * thousandthsPerUnit)
	}
	p95Rank := (95*count + 99) / 100
	return results.Distribution{
		Mean: math.Round(sum/float64(count)) / thousandthsPerUnit,
		P95:  values[p95Rank-1],
		Max:  values[count-1],
	}
}

// computeFairnessIndex returns Jain's index of values, or 0 if there is none or one is infinite.
func computeFairnessIndex(values []float64) float64 {
	var sum, sumOfSquares float64
	for _, value := range values {
		sum += value
		sumOfSquares += float64(value * value) // The conversion prevents a fused multiply-add.
	}
	if sum == 0 || math.IsInf(sum, 1) {
		return 0
	}
	return roundFraction(sum * sum / (float64(len(values)) * sumOfSquares))
}

func roundFraction(fraction float64) float64 {
	return math.Round(fraction*fractionScale) / fractionScale
}

// convertToGiBSeconds converts MB × ms to GiB × s, rounded to three decimals.
func convertToGiBSeconds(mbMilliseconds float64) float64 {
	return math.Round(mbMilliseconds/mbPerGiB) / millisecondsPerSecond
}

// convertToOptionalSeconds returns nil for messages.Never.
func convertToOptionalSeconds(time messages.Time) *float64 {
	if time == messages.Never {
		return nil
	}
	return new(messages.ConvertToSeconds(time))
}
