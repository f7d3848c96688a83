package gateway_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	cliPackage     = "org.apache.hadoop.yarn.client.cli."
	shellClient    = "org.apache.hadoop.yarn.applications.distributedshell.Client"
	busyScenario   = "testdata/busy-cluster.yaml"
	expectedCounts = "a\t3\nb\t2\nc\t1\n"
)

// clientTest runs real clients against one cluster.
type clientTest struct {
	*testCluster
	directory string
	classPath string // Of Hadoop's jars.
}

// runWithClients calls body in a network namespace, because frameworks listen on every interface.
func runWithClients(t *testing.T, scenarioPath string, options cluster.ServeOptions, body func(*clientTest)) {
	classPath := filepath.Join(testutil.RequireHadoopClient(t, "hadoop"), "*")
	testutil.RunInLoopbackNamespace(t, func() {
		directory := t.TempDir()
		t.Setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData")
		options.ClassPath = append(options.ClassPath, classPath)
		c := &clientTest{directory: directory, classPath: classPath}
		c.testCluster = startCluster(t, scenarioPath, options)
		t.Setenv("HADOOP_CONF_DIR", c.ConfigurationDirectory)
		body(c)
	})
}

// startProgram returns a function that waits for the program, checks whether it succeeded, and returns its output.
func (c *clientTest) startProgram(arguments ...string) (waitForExit func(expectsSuccess bool) string) {
	ctx, cancel := context.WithTimeout(c.t.Context(), 2*waitTimeout)
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	output := testutil.Must(os.CreateTemp(c.directory, "output"))
	defer output.Close()
	command.Stdout = output
	command.Stderr = output
	requireNoError(c.t, command.Start())
	c.t.Cleanup(func() {
		cancel()
		if c.t.Failed() {
			c.t.Logf("%v:\n%s", arguments, readFile(output.Name()))
		}
	})
	return func(expectsSuccess bool) string {
		c.t.Helper()
		if err := command.Wait(); (err == nil) != expectsSuccess {
			c.t.Fatalf("%v: expected success: %t, actual error: %v", arguments, expectsSuccess, err)
		}
		return readFile(output.Name())
	}
}

// startJava adds extraPath to the class path. Clients stage their files under user.home.
func (c *clientTest) startJava(extraPath string, arguments ...string) func(expectsSuccess bool) string {
	classPath := strings.Join([]string{c.ConfigurationDirectory, c.classPath, extraPath}, ":")
	return c.startProgram(append([]string{"java", "-Duser.home=" + c.directory, "-cp", classPath}, arguments...)...)
}

func (c *clientTest) runCLI(className string, arguments ...string) string {
	c.t.Helper()
	return c.startJava("", append([]string{cliPackage + className}, arguments...)...)(true)
}

// buildJar compiles the Java files sources, and returns the path of their jar.
func (c *clientTest) buildJar(classPath string, sources ...string) string {
	classes := c.t.TempDir()
	c.startProgram(append([]string{"javac", "-proc:none", "-cp", classPath, "-d", classes}, sources...)...)(true)
	c.startProgram("jar", "cf", classes+".jar", "-C", classes, ".")(true)
	return classes + ".jar"
}

func (c *clientTest) startShell(command, containerCount string) func(expectsSuccess bool) string {
	jar := testutil.GlobFiles(c.t, filepath.Join(filepath.Dir(c.classPath), "*distributedshell*.jar"))[0]
	return c.startJava("", shellClient, "-jar", jar, "-master_memory", "256", "-queue", "a",
		"-shell_command", command, "-num_containers", containerCount)
}

func (c *clientTest) readContainerOutputs(fileName string) (text string) {
	for _, path := range testutil.GlobFiles(c.t, filepath.Join(c.LogDirectory, "*", "*", fileName)) {
		text += readFile(path)
	}
	return text
}

func (c *clientTest) assertFinalStatuses(expected ...string) {
	c.t.Helper()
	var actual []string
	for _, app := range c.stopCluster().HadoopApps {
		actual = append(actual, app.FinalStatus)
	}
	if !slices.Equal(actual, expected) {
		c.t.Errorf("expected the final statuses %v, actual %v", expected, actual)
	}
}

func TestCLIAndDistributedShell(t *testing.T) {
	oldClassPath := filepath.Join(testutil.RequireHadoopClient(t, "hadoop-3.3"), "*")
	// With the token, this also covers the authentication of systems other than Linux.
	runWithClients(t, smallScenario, cluster.ServeOptions{UseOwnerToken: true}, func(c *clientTest) {
		c.startShell("echo hello", "3")(true)
		if actual := c.readContainerOutputs("stdout"); actual != strings.Repeat("hello\n", 3) {
			t.Errorf("expected three greetings, actual %q", actual)
		}
		c.startShell("exit 3", "1")(false)

		waitForClient := c.startShell("sleep 600", "1")
		appID := c.waitForEvents(messages.EventSubmit, 3, 1).Name
		c.waitForEvents(messages.EventLaunch, 3, 2)
		attemptID := strings.Replace(appID, "application", "appattempt", 1) + "_000001"
		containerID := strings.Replace(appID, "application", "container", 1) + "_01_000001"
		assertContains(t, c.runCLI("ApplicationCLI", "application", "-status", appID), "State : RUNNING", "root.a")
		assertContains(t, c.runCLI("ApplicationCLI", "applicationattempt", "-list", appID), attemptID, containerID)
		assertContains(t, c.runCLI("ApplicationCLI", "container", "-list", attemptID), containerID, c.LogDirectory)
		assertContains(t, c.runCLI("NodeCLI", "-list", "-showDetails"), "Total Nodes:2", "<memory:4096, vCores:4>")
		assertContains(t, c.runCLI("QueueCLI", "-status", "a"), "Capacity : 50.00%")
		assertContains(t, c.runCLI("ApplicationCLI", "application", "-kill", appID), "Killed application")
		waitForClient(false)

		c.classPath = oldClassPath
		listing := c.runCLI("ApplicationCLI", "application", "-list", "-appStates", "ALL")
		assertContains(t, listing, "SUCCEEDED", "FAILED", "KILLED")
		c.assertFinalStatuses("SUCCEEDED", "FAILED", "KILLED")
	})
}

// injectFaults waits until the real application of busyScenario runs two tasks. It then has one preempted and, with
// 10% of the messages lost, restarts the ResourceManager and loses the node of another.
func (c *clientTest) injectFaults() {
	const appID = 2
	c.waitForEvents(messages.EventLaunch, appID, 3)
	tenantID := testutil.Must(c.AddApps("{queue: root.prod, stages: [{tasks: 1100, memory: 1GiB, duration: 1h}]}"))[0]
	if kill := c.waitForEvents(messages.EventKill, appID, 1); kill.ForQueue != "root.prod" {
		c.t.Errorf("expected a kill for root.prod, actual %+v", kill.EventDetail)
	}
	requireNoError(c.t, c.KillApp(tenantID))
	c.waitForEvents(messages.EventLaunch, appID, 4)

	requireNoError(c.t, c.Drop(0.1, messages.Never))
	requireNoError(c.t, c.Crash(messages.RMAddr, messages.Second))
	c.waitForEvents(messages.EventStart, appID, 2)
	launches := c.listEvents(messages.EventLaunch, appID)
	// At most one task fits beside the ApplicationMaster, which must survive.
	victim := launches[len(launches)-1]
	exits := c.listEvents(messages.EventExit, appID)
	for _, launch := range launches {
		isRunning := !slices.ContainsFunc(exits, func(e messages.Event) bool { return e.Container == launch.Container })
		if isRunning && launch.Node != launches[0].Node {
			victim = launch
		}
	}
	// A node that crashes before it has registered with the restarted ResourceManager never expires there.
	waitUntil(c.t, "the victim is recovered", func() bool {
		isVictim := func(e messages.Event) bool { return e.Container == victim.Container }
		return messages.ExtractEpoch(victim.Container) > 0 ||
			slices.ContainsFunc(c.listEvents(messages.EventRecover, appID), isVictim)
	})
	requireNoError(c.t, c.Crash(messages.NMAddr(victim.Node), messages.Never))
	c.waitForEvents(messages.EventNodeLost, 0, 1)
}

// writeWords returns an input directory whose word counts are expectedCounts.
func (c *clientTest) writeWords() string {
	directory := c.t.TempDir()
	writeFile(c.t, filepath.Join(directory, "1"), "a b a\n")
	writeFile(c.t, filepath.Join(directory, "2"), "c b a\n")
	return directory
}

func TestMapReduceSurvivesPreemptionAndFaults(t *testing.T) {
	runWithClients(t, busyScenario, cluster.ServeOptions{}, func(c *clientTest) {
		jar := c.buildJar(c.classPath, "testdata/WordCount.java")
		gate := filepath.Join(c.directory, "gate")
		startJob := func(output string, maxAttempts string) func(bool) string {
			return c.startJava(jar, "WordCount", "-Dmapreduce.job.queuename=research",
				"-Dyarn.app.mapreduce.am.resource.mb=1024", "-Dmapreduce.task.io.sort.mb=8",
				"-Dmapreduce.job.reduce.slowstart.completedmaps=1", "-Dmapreduce.map.speculative=false",
				"-Dmapreduce.map.maxattempts="+maxAttempts, c.writeWords(), filepath.Join(c.directory, output), gate)
		}
		waitForJob := startJob("counts", "4")
		c.injectFaults()
		writeFile(t, gate, "")
		waitForJob(true)
		if actual := readFile(filepath.Join(c.directory, "counts", "part-r-00000")); actual != expectedCounts {
			t.Errorf("expected %q, actual %q", expectedCounts, actual)
		}
		requireNoError(t, c.Heal())
		writeFile(t, gate, "fail")
		startJob("failed", "1")(false)
		c.waitForEvents(messages.EventFinish, 4, 1)
		c.assertFinalStatuses("SUCCEEDED", "FAILED")
	})
}

func TestSparkSurvivesPreemptionAndFaults(t *testing.T) {
	sparkHome := filepath.Join(testutil.RequireHadoopClient(t, "python"), "pyspark")
	testutil.RequireProgram(t, "python3")
	runWithClients(t, busyScenario, cluster.ServeOptions{}, func(c *clientTest) {
		t.Setenv("SPARK_HOME", sparkHome)
		startJob := func(arguments ...string) func(bool) string {
			return c.startProgram(append([]string{
				filepath.Join(sparkHome, "bin", "spark-submit"), "--master", "yarn", "--deploy-mode", "cluster",
				"--queue", "research", "--driver-memory", "512m", "--executor-memory", "512m",
				"--conf", "spark.yarn.jars=local:" + sparkHome + "/jars/*", "--conf", "spark.ui.enabled=false",
				"--conf", "spark.yarn.stagingDir=file://" + c.directory,
			}, arguments...)...)
		}
		gate := filepath.Join(c.directory, "gate")
		output := filepath.Join(c.directory, "sums")
		waitForJob := startJob("testdata/sum_squares.py", output, gate)
		c.injectFaults()
		writeFile(t, gate, "")
		waitForJob(true)
		assertContains(t, readFile(output), "[(0, 161700), (1, 166650)]")
		requireNoError(t, c.Heal())
		startJob("--conf", "spark.yarn.maxAppAttempts=1", "testdata/sum_squares.py")(false)
		c.assertFinalStatuses("SUCCEEDED", "FAILED")
	})
}

const exampleDirectory = "../../../examples/java-am"

func TestJavaExampleLosesWorkOnlyWithoutCheckpoints(t *testing.T) {
	testutil.RequireProgram(t, "mvn")
	testutil.RequireHadoopClient(t, "java-am")
	runWithClients(t, exampleDirectory+"/scenario.yaml", cluster.ServeOptions{}, func(c *clientTest) {
		project := filepath.Join(c.directory, "project")
		requireNoError(t, os.CopyFS(project, os.DirFS(exampleDirectory)))
		output := c.startProgram("mvn", "--offline", "--batch-mode", "--file", project, "test")(true)
		assertContains(t, output, "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0")
	})
}

// The job runs on Hadoop 3.3's libraries. The first fault of the seed is an early crash of the worker's node.
func TestChaosFindsADefectInTheJavaExample(t *testing.T) {
	classPath := filepath.Join(testutil.RequireHadoopClient(t, "hadoop-3.3"), "*")
	runWithClients(t, smallScenario, cluster.ServeOptions{}, func(c *clientTest) {
		requireNoError(t, os.CopyFS(c.directory, os.DirFS(exampleDirectory+"/src/main/java/example")))
		path := filepath.Join(c.directory, "ApplicationMaster.java")
		plantDefect := strings.NewReplacer(", ContainerExitStatus.ABORTED", "",
			"case ContainerExitStatus.SUCCESS", "case ContainerExitStatus.SUCCESS, ContainerExitStatus.ABORTED")
		writeFile(t, path, plantDefect.Replace(readFile(path)))
		jar := c.buildJar(classPath, testutil.GlobFiles(t, filepath.Join(c.directory, "*.java"))...)
		request := cluster.Request{Path: exampleDirectory + "/scenario.yaml", AllowNoApps: true, Seed: new(uint64(4))}
		script := `exec java -Djava.io.tmpdir="$1" -cp "$HADOOP_CONF_DIR:$2" example.Client research 60`
		report := testutil.Must(cluster.ChaosCommand(t.Context(), testutil.Must(cluster.Load(request)),
			cluster.CommandChaosOptions{
				Command:   []string{"sh", "-c", script, "sh", c.directory, jar + ":" + classPath},
				Runs:      1,
				Directory: t.TempDir(),
			}))
		if report.Failed != 1 {
			t.Fatalf("expected one failure, actual %+v", report)
		}
		assertContains(t, readFile(filepath.Join(report.Failures[0].Directory, "output.log")), "SUCCEEDED with 0 of 60")
	})
}
