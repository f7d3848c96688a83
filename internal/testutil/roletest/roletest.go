// Package roletest runs script tests against one role. A script delivers chosen messages and timers in a chosen order,
// so a race that a live run finds once can be kept as a deterministic test. Of yarnlab's packages it may import only
// actors and messages.
//
// A script is a file *.txt under testdata. It starts with a comment that states the behavior under test. Each other
// line is a command, and the lines under it that start with "> " are the messages and events that the role emits:
//
//	# A NodeManager that registers joins the cluster.
//	include setup/started
//	nm.1 RegisterNode seq:1 name:"n1" size{memory_mb:4096 vcores:4}
//	> event node-join MemoryMB:4096 VCores:4 Node:1
//	> nm.1 HeartbeatReply seq:1
//
// To write a script, write its commands, run "go test -update" in its package, and review the output.
//
// These commands are built in, and the test of each role adds others, such as "start":
//
//	ADDRESS TYPE FIELDS    Deliver a message from ADDRESS. FIELDS are in the protobuf text format.
//	advance DURATION       Advance the clock, and fire each timer when it is due.
//	stall DURATION         Advance the clock and fire no timer, as if the role were not scheduled.
//	fire NAME              Fire only the earliest timer called NAME, advancing the clock to it if it is not yet due.
//	timers                 List the pending timers.
//	include SCRIPT         Run testdata/SCRIPT.txt and discard its output.
//	define NAME TEXT       Replace $NAME with TEXT in later commands.
//	repeat COUNT COMMAND   Run COMMAND with $i from 1 to COUNT and discard its output.
//	hide NAME...           Omit these message types and event kinds from the output.
//	show NAME...           Undo hide.
//	mask FIELD...          Print these fields as "...", for text that another package formats.
//
// A container id is written c1.2 (application 1, sequence number 2), or c1.e3.2 in epoch 3. The seq 5000/2 is the
// second that an [actors.Outbox] issues at 5000 ms. Fields with zero values are not printed.
package roletest

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	scriptDirectory = "testdata"
	scriptExtension = ".txt"
	outputPrefix    = "> "
)

var update = flag.Bool("update", false, "rewrite the expected output of the role scripts in testdata")

// Command implements a script command that is specific to a role. args are the words after the command's name.
type Command func(session *Session, args []string) error

// Fixture adapts one role to the harness.
type Fixture struct {
	// Addr is the role's address, which is the sender of its timers.
	Addr messages.Addr
	// Commands are the additional commands, by name. One of them must call [Session.StartRole].
	Commands map[string]Command
}

// RunScripts runs each script under testdata as a subtest, with its own fixture from newFixture. It fails the test if
// there is no script.
func RunScripts(t *testing.T, newFixture func() Fixture) {
	t.Helper()
	var names []string
	err := fs.WalkDir(os.DirFS(scriptDirectory), ".", func(path string, _ fs.DirEntry, err error) error {
		if name, isScript := strings.CutSuffix(path, scriptExtension); isScript {
			names = append(names, name)
		}
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found no *%s script in %s (error: %v)", scriptExtension, scriptDirectory, err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { checkScript(t, newFixture(), name) })
	}
}

func checkScript(t *testing.T, fixture Fixture, name string) {
	path := resolveScriptPath(name)
	expected, err := readLines(path)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(expected[0], "#") {
		t.Fatalf("%s:1: a script must start with a comment that states the behavior under test", path)
	}
	actual, err := newSession(fixture).runScript(path, expected)
	if err != nil {
		t.Fatal(err)
	}
	if slices.Equal(expected, actual) {
		return
	}
	if !*update {
		t.Fatalf("%s\nto accept the actual output, run: go test -run '^%s$' -update",
			formatFirstDifference(path, expected, actual), t.Name())
	}
	if err := os.WriteFile(path, []byte(strings.Join(actual, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func resolveScriptPath(name string) string {
	return filepath.Join(scriptDirectory, filepath.FromSlash(name)+scriptExtension)
}

func readLines(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n"), err
}

func isOutputLine(line string) bool { return strings.HasPrefix(line, outputPrefix) }

// formatFirstDifference describes the first command whose output differs between two unequal versions of a script.
func formatFirstDifference(path string, expected, actual []string) string {
	index := 0
	for index < min(len(expected), len(actual)) && expected[index] == actual[index] {
		index++
	}
	commandIndex := index - 1
	for isOutputLine(expected[commandIndex]) {
		commandIndex--
	}
	return fmt.Sprintf("%s:%d: %s\nexpected output:\n%sactual output:\n%s",
		path, commandIndex+1, expected[commandIndex],
		joinLeadingOutput(expected[commandIndex+1:]), joinLeadingOutput(actual[commandIndex+1:]))
}

// joinLeadingOutput returns the output lines at the start of lines, each followed by a newline.
func joinLeadingOutput(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if !isOutputLine(line) {
			break
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}
