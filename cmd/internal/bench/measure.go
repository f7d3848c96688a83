package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/results"
)

const (
	maxRepetitions = 5
	// repetitionTimeLimit is the time after which no further repetition starts.
	repetitionTimeLimit = 3 * time.Second
)

// measurement is the resource usage of one run.
type measurement struct {
	containerCount int64
	cpuSeconds     float64 // User plus system time, of all threads.
	wallSeconds    float64
	peakMemoryMB   int64
	speed          float64    // Emulated seconds per wall-clock second.
	liveStats      live.Stats // Zero for a simulation.
	isOverloaded   bool
}

func (m measurement) cpuSecondsPerContainer() float64 {
	return m.cpuSeconds / float64(max(m.containerCount, 1))
}

// computeCPURatio returns the CPU time per container of result, relative to that of baseline.
func computeCPURatio(result, baseline measurement) float64 {
	return result.cpuSecondsPerContainer() / baseline.cpuSecondsPerContainer()
}

// measureYarnlab runs yarnlab with args up to maxRepetitions times, and returns the run with the median CPU time.
func (s *benchmarkSuite) measureYarnlab(args ...string) (measurement, error) {
	var results []measurement
	startTime := time.Now()
	for len(results) < maxRepetitions && time.Since(startTime) < repetitionTimeLimit {
		result, err := s.measureSingleRun(args)
		if err != nil {
			return measurement{}, err
		}
		results = append(results, result)
	}
	slices.SortFunc(results, func(a, b measurement) int { return cmp.Compare(a.cpuSeconds, b.cpuSeconds) })
	return results[len(results)/2], nil
}

func (s *benchmarkSuite) measureSingleRun(args []string) (measurement, error) {
	outputDirectory := filepath.Join(s.temporaryDirectory, "run")
	command := exec.Command(s.binaryPath(), append(args, "--out", outputDirectory)...)
	startTime := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return measurement{}, fmt.Errorf("%v: %w\n%s", command, err, output)
	}
	wallTime := time.Since(startTime)
	var runSummary results.Summary
	if err := readJSON(filepath.Join(outputDirectory, rundir.SummaryFile), &runSummary); err != nil {
		return measurement{}, err
	}
	var liveStats live.Stats
	usage := results.ResourceUsage{Live: &liveStats}
	if err := readJSON(filepath.Join(outputDirectory, rundir.UsageFile), &usage); err != nil {
		return measurement{}, err
	}
	return measurement{
		containerCount: runSummary.Totals.Granted,
		cpuSeconds:     (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(),
		wallSeconds:    wallTime.Seconds(),
		peakMemoryMB:   usage.PeakMemoryMB,
		speed:          usage.Speed,
		liveStats:      liveStats,
		isOverloaded:   runSummary.Overload != "",
	}, nil
}

func readJSON(path string, destination any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, destination)
}
