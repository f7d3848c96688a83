package pythonam_test

import (
	"bytes"
	"context"
	"os/exec"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestPythonApplicationMasterFinishesAfterPreemption(t *testing.T) {
	python := testutil.RequireProgram(t, "python3")
	if err := exec.Command(python, "-c", "import nats").Run(); err != nil {
		t.Skip("needs the Python packages in requirements.txt")
	}
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: "scenario.yaml"}))
	runDirectory := t.TempDir()

	// The context is cancelled when either the run or the Python process ends, which stops the other.
	ctx, cancel := context.WithCancel(t.Context())
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, python, "am.py", runDirectory)
	command.Stderr = &stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	exitErrors := make(chan error)
	go func() {
		err := command.Wait()
		cancel()
		exitErrors <- err
	}()
	publishConnectionInfo := func(info live.ConnectionInfo) error {
		_, err := rundir.WriteConnectionInfo(runDirectory, info)
		return err
	}
	options := cluster.RunOptions{Speed: 10, PublishConnectionInfo: publishConnectionInfo}
	result, err := cluster.Run(ctx, scenario, options)
	cancel()
	exitErr := <-exitErrors
	if err != nil {
		t.Fatal(err)
	}
	if !result.Passed() {
		t.Errorf("unmet expectations: %v; violated invariants: %v\nam.py: %v\n%s",
			result.Unmet, result.Violations, exitErr, &stderr)
	}
}
