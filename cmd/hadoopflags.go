package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
)

// The cluster that real clients get without a scenario. Hadoop's default AM limit of 10% would run one job at a time.
const (
	defaultServeNodeCount = "8"
	defaultServeQueueList = "yarn.scheduler.capacity.root.queues=default"
	defaultServeCapacity  = "yarn.scheduler.capacity.root.default.capacity=100"
	defaultServeSetting   = "yarn.scheduler.capacity.maximum-am-resource-percent=0.5"
)

// hadoopFlags configure the processes of real applications, for `serve` and `chaos -- COMMAND`.
type hadoopFlags struct {
	classPath    string
	maxProcesses int
	isAMOnly     bool
	taskDuration time.Duration
}

var hadoopFlagNames = []string{"classpath", "max-processes", "am-only", "task-duration"}

func (f *hadoopFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.classPath, "classpath", "",
		"Java class `PATH` of Hadoop's jars for containers (default: $HADOOP_CLASSPATH, or the jars in $HADOOP_HOME)")
	flags.IntVar(&f.maxProcesses, "max-processes", cluster.DefaultMaxProcesses,
		"run at most `N` containers as processes at one time; further ones wait")
	flags.BoolVar(&f.isAMOnly, "am-only", false,
		"run only ApplicationMasters as processes, and emulate their containers")
	flags.DurationVar(&f.taskDuration, "task-duration", 10*time.Second,
		"with --am-only, the `TIME` after which a container succeeds")
}

func (f *hadoopFlags) buildOptions(cmd *cobra.Command) (options cluster.ServeOptions, err error) {
	switch {
	case f.maxProcesses < 1:
		return options, fmt.Errorf("--max-processes must be at least 1, got %d", f.maxProcesses)
	case f.taskDuration < time.Millisecond:
		return options, fmt.Errorf("--task-duration must be at least 1ms, got %s", f.taskDuration)
	case f.isAMOnly:
		options.EmulatedTaskDuration = f.taskDuration
	case cmd.Flags().Changed("task-duration"):
		return options, errors.New("--task-duration requires --am-only")
	}
	options.MaxProcesses = f.maxProcesses
	options.OnWarning = func(text string) { printWarning(cmd, text) }
	classPath := f.classPath
	if classPath == "" && os.Getenv("HADOOP_HOME") == "" {
		classPath = os.Getenv("HADOOP_CLASSPATH")
	}
	for _, entry := range filepath.SplitList(classPath) {
		absolute, err := filepath.Abs(entry)
		if err != nil {
			return options, err
		}
		options.ClassPath = append(options.ClassPath, absolute)
	}
	return options, nil
}

// rejectFlags returns an error with reason if one of the flags with names is on the command line.
func rejectFlags(cmd *cobra.Command, reason string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, reason)
		}
	}
	return nil
}

// splitCommand divides args at "--" into at most one scenario file and a command.
func splitCommand(cmd *cobra.Command, args []string) (scenarioArgs, command []string) {
	if index := cmd.ArgsLenAtDash(); index >= 0 {
		return args[:index], args[index:]
	}
	return args, nil
}

// validateScenarioAndCommand accepts the arguments [SCENARIO] [-- COMMAND...].
func validateScenarioAndCommand(cmd *cobra.Command, args []string) error {
	scenarioArgs, command := splitCommand(cmd, args)
	if cmd.ArgsLenAtDash() >= 0 && len(command) == 0 {
		return errors.New("a command must follow --")
	}
	return cobra.MaximumNArgs(1)(cmd, scenarioArgs)
}

// loadServedScenario is like loadScenario, but needs no application, and has a default cluster.
func (f *scenarioFlags) loadServedScenario(cmd *cobra.Command, args []string) (*cluster.Scenario, error) {
	f.request.AllowNoApps = true
	if len(args) == 0 && f.request.Nodes == "" {
		f.request.Nodes = defaultServeNodeCount
	}
	if len(args) == 0 && len(f.request.Conf) == 0 {
		if len(f.request.Set) == 0 { // Otherwise the user may be defining the queues.
			f.request.Set = []string{defaultServeQueueList, defaultServeCapacity}
		}
		f.request.Set = append([]string{defaultServeSetting}, f.request.Set...)
	}
	return f.loadScenario(cmd, args)
}
