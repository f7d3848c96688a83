// Package runnertest provides a work queue on a private NATS server. Only tests import it.
package runnertest

import (
	"context"
	"net/url"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// Server is an embedded NATS server with JetStream. It stops when its test ends.
type Server struct {
	t      *testing.T
	server *transport.Server
	config transport.ServerConfig
}

// NewServer starts a server on a free loopback port.
func NewServer(t *testing.T) *Server {
	s := &Server{t: t, config: transport.NewPrivateServerConfig()}
	s.startWithEmptyStore()
	s.config.ListenAddress = testutil.Must(url.Parse(s.server.ConnectionOptions().URL)).Host
	return s
}

func (s *Server) startWithEmptyStore() {
	s.config.StoreDirectory = s.t.TempDir()
	s.server = testutil.Must(transport.StartServer(s.config, zerolog.Nop()))
	s.t.Cleanup(s.server.Close)
}

// RestartWithoutStore replaces the server with one on the same port that has no stream and no bucket.
func (s *Server) RestartWithoutStore() {
	s.server.Close()
	s.startWithEmptyStore()
}

// OpenQueue opens the work queue on a new connection. Calling disconnect closes that connection without releasing the
// jobs in progress, which simulates the crash of a worker.
func (s *Server) OpenQueue() (queue *runner.Queue, disconnect func()) {
	conn := testutil.Must(transport.Connect(s.server.ConnectionOptions(), zerolog.Nop()))
	s.t.Cleanup(conn.Close)
	return testutil.Must(runner.OpenQueue(s.t.Context(), conn.Conn, zerolog.Nop())), conn.Close
}

// StartWorker runs a single-core worker for handler until the test ends. The server redelivers a job on which the
// worker has reported no progress for ackTimeout.
func (s *Server) StartWorker(queue *runner.Queue, ackTimeout time.Duration, handler runner.Handler) {
	queue.AckTimeout = ackTimeout
	ctx, cancel := context.WithCancel(s.t.Context())
	workerResult := make(chan error)
	go func() { workerResult <- queue.RunWorker(ctx, 1, handler) }()
	s.t.Cleanup(func() {
		cancel()
		if err := <-workerResult; err != nil {
			s.t.Error(err)
		}
	})
}
