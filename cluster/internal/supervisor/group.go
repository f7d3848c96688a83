// Package supervisor starts the child processes of a live run on this host, and restarts any that is killed. A child
// exits when its standard input is closed, so none outlives the parent.
//
// Of this module it imports only live and transport.
package supervisor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
)

const (
	// MaxProcessCount is the maximum number of processes that host the roles of one run.
	MaxProcessCount = 256

	maxRestarts = 100 // Of each child.
	// exitTimeout is how long a child may take to exit after its standard input is closed.
	exitTimeout = 5 * time.Second
	// fatalExitStatus is the exit status after an error or a panic. A restart would fail in the same way.
	fatalExitStatus = 2
)

// assignComponents returns the components of each of processCount processes, which must be at least 2. The first
// process hosts the ResourceManager. The others alternate between nodes and apps, starting with nodes; a single other
// process hosts both.
func assignComponents(processCount int) []live.ComponentSet {
	if processCount == 2 {
		return []live.ComponentSet{live.RM, live.Nodes | live.Apps}
	}
	assignments := []live.ComponentSet{live.RM}
	for i := range processCount - 1 {
		if i%2 == 0 {
			assignments = append(assignments, live.Nodes)
		} else {
			assignments = append(assignments, live.Apps)
		}
	}
	return assignments
}

// Config configures a [Group].
type Config struct {
	// Executable is the path of a yarnlab binary.
	Executable string
	// ProcessCount is the number of processes that host roles, from 2 to [MaxProcessCount].
	ProcessCount int
	RunName      string
	// NATS selects the server. If its URL is empty, the group starts a private server as one more process.
	NATS live.ConnectionOptions
	Log  zerolog.Logger
}

// Group supervises the child processes of one run.
type Group struct {
	// NATS holds the options with which the children connect.
	NATS live.ConnectionOptions

	config         Config
	ctx            context.Context // Canceled by Close, which stops every child.
	cancel         context.CancelFunc
	onFailure      context.CancelCauseFunc
	supervisors    sync.WaitGroup  // One goroutine for each child.
	storeDirectory string          // Of the private server, if there is one.
	runCtx         context.Context // Once it is done, no child is restarted.
	childExits     chan int

	mutex     sync.Mutex
	children  map[int]*os.Process // The running children, by pid.
	serverPID int
}

// StartGroup starts the child processes. The group calls onFailure if a child fails and will not be restarted.
// Once runCtx is done, the children keep running until [Group.Close], but none is restarted.
func StartGroup(runCtx context.Context, config Config, onFailure context.CancelCauseFunc) (*Group, error) {
	group := &Group{
		NATS:       config.NATS,
		config:     config,
		onFailure:  onFailure,
		runCtx:     runCtx,
		childExits: make(chan int, (MaxProcessCount+1)*(maxRestarts+1)), // A send never blocks.
		children:   map[int]*os.Process{},
	}
	group.ctx, group.cancel = context.WithCancel(context.Background())
	if err := group.startChildren(); err != nil {
		return nil, errors.Join(err, group.Close())
	}
	return group, nil
}

func (g *Group) startChildren() error {
	if g.NATS.URL == "" {
		if err := g.startServer(); err != nil {
			return err
		}
	}
	for _, components := range assignComponents(g.config.ProcessCount) {
		config := ChildConfig{NATS: g.NATS, RunName: g.config.RunName}
		child, _, err := g.spawnChild(components.Names(), config)
		if err != nil {
			return err
		}
		g.superviseChild(child, components.Names(), config)
	}
	return nil
}

// startServer starts a private NATS server on a free port, and reads its URL from its standard output. A restarted
// server listens on the same port, so that clients can reconnect.
func (g *Group) startServer() (err error) {
	g.storeDirectory, err = os.MkdirTemp("", "yarnlab-nats-")
	if err != nil {
		return err
	}
	roles := []string{"nats"}
	config := ChildConfig{Server: transport.NewPrivateServerConfig()}
	config.Server.StoreDirectory = g.storeDirectory
	config.Server.IsStoreTemporary = true
	child, stdout, err := g.spawnChild(roles, config)
	if err != nil {
		return err
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return errors.Join(errors.New("the NATS server process exited before it printed its URL"), child.Wait())
	}
	g.NATS = live.ConnectionOptions{URL: strings.TrimSpace(url), Token: config.Server.Token}
	config.Server.ListenAddress = strings.TrimPrefix(g.NATS.URL, "nats://")
	g.superviseChild(child, roles, config)
	return nil
}

// superviseChild starts a goroutine that keeps child running until the group is closed.
func (g *Group) superviseChild(child *exec.Cmd, roles []string, config ChildConfig) {
	g.supervisors.Go(func() {
		if err := g.restartOnCrash(child, roles, config); err != nil && g.ctx.Err() == nil {
			g.onFailure(fmt.Errorf("the child process for %s failed: %w", strings.Join(roles, " and "), err))
		}
	})
}

// restartOnCrash waits for child, and replaces it up to maxRestarts times. It returns when the child exits with status
// 0 or fatalExitStatus, or when the run is stopping.
func (g *Group) restartOnCrash(child *exec.Cmd, roles []string, config ChildConfig) error {
	for restartCount := 0; ; restartCount++ {
		err := child.Wait()
		g.mutex.Lock()
		delete(g.children, child.Process.Pid)
		g.mutex.Unlock()
		if err == nil || g.ctx.Err() != nil {
			return err
		}
		if child.ProcessState.ExitCode() != fatalExitStatus { // After a fatal error, the child has sent its reason.
			g.childExits <- child.Process.Pid
		}
		if g.runCtx.Err() != nil {
			return nil //nolint:nilerr // After the run has ended, the exit of a child is expected.
		}
		if child.ProcessState.ExitCode() == fatalExitStatus || restartCount == maxRestarts {
			return err
		}
		g.config.Log.Warn().Strs("role", roles).Int("pid", child.Process.Pid).Err(err).
			Msg("child process exited unexpectedly; restarting it")
		child, _, err = g.spawnChild(roles, config)
		if err != nil {
			return err
		}
	}
}

// spawnChild starts `yarnlab role ROLES --child`. It writes config to the child's standard input, because config holds
// credentials and other users can read a command line.
func (g *Group) spawnChild(roles []string, config ChildConfig) (child *exec.Cmd, stdout io.Reader, err error) {
	args := slices.Concat([]string{"role"}, roles, []string{"--" + ChildFlag})
	child = exec.CommandContext(g.ctx, g.config.Executable, args...)
	stdin, err := child.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, err = child.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	child.Stderr = os.Stderr
	child.Cancel = stdin.Close
	child.WaitDelay = exitTimeout
	if err := child.Start(); err != nil {
		return nil, nil, err
	}
	g.mutex.Lock()
	g.children[child.Process.Pid] = child.Process
	if config.Server.ListenAddress != "" {
		g.serverPID = child.Process.Pid
	}
	g.mutex.Unlock()
	g.config.Log.Debug().Strs("role", roles).Int("pid", child.Process.Pid).Msg("started a child process")
	config.LogLevel = g.config.Log.GetLevel()
	_ = json.NewEncoder(stdin).Encode(config) // The write fails only if the child has exited, which Wait reports.
	return child, stdout, nil
}

// Close stops the child processes, waits for them to exit, and removes the private server's data.
func (g *Group) Close() error {
	g.cancel()
	g.supervisors.Wait()
	return os.RemoveAll(g.storeDirectory)
}
