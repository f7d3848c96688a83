package cmd

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/dashboard"
)

// listenFlags configure the HTTP server of a live run.
type listenFlags struct {
	options dashboard.Options
	linger  bool
}

func (f *listenFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.options.Address, "listen", "",
		"serve the live page, YARN's REST API and /metrics at `ADDR`; a port without a host binds to loopback")
	flags.StringSliceVar(&f.options.AllowedHosts, "allow-host", nil,
		"with --listen, also accept requests for this host `NAME` (repeatable)")
	flags.BoolVar(&f.linger, "linger", false, "with --listen, keep serving after the run has ended, until Ctrl-C")
}

// startDashboard starts the HTTP server if --listen is set. It then attaches the server's control to runOptions, and
// defaults the speed to real time.
//
// stop closes the server. With --linger it first waits for Ctrl-C, unless the run returned an error.
func (f *listenFlags) startDashboard(
	cmd *cobra.Command, scenario *cluster.Scenario, runOptions *cluster.RunOptions,
) (stop func(runErr error), err error) {
	if f.options.Address == "" {
		if f.linger || len(f.options.AllowedHosts) > 0 {
			return nil, errors.New("--linger and --allow-host require --listen")
		}
		return func(error) {}, nil
	}
	server, err := dashboard.StartServer(unwrapScenario(scenario).Plan, f.options)
	if err != nil {
		return nil, err
	}
	runOptions.Control = server.Control
	runOptions.Speed = cmp.Or(runOptions.Speed, 1)
	cmd.PrintErrln("listening on", server.URL)
	if server.IsPublic {
		printWarning(cmd, "anyone who can reach this address can read the run, control it and kill its apps")
	}
	return func(runErr error) {
		if runErr == nil && f.linger && cmd.Context().Err() == nil {
			cmd.PrintErrln("the run has ended; serving", server.URL, "until Ctrl-C")
			<-cmd.Context().Done()
		}
		server.Close(cmd.Context())
	}, nil
}
