//go:build allclients

package gateway_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestTez(t *testing.T) {
	tezPath := filepath.Join(testutil.RequireHadoopClient(t, "tez"), "*")
	runWithClients(t, smallScenario, cluster.ServeOptions{}, func(c *clientTest) {
		startJob := func(input, output string) func(bool) string {
			return c.startJava(tezPath, "org.apache.tez.examples.OrderedWordCount",
				"-Dtez.ignore.lib.uris=true", "-Dtez.use.cluster.hadoop-libs=true", "-Dtez.queue.name=a",
				"-Dtez.cluster.additional.classpath.prefix="+c.classPath+":"+tezPath,
				"-Dtez.staging-dir="+c.directory+"/tez",
				"-Dtez.am.tez-ui.webservice.enable=false", "-Dtez.am.launch.cmd-opts=-server",
				"-Dtez.task.launch.cmd-opts=-server", "-Dtez.runtime.io.sort.mb=8",
				"-Dtez.runtime.optimize.local.fetch=false", input, filepath.Join(c.directory, output), "1")
		}
		startJob(c.writeWords(), "counts")(true)
		actual := readFile(testutil.GlobFiles(t, filepath.Join(c.directory, "counts", "part-*"))[0])
		assertContains(t, actual, "c\t1\nb\t2\na\t3\n")
		c.waitForEvents(messages.EventFinish, 1, 1)
		startJob(filepath.Join(c.directory, "missing"), "failed")(false)
		c.waitForEvents(messages.EventFinish, 2, 1)
		c.assertFinalStatuses("SUCCEEDED", "FAILED")
	})
}

func TestFlink(t *testing.T) {
	installed := filepath.Join(testutil.RequireHadoopClient(t, "flink"), "pyflink", "lib")
	runWithClients(t, smallScenario, cluster.ServeOptions{}, func(c *clientTest) {
		libraries := t.TempDir() // Flink uploads every jar in it.
		for _, pattern := range []string{"flink-dist*.jar", "log4j*.jar"} {
			for _, path := range testutil.GlobFiles(t, filepath.Join(installed, pattern)) {
				writeFile(t, filepath.Join(libraries, filepath.Base(path)), readFile(path))
			}
		}
		configuration := filepath.Join(c.directory, "flink")
		requireNoError(t, os.Mkdir(configuration, 0o700))
		writeFile(t, filepath.Join(configuration, "config.yaml"), `jobmanager.memory.process.size: 1024m
taskmanager.memory.process.size: 1024m
yarn.application.queue: a
env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
`)
		t.Setenv("FLINK_CONF_DIR", configuration)
		t.Setenv("FLINK_LIB_DIR", libraries)
		jar := c.buildJar(libraries+"/*", "testdata/PrintSequence.java")
		c.classPath = libraries + "/*:" + c.classPath
		for i, lastNumber := range []string{"3", "not a number"} {
			c.startJava("", "org.apache.flink.client.cli.CliFrontend", "run", "-t", "yarn-application",
				"-c", "PrintSequence", jar, lastNumber)
			c.waitForEvents(messages.EventFinish, messages.AppID(i+1), 1)
		}
		assertContains(t, c.readContainerOutputs("taskmanager.out"), "1\n2\n3\n")
		c.assertFinalStatuses("SUCCEEDED", "FAILED")
	})
}
