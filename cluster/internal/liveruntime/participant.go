package liveruntime

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
)

// ServeOptions selects the run that a process joins, and the components that it hosts.
type ServeOptions struct {
	NATS       live.ConnectionOptions
	Name       string
	Components live.ComponentSet
	// LoadPlan builds the plan from the driver's [RemoteOptions.PackedScenario].
	LoadPlan func(packedScenario []byte) (*plan.Plan, error)
	Log      *zerolog.Logger // May be nil.
}

// participant is one incarnation of a process that hosts roles for a coordinator in another process.
type participant struct {
	ServeOptions
	connection *connection
	isAssigned atomic.Bool
}

// ServeComponents waits for the server and the driver, and hosts roles until the run ends. If the run has continued
// without it, it discards its roles and registers again. If ctx is done first, it returns without notifying the driver,
// as if the process were killed.
func ServeComponents(ctx context.Context, options ServeOptions) error {
	options.Log = cmp.Or(options.Log, new(zerolog.Nop()))
	if err := ValidateRunName(options.Name); err != nil {
		return err
	}
	for {
		switch err := serveIncarnation(ctx, options); {
		case ctx.Err() != nil || errors.Is(err, errRunEnded):
			return nil //nolint:nilerr // Cancellation and the end of the run are the two normal exits.
		case errors.Is(err, errProcessLost):
			options.Log.Warn().Msgf("%s; it discards its roles and registers again", errProcessLost)
		default:
			return err
		}
	}
}

func serveIncarnation(ctx context.Context, options ServeOptions) error {
	conn, err := transport.ConnectWithRetry(ctx, options.NATS, *options.Log)
	if err != nil {
		return err
	}
	defer conn.Close()
	p := &participant{ServeOptions: options, connection: newConnection(conn, options.Name)}
	err = errors.Join(p.connection.subscribeToOwnSubject(), p.connection.answerPings(p.Components.Names()...))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go p.sendKeepalives(ctx)
	coordinatorID, assignment, err := p.waitForAssignment(ctx)
	if err == nil {
		err = p.hostShard(ctx, coordinatorID, assignment)
	}
	if errors.Is(err, transport.ErrFenced) {
		return errProcessLost
	}
	p.connection.reportExit(ctx, p.Components, err)
	return err
}

// sendKeepalives has its own goroutine, so that a process that is loading a large scenario is not considered silent.
func (p *participant) sendKeepalives(ctx context.Context) {
	hostName, _ := os.Hostname() // It is only for logs.
	for {
		p.connection.sendToCoordinator(controlMessage{Keepalive: &keepalive{
			Version:    protocolVersion,
			Components: p.Components,
			IsAssigned: p.isAssigned.Load(),
			PID:        os.Getpid(),
			Host:       hostName,
		}})
		select {
		case <-ctx.Done():
			return
		case <-time.After(convertTicks(keepaliveTicks)):
		}
	}
}

func (p *participant) waitForAssignment(ctx context.Context) (transport.PeerID, *shardAssignment, error) {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for idleTicks := 0; ; {
		select {
		case <-ctx.Done():
			return 0, nil, ctx.Err()
		case <-ticker.C:
			idleTicks++
			if idleTicks == quietPeriodTicks {
				p.Log.Info().Str("run", p.Name).Msg("waiting for the driver")
			}
			if err := p.connection.checkOpen(); err != nil {
				return 0, nil, err
			}
		case fragment := <-p.connection.Inbox():
			idleTicks = 0
			from, data := p.connection.ReassembleFrame(fragment)
			switch message := decodeFrame(data).control; {
			case message.RejectReason != "":
				return 0, nil, errors.New("registration rejected: " + message.RejectReason)
			case message.IsLost:
				return 0, nil, errProcessLost
			case message.End:
				return 0, nil, errRunEnded
			case message.Assignment != nil:
				p.isAssigned.Store(true)
				return from, message.Assignment, nil
			}
		}
	}
}

func (p *participant) hostShard(ctx context.Context, coordinatorID transport.PeerID, a *shardAssignment) error {
	runPlan, err := p.LoadPlan(a.PackedScenario)
	if err != nil {
		return err
	}
	config := executor.Config{
		Plan:           runPlan,
		Shards:         a.Shards,
		ShardIndex:     a.ShardIndex,
		StartTime:      a.StartTime,
		RecordMessages: a.RecordMessages,
		Log:            *p.Log,
	}
	hostsRM := p.Components&live.RM != 0
	if hostsRM {
		config.StoreLog, err = openStoreLog(ctx, p.connection.conn, a)
		if err != nil {
			return err
		}
	}
	h, err := newHost(p.connection, coordinatorID, config)
	if err == nil {
		err = h.applyAdditions(&additionList{Additions: a.Additions})
	}
	defer h.Close() // newHost returns a host with an error too.
	if err == nil && hostsRM {
		err = answerSnapshotRequests(p.connection.conn, string(p.connection.subjects), h.takeRMSnapshot)
	}
	if err != nil {
		return err
	}
	return h.runRoles(ctx)
}
