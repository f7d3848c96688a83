package cmd

import (
	"archive/zip"
	"errors"
	"flag"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

var updateScripts = flag.Bool("update", false, "rewrite the expected output in testdata/script")

// TestMain puts two commands on the PATH of every test in this package: yarnlab, and yarnlab-extended, which has a
// custom ApplicationMaster kind.
func TestMain(m *testing.M) {
	kinds := map[string]am.Kind{"custom": func(job *am.Job) am.Behavior { return am.Batch{Job: job} }}
	testscript.Main(m, map[string]func(){
		"yarnlab":          func() { Main(Extensions{}) },
		"yarnlab-extended": func() { Main(Extensions{Kinds: kinds}) },
	})
}

// TestScripts runs the command line end to end. In a script, $ROOT is the module root, and a connection to
// $CLOSED_NATS_URL fails.
func TestScripts(t *testing.T) {
	moduleRoot := testutil.FindModuleRoot(t)
	rejectingServer := startRejectingServer(t)
	testscript.Run(t, testscript.Params{
		Files:         testutil.GlobFiles(t, filepath.Join("testdata", "script", "*.txtar")),
		UpdateScripts: *updateScripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", moduleRoot)
			env.Setenv("CLOSED_NATS_URL", "nats://"+rejectingServer.Addr().String())
			// By default the race detector delays the exit of each process by a second.
			env.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": assertExitStatus,
			"unpack": unpackArchive,
		},
	})
}

// assertExitStatus implements the script command `status N PROGRAM ARGS`: `exec` for a program that must exit with N.
func assertExitStatus(script *testscript.TestScript, _ bool, args []string) {
	expected := args[0]
	actual := 0
	if err := script.Exec(args[1], args[2:]...); err != nil {
		exitErr, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			script.Fatalf("%v", err)
		}
		actual = exitErr.ExitCode()
	}
	if strconv.Itoa(actual) != expected {
		script.Fatalf("exit status %d, expected %s", actual, expected)
	}
}

// startRejectingServer listens on a loopback port, and closes each connection immediately.
func startRejectingServer(t *testing.T) net.Listener {
	listener := testutil.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close()
		}
	}()
	return listener
}

// unpackArchive implements the script command `unpack ZIP FILE`, which writes the content of all entries to FILE.
func unpackArchive(script *testscript.TestScript, _ bool, args []string) {
	archive, err := zip.OpenReader(script.MkAbs(args[0]))
	script.Check(err)
	var content []byte
	for _, entry := range archive.File {
		content = append(content, testutil.Must(fs.ReadFile(archive, entry.Name))...)
	}
	script.Check(errors.Join(archive.Close(), os.WriteFile(script.MkAbs(args[1]), content, 0o666)))
}
