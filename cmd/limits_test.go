//go:build unix

package cmd

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func compressText(t *testing.T, text string) []byte {
	var compressed bytes.Buffer
	writer := testutil.Must(gzip.NewWriterLevel(&compressed, gzip.BestSpeed))
	testutil.Must(writer.Write([]byte(text)))
	requireNoError(t, writer.Close())
	return compressed.Bytes()
}

// writeOversizedFile writes a gzip file that expands to prefix and then to 6 GiB of repeated.
func writeOversizedFile(t *testing.T, prefix, repeated string) string {
	const memberBytes = 1 << 20
	member := compressText(t, strings.Repeat(repeated, memberBytes/len(repeated)))
	path := filepath.Join(t.TempDir(), "input.gz")
	content := append(compressText(t, prefix), bytes.Repeat(member, 6<<30/memberBytes)...)
	requireNoError(t, os.WriteFile(path, content, 0o666))
	return path
}

func TestOversizedInputIsRejectedInLittleMemory(t *testing.T) {
	t.Parallel()
	const maxResidentKiB = 1 << 20
	trace := []string{"sim", "--set", "queues.root.a.capacity=100", "--nodes", "2", "--trace"}
	importSource := []string{"import", "--out", t.TempDir()}
	for _, test := range []struct {
		args                       []string
		prefix, repeated, expected string
	}{
		{args: trace, repeated: "a", expected: "exceeds the limit of"},
		{args: trace, repeated: "job1\t1\t1\t1\t1\t1\n", expected: "more than 5000000 jobs"},
		{args: trace, prefix: `{"job.id":"`, repeated: "a", expected: "input.gz:1: a line or value exceeds"},
		{
			args:     trace,
			prefix:   `{"job.start.ms":1,"job.tasks":[`,
			repeated: `{"duration.ms":5},{"duration.ms":6},`,
			expected: "lists more than 1000000 tasks",
		},
		{
			args:     []string{"check", "--set", "until=1m", "--conf", findSmallConfiguration(t), "--nodes"},
			prefix:   `{"rack":"r","nodes":[`,
			repeated: `{},`,
			expected: "more than 1000000 nodes",
		},
		{args: []string{"check"}, prefix: "<configuration>", repeated: "<a/>", expected: "the text exceeds 64 MiB"},
		{args: []string{"sim"}, repeated: "a", expected: "the text exceeds 256 MiB"},
		{args: importSource, repeated: "a", expected: "exceeds"},
		{args: importSource, prefix: "a", repeated: "\n", expected: "blank lines exceed"},
		{args: importSource, prefix: `{"apps":{"app":[{"id":"`, repeated: "a", expected: "exceeds"},
	} {
		path := writeOversizedFile(t, test.prefix, test.repeated)
		process := startProcess(t, "yarnlab", append(test.args, path)...)
		output, _ := process.waitForExit()
		if process.ProcessState.ExitCode() != exitError || !strings.Contains(output, test.expected) {
			t.Errorf("%v on %q: expected status 2 and %q, actual %.300s",
				test.args, test.repeated, test.expected, output)
		}
		residentKiB := process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS == "linux" && residentKiB > maxResidentKiB {
			t.Errorf("%v on %q used %d KiB, expected at most %d", test.args, test.repeated, residentKiB, maxResidentKiB)
		}
	}
}

func findSmallConfiguration(t *testing.T) string {
	return filepath.Join(testutil.FindModuleRoot(t), "examples", "operator", "conf")
}
