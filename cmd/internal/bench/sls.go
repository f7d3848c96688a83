package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const (
	slsNodeCount = 1000

	steadyTimeLimitSeconds = 300
	churnTimeLimitSeconds  = 75
	churnWindowMS          = 25_000
	churnWindowStepMS      = 1000
	// timeLimitExitStatus is the exit status of the SLS script when it stops SLS at the time limit.
	timeLimitExitStatus = 124

	disableSLSMetricsXML = "<configuration><property>" +
		"<name>yarn.sls.metrics.switch</name><value>false</value>" +
		"</property></configuration>"
)

// allocatedContainersPattern captures the timestamp and the cumulative container count of a line in SLS's queue log.
var allocatedContainersPattern = regexp.MustCompile(`(?m)^(\d+) .*AggregateContainersAllocated=(\d+)`)

// loadTest holds the paths of the generated inputs of an SLS load test.
type loadTest struct {
	directory, nodesPath, tracePath string
}

// generateLoadTest writes the inputs of the load test named kind, which is "steady" or "churn".
func (s *benchmarkSuite) generateLoadTest(kind string, nodeCount int) (loadTest, error) {
	directory := filepath.Join(s.temporaryDirectory, fmt.Sprint(kind, nodeCount))
	generator := filepath.Join(s.sharedDirectory, "sls", "load", "gen")
	err := exec.Command(generator, kind, strconv.Itoa(nodeCount), directory).Run()
	return loadTest{
		directory: directory,
		nodesPath: filepath.Join(directory, "nodes.json"),
		tracePath: filepath.Join(directory, "trace.json"),
	}, err
}

// buildArgs returns the yarnlab arguments that run the load test with subcommand.
func (l loadTest) buildArgs(subcommand string, extraArgs ...string) []string {
	configurationPath := filepath.Join(l.directory, "capacity-scheduler.xml")
	args := []string{subcommand, "--conf", configurationPath, "--nodes", l.nodesPath, "--trace", l.tracePath}
	return append(args, extraArgs...)
}

// benchmarkAgainstSLS runs the same inputs in SLS and in sim. SLS runs in real time, so it takes about five minutes.
func (s *benchmarkSuite) benchmarkAgainstSLS() error {
	if err := s.compareWithSLS("steady", s.measureSteadySLS); err != nil {
		return err
	}
	return s.compareWithSLS("churn", s.measureChurnSLS)
}

func (s *benchmarkSuite) compareWithSLS(kind string, measureSLS func(loadTest) (measurement, error)) error {
	test, err := s.generateLoadTest(kind, slsNodeCount)
	if err != nil {
		return err
	}
	slsResult, err := measureSLS(test)
	if err != nil {
		return err
	}
	simResult, err := s.measureYarnlab(test.buildArgs("sim")...)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s %d", kind, slsNodeCount)
	s.addRow(name+", SLS", slsResult, "")
	note := fmt.Sprintf("%.0f× less CPU per container", computeCPURatio(slsResult, simResult))
	s.addRow(name+", sim", simResult, note)
	return nil
}

// slsRun holds the results of one SLS run. Its timestamps are Unix milliseconds.
type slsRun struct {
	outputDirectory     string
	cpuSeconds          timeSeries
	allocatedContainers timeSeries
	peakMemoryMB        int64
}

// runSLS runs test in SLS. Reaching timeLimitSeconds is not an error.
func (s *benchmarkSuite) runSLS(test loadTest, timeLimitSeconds int) (*slsRun, error) {
	outputDirectory := test.directory + "-sls"
	command := exec.Command(filepath.Join(s.sharedDirectory, "sls", "run"),
		test.directory, test.nodesPath, test.tracePath, outputDirectory, "--limit", strconv.Itoa(timeLimitSeconds))
	output, err := command.CombinedOutput()
	exitErr, hasExited := errors.AsType[*exec.ExitError](err)
	if err != nil && (!hasExited || exitErr.ExitCode() != timeLimitExitStatus) {
		return nil, fmt.Errorf("running SLS: %w\n%s", err, output)
	}
	return readSLSRun(outputDirectory)
}

func readSLSRun(outputDirectory string) (*slsRun, error) {
	cpuSeconds, err := readTimeSeries(filepath.Join(outputDirectory, "cpu.csv"), "epoch_ms", "cpu_s")
	if err != nil {
		return nil, err
	}
	queueLog, err := os.ReadFile(filepath.Join(outputDirectory, "root-queue.log"))
	if err != nil {
		return nil, err
	}
	var usage struct {
		PeakMemoryMB int64 `json:"max_rss_mb"`
	}
	if err := readJSON(filepath.Join(outputDirectory, "cost.json"), &usage); err != nil {
		return nil, err
	}
	run := &slsRun{outputDirectory: outputDirectory, cpuSeconds: cpuSeconds, peakMemoryMB: usage.PeakMemoryMB}
	for _, match := range allocatedContainersPattern.FindAllStringSubmatch(string(queueLog), -1) {
		run.allocatedContainers = append(run.allocatedContainers, parseSample(match[1], match[2]))
	}
	return run, nil
}

// measureWindow returns the usage from startMS to endMS. The peak memory is that of the whole run.
func (r *slsRun) measureWindow(startMS, endMS float64) measurement {
	return measurement{
		containerCount: int64(r.allocatedContainers.computeIncrease(startMS, endMS)),
		cpuSeconds:     r.cpuSeconds.computeIncrease(startMS, endMS),
		wallSeconds:    (endMS - startMS) / 1000,
		peakMemoryMB:   r.peakMemoryMB,
	}
}

// measureSteadySLS measures from the submission of the first job to the end of the last, which excludes SLS's start-up.
func (s *benchmarkSuite) measureSteadySLS(test loadTest) (measurement, error) {
	run, err := s.runSLS(test, steadyTimeLimitSeconds)
	if err != nil {
		return measurement{}, err
	}
	jobsPath := filepath.Join(run.outputDirectory, "jobruntime.csv")
	jobs, err := readTimeSeries(jobsPath, "simulate_start_time", "simulate_end_time")
	if err != nil {
		return measurement{}, err
	}
	firstStartMS := math.Inf(1)
	lastEndMS := 0.0
	for _, job := range jobs {
		firstStartMS = min(firstStartMS, job.timeMS)
		lastEndMS = max(lastEndMS, job.value)
	}
	return run.measureWindow(firstStartMS, lastEndMS), nil
}

// measureChurnSLS measures SLS at its best: with its metrics disabled, in the window of churnWindowMS that has the
// lowest CPU time per container.
func (s *benchmarkSuite) measureChurnSLS(test loadTest) (measurement, error) {
	sitePath := filepath.Join(test.directory, "yarn-site.xml")
	if err := os.WriteFile(sitePath, []byte(disableSLSMetricsXML), 0o600); err != nil {
		return measurement{}, err
	}
	run, err := s.runSLS(test, churnTimeLimitSeconds)
	if err != nil {
		return measurement{}, err
	}
	var best measurement
	lastSampleMS := run.cpuSeconds[len(run.cpuSeconds)-1].timeMS
	for startMS := run.cpuSeconds[0].timeMS; startMS+churnWindowMS <= lastSampleMS; startMS += churnWindowStepMS {
		window := run.measureWindow(startMS, startMS+churnWindowMS)
		if best.containerCount == 0 || window.cpuSecondsPerContainer() < best.cpuSecondsPerContainer() {
			best = window
		}
	}
	return best, nil
}
