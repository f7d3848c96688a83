package store_test

import (
	"testing"

	"github.com/yarnlab/yarnlab/actors/store"
	"github.com/yarnlab/yarnlab/internal/testutil/roletest"
	"github.com/yarnlab/yarnlab/messages"
)

// TestScripts runs the scripts in testdata. Package roletest describes their format. The additional command is:
//
//	start [-bandwidth=MB] [-log]   Start a new store. With -log it has a write-ahead log, which outlives it.
func TestScripts(t *testing.T) {
	roletest.RunScripts(t, func() roletest.Fixture {
		log := &memoryLog{}
		return roletest.Fixture{Addr: messages.StoreAddr, Commands: map[string]roletest.Command{
			"start": func(session *roletest.Session, args []string) error { return startStore(session, args, log) },
		}}
	})
}

func startStore(session *roletest.Session, args []string, log *memoryLog) error {
	options := roletest.NewOptions()
	bandwidthMB := options.Int64("bandwidth", 0, "")
	useLog := options.Bool("log", false, "")
	if err := options.ParseArgs(args); err != nil {
		return err
	}
	role := store.New(nil)
	if *useLog {
		log.session = session
		role = store.New(log)
	}
	role.SetBandwidth(*bandwidthMB)
	session.StartRole(role)
	return nil
}

// memoryLog is a write-ahead log that prints each append, so that a script shows its order relative to the reply.
type memoryLog struct {
	session *roletest.Session
	entries []messages.DecodedEnvelope
}

func (l *memoryLog) AppendRequest(from messages.Addr, request messages.Message) {
	l.session.Printf("log %s", messages.FormatMessageType(request))
	l.entries = append(l.entries, messages.DecodedEnvelope{From: from, Body: request})
}

func (l *memoryLog) ReplayRequests(apply func(from messages.Addr, request messages.Message)) {
	for _, entry := range l.entries {
		apply(entry.From, entry.Body)
	}
}
