// Package record defines what the sources of an import report about a real cluster. Each parser fills in its own part
// of an App, and the parts are joined by application ID.
//
// Unless a comment says otherwise, a time is a Unix timestamp in milliseconds, and 0 if no source reports it.
//
// It may import messages and internal/config/source.
package record

import (
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// Resource is the size of a node or a container, without custom resource types.
type Resource struct{ MemoryMB, VCores int64 }

// Interval is the time from Start to End.
type Interval struct{ Start, End messages.Time }

// Duration returns the length of the interval, or 0 if it ends before it starts.
func (i Interval) Duration() messages.Duration { return max(i.End-i.Start, 0) }

// Submission is what every source can report about an application.
type Submission struct {
	User, Queue, Label string
	Type               string // YARN's applicationType, in lower case.
	Priority           int32
	SubmitTime         messages.Time
	LaunchTime         messages.Time // When the container of the ApplicationMaster (AM) was launched.
	// EndTime is when the application finished or, if IsRunning is set, the last time at which it was seen.
	EndTime   messages.Time
	IsRunning bool
}

// App is one application. Each of its parts is nil if no source has it.
type App struct {
	ID       string
	Position source.Position // Where the application was first seen.
	// Submission is set by [App.JoinSources].
	Submission

	Totals *Totals
	Log    *Log
	Job    *MapReduceJob
	Spark  *SparkApp
}

// Totals is the REST API's AppInfo, or an ApplicationSummary line.
type Totals struct {
	Submission
	HasUsage                                      bool    // The source reports memorySeconds.
	MemorySeconds, VCoreSeconds                   float64 // In MiB·s and vcore·s, including the AM.
	PreemptedMemorySeconds, PreemptedVCoreSeconds float64 // The part of those that preempted containers used.
	ContainerCount                                int64   // Including the AM; 0 if the source does not report it.
}

// Node is a NodeManager. Nodes with equal values form one node group.
type Node struct {
	Rack, Label string
	Capability  Resource
}

// Apps contains applications by ID.
type Apps map[string]*App

// FindOrAdd returns the application id, and adds it if it is new. position is where it occurs.
func (a Apps) FindOrAdd(id string, position source.Position) *App {
	app := a[id]
	if app == nil {
		app = &App{ID: id, Position: position}
		a[id] = app
	}
	return app
}

// SetTotals records totals, unless the application has more recent ones. Usage only grows, so the larger is the later.
func (a *App) SetTotals(totals *Totals) {
	if a.Totals == nil || totals.MemorySeconds >= a.Totals.MemorySeconds {
		a.Totals = totals
	}
}
