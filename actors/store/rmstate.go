package store

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// appsPerPage keeps a State message well below the maximum payload of NATS.
	appsPerPage = 1000
	// noBootTime is the value of rmState.rmBootTime before the first LoadState.
	noBootTime messages.Time = -1
)

// rmState is the persistent state of the ResourceManager, like the contents of Hadoop's RMStateStore.
type rmState struct {
	rmBootTime     messages.Time // The boot time of the newest ResourceManager.
	epoch          uint32
	recordsByAppID []*messages.AppRecord
}

// loadPage returns the records that follow request.After. The first request of a restarted ResourceManager starts a new
// epoch, which fences off the writes of its predecessor. A request from an earlier boot gets no reply.
func (s *rmState) loadPage(request *messages.LoadState) (reply messages.Message, changed bool) {
	if request.Boot < s.rmBootTime {
		return nil, false
	}
	changed = request.Boot > s.rmBootTime
	if changed && s.rmBootTime != noBootTime {
		s.epoch++
	}
	s.rmBootTime = request.Boot
	page := &messages.State{Seq: request.Seq, Epoch: s.epoch}
	for appID := int(request.After) + 1; appID < len(s.recordsByAppID) && !page.More; appID++ {
		if record := s.recordsByAppID[appID]; record != nil {
			page.Apps = append(page.Apps, record)
			page.More = len(page.Apps) == appsPerPage
		}
	}
	return page, changed
}

// updateRecord stores record and returns true, unless the stored record is final, or record is neither final nor newer.
func (s *rmState) updateRecord(env actors.Env, record *messages.AppRecord) bool {
	appID := record.Submit.AppID()
	if missingCount := int(appID) + 1 - len(s.recordsByAppID); missingCount > 0 {
		s.recordsByAppID = append(s.recordsByAppID, make([]*messages.AppRecord, missingCount)...)
	}
	previous := s.recordsByAppID[appID]
	if previous.GetEnded() || !record.Ended && previous.GetSeq() >= record.Seq {
		return false
	}
	s.recordsByAppID[appID] = record
	recordLifecycleEvents(env, record, previous == nil)
	return true
}

// recordLifecycleEvents journals the rejection, acceptance or finish that record implies. The store journals these,
// and not the ResourceManager, because they take effect only once they are stored.
func recordLifecycleEvents(env actors.Env, record *messages.AppRecord, isFirstRecord bool) {
	appID := record.Submit.AppID()
	if record.Ended && record.Cause == messages.Cause_REFUSED {
		detail := &messages.EventDetail{Text: record.Diagnosis}
		env.RecordEvent(messages.Event{Kind: messages.EventReject, App: appID, EventDetail: detail})
		return
	}
	if isFirstRecord {
		detail := &messages.EventDetail{Queue: record.Submit.Queue}
		env.RecordEvent(messages.Event{
			Kind:        messages.EventAccept,
			App:         appID,
			Priority:    record.Priority,
			EventDetail: detail,
		})
	}
	if record.Ended {
		env.RecordEvent(messages.Event{
			Kind:        messages.EventFinish,
			App:         appID,
			Cause:       record.Cause,
			EventDetail: &messages.EventDetail{Text: record.Diagnosis},
		})
	}
}

func (s *rmState) hasAppEnded(appID messages.AppID) bool {
	return int(appID) < len(s.recordsByAppID) && s.recordsByAppID[appID].GetEnded()
}
