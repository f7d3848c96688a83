package oracle

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// HadoopVersion is the version of Hadoop that harness/pom.xml depends on.
const HadoopVersion = "3.5.0"

//go:embed harness/pom.xml harness/src
var harnessSource embed.FS

const (
	installInstructions = "install a JDK of version 17 or later and Maven " +
		"(Debian, Ubuntu: apt install default-jdk-headless maven; macOS: brew install maven)"
	// digestByteCount is the length of the prefix of the source's hash that is part of the cache directory's name.
	digestByteCount = 6
)

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("running Hadoop requires %s, which is not on the PATH: %s", name, installInstructions)
	}
	return path, nil
}

// installHarness returns the cache directory that contains oracle.jar and lib. It builds them if the directory does not
// exist.
func installHarness(ctx context.Context, log io.Writer) (string, error) {
	cacheDirectory, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest, err := computeSourceDigest()
	if err != nil {
		return "", err
	}
	installDirectory := filepath.Join(cacheDirectory, "yarnlab", "hadoop-"+HadoopVersion+"-"+digest)
	if _, err := os.Stat(installDirectory); err == nil {
		return installDirectory, nil
	}
	mavenPath, err := findProgram("mvn")
	if err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(log, "First use: downloading Hadoop %s with Maven into %s\n", HadoopVersion, installDirectory)
	return installDirectory, buildHarness(ctx, mavenPath, installDirectory)
}

// computeSourceDigest hashes harnessSource, so that a changed harness is built again.
func computeSourceDigest() (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(harnessSource, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := harnessSource.ReadFile(path)
		hash.Write(content)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:digestByteCount]), err
}

// buildHarness builds in a sibling of installDirectory and then renames the result. installDirectory is therefore
// complete or absent, even if several processes build at once.
func buildHarness(ctx context.Context, mavenPath, installDirectory string) (err error) {
	parentDirectory := filepath.Dir(installDirectory)
	if err := os.MkdirAll(parentDirectory, 0o755); err != nil {
		return err
	}
	buildDirectory, err := os.MkdirTemp(parentDirectory, "building-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(buildDirectory)) }()
	if err := os.CopyFS(buildDirectory, harnessSource); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, mavenPath, "--quiet", "--batch-mode", "package")
	command.Dir = filepath.Join(buildDirectory, "harness")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building the Hadoop harness with Maven: %w. Check that a Maven repository is reachable, "+
			"and if necessary %s. Maven's output:\n%s", err, installInstructions, output)
	}
	if err := os.Rename(filepath.Join(command.Dir, "target"), installDirectory); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // Another process finished the same build first.
}
