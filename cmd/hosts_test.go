//go:build linux

package cmd

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// testNetwork is a set of network namespaces on one bridge. The bridge is in the first of them, so no packet reaches
// the namespace of the test.
type testNetwork struct {
	t           *testing.T
	ipProgram   string
	nftProgram  string
	namePrefix  string
	bridgeOwner string
}

// The address of the first host. The subnet is reserved for documentation.
const firstHostAddress = "192.0.2.1"

func createTestNetwork(t *testing.T, hostNames ...string) *testNetwork {
	if os.Geteuid() != 0 {
		t.Skip("creating network namespaces requires root")
	}
	n := &testNetwork{
		t:          t,
		ipProgram:  testutil.RequireProgram(t, "ip", "/usr/sbin/ip"),
		nftProgram: testutil.RequireProgram(t, "nft", "/usr/sbin/nft"),
		namePrefix: "yarnlab-test-" + rand.Text()[:8] + "-",
	}
	n.bridgeOwner = n.namePrefix + hostNames[0]
	for i, hostName := range hostNames {
		namespace := n.namePrefix + hostName
		if output, err := exec.Command(n.ipProgram, "netns", "add", namespace).CombinedOutput(); err != nil {
			t.Skipf("cannot create a network namespace: %v: %s", err, output)
		}
		t.Cleanup(func() { n.runIP("netns delete %s", namespace) })
		if i == 0 {
			n.runIP("-n %s link add eth0 type bridge", namespace)
		} else {
			n.runIP("-n %s link add port%d type veth peer name eth0 netns %s", n.bridgeOwner, i, namespace)
			n.runIP("-n %s link set port%d master eth0 up", n.bridgeOwner, i)
		}
		n.runIP("-n %s address add 192.0.2.%d/24 dev eth0", namespace, i+1)
		n.runIP("-n %s link set eth0 up", namespace)
		n.runIP("-n %s link set lo up", namespace)
	}
	return n
}

func (n *testNetwork) runIP(format string, args ...any) string {
	n.t.Helper()
	command := exec.Command(n.ipProgram, strings.Fields(fmt.Sprintf(format, args...))...)
	output, err := command.CombinedOutput()
	if err != nil {
		n.t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return string(output)
}

func (n *testNetwork) runNft(hostName, commands string) string {
	n.t.Helper()
	return n.runIP("netns exec %s%s %s %s", n.namePrefix, hostName, n.nftProgram, commands)
}

// dropPackets drops the packets from and to hostName that match condition, until its table is deleted.
func (n *testNetwork) dropPackets(hostName, condition string) {
	n.runNft(hostName, "add table inet faults")
	for _, hook := range []string{"input", "output"} {
		n.runNft(hostName, fmt.Sprintf("add chain inet faults %[1]s { type filter hook %[1]s priority 0 ; }", hook))
		n.runNft(hostName, fmt.Sprintf("add rule inet faults %s %s counter drop", hook, condition))
	}
}

func (n *testNetwork) startYarnlab(hostName string, args ...string) *testProcess {
	ipArgs := append([]string{"netns", "exec", n.namePrefix + hostName, "yarnlab"}, args...)
	return startProcess(n.t, n.ipProgram, ipArgs...)
}

// countEvents reads the journal in outputDirectory, which may be incomplete or missing.
func countEvents(outputDirectory string) map[messages.EventKind]int {
	counts := map[messages.EventKind]int{}
	if directory, err := rundir.Open(outputDirectory); err == nil {
		_ = directory.ReadEvents(func(event *messages.Event) { counts[event.Kind]++ })
	}
	return counts
}

func TestRunOnSeparateHostsSurvivesPartitionAndPacketLoss(t *testing.T) {
	t.Parallel()
	componentNames := []string{"rm", "nodes", "apps"}
	network := createTestNetwork(t, append([]string{"driver"}, componentNames...)...)
	lossyHostNames := []string{"rm", "apps"}
	for _, hostName := range lossyHostNames {
		network.dropPackets(hostName, "numgen random mod 100 lt 3")
	}
	tokenFlag := "--nats-token=" + rand.Text()
	server := network.startYarnlab("driver", "role", "nats", "--listen", firstHostAddress+":4222", tokenFlag)
	serverFlag := "--nats=" + server.waitForOutput(`nats://\S+`)
	var components []*testProcess
	for _, name := range componentNames {
		components = append(components, network.startYarnlab(name, "role", name, serverFlag, tokenFlag))
	}
	outputDirectory := filepath.Join(t.TempDir(), "run")
	driver := network.startYarnlab("driver", "role", "driver", findSmallScenario(t), serverFlag, tokenFlag,
		"--procs=3", "--speed=8", "--out", outputDirectory, "--log-level=debug",
		"--set=hadoop.set.yarn.nm.liveness-monitor.expiry-interval-ms=15000", "--set=apps.first.stages.0.duration=50s")
	driver.waitForOutput("starting the run")
	for range time.Tick(50 * time.Millisecond) {
		if countEvents(outputDirectory)[messages.EventLaunch] > 0 {
			break
		}
	}

	network.dropPackets("nodes", "")
	driver.waitForOutput("a process is silent.*nodes")
	network.runNft("nodes", "delete table inet faults")

	if output, err := driver.waitForExit(); err != nil || !strings.Contains(output, "2 of 2 apps finished") {
		t.Fatalf("error %v; expected both apps to finish:\n%s", err, output)
	}
	if counts := countEvents(outputDirectory); counts[messages.EventNodeLost] == 0 || counts[messages.EventGap] > 0 {
		t.Errorf("event counts %v, expected lost nodes and no gap", counts)
	}
	for _, hostName := range lossyHostNames {
		if rules := network.runNft(hostName, "list ruleset"); !regexp.MustCompile(`packets [1-9]`).MatchString(rules) {
			t.Errorf("host %s has lost no packet:\n%s", hostName, rules)
		}
	}
	for _, process := range components {
		if output, err := process.waitForExit(); err != nil {
			t.Errorf("%v: %v\n%s", process.Args, err, output)
		}
	}
}
