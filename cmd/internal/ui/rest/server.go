// Package rest serves a live run as the ResourceManager's REST API, with Hadoop's JSON schemas, and as Prometheus
// metrics. The history of applications comes from the journal, and everything else from an [rm.Snapshot].
//
// Of this module, it may import only cluster/live, plan, journal and the core packages.
package rest

import (
	"net/http"
	"sync"
	"time"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

const basePath = "/ws/v1/cluster"

// Server handles the API requests for one run.
type Server struct {
	control *live.Control
	// mutex guards history. The run locks it for each event, so a call of control that waits for the run
	// would deadlock while holding it.
	mutex   sync.Mutex
	history clusterHistory
	// submissionMutex serializes submissions. It is locked before mutex.
	submissionMutex sync.Mutex
}

// NewServer subscribes to the events of a run, which must not have started. In responses, emulated time 0 corresponds
// to startTime.
func NewServer(runPlan *plan.Plan, control *live.Control, startTime time.Time) *Server {
	server := &Server{control: control, history: newClusterHistory(runPlan, control, startTime.UnixMilli())}
	control.Follow(func(event messages.Event) {
		server.mutex.Lock()
		defer server.mutex.Unlock()
		server.history.addEvent(&event)
	})
	return server
}

// clusterView is the state of the run. It is valid only within the callback of Server.readCluster. The run continues
// while a snapshot is taken, so either part can have an application or a node that the other lacks.
type clusterView struct {
	*clusterHistory
	snapshot *rm.Snapshot
}

// queryHandler computes the response body of a GET request.
type queryHandler func(*clusterView, *http.Request) (jsonObject, error)

// queryHandlers holds the handler for each path below basePath.
var queryHandlers = map[string]queryHandler{
	"":                     (*clusterView).getClusterInfo,
	"/info":                (*clusterView).getClusterInfo,
	"/metrics":             (*clusterView).getClusterMetricsInfo,
	"/scheduler":           (*clusterView).getSchedulerInfo,
	"/nodes":               (*clusterView).getNodes,
	"/nodes/{node}":        (*clusterView).getNode,
	"/apps":                (*clusterView).getApps,
	"/apps/{app}":          newAppHandler("app", func(info *appInfo) any { return info }),
	"/apps/{app}/state":    newAppHandler("state", func(info *appInfo) any { return info.State }),
	"/apps/{app}/queue":    newAppHandler("queue", func(info *appInfo) any { return info.Queue }),
	"/apps/{app}/priority": newAppHandler("priority", func(info *appInfo) any { return info.Priority }),
	"/appstatistics":       (*clusterView).getAppStatistics,

	"/apps/{app}/appattempts":                      (*clusterView).getAppAttempts,
	"/apps/{app}/appattempts/{attempt}/containers": (*clusterView).getContainers,
}

// RegisterRoutes adds the paths of the REST API and /metrics to mux.
func (s *Server) RegisterRoutes(mux *http.ServeMux) {
	for path, handleQuery := range queryHandlers {
		handler := s.newHTTPHandler(handleQuery)
		mux.HandleFunc("GET "+basePath+path, handler)
		mux.HandleFunc("GET "+basePath+path+"/{$}", handler)
	}
	mux.HandleFunc("POST "+basePath+"/apps/new-application", s.createNewApplication)
	mux.HandleFunc("POST "+basePath+"/apps", s.submitApplication)
	mux.HandleFunc("POST "+basePath+"/apps/{$}", s.submitApplication)
	mux.HandleFunc("PUT "+basePath+"/apps/{app}/state", s.updateAppState)
	// Hadoop's HTTP client, which `yarn top` uses, probes for authentication with OPTIONS. An empty 200 means none.
	mux.HandleFunc("OPTIONS "+basePath+"/info", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /metrics", s.servePrometheusMetrics)
	mux.HandleFunc("/ws/", func(w http.ResponseWriter, request *http.Request) {
		writeError(w, request, newNotFoundError("yarnlab does not implement %s %s", request.Method, request.URL.Path))
	})
}

func (s *Server) newHTTPHandler(handleQuery queryHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var body jsonObject
		err := s.readCluster(func(view *clusterView) (err error) {
			body, err = handleQuery(view, request)
			return err
		})
		if err != nil {
			writeError(w, request, err)
			return
		}
		writeResponse(w, request, http.StatusOK, body)
	}
}

// readCluster takes a snapshot of the ResourceManager, and calls readView with it and the history.
func (s *Server) readCluster(readView func(*clusterView) error) error {
	snapshot, err := s.control.TakeRMSnapshot()
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.history.hasRunEnded { // The clock can pass the end event, but usage must stop accumulating there.
		s.history.now = max(s.history.now, snapshot.Time)
	}
	return readView(&clusterView{clusterHistory: &s.history, snapshot: snapshot})
}
