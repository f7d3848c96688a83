package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/dashboard"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/results"
)

// defaultRPCPort is the default of yarn.resourcemanager.address.
const defaultRPCPort = 8032

// commandStatusError makes the process exit with the status of the user's command, and print nothing more.
type commandStatusError struct{ status int }

func (e commandStatusError) Error() string {
	return fmt.Sprint("the command exited with status ", e.status)
}

func (commandStatusError) Unwrap() error { return errCheckFailed }

type serveFlags struct {
	scenario               scenarioFlags
	output                 outputFlags
	log                    logFlags
	hadoop                 hadoopFlags
	rpcPort, webPort       uint16
	configurationDirectory string
	logDirectory           string
}

func newServeCommand(extensions Extensions) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [SCENARIO] [-- COMMAND...]",
		Short: "Run a cluster for real Hadoop clients and ApplicationMasters",
		Long: `Run a cluster in real time that speaks Hadoop RPC, with the scenario's apps as background load.
The containers of the apps that Hadoop clients submit are real processes. Only you can submit them.
With a COMMAND, run it with HADOOP_CONF_DIR set, then stop and exit with its status.`,
		Example: `  yarnlab serve --client-conf conf
  yarnlab serve scenario.yaml --out runs/spark -- spark-submit --master yarn job.py
  yarnlab serve --nodes 1000 --am-only -- mvn test`,
		Args: addUsageToError(validateScenarioAndCommand),
		RunE: f.runCommand,
	}
	f.scenario.registerFlags(cmd, extensions)
	f.output.registerFlags(cmd)
	f.log.registerFlags(cmd)
	f.hadoop.registerFlags(cmd)
	flags := cmd.Flags()
	flags.Uint16Var(&f.rpcPort, "rpc", defaultRPCPort,
		"loopback `PORT` of all Hadoop protocols; 0, the default with a COMMAND, selects a free one")
	flags.Uint16Var(&f.webPort, "listen", 0, "loopback `PORT` of the live page and the REST API (default: a free one)")
	flags.StringVar(&f.configurationDirectory, "client-conf", "", "write a HADOOP_CONF_DIR for the cluster to `DIR`")
	flags.StringVar(&f.logDirectory, "container-logs", "",
		"keep the logs of real containers in `DIR` (default: a new temporary directory)")
	return cmd
}

func (f *serveFlags) buildOptions(cmd *cobra.Command, command []string) (cluster.ServeOptions, error) {
	options, flagErr := f.hadoop.buildOptions(cmd)
	log, logErr := f.log.newLogger(cmd)
	options.Log = &log
	options.Output = cluster.Output{Directory: f.output.directory, RecordMessages: f.output.recordMessages}
	options.ClientConfigurationDirectory = f.configurationDirectory
	options.LogDirectory = f.logDirectory
	options.StartTime = time.Now()
	if command == nil || cmd.Flags().Changed("rpc") {
		options.RPCPort = int(f.rpcPort)
	}
	if command != nil {
		options.Command = exec.Command(command[0], command[1:]...)
		options.Command.Stdin = os.Stdin
		options.Command.Stdout = os.Stdout
		options.Command.Stderr = os.Stderr
		if f.output.printJSON {
			options.Command.Stdout = os.Stderr
		}
	}
	return options, errors.Join(flagErr, logErr)
}

func (f *serveFlags) runCommand(cmd *cobra.Command, args []string) error {
	scenarioArgs, command := splitCommand(cmd, args)
	options, err := f.buildOptions(cmd, command)
	if err != nil {
		return err
	}
	scenario, err := f.scenario.loadServedScenario(cmd, scenarioArgs)
	if err != nil {
		return err
	}
	webOptions := dashboard.Options{Address: fmt.Sprint(f.webPort), IsOwnerOnly: true, StartTime: options.StartTime}
	webServer, err := dashboard.StartServer(unwrapScenario(scenario).Plan, webOptions)
	if err != nil {
		return err
	}
	defer webServer.Close(cmd.Context())
	options.Control = webServer.Control
	options.WebAddress = strings.TrimPrefix(webServer.URL, "http://")
	options.OnReady = func(endpoint cluster.HadoopEndpoint) {
		cmd.PrintErrf("ready: Hadoop RPC on %s, listening on %s\n", endpoint.Address, webServer.URL)
		cmd.PrintErrln("container logs:", endpoint.LogDirectory)
		if command == nil {
			cmd.PrintErrf("export HADOOP_CONF_DIR=%s\n", endpoint.ConfigurationDirectory)
		}
	}
	result, err := cluster.ServeHadoop(cmd.Context(), scenario, options)
	if err != nil {
		return err
	}
	if command != nil && !f.output.printJSON {
		cmd.SetOut(cmd.ErrOrStderr()) // Standard output is the command's.
	}
	return f.printServeResult(cmd, result, command != nil)
}

// printServeResult leaves the verdict to the command if there is one, because a test suite may make apps fail on
// purpose. Only a violated invariant overrides it.
func (f *serveFlags) printServeResult(cmd *cobra.Command, result *cluster.ServeResult, hasCommand bool) error {
	document := struct {
		*results.Summary
		HadoopApps []results.HadoopApp `json:"hadoop_apps"`
	}{Summary: result.Summary, HadoopApps: result.HadoopApps}
	writeText := func(w io.Writer) error {
		return errors.Join(terminal.WriteSummary(w, result.Summary), terminal.WriteHadoopApps(w, result.HadoopApps))
	}
	passed := result.Passed() || hasCommand && len(result.Violations) == 0
	err := printResult(cmd, document, writeText, f.output.printJSON, passed)
	for _, unmetExpectation := range result.Unmet {
		cmd.PrintErrln(unmetExpectation)
	}
	if result.CommandStatus != 0 {
		return commandStatusError{status: result.CommandStatus}
	}
	return err
}
