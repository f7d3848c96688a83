package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
)

// ChildFlag is the name of the command-line flag that a [Group] passes to each child process.
const ChildFlag = "child"

const (
	terminationDelay = 2 * time.Second
	// signalExitStatusBase plus the number of a signal is the shell's exit status for it.
	signalExitStatusBase = 128
)

// ChildConfig is the configuration that a child process reads, as JSON, from its standard input.
type ChildConfig struct {
	NATS     live.ConnectionOptions
	RunName  string
	Server   transport.ServerConfig // Set only for the NATS server process.
	LogLevel zerolog.Level
}

// AttachToParent reads the configuration of this child process from stdin. It returns a context that is canceled when
// the parent closes stdin or exits; the process exits at most exitTimeout later.
//
// From then on the process ignores SIGINT, because after Ctrl-C the parent still needs its children to end the run.
// SIGTERM and SIGHUP may also be addressed to the whole process group, so they end the process only after
// terminationDelay. By then the parent has ended the run, or knows not to restart the child.
func AttachToParent(stdin io.Reader) (context.Context, ChildConfig, error) {
	signal.Ignore(os.Interrupt)
	signal.Reset(syscall.SIGTERM, syscall.SIGHUP)
	terminations := make(chan os.Signal, 1)
	signal.Notify(terminations, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		received := <-terminations
		time.Sleep(terminationDelay)
		os.Exit(signalExitStatusBase + int(received.(syscall.Signal)))
	}()
	var config ChildConfig
	if err := json.NewDecoder(stdin).Decode(&config); err != nil {
		return nil, config, fmt.Errorf(
			"--%s is reserved for processes that yarnlab starts; reading standard input: %w", ChildFlag, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, stdin) // A read error is treated as end of file.
		cancel()
		time.Sleep(exitTimeout)
		os.Exit(0)
	}()
	return ctx, config, nil
}
