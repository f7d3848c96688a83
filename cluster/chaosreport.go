package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/yarnlab/yarnlab/cluster/internal/chaos"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// ChaosReport is the result of [Chaos]. Its fields are named after the keys of `yarnlab chaos --json`.
type ChaosReport struct {
	// Runs is the number of finished runs.
	Runs int `json:"runs"`
	// Failed is the number of runs that failed.
	Failed int `json:"failed"`
	// Faults is the number of faults generated, over all runs.
	Faults int `json:"faults"`
	// Interrupted is set if the context was cancelled. The report then covers only the runs that had finished.
	Interrupted bool `json:"interrupted,omitempty"`
	// Baseline is the outcome of the fault-free run. Unfinished work is a failure only if it is "completed".
	Baseline string `json:"baseline"`
	// BaselineAppsFinished is the number of applications that finished in the fault-free run.
	BaselineAppsFinished int `json:"baseline_apps_finished"`
	// BaselineDiagnosis is the loop of the fault-free run's livelock, or the reason why it finished no application.
	BaselineDiagnosis string `json:"baseline_diagnosis,omitempty"`
	// Failures lists the failed runs in order of seed.
	Failures []ChaosFailure `json:"failures"`
}

// ChaosFailure describes one failed run, after shrinking.
type ChaosFailure struct {
	Seed uint64 `json:"seed"`
	// Kind is the name of the violated invariant, or "panic", "app-failed", "unfinished", "result-lost", "late",
	// "run-error" or "expect".
	Kind string `json:"kind"`
	// Text describes the failure.
	Text string `json:"text"`
	// Stack holds the frames of a panic, innermost first.
	Stack []string `json:"stack,omitempty"`
	// Subcommand is "sim" or "run". It reproduces the failure from YAML, under the conditions in Requirements.
	Subcommand   string   `json:"subcommand"`
	Requirements []string `json:"requirements,omitempty"`
	// Faults, Nodes and Apps are the numbers of entries in those lists of the shrunk scenario.
	Faults int `json:"faults"`
	Nodes  int `json:"nodes"`
	Apps   int `json:"apps"`
	// Scenario is the path of the file that contains YAML. [ChaosReport.SaveScenarios] sets it.
	Scenario string `json:"scenario"`
	// Run is the run directory of a live failure, with its journal and messages. It is a temporary directory, which the
	// caller must remove, until [ChaosReport.SaveScenarios] moves it next to Scenario.
	Run string `json:"run,omitempty"`
	// YAML is a self-contained scenario that reproduces the failure.
	YAML []byte `json:"-"`
}

func newChaosReport(report *chaos.Report) *ChaosReport {
	failures := make([]ChaosFailure, len(report.Failures))
	for i, failure := range report.Failures {
		failures[i] = ChaosFailure{
			Seed:         failure.Seed,
			Kind:         failure.Kind,
			Text:         failure.Description,
			Stack:        failure.Stack,
			Subcommand:   failure.Subcommand,
			Requirements: failure.Requirements,
			Faults:       failure.FaultCount,
			Nodes:        failure.NodeGroupCount,
			Apps:         failure.AppCount,
			YAML:         failure.YAML,
			Run:          failure.RunDirectory,
		}
	}
	return &ChaosReport{
		Runs:                 report.RunCount,
		Failed:               len(failures),
		Faults:               report.FaultCount,
		Interrupted:          report.IsInterrupted,
		Baseline:             report.BaselineOutcome,
		BaselineAppsFinished: report.BaselineFinishedAppCount,
		BaselineDiagnosis:    report.BaselineDiagnosis,
		Failures:             failures,
	}
}

// Passed reports whether no run failed. It is also false if no application can finish even without faults, because the
// runs then test nothing.
func (r *ChaosReport) Passed() bool {
	isVacuous := r.BaselineAppsFinished == 0 && r.Baseline != messages.OutcomeUntil
	return r.Failed == 0 && !isVacuous
}

// SaveScenarios writes each failure's YAML to a file in outputDirectory, or in a new temporary directory if
// outputDirectory is empty, and moves its Run there. It overwrites no file, and creates nothing if there are no
// failures.
func (r *ChaosReport) SaveScenarios(outputDirectory string) (err error) {
	if len(r.Failures) == 0 {
		return nil
	}
	if outputDirectory == "" {
		outputDirectory, err = os.MkdirTemp("", "yarnlab-chaos-")
	} else {
		err = os.MkdirAll(outputDirectory, 0o777)
	}
	if err != nil {
		return err
	}
	for i := range r.Failures {
		failure := &r.Failures[i]
		pathPrefix := filepath.Join(outputDirectory, fmt.Sprintf("%s-seed-%d", failure.Kind, failure.Seed))
		failure.Scenario, err = writeUniqueFile(pathPrefix, failure.YAML)
		if err == nil && failure.Run != "" {
			failure.Run, err = moveToUniqueDirectory(failure.Run, pathPrefix)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeUniqueFile writes content to pathPrefix.yaml and returns the path. If that file exists with different content,
// it tries pathPrefix-2.yaml, pathPrefix-3.yaml and so on.
func writeUniqueFile(pathPrefix string, content []byte) (string, error) {
	path := pathPrefix + ".yaml"
	for suffix := 2; ; suffix++ {
		if err := source.WriteNewFile(path, content, 0o666); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, content) {
			return path, nil
		}
		path = fmt.Sprintf("%s-%d.yaml", pathPrefix, suffix)
	}
}

// moveToUniqueDirectory moves directory to the first of pathPrefix, pathPrefix-2 and so on that does not exist, and
// returns its path. It copies, because a temporary directory is often on another file system.
func moveToUniqueDirectory(directory, pathPrefix string) (string, error) {
	path := pathPrefix
	err := os.Mkdir(path, 0o777)
	for suffix := 2; errors.Is(err, fs.ErrExist); suffix++ {
		path = fmt.Sprintf("%s-%d", pathPrefix, suffix)
		err = os.Mkdir(path, 0o777)
	}
	if err == nil {
		err = os.CopyFS(path, os.DirFS(directory))
	}
	if err != nil {
		return directory, err
	}
	return path, os.RemoveAll(directory)
}
