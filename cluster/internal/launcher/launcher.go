// Package launcher runs a container as a real process, as Hadoop's DefaultContainerExecutor does: it localizes the
// resources, writes a launch script, and signals the process group. No process outlives the one that launched it.
//
// It may import only the standard library.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	scriptFileName = "launch_container.sh"
	tokenFileName  = "container_tokens"
	// killDelay is the time from SIGTERM to SIGKILL; the default of yarn.nodemanager.sleep-delay-before-sigkill.ms.
	killDelay = 250 * time.Millisecond
	// signalExitBase plus a signal's number is the exit code of a process that the signal ended.
	signalExitBase = 128
)

// OutputFileName is the file in the log directory that receives the output which the command does not redirect.
const OutputFileName = "prelaunch.out"

// ErrCrash is the cancellation cause that makes [RunContainer] send SIGKILL without SIGTERM.
var ErrCrash = errors.New("the container has crashed")

// Spec describes the process of one container.
type Spec struct {
	// WorkingDirectory is created, and removed when the process has ended. LogDirectory is created and kept.
	WorkingDirectory, LogDirectory string
	// Resources is keyed by the path within WorkingDirectory.
	Resources map[string]Resource
	Localizer *Localizer
	// Credentials is the content of the token file.
	Credentials []byte
	// Command is shell text, whose elements are joined with spaces.
	Command []string
	// Environment is the application's. Its values are shell text, and override DefaultEnvironment but not
	// FixedEnvironment, whose values are literal.
	Environment, DefaultEnvironment, FixedEnvironment map[string]string
}

// RunContainer runs spec until its process exits, and returns the exit code. When ctx is done, the process group gets
// SIGTERM and then SIGKILL. An error means that the process was not started.
func RunContainer(ctx context.Context, spec *Spec) (exitCode int, err error) {
	defer os.RemoveAll(spec.WorkingDirectory)
	if err := prepareDirectories(spec); err != nil {
		return 0, err
	}
	output, err := os.Create(filepath.Join(spec.LogDirectory, OutputFileName))
	if err != nil {
		return 0, err
	}
	defer output.Close()
	command := exec.Command("bash", scriptFileName)
	command.Dir = spec.WorkingDirectory
	command.Stdout = output
	command.Stderr = output
	command.Env = []string{"HADOOP_TOKEN_FILE_LOCATION=" + filepath.Join(spec.WorkingDirectory, tokenFileName)}
	for _, environment := range []map[string]string{spec.DefaultEnvironment, spec.FixedEnvironment} {
		for name, value := range environment {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return runProcess(ctx, command, true, killDelay)
}

// RunCommand runs command in this process group, so that it can use the terminal, and returns its exit code. When ctx
// is done, it gets SIGTERM, and SIGKILL after gracePeriod. Its descendants end with it.
func RunCommand(ctx context.Context, command *exec.Cmd, gracePeriod time.Duration) (exitCode int, err error) {
	command.WaitDelay = gracePeriod // A descendant may keep the output pipes open.
	return runProcess(ctx, command, false, gracePeriod)
}

func prepareDirectories(spec *Spec) error {
	script, err := buildLaunchScript(spec)
	if err != nil {
		return err
	}
	for _, directory := range []string{filepath.Join(spec.WorkingDirectory, "tmp"), spec.LogDirectory} {
		if err := os.MkdirAll(directory, ownerOnly); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(spec.WorkingDirectory)
	if err != nil {
		return err
	}
	defer root.Close()
	err = errors.Join(
		writeFile(root, scriptFileName, strings.NewReader(script)),
		root.WriteFile(tokenFileName, spec.Credentials, 0o600),
		os.WriteFile(filepath.Join(spec.LogDirectory, scriptFileName), []byte(script), 0o600))
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Resources)) {
		if err := spec.Localizer.linkResource(root, name, spec.Resources[name]); err != nil {
			return fmt.Errorf("localizing %q: %w", name, err)
		}
	}
	return nil
}

func runProcess(ctx context.Context, command *exec.Cmd, ownsGroup bool, gracePeriod time.Duration) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	guard, err := startWatchdog()
	if err != nil {
		return 0, err
	}
	defer guard.killProcesses()
	command.Env = append(command.Environ(), guard.marker)
	if ownsGroup {
		command.SysProcAttr = newGroupAttributes()
	}
	if err := command.Start(); err != nil {
		return 0, err
	}
	target := command.Process.Pid
	if ownsGroup {
		target = -target
	}
	guard.setTarget(target)
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // ProcessState has the result.
		close(exited)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), ErrCrash) {
			sendSignal(target, syscall.SIGTERM)
			waitForExit(exited, ownsGroup, gracePeriod)
		}
		guard.killProcesses()
		<-exited
	}
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return signalExitBase + int(status.Signal()), nil
	}
	return command.ProcessState.ExitCode(), nil
}

// waitForExit gives a group the whole gracePeriod, because its leader is a shell that exits before its children.
func waitForExit(exited <-chan struct{}, ownsGroup bool, gracePeriod time.Duration) {
	if ownsGroup {
		exited = nil
	}
	select {
	case <-exited:
	case <-time.After(gracePeriod):
	}
}
