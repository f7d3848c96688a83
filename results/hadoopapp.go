package results

// HadoopApp is the outcome of an application that a real Hadoop client submitted to `yarnlab serve`.
type HadoopApp struct {
	// ID is Hadoop's application id. It is also the application's name in the journal.
	ID string `json:"id"`
	// Name is the name that the client gave.
	Name string `json:"name"`
	// State and FinalStatus are Hadoop's YarnApplicationState and FinalApplicationStatus.
	State       string `json:"state"`
	FinalStatus string `json:"final_status"`
	Attempts    int    `json:"attempts"`
	Containers  int    `json:"containers"`
	// Delayed counts the containers that waited at the limit on processes.
	Delayed int `json:"delayed"`

	// Notices counts the preemption notices. The following four counts say how they ended.
	Notices int `json:"notices"`
	// Released counts the containers that the ApplicationMaster released or stopped before the kill.
	Released int `json:"released"`
	// Exited counts the containers that ended before the kill in any other way.
	Exited int `json:"exited"`
	// Withdrawn counts the notices that the ResourceManager cancelled.
	Withdrawn int `json:"withdrawn"`
	// Killed counts the containers that preemption killed, including those that had no notice.
	Killed int `json:"killed"`
	// MeanReleaseSeconds is the mean time from the notice to the release, over Released.
	MeanReleaseSeconds float64 `json:"mean_release_s"`
}
