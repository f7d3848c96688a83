// Package check analyzes a configuration or a scenario without running it. It computes the effective limits of each
// queue, and reports misconfigurations: settings that Hadoop accepts, but that are known to keep requests pending.
//
// It may import internal and the core packages, and of cmd only ui/terminal.
package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/conffile"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	// defaultNodeCount is the value of --nodes for a configuration that is checked without a scenario.
	defaultNodeCount = "100"
	// maxFindingsPerCode limits the listed findings, because a large queue hierarchy repeats the same mistake.
	maxFindingsPerCode = 5
)

// Report is the result of a check.
type Report struct {
	Scheduler        string  `json:"scheduler"` // "capacity" or "fair".
	NodeCount        int     `json:"nodes"`
	NodeCountAssumed bool    `json:"nodes_assumed"` // The input specifies no nodes.
	MemoryMB         int64   `json:"memory_mb"`     // Of the default partition.
	VCores           int64   `json:"vcores"`        // Of the default partition.
	Queues           []Queue `json:"queues"`
	// Partitions has the limits in every resource type, for the default partition and each other one that has nodes.
	Partitions []Partition `json:"partitions"`
	// Findings make the check fail.
	Findings []Finding `json:"findings"`
	// Notes describe how the input was interpreted, and do not make the check fail.
	Notes []source.Warning `json:"notes"`

	total          messages.Resources // Of the NodeCount nodes, in all partitions.
	declaresQueues bool               // The input has a queue hierarchy of its own.
}

// Finding is a misconfiguration, or a setting that has no effect.
type Finding struct {
	Code     string          `json:"code"`
	Position source.Position `json:"position,omitzero"`
	Text     string          `json:"text"`
	Fix      string          `json:"fix,omitempty"`
}

// checker builds the Report of one scenario.
type checker struct {
	Report
	scenario *scenario.Scenario
	settings *hadoop.Settings
	cluster  *idleCluster

	assumedLabels    []string
	nodeCapabilities []messages.Resources             // Each distinct node size.
	queues           []queuePartition                 // By partition, parents before children.
	capacityConfigs  map[string]*capacity.QueueConfig // By path. Empty under the Fair Scheduler.

	requests []containerRequest // One for each distinct container size.
	// typicalAM and typicalTask are the sizes of the job that every queue must be able to run.
	typicalAM, typicalTask messages.Resources
	workloads              map[workloadKey]*queueWorkload
	failuresByProbe        map[string]*allocationFailure

	seenAppFindings map[Finding]bool
	findingCounts   map[string]int // By code, including the findings that are not listed.
	overflowIndexes map[string]int // By code, the index in Findings of the entry that counts those.
}

// Result is a [*Report] or a [*Comparison].
type Result interface {
	Print(w io.Writer) error
	// HasFindings reports whether the check fails.
	HasFindings() bool
}

// HasFindings implements [Result].
func (r *Report) HasFindings() bool { return len(r.Findings) > 0 }

// HasFindings implements [Result]. Only the later configuration counts.
func (c *Comparison) HasFindings() bool { return c.After.HasFindings() }

// CheckOrCompare checks the configuration in paths. It returns a comparison if beforePaths holds another one, or if
// paths holds two.
func CheckOrCompare(paths, beforePaths []string, request scenario.Request) (Result, error) {
	if len(beforePaths) == 0 {
		if comparison, err := checkPair(paths, request); comparison != nil || err != nil {
			return comparison, err
		}
		return CheckPaths(paths, request)
	}
	before, err := CheckPaths(beforePaths, request)
	if err != nil {
		return nil, err
	}
	after, err := CheckPaths(paths, request)
	if err != nil {
		return nil, err
	}
	return CompareReports(before, after), nil
}

// checkPair checks two paths separately if each is a whole configuration: two scenarios, or two directories or files
// that each declare queues. Otherwise the paths are parts of one configuration, and it returns nil.
func checkPair(paths []string, request scenario.Request) (*Comparison, error) {
	if len(paths) != 2 || slices.ContainsFunc(paths, source.IsPipe) { // A pipe cannot be read twice.
		return nil, nil
	}
	var reports [2]*Report
	var errs [2]error
	scenarioCount := 0
	for i, path := range paths {
		if !conffile.IsConfiguration(&source.FileSet{}, path) {
			scenarioCount++
		}
		reports[i], errs[i] = CheckPaths([]string{path}, request)
	}
	err := cmp.Or(errs[:]...)
	switch {
	case scenarioCount == len(paths) && err != nil:
		return nil, err
	case scenarioCount == len(paths),
		scenarioCount == 0 && err == nil && reports[0].declaresQueues && reports[1].declaresQueues:
		return CompareReports(reports[0], reports[1]), nil
	}
	return nil, nil
}

// CheckPaths checks the input in paths, which are configuration directories, XML files and at most one scenario file.
// request supplies the remaining options. Input that Hadoop or yarnlab would reject results in an error.
func CheckPaths(paths []string, request scenario.Request) (*Report, error) {
	files := &source.FileSet{}
	for _, path := range paths {
		switch {
		case conffile.IsConfiguration(files, path):
			request.Conf = append(slices.Clip(request.Conf), path)
		case request.Path != "":
			return nil, source.Errorf(source.Position{File: path},
				"a configuration has only one scenario, and %s is already given; compare two with --against",
				request.Path)
		default:
			request.Path = path
		}
	}
	if request.Path == "" && len(request.Conf) == 0 {
		return nil, source.Errorf(source.Position{},
			"specify a scenario, a configuration directory or XML files to check")
	}
	request.AllowNoApps = true
	nodeCountAssumed := request.Path == "" && request.Nodes == ""
	if nodeCountAssumed {
		request.Nodes = defaultNodeCount
	}
	loaded, err := scenario.LoadFromFiles(files, request)
	if err != nil {
		return nil, err
	}
	report := checkScenario(loaded)
	report.NodeCountAssumed = nodeCountAssumed
	return report, nil
}

func checkScenario(loaded *scenario.Scenario) *Report {
	c := &checker{
		Report:          Report{Findings: []Finding{}, Notes: []source.Warning{}}, // Encoded as [] and not as null.
		scenario:        loaded,
		settings:        loaded.Settings,
		capacityConfigs: map[string]*capacity.QueueConfig{},
		workloads:       map[workloadKey]*queueWorkload{},
		failuresByProbe: map[string]*allocationFailure{},
		seenAppFindings: map[Finding]bool{},
		findingCounts:   map[string]int{},
		overflowIndexes: map[string]int{},
	}
	c.assumeLabels()
	c.cluster = c.buildCluster(c.settings)
	c.nodeCapabilities = c.listNodeCapabilities()
	c.computeQueueLimits()
	c.declaresQueues = c.hasDeclaredQueues()
	c.collectRequests()

	c.classifyWarnings()
	c.checkQueuesAreUsable()
	c.checkApps()
	c.checkZeroGuarantees()
	c.checkGuaranteesCanBeMet()
	c.checkBorrowedPartitions()
	c.checkAMLimits()
	c.checkUserLimits()
	c.checkRequestsFitNodes()
	c.checkStrandedMemory()
	c.checkIgnoredVCores()
	c.checkPreemptionRoundLimit()
	c.checkFairPreemptionTimeouts()
	return &c.Report
}

func (c *checker) isCapacityScheduler() bool {
	_, ok := c.settings.Scheduler.(*capacity.Config)
	return ok
}

func (c *checker) hasDeclaredQueues() bool {
	if config, ok := c.settings.Scheduler.(*fair.Config); ok {
		return len(config.Queues) > 1
	}
	// The queue that a configuration gets by default is on no line of a file.
	return c.findPosition(hadoop.FormatQueueKey(scheduler.RootQueuePath, "queues")).Line > 0
}

// classifyWarnings turns the warnings about ignored Hadoop settings into findings, and all other warnings into notes.
func (c *checker) classifyWarnings() {
	for i, warning := range c.scenario.Warnings {
		isHadoopWarning := i < len(c.settings.Warnings) // The scenario lists these first.
		if isHadoopWarning && warning.Kind != source.WarningNotModelled {
			finding := Finding{Code: "ignored-setting", Position: warning.Position, Text: warning.Text}
			c.Findings = append(c.Findings, finding)
		} else {
			c.Notes = append(c.Notes, warning)
		}
	}
}

// addFinding appends finding. After maxFindingsPerCode findings of one code, it appends one entry that counts the
// remainder.
func (c *checker) addFinding(finding Finding) {
	c.findingCounts[finding.Code]++
	unlistedCount := c.findingCounts[finding.Code] - maxFindingsPerCode
	if unlistedCount <= 0 {
		c.Findings = append(c.Findings, finding)
		return
	}
	if unlistedCount == 1 {
		c.overflowIndexes[finding.Code] = len(c.Findings)
		c.Findings = append(c.Findings, Finding{Code: finding.Code})
	}
	c.Findings[c.overflowIndexes[finding.Code]].Text = fmt.Sprintf("and %d more like these", unlistedCount)
}

// findPosition returns the position of the first of keys that has one, as a property or in the allocation file.
func (c *checker) findPosition(keys ...string) source.Position {
	for _, key := range keys {
		property, _ := c.settings.Properties.Peek(key)
		if property.Position == (source.Position{}) && c.settings.AllocationSettings != nil {
			property, _ = c.settings.AllocationSettings.Peek(key)
		}
		if property.Position != (source.Position{}) {
			return property.Position
		}
	}
	return source.Position{}
}
