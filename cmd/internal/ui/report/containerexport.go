package report

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/table"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
)

// containerRow is a row of the containers table. A time is null if the journal has no such event.
type containerRow struct {
	Container string   `parquet:"container"`
	App       string   `parquet:"app,dict"`
	Queue     string   `parquet:"queue,dict"`
	Node      string   `parquet:"node,dict"`
	IsAM      bool     `parquet:"am"`
	Attempt   int64    `parquet:"attempt"`
	Priority  int64    `parquet:"priority"`
	MemoryMB  int64    `parquet:"memory_mb"`
	VCores    int64    `parquet:"vcores"`
	GrantS    *float64 `parquet:"grant_s"`
	LaunchS   *float64 `parquet:"launch_s"`
	WarnS     *float64 `parquet:"warn_s"` // The first preemption notice.
	KillS     *float64 `parquet:"kill_s"`
	ExitS     *float64 `parquet:"exit_s"`
	FreeS     *float64 `parquet:"free_s"`
	Cause     string   `parquet:"cause,dict"` // Of the first of the exit and the free.
	TasksDone int64    `parquet:"tasks_done"`
	WorkS     float64  `parquet:"work_s"` // The progress of its task attempts, retained or not.
	OverheadS float64  `parquet:"checkpoint_overhead_s"`
}

// containerExporter writes a row when its container ends, so that memory follows the running containers.
type containerExporter struct {
	writer      *table.Writer[containerRow]
	names       journal.NameIndex
	queuesByApp journal.IDList[messages.AppID, string]
	openRows    map[messages.ContainerID]*openContainerRow
}

// openContainerRow is the row of a container that has not ended. Its sums are integers, so that they are exact.
type openContainerRow struct {
	containerRow
	work, overhead messages.Duration
}

func writeContainerRows(writer *table.Writer[containerRow], directory *rundir.Directory) error {
	exporter := containerExporter{writer: writer, openRows: map[messages.ContainerID]*openContainerRow{}}
	err := readCompleteEvents(directory, exporter.addEvent)
	for _, containerID := range slices.Sorted(maps.Keys(exporter.openRows)) {
		exporter.closeRow(containerID)
	}
	return errors.Join(err, writer.Close())
}

func (e *containerExporter) addEvent(event *messages.Event) {
	e.names.AddEvent(event)
	if event.Kind == messages.EventAccept {
		*e.queuesByApp.EnsureEntry(event.App) = event.Queue
	}
	if event.Kind == messages.EventGrant {
		e.openRow(event)
	}
	row := e.openRows[event.Container]
	if row == nil {
		return
	}
	row.applyEvent(event)
	if row.FreeS != nil && (row.LaunchS == nil || row.ExitS != nil) {
		e.closeRow(event.Container)
	}
}

func (e *containerExporter) openRow(event *messages.Event) {
	e.openRows[event.Container] = &openContainerRow{containerRow: containerRow{
		Container: e.names.ContainerName(event.Container),
		App:       e.names.AppName(event.App),
		Queue:     *e.queuesByApp.EnsureEntry(event.App),
		Node:      e.names.NodeName(event.Node),
		IsAM:      event.IsAM,
		Attempt:   int64(event.Attempt),
		Priority:  int64(event.Priority),
		MemoryMB:  event.MemoryMB,
		VCores:    event.VCores,
	}}
}

func (e *containerExporter) closeRow(containerID messages.ContainerID) {
	row := e.openRows[containerID]
	row.WorkS = messages.ConvertToSeconds(row.work)
	row.OverheadS = messages.ConvertToSeconds(row.overhead)
	e.writer.AddRow(row.containerRow)
	delete(e.openRows, containerID)
}

func (r *openContainerRow) applyEvent(event *messages.Event) {
	time := new(messages.ConvertToSeconds(event.Time))
	switch event.Kind {
	case messages.EventGrant:
		r.GrantS = time
	case messages.EventLaunch:
		r.LaunchS = time
	case messages.EventWarn:
		r.WarnS = cmp.Or(r.WarnS, time)
	case messages.EventKill:
		r.KillS = time
	case messages.EventExit:
		r.ExitS = time
		r.Cause = cmp.Or(r.Cause, event.Cause.DisplayName())
	case messages.EventFree:
		r.FreeS = time
		r.Cause = cmp.Or(r.Cause, event.Cause.DisplayName())
	case messages.EventWork:
		r.work += event.Progress - event.StartProgress
		r.overhead += event.Overhead
		if event.Cause == messages.Cause_DONE {
			r.TasksDone++
		}
	}
}
