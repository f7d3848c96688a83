package chaos

// Report is the result of [Run].
type Report struct {
	RunCount        int // Of finished trials.
	FaultCount      int // Generated, over all trials.
	IsInterrupted   bool
	BaselineOutcome string
	// BaselineDiagnosis is that of the fault-free run's summary.
	BaselineDiagnosis        string
	BaselineFinishedAppCount int
	Failures                 []Failure // In order of seed.
}

// Failure describes one failed trial, after shrinking. It is exchanged with worker processes as JSON.
type Failure struct {
	Seed        uint64
	Kind        string
	Description string
	Stack       []string // Of a panic.
	// Subcommand reproduces the failure from YAML, under the conditions in Requirements.
	Subcommand   string
	Requirements []string
	// FaultCount, NodeGroupCount and AppCount are the numbers of entries in those lists of YAML.
	FaultCount, NodeGroupCount, AppCount int
	// YAML is a self-contained scenario that reproduces the failure.
	YAML []byte
	// RunDirectory is the temporary directory with the journal and the messages of a live trial.
	RunDirectory string
}

func buildReport(baselineResult *baseline, results []trialResult, isInterrupted bool) *Report {
	report := &Report{
		IsInterrupted:            isInterrupted,
		BaselineOutcome:          baselineResult.Outcome,
		BaselineDiagnosis:        baselineResult.diagnosis,
		BaselineFinishedAppCount: baselineResult.finishedAppCount,
	}
	for _, result := range results {
		if result.isFinished() {
			report.RunCount++
		}
		report.FaultCount += result.FaultCount
		if result.Failure != nil {
			report.Failures = append(report.Failures, *result.Failure)
		}
	}
	return report
}
