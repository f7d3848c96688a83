// Command bench measures yarnlab end to end: whole processes, with the journal enabled. If Hadoop's Scheduler Load
// Simulator (SLS) and the real traces are in the shared directory, it runs those too. It also prints ratios, which vary
// less between machines than absolute times.
//
//	go run ./cmd/internal/bench [-only REGEXP] [-shared DIR]
//
// It builds and executes the yarnlab binary, and imports only the packages that define the result files.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"text/tabwriter"
)

const (
	yarnlabPackage = "github.com/yarnlab/yarnlab/cmd/yarnlab"
	columnPadding  = 2
)

// benchmarkSuite is the state that all benchmark groups share.
type benchmarkSuite struct {
	temporaryDirectory string // Holds the binary, the generated inputs and the results.
	sharedDirectory    string
	table              *tabwriter.Writer
}

// benchmarkGroup is a set of measurements that is printed as one table.
type benchmarkGroup struct {
	name string
	// requiredSubdirectory is in the shared directory. The group is skipped if it is set and does not exist.
	requiredSubdirectory string
	runBenchmarks        func(*benchmarkSuite) error
}

var benchmarkGroups = []benchmarkGroup{
	{name: "scaling", runBenchmarks: (*benchmarkSuite).benchmarkScaling},
	{name: "start", runBenchmarks: (*benchmarkSuite).benchmarkStartup},
	{name: "traces", requiredSubdirectory: "corpus", runBenchmarks: (*benchmarkSuite).benchmarkTraces},
	{name: "sls", requiredSubdirectory: "sls", runBenchmarks: (*benchmarkSuite).benchmarkAgainstSLS},
	{name: "live", requiredSubdirectory: "sls", runBenchmarks: (*benchmarkSuite).benchmarkLiveRun},
}

func main() {
	sharedDirectory := flag.String("shared", filepath.Join("..", "shared"),
		"directory that contains the SLS scripts and the real traces")
	groupPattern := flag.String("only", ".",
		"run only the groups whose names match this regular expression: scaling, start, traces, sls, live")
	flag.Parse()
	log.SetFlags(0)
	if err := runSuite(*sharedDirectory, *groupPattern); err != nil {
		log.Fatal("bench: ", err)
	}
}

func runSuite(sharedDirectory, groupPattern string) error {
	groupFilter, err := regexp.Compile(groupPattern)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	temporaryDirectory, err := os.MkdirTemp("", "yarnlab-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporaryDirectory)
	suite := &benchmarkSuite{
		temporaryDirectory: temporaryDirectory,
		sharedDirectory:    sharedDirectory,
		table:              tabwriter.NewWriter(os.Stdout, 0, 0, columnPadding, ' ', 0),
	}
	build := exec.Command("go", "build", "-o", suite.binaryPath(), yarnlabPackage)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building yarnlab: %w\n%s", err, output)
	}
	for _, group := range benchmarkGroups {
		if !groupFilter.MatchString(group.name) {
			continue
		}
		if err := suite.runGroup(group); err != nil {
			return fmt.Errorf("%s: %w", group.name, err)
		}
	}
	return nil
}

func (s *benchmarkSuite) runGroup(group benchmarkGroup) error {
	if group.requiredSubdirectory != "" {
		path := filepath.Join(s.sharedDirectory, group.requiredSubdirectory)
		if _, err := os.Stat(path); os.IsNotExist(err) {
			fmt.Printf("\n%s: skipped, because %s does not exist\n", group.name, path)
			return nil
		}
	}
	fmt.Fprintf(s.table, "\n%s\tcontainers\tCPU s\twall s\tpeak MB\tCPU µs per container\t\n", group.name)
	if err := group.runBenchmarks(s); err != nil {
		return err
	}
	return s.table.Flush()
}

func (s *benchmarkSuite) binaryPath() string { return filepath.Join(s.temporaryDirectory, "yarnlab") }

func (s *benchmarkSuite) addRow(name string, result measurement, note string) {
	fmt.Fprintf(s.table, "%s\t%d\t%.3f\t%.3f\t%d\t%.1f\t%s\n", name, result.containerCount, result.cpuSeconds,
		result.wallSeconds, result.peakMemoryMB, result.cpuSecondsPerContainer()*1e6, note)
}
