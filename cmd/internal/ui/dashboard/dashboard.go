// Package dashboard is the HTTP server of a live run. It serves the live page, its control endpoints, and YARN's REST
// API. Of this module, it may import only messages, plan, journal, peercred, cluster/live and
// the other ui packages.
package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/report"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/rest"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// shutdownTimeout limits how long Close waits for an open page to fetch the final view, and for active requests.
	shutdownTimeout    = 3 * time.Second
	requestReadTimeout = time.Minute
)

// liveViewLimits keeps a view fast to build, because the journal waits during that time.
var liveViewLimits = timeline.Limits{
	MaxApps:         3_000,
	MaxNodes:        1_000,
	MaxQueues:       200,
	MaxFaults:       1_000,
	MaxQueueBuckets: 20_000,
}

// Options configures [StartServer].
type Options struct {
	// Address is HOST:PORT. Without a host, the server listens on the loopback interface. Port 0 selects a free port.
	Address string
	// AllowedHosts lists the names that a request's Host header may have, besides localhost and the host of Address.
	AllowedHosts []string
	// IsOwnerOnly lets only the OS user of this process change the run.
	IsOwnerOnly bool
	// StartTime determines the application ids of the REST API. The default is the current time.
	StartTime time.Time
}

// Server serves one run.
type Server struct {
	URL      string
	IsPublic bool          // It listens on an interface other than loopback.
	Control  *live.Control // The caller must pass it in the options of the run.

	plan       *plan.Plan
	httpServer http.Server

	// mutex guards aggregator. The run locks it for each event, so calling Control while holding it would deadlock.
	mutex      sync.Mutex
	aggregator *timeline.Aggregator

	lastPollUnixMillis  atomic.Int64  // When a page last requested /view.
	finalViewServed     chan struct{} // Closed once a page has fetched the view of the ended run.
	markFinalViewServed func()
}

// StartServer starts serving the run of runPlan, which must not have started.
func StartServer(runPlan *plan.Plan, options Options) (*Server, error) {
	host, port := splitAddress(options.Address)
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", options.Address, err)
	}
	boundAddress := listener.Addr().(*net.TCPAddr)
	finalViewServed := make(chan struct{})
	server := &Server{
		URL:                 formatServerURL(*boundAddress),
		IsPublic:            !boundAddress.IP.IsLoopback(),
		Control:             live.NewControl(),
		plan:                runPlan,
		aggregator:          timeline.NewAggregator(journal.NewHeader(runPlan)),
		finalViewServed:     finalViewServed,
		markFinalViewServed: sync.OnceFunc(func() { close(finalViewServed) }),
	}
	server.Control.Follow(server.handleEvent)
	allowedHosts := append([]string{host}, options.AllowedHosts...)
	var routes http.Handler = server.buildRoutes(cmp.Or(options.StartTime, time.Now()))
	if options.IsOwnerOnly {
		routes = restrictChangesToOwner(routes)
	}
	server.httpServer = http.Server{
		Handler:     addCrossSiteProtection(routes, allowedHosts),
		ReadTimeout: requestReadTimeout,
	}
	go func() { _ = server.httpServer.Serve(listener) }() // Serve returns when the server is closed.
	return server, nil
}

func (s *Server) buildRoutes(startTime time.Time) *http.ServeMux {
	mux := http.NewServeMux()
	for _, path := range []string{"/{$}", "/cluster", "/cluster/"} {
		mux.HandleFunc("GET "+path, s.servePage)
	}
	mux.HandleFunc("GET /view", s.serveView)
	mux.HandleFunc("POST /control/{action}", s.serveControl)
	rest.NewServer(s.plan, s.Control, startTime).RegisterRoutes(mux)
	return mux
}

// Close stops the server. If a page has polled recently, Close first waits until it has fetched the final view, or
// until ctx is done or 3 s have elapsed.
func (s *Server) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	if time.Since(time.UnixMilli(s.lastPollUnixMillis.Load())) < shutdownTimeout {
		select {
		case <-s.finalViewServed:
		case <-ctx.Done():
		}
	}
	if err := s.httpServer.Shutdown(ctx); err != nil {
		_ = s.httpServer.Close() // This drops the remaining connections, and there is no fallback if it fails.
	}
}

func (s *Server) handleEvent(event messages.Event) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.aggregator.AddEvent(&event)
}

func (s *Server) buildPageData() *report.PageData {
	clock, err := s.Control.State()
	liveState := &report.LiveState{
		Speed:    clock.Speed.String(),
		IsPaused: clock.Paused,
		HasEnded: errors.Is(err, live.ErrRunEnded),
		Topics:   messages.ListTopicNames(),
	}
	if load, err := s.Control.ReadLoad(); err == nil {
		liveState.Load = &load
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return &report.PageData{View: s.aggregator.BuildView(clock.Now, liveViewLimits), Live: liveState}
}

func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = report.RenderPage(w, s.buildPageData()) // RenderPage fails only if the client has disconnected.
}

func (s *Server) serveView(w http.ResponseWriter, _ *http.Request) {
	data := s.buildPageData()
	s.lastPollUnixMillis.Store(time.Now().UnixMilli())
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(data); err == nil && data.Live.HasEnded {
		s.markFinalViewServed()
	}
}
