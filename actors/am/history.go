package am

import "github.com/yarnlab/yarnlab/messages"

const (
	// historyFlushInterval is the maximum time for which a finished task stays buffered. If the ApplicationMaster
	// crashes in that time, the next attempt runs the task again.
	historyFlushInterval = 5 * messages.Second
	// historyBatchSize is the maximum number of task IDs per write. It keeps a write well below NATS's payload limit.
	historyBatchSize = 20_000
)

// jobHistory is the client of the job history: the IDs of finished tasks, which the store keeps for later attempts.
type jobHistory struct {
	bufferedTaskIDs []uint64
	flushTime       messages.Time
	readOffset      uint32
}

func (j *Job) appendToHistory(task *Task) {
	if !j.Traits.History {
		return
	}
	history := &j.history
	if len(history.bufferedTaskIDs) == 0 {
		history.flushTime = j.Now() + historyFlushInterval
	}
	history.bufferedTaskIDs = append(history.bufferedTaskIDs, task.encodeID())
	if len(history.bufferedTaskIDs) == historyBatchSize {
		j.flushHistory()
	}
}

func (j *Job) flushHistoryIfDue() {
	if j.Now() >= j.history.flushTime {
		j.flushHistory()
	}
}

func (j *Job) flushHistory() {
	if len(j.history.bufferedTaskIDs) == 0 {
		return
	}
	request := &messages.WriteHistory{Seq: j.am.allocateSeq(), Attempt: j.attempt, Done: j.history.bufferedTaskIDs}
	j.am.sendWithRetry(messages.StoreAddr, request)
	j.history.bufferedTaskIDs = nil
}

func (j *Job) requestHistoryPage() {
	request := &messages.ReadHistory{Seq: j.am.allocateSeq(), Attempt: j.attempt, Offset: j.history.readOffset}
	j.am.sendWithRetry(messages.StoreAddr, request)
}

// handleHistoryPage marks the tasks of page as done. After the last page, the job registers.
func (j *Job) handleHistoryPage(page *messages.History) {
	if j.state != jobRecovering {
		return
	}
	request := j.am.outbox.AcknowledgeRequest(page.Seq)
	if request == nil {
		return // The page is a duplicate.
	}
	for _, taskID := range page.Done {
		if task := j.findTaskByID(taskID); task != nil && task.state == Pending {
			task.setState(Done)
		}
	}
	j.history.readOffset += uint32(len(page.Done))
	if page.More {
		j.requestHistoryPage()
	} else {
		j.registerApplicationMaster()
	}
}
