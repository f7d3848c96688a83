package oracle

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/conformance/replay"
)

// The first field of each line that the harness prints. Any other line, such as one that starts with "!", reports that
// the step failed. See harness/src/Oracle.java.
const (
	outputLineTag  = ">"
	endOfStepTag   = "."
	configErrorTag = "#"
)

// harnessProcess is a JVM that runs the harness, which handles one case after another.
type harnessProcess struct {
	command       *exec.Cmd
	tempDirectory string
	stdin         io.WriteCloser
	stdout        *bufio.Reader
}

func startHarness(ctx context.Context, log io.Writer) (*harnessProcess, error) {
	javaPath, err := findProgram("java")
	if err != nil {
		return nil, err
	}
	installDirectory, err := installHarness(ctx, log)
	if err != nil {
		return nil, err
	}
	tempDirectory, err := os.MkdirTemp("", "yarnlab-hadoop-")
	if err != nil {
		return nil, err
	}
	process := &harnessProcess{tempDirectory: tempDirectory}
	if err := process.startJVM(javaPath, installDirectory, log); err != nil {
		return nil, errors.Join(err, os.RemoveAll(tempDirectory))
	}
	return process, nil
}

func (p *harnessProcess) startJVM(javaPath, installDirectory string, log io.Writer) error {
	hostsPath, err := writeHostsFile(p.tempDirectory)
	if err != nil {
		return err
	}
	jarPath := filepath.Join(installDirectory, "oracle.jar")
	classPath := jarPath + string(filepath.ListSeparator) + filepath.Join(installDirectory, "lib", "*")
	p.command = exec.Command(javaPath,
		"-XX:+UseSerialGC",
		"-XX:TieredStopAtLevel=1",
		"-Djdk.net.hosts.file="+hostsPath,
		"--add-opens", "java.base/java.lang=ALL-UNNAMED",
		"-javaagent:"+jarPath,
		"-cp", classPath,
		"Oracle", p.tempDirectory)
	p.command.Dir = p.tempDirectory
	p.command.Stderr = log
	p.stdin, err = p.command.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := p.command.StdoutPipe()
	if err != nil {
		return err
	}
	p.stdout = bufio.NewReader(stdout)
	return p.command.Start()
}

// writeHostsFile writes a hosts file that lists only the local host, and returns its path. With it, the JVM sends no
// DNS query for the node names in a case.
func writeHostsFile(directory string) (string, error) {
	hostname, err := os.Hostname()
	if err != nil {
		return "", err
	}
	path := filepath.Join(directory, "hosts")
	return path, os.WriteFile(path, []byte("127.0.0.1 localhost "+hostname+"\n"), 0o600)
}

// readStepOutput returns the output of the next step. If Hadoop rejects the configuration, it sets result.ConfigError.
func (p *harnessProcess) readStepOutput(result *replay.Result) ([]string, error) {
	var output []string
	for {
		line, err := p.stdout.ReadString('\n')
		if err != nil {
			return nil, fmt.Errorf("the JVM exited before it finished this step; if it did not start, %s",
				installInstructions)
		}
		tag, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		switch tag {
		case endOfStepTag:
			return output, nil
		case outputLineTag:
			output = append(output, text)
		case configErrorTag:
			result.ConfigError = errors.New(text)
		default:
			return nil, fmt.Errorf("this step failed on Hadoop: %s", text)
		}
	}
}

// killJVM is idempotent, and may be called from any goroutine.
func (p *harnessProcess) killJVM() { _ = p.command.Process.Kill() }

// Close kills the JVM and removes its temporary directory.
func (p *harnessProcess) Close() error {
	p.killJVM()
	_ = p.command.Wait() // The error only reports the kill.
	return os.RemoveAll(p.tempDirectory)
}
