//go:build unix

package cmd

import (
	"cmp"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

// composeService is a service in the output of `docker compose config`.
type composeService struct {
	Command     []string
	User        string
	Healthcheck struct{ Test []string }
	Deploy      struct{ Replicas int }
	Ports       []struct {
		HostIP    string `json:"host_ip"`
		Published string
	}
}

// readComposeServices returns the services of compose.yaml by name. It fails the test if a service runs as root, has no
// health check, or publishes a port on any address but loopback.
func readComposeServices(t *testing.T) map[string]composeService {
	path := filepath.Join(testutil.FindModuleRoot(t), "compose", "compose.yaml")
	command := exec.Command(testutil.RequireProgram(t, "docker-compose"), "--file", path, "config", "--format", "json")
	command.Env = append(os.Environ(), "YARNLAB_SCENARIO=small.yaml")
	command.Stderr = os.Stderr
	output, err := command.Output()
	requireNoError(t, err)
	var project struct{ Services map[string]composeService }
	requireNoError(t, json.Unmarshal(output, &project))
	for name, service := range project.Services {
		if service.User == "" || strings.HasPrefix(service.User, "0") || len(service.Healthcheck.Test) == 0 {
			t.Fatalf("service %s has user %q and health check %q, expected a non-root user and a health check",
				name, service.User, service.Healthcheck.Test)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("service %s publishes a port on %q, expected 127.0.0.1", name, port.HostIP)
			}
		}
	}
	return project.Services
}

func TestComposeAdvertisesPublishedPortToExternalAMs(t *testing.T) {
	t.Setenv("YARNLAB_NATS_PORT", "14222")
	services := readComposeServices(t)
	port := services["nats"].Ports[0]
	expected := "--advertise-nats=nats://" + net.JoinHostPort(port.HostIP, port.Published)
	if port.Published != "14222" || !slices.Contains(services["driver"].Command, expected) {
		t.Errorf("the driver's command is %v, expected it to have %s", services["driver"].Command, expected)
	}
}

// The test runs the commands and health checks of compose.yaml as local processes. It replaces only their addresses and
// directories.
func TestComposeCommandsCompleteRun(t *testing.T) {
	t.Parallel()
	services := readComposeServices(t)
	dataDirectory := t.TempDir()
	requireNoError(t, os.Mkdir(filepath.Join(dataDirectory, "secret"), 0o700))
	replacements := []string{
		"0.0.0.0:4222", "127.0.0.1:0",
		"/data", dataDirectory,
		"/scenarios", filepath.Dir(findSmallScenario(t)),
	}
	startLocally := func(containerArgs []string) *testProcess {
		var localArgs []string
		for _, arg := range containerArgs {
			localArgs = append(localArgs, strings.NewReplacer(replacements...).Replace(arg))
		}
		return startProcess(t, "yarnlab", localArgs...)
	}
	isHealthy := func(serviceName string) bool {
		args := services[serviceName].Healthcheck.Test[2:] // After CMD and yarnlab.
		_, err := startLocally(args).waitForExit()
		return err == nil
	}

	serverURL := startLocally(services["nats"].Command).waitForOutput(`nats://\S+`)
	replacements = append(replacements, "nats://nats:4222", serverURL)
	if !isHealthy("nats") || isHealthy("rm") {
		t.Fatal("expected nats to be healthy, and rm to be unhealthy before it has started")
	}

	componentNames := []string{"rm", "nodes", "apps"}
	var components []*testProcess
	for _, name := range componentNames {
		for range cmp.Or(services[name].Deploy.Replicas, 1) {
			components = append(components, startLocally(services[name].Command))
		}
	}
	for _, component := range components {
		component.waitForOutput("waiting for the driver")
	}
	for _, name := range componentNames {
		if !isHealthy(name) {
			t.Fatalf("service %s is running, but its health check fails", name)
		}
	}

	driver := startLocally(services["driver"].Command)
	for _, process := range append([]*testProcess{driver}, components...) {
		if output, err := process.waitForExit(); err != nil {
			t.Fatalf("%v: %v\n%s", process.Args, err, output)
		}
	}
	summary, err := os.ReadFile(filepath.Join(dataDirectory, "runs", "latest", "summary.json"))
	if err != nil || !strings.Contains(string(summary), `"outcome": "completed"`) {
		t.Errorf("error %v; expected the outcome completed:\n%s", err, summary)
	}
}
