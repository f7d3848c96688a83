package report

import (
	"errors"
	"io"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/table"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
)

// appRow is a row of the applications table. Its columns are named after the keys of the summary.
type appRow struct {
	App                   string   `parquet:"app"`
	Queue                 string   `parquet:"queue,dict"`
	User                  string   `parquet:"user,dict"`
	State                 string   `parquet:"state,dict"`
	SubmitS               float64  `parquet:"submit_s"`
	StartS                *float64 `parquet:"start_s"`
	FinishS               *float64 `parquet:"finish_s"`
	WaitedS               float64  `parquet:"waited_s"`
	WaitReason            string   `parquet:"wait_reason,dict"`
	Attempts              int64    `parquet:"attempts"`
	Granted               int64    `parquet:"granted"`
	Warned                int64    `parquet:"warned"`
	Released              int64    `parquet:"released"`
	Killed                int64    `parquet:"killed"`
	FutileKills           int64    `parquet:"futile_kills"`
	Checkpoints           int64    `parquet:"checkpoints"`
	TasksDone             int64    `parquet:"tasks_done"`
	AllocatedGBS          float64  `parquet:"allocated_gbs"`
	WorkDoneGBS           float64  `parquet:"work_done_gbs"`
	WorkLostGBS           float64  `parquet:"work_lost_gbs"`
	CheckpointOverheadGBS float64  `parquet:"checkpoint_overhead_gbs"`
	Diagnosis             string   `parquet:"diagnosis,dict"`
	CriticalPathS         float64  `parquet:"critical_path_s"`
}

// queueSampleRow is a row of the queues table. Its values are valid until the next row of the same queue.
type queueSampleRow struct {
	TimeS       float64 `parquet:"time_s"`
	Queue       string  `parquet:"queue,dict"`
	UsedMB      int64   `parquet:"used_mb"`
	PendingMB   int64   `parquet:"pending_mb"`
	GuaranteeMB int64   `parquet:"guarantee_mb"`
}

// exportTables writes the tables of applications, queues and containers into directory, and returns their paths.
// aggregator must hold the events of that directory.
func exportTables(directory *rundir.Directory, aggregator *timeline.Aggregator, format table.Format) ([]string, error) {
	appsPath, err := directory.ReplaceFile(rundir.AppsTablePrefix+string(format), func(w io.Writer) error {
		return writeAppRows(table.NewWriter[appRow](w, format), aggregator.ListApps(aggregator.BuildSummary()))
	})
	if err != nil {
		return nil, err
	}
	queuesPath, err := directory.ReplaceFile(rundir.QueuesTablePrefix+string(format), func(w io.Writer) error {
		return writeQueueSampleRows(table.NewWriter[queueSampleRow](w, format), directory)
	})
	if err != nil {
		return nil, err
	}
	containersPath, err := directory.ReplaceFile(rundir.ContainersTablePrefix+string(format), func(w io.Writer) error {
		return writeContainerRows(table.NewWriter[containerRow](w, format), directory)
	})
	return []string{appsPath, queuesPath, containersPath}, err
}

func writeAppRows(writer *table.Writer[appRow], apps []timeline.App) error {
	for _, app := range apps {
		writer.AddRow(appRow{
			App:                   app.Name,
			Queue:                 app.Queue,
			User:                  app.User,
			State:                 app.State,
			SubmitS:               app.SubmitS,
			StartS:                app.StartS,
			FinishS:               app.FinishS,
			WaitedS:               app.TotalWaitS,
			WaitReason:            app.MainWaitReason.String(),
			Attempts:              int64(app.Attempts),
			Granted:               app.Granted,
			Warned:                app.Warned,
			Released:              app.Released,
			Killed:                app.Killed,
			FutileKills:           app.FutileKills,
			Checkpoints:           app.Checkpoints,
			TasksDone:             app.TasksDone,
			AllocatedGBS:          app.AllocatedGBS,
			WorkDoneGBS:           app.WorkDoneGBS,
			WorkLostGBS:           app.WorkLostGBS,
			CheckpointOverheadGBS: app.CheckpointOverheadGBS,
			Diagnosis:             app.Diagnosis,
			CriticalPathS:         app.CriticalPathS,
		})
	}
	return writer.Close()
}

// writeQueueSampleRows reads the journal again, because the timeline retains only downsampled series.
func writeQueueSampleRows(writer *table.Writer[queueSampleRow], directory *rundir.Directory) error {
	err := readCompleteEvents(directory, func(event *messages.Event) {
		if event.Kind != messages.EventQueue {
			return
		}
		writer.AddRow(queueSampleRow{
			TimeS:       messages.ConvertToSeconds(event.Time),
			Queue:       event.Queue,
			UsedMB:      event.UsedMB,
			PendingMB:   event.PendingMB,
			GuaranteeMB: event.GuaranteeMB,
		})
	})
	return errors.Join(err, writer.Close())
}

// readCompleteEvents accepts a truncated journal, which WriteFiles has already reported as a warning.
func readCompleteEvents(directory *rundir.Directory, handleEvent func(*messages.Event)) error {
	if err := directory.ReadEvents(handleEvent); !errors.Is(err, journal.ErrTruncated) {
		return err
	}
	return nil
}
