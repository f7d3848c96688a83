package timeline

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	// firstSampleDeadline bounds the time of the first sample of a queue that exists from the start of the run.
	firstSampleDeadline = 2 * messages.Second
	minQueueBuckets     = 2
)

type queueState struct {
	usedMB      gauge
	pendingMB   gauge
	guaranteeMB gauge
	// These two count the queue's own containers.
	preemptionMarks timeSeries
	kills           timeSeries
}

// Queue holds the summary and the time series of a leaf queue.
type Queue struct {
	Path string `json:"path"`
	results.Queue
	UsedGiB      []float32 `json:"used"`
	PendingGiB   []float32 `json:"pending"`
	GuaranteeGiB []float32 `json:"guarantee"`
	// PreemptionMarks and Kills are flattened pairs of a bucket index and a count.
	PreemptionMarks []int64 `json:"warnings"`
	Kills           []int64 `json:"kills"`
}

func (a *Aggregator) ensureQueue(path string) *queueState {
	queue := a.queues[path]
	if queue == nil {
		queue = &queueState{}
		a.queues[path] = queue
	}
	return queue
}

func (a *Aggregator) ensureAppQueue(appID messages.AppID) *queueState {
	return a.ensureQueue(a.apps.EnsureEntry(appID).queue)
}

func (q *queueState) addSample(now messages.Time, event *messages.Event) {
	// The first sample is taken a second after the guarantee takes effect, so it is extended back to time 0.
	if q.guaranteeMB.updateTime == 0 && now < firstSampleDeadline {
		q.guaranteeMB.setValue(0, event.GuaranteeMB)
	}
	q.usedMB.setValue(now, event.UsedMB)
	q.pendingMB.setValue(now, event.PendingMB)
	q.guaranteeMB.setValue(now, event.GuaranteeMB)
}

// computeRelevance returns the queue's largest share of the total starvation, kills or allocated memory. Sorting by it
// puts both the queues that are starved and those that use the resources first.
func (q *Queue) computeRelevance(totals *results.Totals) float64 {
	return max(
		q.StarvedGBS/max(totals.StarvedGBS, 1),
		float64(q.Killed)/float64(max(totals.Killed, 1)),
		q.AllocatedGBS/max(totals.AllocatedGBS, 1))
}

// addQueuesToView adds up to limits.MaxQueues queues, by descending relevance.
func (a *Aggregator) addQueuesToView(view *View, runSummary *results.Summary, limits Limits, endTime messages.Time) {
	queues := make([]Queue, 0, len(runSummary.Queues))
	for path, queueSummary := range runSummary.Queues {
		queues = append(queues, Queue{Path: path, Queue: *queueSummary})
	}
	totals := &runSummary.Totals
	slices.SortFunc(queues, func(left, right Queue) int {
		byRelevance := cmp.Compare(right.computeRelevance(totals), left.computeRelevance(totals))
		return cmp.Or(byRelevance, cmp.Compare(left.Path, right.Path))
	})
	view.QueueCount = len(queues)
	view.Queues = queues[:min(len(queues), limits.MaxQueues)]

	bucketsPerQueue := limits.MaxQueueBuckets / max(len(view.Queues), 1)
	axis := newTimeAxis(endTime, min(max(bucketsPerQueue, minQueueBuckets), maxFineBuckets))
	view.QueueBucketS = messages.ConvertToSeconds(axis.bucketWidth())
	for i := range view.Queues {
		queue := &view.Queues[i]
		state := cmp.Or(a.queues[queue.Path], &queueState{})
		queue.UsedGiB = state.usedMB.computeMeans(axis, mbPerGiB)
		queue.PendingGiB = state.pendingMB.computeMeans(axis, mbPerGiB)
		queue.GuaranteeGiB = state.guaranteeMB.computeMeans(axis, mbPerGiB)
		queue.PreemptionMarks = state.preemptionMarks.listNonzeroCounts(axis)
		queue.Kills = state.kills.listNonzeroCounts(axis)
	}
}
