package results

// The keys of starvation and of the mean job time in [QueueResult.Metrics].
const (
	StarvationMetricKey  = "starved_gbs"
	MeanJobTimeMetricKey = "job_s.mean"
)

// ComparedMetric describes one metric by which variants are compared.
type ComparedMetric struct {
	Key            string // The path of the metric in the summary of a queue, and its key in [QueueResult.Metrics].
	Label          string // Its name in a table.
	IsHigherBetter bool
	// IsComponent marks a part of another metric. Only that sum counts towards the verdict of a queue.
	IsComponent bool
	ReadValue   func(*Queue) float64
}

// ListComparedMetrics returns the metrics of a [QueueResult], in the order in which tables show them.
func ListComparedMetrics() []ComparedMetric {
	return []ComparedMetric{
		{
			Key: "apps_finished", Label: "apps finished", IsHigherBetter: true,
			ReadValue: func(q *Queue) float64 { return float64(q.AppsFinished) },
		},
		{
			Key: "wait_s.mean", Label: "mean wait, s",
			ReadValue: func(q *Queue) float64 { return q.WaitS.Mean },
		},
		{
			Key: "wait_s.p95", Label: "p95 wait, s",
			ReadValue: func(q *Queue) float64 { return q.WaitS.P95 },
		},
		{
			Key: MeanJobTimeMetricKey, Label: "mean job, s",
			ReadValue: func(q *Queue) float64 { return q.JobS.Mean },
		},
		{
			Key: "job_s.p95", Label: "p95 job, s",
			ReadValue: func(q *Queue) float64 { return q.JobS.P95 },
		},
		{
			Key: StarvationMetricKey, Label: "starved, GiB·s",
			ReadValue: func(q *Queue) float64 { return q.StarvedGBS },
		},
		{
			Key: "killed", Label: "killed",
			ReadValue: func(q *Queue) float64 { return float64(q.Killed) },
		},
		{
			Key: "work_lost_gbs", Label: "work lost, GiB·s", IsComponent: true,
			ReadValue: func(q *Queue) float64 { return q.WorkLostGBS },
		},
		{
			Key: "checkpoint_overhead_gbs", Label: "checkpoints, GiB·s", IsComponent: true,
			ReadValue: func(q *Queue) float64 { return q.CheckpointOverheadGBS },
		},
		{
			Key: "waste_gbs", Label: "waste, GiB·s",
			ReadValue: func(q *Queue) float64 { return q.WasteGBS },
		},
	}
}
