package cluster

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/chaos"
	"github.com/yarnlab/yarnlab/cluster/internal/experiment"
	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
)

// Runner selects where the runs of [Compare], [Tune] and [Chaos] execute. The zero value uses all local cores. The
// results do not depend on it.
type Runner struct {
	// Cores is the maximum number of concurrent local runs. Zero means GOMAXPROCS.
	Cores int
	// NATS, if it has a URL, sends the runs to the workers of that server instead. They call [ServeJobs] in the same
	// build of the program, and use their own ApplicationMaster kinds in place of Request.Kinds.
	NATS live.ConnectionOptions
	// OnProgress, if not nil, is called before the first run and after each run. No two calls overlap. totalCount is an
	// estimate: [Tune] may need fewer runs, and [Chaos] needs more to shrink failures.
	OnProgress func(finishedCount, totalCount int)
	// Log, if not nil, receives the log of the NATS connection and the work queue.
	Log *zerolog.Logger
}

// openRunner connects to the work queue if r has a NATS URL.
func (r Runner) openRunner(ctx context.Context) (jobRunner runner.Runner, closeRunner func(), err error) {
	jobRunner.Cores = r.Cores
	if r.NATS.URL == "" {
		return jobRunner, func() {}, nil
	}
	log := *resolveLogger(r.Log)
	conn, err := transport.Connect(r.NATS, log)
	if err != nil {
		return jobRunner, nil, err
	}
	jobRunner.Queue, err = runner.OpenQueue(ctx, conn.Conn, log)
	if err != nil {
		conn.Close()
		return jobRunner, nil, err
	}
	return jobRunner, conn.Close, nil
}

// WorkerOptions configures [ServeJobs].
type WorkerOptions struct {
	// NATS selects the server, which must have JetStream.
	NATS live.ConnectionOptions
	// Cores is the maximum number of concurrent runs. Zero means GOMAXPROCS.
	Cores int
	// Kinds must have every custom ApplicationMaster that the runs use.
	Kinds map[string]am.Kind
	// Log, if not nil, receives the worker's log.
	Log *zerolog.Logger
}

// ServeJobs is a worker: it executes the runs that a [Runner] sends to the same server, until ctx is done. If the
// server has not started yet, it waits.
func ServeJobs(ctx context.Context, options WorkerOptions) error {
	log := *resolveLogger(options.Log)
	conn, err := transport.ConnectWithRetry(ctx, options.NATS, log)
	if err != nil {
		return err
	}
	defer conn.Close()
	queue, err := runner.OpenQueue(ctx, conn.Conn, log)
	if err != nil {
		return err
	}
	return queue.RunWorker(ctx, options.Cores,
		experiment.NewSimulationJobType(options.Kinds), chaos.NewTrialJobType(options.Kinds))
}
