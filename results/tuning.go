package results

// TuningResult is the result of a search. The baseline is the scenario without any varied key.
type TuningResult struct {
	Format      int      `json:"format"`
	Objective   string   `json:"minimize"`
	Constraints []string `json:"subject_to,omitempty"`
	// BestSettings maps --set keys to values. It is empty if no trial is better than the baseline.
	BestSettings map[string]string `json:"best"`
	// IsFeasible reports whether BestSettings satisfies the constraints on every search seed and validation seed.
	IsFeasible bool `json:"feasible"`
	// IsConfirmed reports whether BestSettings is feasible and also, on the validation seeds, improves the objective or
	// loses fewer applications.
	IsConfirmed bool `json:"confirmed"`
	// ValidationFailures has one message for each violated constraint, violated invariant or missing objective on the
	// validation seeds.
	ValidationFailures []string `json:"broken,omitempty"`
	// BaselineObjective and TunedObjective are the objective on the validation seeds.
	BaselineObjective Estimate     `json:"before"`
	TunedObjective    MetricResult `json:"after"`
	// Comparison holds the other metrics on the validation seeds.
	Comparison *Comparison `json:"comparison"`
	// ParetoFront holds the trials that no other dominates in starvation and waste, by increasing starvation.
	ParetoFront []*Trial `json:"trade_off"`
	// Trials is in order of evaluation. The first is the baseline.
	Trials []*Trial `json:"trials"`
	// XMLFiles holds BestSettings as Hadoop configuration files, by file name.
	XMLFiles map[string]string `json:"xml"`
	// BestTrial is the element of Trials that has BestSettings.
	BestTrial *Trial `json:"-"`
}

// Trial is one assignment of values to the varied keys, with its mean metrics over the seeds of the search.
type Trial struct {
	// Settings maps --set keys to values. A key that is absent keeps the scenario's value.
	Settings  map[string]string `json:"set"`
	Objective Number            `json:"objective"`
	// ViolationCount is the number of violated constraints on all seeds, plus the runs that violated an invariant.
	ViolationCount int `json:"broken"`
	// Error is the reason why the settings are invalid, or why the objective has no value on some seed.
	Error       string  `json:"invalid,omitempty"`
	StarvedGBS  float64 `json:"starved_gbs"`
	WaitS       Number  `json:"wait_s"`
	JobS        Number  `json:"job_s"`
	WorkLostGBS float64 `json:"work_lost_gbs"`
	WasteGBS    float64 `json:"waste_gbs"`
	// LostAppCount is the number of applications, on all seeds, that were rejected, failed or can never finish.
	LostAppCount int `json:"apps_lost"`
	// Disqualification is the reason why the trial cannot be the best: it does less than the baseline, or livelocks.
	Disqualification string `json:"disqualified,omitempty"`
}

// IsValid reports whether the settings loaded, and the objective had a value on every seed.
func (t *Trial) IsValid() bool { return t.Error == "" }

// IsEligible reports whether the trial is valid and not disqualified.
func (t *Trial) IsEligible() bool { return t.IsValid() && t.Disqualification == "" }
