package launcher

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func newSpec(directory string, command ...string) *Spec {
	return &Spec{
		WorkingDirectory:   filepath.Join(directory, "work"),
		LogDirectory:       filepath.Join(directory, "logs"),
		Localizer:          NewLocalizer(filepath.Join(directory, "cache")),
		Command:            command,
		DefaultEnvironment: map[string]string{"PATH": os.Getenv("PATH")},
	}
}

func writeResource(t *testing.T, name string, resourceType ResourceType, content []byte) Resource {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return Resource{Path: path, Type: resourceType, TimestampMs: testutil.Must(os.Stat(path)).ModTime().UnixMilli()}
}

func buildZip(name, content string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	testutil.Must(io.WriteString(testutil.Must(archive.Create(name)), content))
	archive.Close()
	return buffer.Bytes()
}

func buildTar(headers ...*tar.Header) []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, header := range headers {
		_ = archive.WriteHeader(header)
	}
	archive.Close()
	return buffer.Bytes()
}

func TestContainerSeesItsResourcesAndEnvironment(t *testing.T) {
	spec := newSpec(t.TempDir(),
		"(cat a/b conf/x job.jar/y $HADOOP_TOKEN_FILE_LOCATION; ls job.jar/*.jar; echo {{A}} $ID)",
		"><LOG_DIR>/stdout; exit 3")
	spec.Resources = map[string]Resource{
		"a/b":     writeResource(t, "file.zip", TypeFile, []byte("1 ")),
		"conf":    writeResource(t, "conf.zip", TypeArchive, buildZip("x", "2 ")),
		"job.jar": writeResource(t, "job.jar", TypePattern, buildZip("y", "3 ")),
	}
	spec.Credentials = []byte("4 ")
	spec.Environment = map[string]string{"A": "{{Z}}<CPS>$UNDEFINED", "Z": "z", "ID": "overridden"}
	spec.FixedEnvironment = map[string]string{"ID": "fixed"}
	exitCode, err := RunContainer(t.Context(), spec)
	if exitCode != 3 || err != nil {
		t.Fatalf("expected exit code 3, actual %d, error %v", exitCode, err)
	}
	const expected = "1 2 3 4 job.jar/job.jar\nz: fixed\n"
	if actual := string(testutil.Must(os.ReadFile(filepath.Join(spec.LogDirectory, "stdout")))); actual != expected {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}

func TestLocalizationStaysInItsDirectory(t *testing.T) {
	outside := t.TempDir()
	target := filepath.Join(outside, "file")
	file := writeResource(t, "file", TypeFile, nil)
	link := &tar.Header{Typeflag: tar.TypeSymlink, Name: "link", Linkname: outside}
	changed := file
	changed.TimestampMs -= 5000
	for name, resources := range map[string]map[string]Resource{
		"absolute name": {target: file},
		"parent name":   {"../../../../../../../.." + target: file},
		"zip entry":     {"a": writeResource(t, "a.zip", TypeArchive, buildZip("../../../../../../../.."+target, ""))},
		"tar link":      {"a": writeResource(t, "a.tar", TypeArchive, buildTar(link, &tar.Header{Name: "link/file"}))},
		"resource link": {"a": writeResource(t, "a.tar", TypeArchive, buildTar(link)), "a/link/file": file},
		"changed file":  {"a": changed},
	} {
		spec := newSpec(t.TempDir(), "true")
		spec.Resources = resources
		_, err := RunContainer(t.Context(), spec)
		if entries := testutil.Must(os.ReadDir(outside)); err == nil || len(entries) > 0 {
			t.Errorf("%s: expected an error and no file, actual %v and %v", name, err, entries)
		}
	}
}

// processTreeCommand prints "ready" from a process that has left the group. All processes write to the FIFO, so its
// reader sees the end of the file only when every one has ended.
const processTreeCommand = `exec >$FIFO; trap 'echo terminated' TERM; (trap '' TERM; sleep 600) &
setsid bash -c 'echo ready; sleep 600' & wait; sleep 600`

func newProcessTreeSpec(directory string) *Spec {
	spec := newSpec(directory, processTreeCommand)
	spec.Environment = map[string]string{"FIFO": filepath.Join(directory, "fifo")}
	return spec
}

// observeProcessTree calls start, and then stop once the tree runs. It returns the further output when all have ended.
func observeProcessTree(t *testing.T, directory string, start, stop func()) string {
	path := filepath.Join(directory, "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	start()
	fifo := testutil.Must(os.Open(path))
	defer fifo.Close()
	reader := bufio.NewReader(fifo)
	testutil.Must(reader.ReadString('\n'))
	stop()
	return string(testutil.Must(io.ReadAll(reader)))
}

func TestCrashKillsEveryDescendantWithoutSIGTERM(t *testing.T) {
	directory := t.TempDir()
	ctx, cancel := context.WithCancelCause(t.Context())
	exitCodes := make(chan int)
	start := func() {
		go func() { exitCodes <- testutil.Must(RunContainer(ctx, newProcessTreeSpec(directory))) }()
	}
	output := observeProcessTree(t, directory, start, func() { cancel(ErrCrash) })
	if exitCode := <-exitCodes; output != "" || exitCode != 137 {
		t.Errorf("expected no output and exit code 137, actual %q and %d", output, exitCode)
	}
}

func TestStopSendsSIGTERMFirst(t *testing.T) {
	directory := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	exitCodes := make(chan int)
	spec := newProcessTreeSpec(directory)
	spec.Command = []string{`exec >$FIFO; (trap '' TERM; echo ready; sleep 600) & wait`}
	start := func() {
		go func() { exitCodes <- testutil.Must(RunContainer(ctx, spec)) }()
	}
	observeProcessTree(t, directory, start, cancel)
	if exitCode := <-exitCodes; exitCode != 143 {
		t.Errorf("expected exit code 143, actual %d", exitCode)
	}
}

func TestNoProcessOutlivesAKilledLauncher(t *testing.T) {
	const variable = "YARNLAB_TEST_LAUNCHER_DIRECTORY"
	if directory := os.Getenv(variable); directory != "" {
		testutil.Must(RunContainer(t.Context(), newProcessTreeSpec(directory)))
		return
	}
	directory := t.TempDir()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), variable+"="+directory)
	start := func() {
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
	}
	output := observeProcessTree(t, directory, start, func() { _ = parent.Process.Kill() })
	if err := parent.Wait(); err == nil || output != "" {
		t.Errorf("expected a killed launcher and no output, actual %v and %q", err, output)
	}
}
