// Package store implements the role that provides durable storage. It holds the ResourceManager's state, as ZooKeeper
// does in a real cluster, and the applications' checkpoints and job histories, as HDFS does.
//
// It may import actors and messages, and it has no goroutine, clock or I/O. The scripts in testdata show its protocol.
package store

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// WriteAheadLog persists the requests that change a [Store], so that its state survives the exit of its process.
type WriteAheadLog interface {
	// Append adds request, which was sent by from, to the log. The entry must be durable before any message that the
	// store sends afterwards is delivered.
	AppendRequest(from messages.Addr, request messages.Message)
	// Replay calls apply for each entry of the log, in the order of appending.
	ReplayRequests(apply func(from messages.Addr, request messages.Message))
}

// Store is the store role.
type Store struct {
	log       WriteAheadLog // May be nil.
	rmState   rmState
	dataByApp map[messages.AppID]*appData
	bandwidth sharedBandwidth
	halted    bool
}

// New returns a store that replays log when it receives [actors.Start]. If log is nil, the state is only in memory.
func New(log WriteAheadLog) *Store {
	return &Store{log: log, rmState: rmState{rmBootTime: noBootTime}, dataByApp: map[messages.AppID]*appData{}}
}

// HandleMessage implements [actors.Role].
func (s *Store) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	switch message := message.(type) {
	case actors.Start:
		s.replayLog(env)
	case *sharedBandwidth:
		s.advanceTransfers(env)
		s.bandwidth.scheduleNextCompletion(env)
	case *messages.Transfer:
		s.handleTransfer(env, from, message)
	case *messages.Halt:
		s.halted = true
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
	default:
		if !s.halted {
			s.handleRequest(env, from, message)
		}
	}
}

// handleRequest applies request, and logs it before replying if it changed the state.
func (s *Store) handleRequest(env actors.Env, from messages.Addr, request messages.Message) {
	reply, changed := s.applyRequest(env, from, request)
	if changed && s.log != nil {
		s.log.AppendRequest(from, request)
	}
	if reply != nil {
		env.SendMessage(from, reply)
	}
}

// applyRequest returns the reply to request, or nil if it gets none, and reports whether it changed the state.
func (s *Store) applyRequest(
	env actors.Env, from messages.Addr, request messages.Message,
) (reply messages.Message, changed bool) {
	switch request := request.(type) {
	case *messages.LoadState:
		return s.rmState.loadPage(request)
	case *messages.AppRecord:
		return s.storeAppRecord(env, request)
	case *messages.Save:
		return s.getOrCreateAppData(messages.ExtractAppID(request.Container)).saveCheckpoint(env, from, request)
	case *messages.Restore:
		return s.getOrCreateAppData(messages.ExtractAppID(request.Container)).restoreCheckpoint(env, request)
	case *messages.WriteHistory:
		return s.getOrCreateAppData(from.AppID()).writeHistory(request)
	case *messages.ReadHistory:
		return s.getOrCreateAppData(from.AppID()).readHistory(request)
	}
	return nil, false
}

// storeAppRecord stores record, unless it is from a ResourceManager that has been fenced off. A final record deletes
// the application's checkpoints and job history.
func (s *Store) storeAppRecord(env actors.Env, record *messages.AppRecord) (reply messages.Message, changed bool) {
	if record.Epoch != s.rmState.epoch {
		return nil, false
	}
	changed = s.rmState.updateRecord(env, record)
	if record.Ended {
		delete(s.dataByApp, record.Submit.AppID())
	}
	return &messages.Ack{Seq: record.Seq}, changed
}

// getOrCreateAppData returns the data of appID. For an application that has ended, it returns an empty value that the
// store does not retain.
func (s *Store) getOrCreateAppData(appID messages.AppID) *appData {
	data := s.dataByApp[appID]
	if data == nil {
		data = &appData{appEnded: s.rmState.hasAppEnded(appID)}
		if !data.appEnded {
			s.dataByApp[appID] = data
		}
	}
	return data
}

func (s *Store) replayLog(env actors.Env) {
	if s.log != nil {
		s.log.ReplayRequests(func(from messages.Addr, request messages.Message) {
			s.applyRequest(replayEnv{Env: env}, from, request)
		})
	}
}

// replayEnv discards events, because those of a replayed request are already in the journal.
type replayEnv struct{ actors.Env }

func (replayEnv) RecordEvent(messages.Event) {}
