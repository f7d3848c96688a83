package gateway

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/cluster/internal/launcher"
	"github.com/yarnlab/yarnlab/cluster/internal/shuffle"
	"github.com/yarnlab/yarnlab/messages"
)

// logTailSize is the default of yarn.nodemanager.container.stderr.tail.bytes.
const logTailSize = 4096

// hadoopHomeVariables are the parts of an installation that Hadoop's default class paths refer to.
var hadoopHomeVariables = []string{"HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_YARN_HOME", "HADOOP_MAPRED_HOME"}

// inheritedVariables is the default of yarn.nodemanager.env-whitelist, and the options of every JVM.
var inheritedVariables = append([]string{
	"JAVA_HOME", "HADOOP_HOME", "CLASSPATH_PREPEND_DISTCACHE", "PATH", "LANG", "TZ", "JAVA_TOOL_OPTIONS",
}, hadoopHomeVariables...)

// buildDefaultEnvironment returns what containers inherit. Frameworks run $JAVA_HOME/bin/java, so JAVA_HOME defaults to
// the installation on the PATH.
func buildDefaultEnvironment(configurationDirectory string) map[string]string {
	environment := map[string]string{"HADOOP_CONF_DIR": configurationDirectory}
	if java, err := exec.LookPath("java"); err == nil {
		if resolved, err := filepath.EvalSymlinks(java); err == nil {
			environment["JAVA_HOME"] = filepath.Dir(filepath.Dir(resolved))
		}
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		for _, name := range hadoopHomeVariables {
			environment[name] = home
		}
	}
	for _, name := range inheritedVariables {
		if value := os.Getenv(name); value != "" {
			environment[name] = value
		}
	}
	return environment
}

// findOSUserName returns the user of a client that names none, as one that authenticates with a token does.
var findOSUserName = sync.OnceValue(func() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid())
})

func (g *Gateway) locateAppData(owner *app) string {
	return filepath.Join(g.workDirectory, "appcache", owner.hadoopID.String())
}

// locateLocalDirectory returns the LOCAL_DIRS of owner on a node. It outlives the containers, as it has map output.
func (g *Gateway) locateLocalDirectory(owner *app, nodeID messages.NodeID) string {
	return filepath.Join(g.locateAppData(owner), "node-"+strconv.Itoa(int(nodeID)))
}

func (g *Gateway) locateLogs(record *container) string {
	return filepath.Join(g.config.LogDirectory, record.app.hadoopID.String(), record.String())
}

// removeLocalDataIfUnused removes the files of a real application that has ended, once its last process has.
func (g *Gateway) removeLocalDataIfUnused(owner *app) {
	if owner.isReal() && owner.hasEnded() && owner.processCount == 0 {
		g.startGoroutine(func() { os.RemoveAll(g.locateAppData(owner)) }) // Close reports what remains.
	}
}

// startContainer starts the process of a container that its NodeManager has launched, unless its task is emulated.
func (g *Gateway) startContainer(node *node, record *container) {
	if node.running == nil {
		node.running = map[messages.ContainerID]*container{}
	}
	node.running[record.id] = record
	if g.config.TaskDuration > 0 && !record.grant.Master {
		return
	}
	spec, err := g.buildProcessSpec(node, record)
	ctx, stop := context.WithCancelCause(g.ctx)
	record.stopProcess = stop
	record.app.processCount++
	g.startGoroutine(func() {
		defer stop(nil)
		exitCode := 0
		if err == nil {
			exitCode, err = g.runWithinLimit(ctx, record.app, spec)
		}
		exit := g.recordProcessExit(record, exitCode, err)
		g.config.Runtime.InjectMessage(messages.NMAddr(node.id), exit)
	})
}

// killProcess sends SIGKILL, after SIGTERM unless isCrash is set.
func (c *container) killProcess(isCrash bool) {
	if isCrash {
		c.stopProcess(launcher.ErrCrash)
	} else {
		c.stopProcess(nil)
	}
}

func (g *Gateway) runWithinLimit(ctx context.Context, owner *app, spec *launcher.Spec) (exitCode int, err error) {
	select {
	case g.processSlots <- struct{}{}:
	default:
		g.mutex.Lock()
		owner.closingReport.Delayed++
		g.warnOnce(fmt.Sprintf("the limit of %d processes is reached, so containers wait until one exits; "+
			"raise --max-processes, or use --am-only", g.config.MaxProcesses))
		g.mutex.Unlock()
		select {
		case g.processSlots <- struct{}{}:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	defer func() { <-g.processSlots }()
	return launcher.RunContainer(ctx, spec)
}

func (g *Gateway) recordProcessExit(record *container, exitCode int, launchErr error) processExit {
	exit := processExit{containerID: record.id, cause: messages.Cause_FAILED}
	var message string
	switch {
	case launchErr != nil:
		exitCode = exitInvalid
		message = "The container could not be launched: " + launchErr.Error()
	case exitCode != 0:
		message = describeFailure(exitCode, g.locateLogs(record))
	default:
		exit.cause = messages.Cause_DONE
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	record.exitCode = int32(exitCode)
	record.exitMessage = truncateText(message)
	record.app.processCount--
	g.removeLocalDataIfUnused(record.app)
	return exit
}

// describeFailure quotes the end of the launch script's output and of the standard error files, as Hadoop does.
func describeFailure(exitCode int, logDirectory string) string {
	message := fmt.Sprintf("Container exited with a non-zero exit code %d. Its logs are in %s", exitCode, logDirectory)
	entries, _ := os.ReadDir(logDirectory) // The container may have removed it.
	for _, entry := range entries {
		isErrorLog, _ := filepath.Match("*err*", entry.Name())
		if !entry.Type().IsRegular() || !isErrorLog && entry.Name() != launcher.OutputFileName {
			continue
		}
		if tail := readFileTail(filepath.Join(logDirectory, entry.Name())); len(tail) > 0 {
			message += fmt.Sprintf("\nLast %d bytes of %s:\n%s", logTailSize, entry.Name(), tail)
		}
	}
	return message
}

// readFileTail returns nothing for a file that it cannot read.
func readFileTail(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-logTailSize, io.SeekEnd) // In a shorter file it fails, and the offset stays 0.
	tail, _ := io.ReadAll(io.LimitReader(file, logTailSize))
	return tail
}

func (g *Gateway) buildProcessSpec(node *node, record *container) (*launcher.Spec, error) {
	launchContext := record.launchContext
	localDirectory := g.locateLocalDirectory(record.app, node.id)
	spec := &launcher.Spec{
		WorkingDirectory:   filepath.Join(localDirectory, record.String()),
		LogDirectory:       g.locateLogs(record),
		Resources:          map[string]launcher.Resource{},
		Localizer:          record.app.localizer,
		Command:            launchContext.GetCommand(),
		Environment:        map[string]string{},
		DefaultEnvironment: g.defaultEnvironment,
		FixedEnvironment: map[string]string{
			"CONTAINER_ID": record.String(),
			"NM_HOST":      formatNodeHost(node.id),
			"NM_PORT":      strconv.Itoa(g.port),
			"NM_HTTP_PORT": strconv.Itoa(g.port),
			"LOCAL_DIRS":   localDirectory,
			"LOG_DIRS":     g.locateLogs(record),
			"USER":         record.app.user,
			"LOGNAME":      record.app.user,
			"HOME":         localDirectory,

			"NM_AUX_SERVICE_" + shuffle.ServiceName: base64.StdEncoding.EncodeToString(node.encodeShufflePort()),
		},
	}
	for _, variable := range launchContext.GetEnvironment() {
		spec.Environment[variable.GetKey()] = variable.GetValue()
	}
	for _, entry := range launchContext.GetLocalResources() {
		resource, err := convertLocalResource(entry.Value)
		if err != nil {
			return nil, fmt.Errorf("localizing %q: %w", entry.GetKey(), err)
		}
		spec.Resources[entry.GetKey()] = resource
	}
	credentials, err := hadooprpc.DecodeCredentials(launchContext.GetTokens())
	if err != nil {
		return nil, err
	}
	if record.grant.Master {
		credentials.Tokens[""] = g.issueAMRMToken(record.app, record.attempt.number)
		submitTime := g.convertToUnixTime(cmp.Or(record.app.submitTime, record.grant.GrantedAt))
		spec.FixedEnvironment["APP_SUBMIT_TIME_ENV"] = strconv.FormatInt(*submitTime, 10)
		spec.FixedEnvironment["APPLICATION_WEB_PROXY_BASE"] = "/proxy/" + record.app.hadoopID.String()
	}
	spec.Credentials = credentials.EncodeWritable()
	return spec, nil
}

func convertLocalResource(resource *pb.LocalResource) (launcher.Resource, error) {
	converted := launcher.Resource{Path: resource.GetResource().GetFile(), TimestampMs: resource.GetTimestamp()}
	if scheme := resource.GetResource().GetScheme(); scheme != "" && scheme != "file" {
		return converted, fmt.Errorf("the scheme %q is not supported; set fs.defaultFS to file:///", scheme)
	}
	switch resource.GetType() {
	case pb.LocalResourceType_FILE:
		converted.Type = launcher.TypeFile
	case pb.LocalResourceType_ARCHIVE:
		converted.Type = launcher.TypeArchive
	case pb.LocalResourceType_PATTERN:
		converted.Type = launcher.TypePattern
	}
	return converted, nil
}
